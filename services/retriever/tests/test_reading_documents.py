"""PDF and DOCX."""

import io
import zipfile

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF
from PIL import Image

from testkit.reading import chunks, passages, read, refusal, text_of

SCAN = object()


def pdf_of(*pages, title=None, password=None):
    """Each page is a list of lines, in which "# " makes a bookmark and SCAN a full-page picture."""
    pdf = FPDF()
    pdf.set_font("helvetica")
    if title:
        pdf.set_title(title)
    if password:
        pdf.set_encryption(owner_password="owner", user_password=password)
    for lines in pages:
        pdf.add_page()
        for line in lines:
            if line is SCAN:
                pdf.image(Image.new("L", (8, 8)), 0, 0, pdf.w, pdf.h)
                continue
            if line.startswith("# "):
                pdf.start_section(line[2:])
            pdf.cell(text=line.removeprefix("# "), new_x="LMARGIN", new_y="NEXT")
    return bytes(pdf.output())


def test_pdf_passages_know_their_page_and_bookmark():
    data = pdf_of(["Intro.", "# Power", "It draws 140 W."], [], ["Still power.", "# Fans", "Two."])
    assert [(chunk.page, chunk.heading, chunk.text) for chunk in chunks("a.pdf", data)] == [
        (1, "", "Intro."),
        (1, "Power", "It draws 140 W."),
        (3, "Power", "Still power."),
        (3, "Fans", "Two."),
    ]
    assert read("a.pdf", data).detail is None


@pytest.mark.parametrize(
    ("stated", "title"), [("UPS manual", "UPS manual"), ("Microsoft Word - x.doc", "ups")]
)
def test_a_pdf_has_its_own_title_unless_that_is_a_placeholder(stated, title):
    assert read("ups.pdf", pdf_of(["Text."], title=stated)).title == title


def test_words_that_typesetting_broke_are_mended():
    data = pdf_of(["The config-", "uration by M¨oller of pve-node-", "two is done."])
    assert text_of("a.pdf", data) == "The configuration by Möller of pve-node-two is done."


def test_scanned_pages_are_reported_and_the_rest_is_read():
    data = pdf_of(["Typed."], [SCAN], [SCAN, "Scanned by phone"], ["More."], [SCAN])
    assert text_of("a.pdf", data) == "Typed.\n\nMore."
    assert "on pages 2-3, 5:" in read("a.pdf", data).detail


def test_a_pdf_that_cannot_be_read_says_why():
    assert "failed: It has no readable text" in refusal("a.pdf", pdf_of([SCAN]))
    assert "failed: It is encrypted" in refusal("a.pdf", pdf_of(["Text."], password="pw"))
    assert refusal("a.pdf", pdf_of(["Text."])[:200]) == "failed: It is damaged."
    assert refusal("a.pdf", "<html>") == "failed: It is not a PDF file."
    assert "2,001 pages; the limit is 2,000" in refusal("a.pdf", pdf_of(*[[]] * 2001))


def test_a_pdf_that_is_private_or_holds_a_key_is_not_indexed():
    assert refusal("a.pdf", pdf_of(["Private: yes", "Text."])) == "skipped: It is marked private."
    data = pdf_of(["-----BEGIN PRIVATE" + " KEY-----", "MIIEvQIBADANBgkq" * 4])
    assert "skipped: It holds a private key" in refusal("a.pdf", data)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_a_word_document_is_read_in_order_by_its_headings():
    document = docx.Document()
    document.core_properties.title = "Company template"
    document.sections[0].footer.paragraphs[0].text = "Revision 7"
    document.add_heading("Runbook", 0)
    document.add_heading("Hosts", 1)
    table = document.add_table(3, 2)
    for cell, text in zip(table._cells, ["Host", "Port", "git", "3000", "", "22"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_heading("Restart", 2)
    document.add_paragraph("Stop\tit", "List Number")
    document.add_paragraph("gently", "List Bullet")
    document.add_paragraph("Start it", "List Number")
    assert read("a.docx", saved(document)).title == "Runbook"
    assert passages("a.docx", saved(document)) == [
        ("Hosts", "Revision 7\n\n| Host | Port |\n| --- | --- |\n| git | 3000 |\n| git | 22 |"),
        ("Hosts > Restart", "1. Stop\tit\n\n- gently\n\n2. Start it"),
    ]


def test_word_insertions_controls_links_and_footnotes_are_read_but_deletions_are_not():
    document = docx.Document()
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = document.part.relate_to("http://10.0.0.4", f"{relations}/hyperlink", is_external=True)
    notes = f"""<w:footnotes {nsdecls("w")}><w:footnote w:id="2">
        <w:p><w:r><w:t>since May</w:t></w:r></w:p></w:footnote></w:footnotes>"""
    part = Part(
        PackURI("/word/footnotes.xml"), "application/xml", notes.encode(), document.part.package
    )
    document.part.relate_to(part, f"{relations}/footnotes")
    control = f"""<w:sdt {nsdecls("w", "r")}><w:sdtContent>
        <w:p><w:pPr><w:outlineLvl w:val="1"/></w:pPr><w:r><w:t>Ports</w:t></w:r></w:p>
        <w:p><w:hyperlink r:id="{link}"><w:r><w:t>Git</w:t></w:r></w:hyperlink>
        <w:del><w:r><w:delText> 80</w:delText></w:r></w:del>
        <w:ins><w:r><w:t xml:space="preserve"> 3000</w:t></w:r></w:ins>
        <w:r><w:footnoteReference w:id="2"/></w:r></w:p></w:sdtContent></w:sdt>"""
    document.element.body.insert(0, parse_xml(control))
    assert read("plan.docx", saved(document)).title == "plan"
    assert passages("a.docx", saved(document)) == [
        ("Ports", "Git (http://10.0.0.4) 3000 (since May)")
    ]


def test_a_word_document_that_cannot_be_read_says_why():
    assert "failed: It is encrypted" in refusal("a.docx", b"\xd0\xcf\x11\xe0" + bytes(100))
    assert "failed: It is damaged" in refusal("a.docx", saved(docx.Document())[:5000])


def test_a_word_document_that_unpacks_to_too_much_is_refused_unopened():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("word/document.xml", bytes(51 << 20))
    detail = "skipped: Its text unpacks to over the limit of 50 MB."
    assert refusal("a.docx", file.getvalue()) == detail


def test_powers_and_struck_text_in_word_keep_their_meaning():
    document = docx.Document()
    paragraph = document.add_paragraph("2")
    paragraph.add_run("10").font.superscript = True
    paragraph.add_run(" on port ").font.strike = False
    paragraph.add_run("80 ").font.strike = True
    paragraph.add_run("8080")
    document.save(file := io.BytesIO())
    assert text_of("a.docx", file.getvalue()) == "2^10 on port ~~80~~ 8080"
