"""Text, reStructuredText, Org, HTML, CSV and config files."""

import json

import pytest

from testkit.reading import passages, read, refusal, text_of

TABLE = "| Host | Port |\n| --- | --- |\n| git | 3000 |"


def test_plain_text_is_divided_at_headings_but_not_at_comments():
    note = (
        "Lab\n===\n\nIntro *as typed*.\n\nDisks\n-----\nFour.\n\n# a comment\nls\n\n## UPS\n\nOne."
    )
    assert read("a.txt", note).title == "Lab"
    assert passages("a.txt", note) == [
        ("", "Intro *as typed*."),
        ("Disks", "Four.\n\n# a comment\nls"),
        ("UPS", "One."),
    ]


RST = """\
:tags: lab, git

=====
Forge
=====

.. a hidden comment

See :ref:`the guide <guide>`, ``app.ini`` and `Gitea <http://10.0.0.4>`_.

Ports
-----

==== ====
Host Port
==== ====
git  3000
==== ====

3. Stop it.
4. Copy it.

- Done.

.. warning:: Back up first.

.. code-block:: sh
   :caption: Unknown to docutils

   gitea dump

.. versionadded:: 1.22

   :Runner: port 8088

.. toctree::

   other-page

.. _mirror: http://10.0.0.5
"""


def test_restructured_text_keeps_what_sphinx_directives_hold():
    document = read("a.rst", RST)
    assert (document.title, document.tags) == ("Forge", ["lab", "git"])
    intro, ports = passages("a.rst", RST)
    assert intro == ("", "See the guide, `app.ini` and Gitea (http://10.0.0.4).")
    assert ports[0] == "Ports"
    assert ports[1].split("\n\n") == [
        *(TABLE, "3. Stop it.", "4. Copy it.", "- Done.", "Warning: Back up first."),
        *("```sh\ngitea dump\n```", "versionadded: 1.22", "Runner: port 8088"),
        "mirror: http://10.0.0.5",
    ]


def test_a_malformed_restructured_table_keeps_its_text():
    assert "overflowing" in text_of("a.rst", "== ==\noverflowing b\n== ==\n")


def test_restructured_text_cannot_pull_in_other_files(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("canary")
    note = f"Mine.\n\n.. include:: {other}\n\n.. raw:: html\n   :file: {other}\n\n"
    assert "canary" not in text_of("a.rst", f"{note}.. csv-table::\n   :file: {other}\n")


def test_very_long_restructured_text_is_read_by_its_headings():
    document = read("a.rst", "Log\n===\n\nMay\n---\n\n" + "All is well today.\n" * 30_000)
    assert (document.title, document.sections[0].headings) == ("Log", ("May",))


ORG = """\
:PROPERTIES:
:ID: 1234
:ROAM_ALIASES: "git server" forge
:END:
#+TITLE: Gitea
#+FILETAGS: :lab:
#+STARTUP: overview
* TODO Upgrade   :urgent:
:PROPERTIES:
:HOST: atlas
:END:
# hidden
See [[http://10.0.0.4][the page]] and [[file:nas.org]].
: gitea dump
** Ports
#+CAPTION: Open ports
| Host | Port |
|------+------|
| git  | 3000 |
#+BEGIN_SRC sh :results none
# kept
,* kept too
#+END_SRC
#+begin_comment
hidden
#+end_comment
"""


def test_org_is_read_by_its_headlines():
    document = read("a.org", ORG)
    assert (document.title, document.tags) == ("Gitea", ["lab", "urgent"])
    assert document.aliases == ["git server", "forge"]
    upgrade = "HOST: atlas\nSee the page (http://10.0.0.4) and nas.org.\n\n```\ngitea dump\n```"
    assert passages("a.org", ORG) == [
        ("TODO Upgrade", upgrade),
        ("TODO Upgrade > Ports", f"Open ports\n\n{TABLE}\n\n```sh\n# kept\n* kept too\n```"),
    ]


HTML = """<title>Forge | Lab wiki</title><meta name=keywords content="lab, git">
<style>p {}</style><script>hidden()</script><nav><p hidden>Home</p></nav><!-- hidden -->
<h1>Forge<a href="#top">¶</a></h1>
<ul><li><a href="#a">A</a><li><a href="#b">B</a><li><a href="#c">C</a></ul>
<p>Runs   on <b>at</b>las &amp;
<a href="http://10.0.0.4">here</a>.<br><img alt="The rack"><span style="display: none">hidden</span>
<h2><a href="http://example.com">Ports</a></h2>
<table><caption>Open</caption><tr><th>Host<th>Port<tr><td rowspan=2>git<td>3000<tr><td><p>22</table>
<ol start=3><li><p>Stop<ul><li>gently</ul><li>Copy</ol>
<pre><code class="language-sh">a<br>  b</code><code>c</code><button>copy</button></pre>"""


def test_html_is_read_as_a_browser_shows_it():
    document = read("a.html", HTML)
    assert (document.title, document.tags) == ("Forge", ["lab", "git"])
    steps = "3. Stop\n  - gently\n4. Copy\n\n```sh\na\n  b\nc\n```"
    assert passages("a.html", HTML) == [
        ("", "Runs on atlas & here (http://10.0.0.4).\nThe rack"),
        ("Ports", f"Open\n\n{TABLE}\n| git | 22 |\n\n{steps}"),
    ]


def test_powers_and_struck_text_in_a_page_keep_their_meaning():
    page = "<p>2<sup>10</sup> on the 1<sup>st</sup>, port <del>80</del> 8080"
    assert text_of("a.html", page) == "2^10 on the 1st, port ~~80~~ 8080"


def test_a_page_laid_out_in_a_table_keeps_its_headings():
    page = "<body hidden><table><tr><td>Menu<td><h2>Disks</h2>Four.</table>"
    assert passages("a.htm", page) == [("", "Menu"), ("Disks", "Four.")]


def test_a_page_is_decoded_as_it_declares():
    assert text_of("a.html", "<meta charset=koi8-r><p>Сеть".encode("koi8_r")) == "Сеть"


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.html", "<div>" * 100_000),
        ("a.html", "<article>" * 300),
        ("a.json", "[" * 100_000),
        ("a.md", "---\na: " + "[" * 600 + "\n---\n"),
    ],
    ids=["divs", "articles", "json", "front matter"],
)
def test_endless_nesting_is_refused(path, content):
    assert refusal(path, content) == "failed: It is nested more than 200 levels deep."


@pytest.mark.parametrize(
    "content",
    [
        'Host,Price\ngit,"1,50"\nnas,"2,00"\n',
        "Host;Price\r\ngit;1,50\r\n;\r\nnas;2,00",
        "Host\tPrice\t\t\ngit\t1,50\t\t\n\nnas\t2,00\t\t\n",
        "sep=|\n|Host| Price\n|git| 1,50\n|nas| 2,00\n",
    ],
)
def test_a_spreadsheet_gives_the_same_table_however_it_was_exported(content):
    table = "| Host | Price |\n| --- | --- |\n| git | 1,50 |\n| nas | 2,00 |"
    assert text_of("a.csv", content) == table


def test_titles_and_remarks_above_a_table_are_not_its_header():
    content = "Stock, spring;;\nExported;2025-03-04;\n\n;Price;Room\nSwitch;1,50;Cellar\n"
    assert text_of("a.csv", content).startswith(
        "Stock, spring\nExported 2025-03-04\n\n|  | Price | Room |\n| --- "
    )


@pytest.mark.parametrize("beside", [",spare", ",spare,since,May"])
@pytest.mark.parametrize("at", [0, 2])
def test_a_note_beside_one_row_leaves_the_header_in_place(beside, at):
    rows = [f"host{n},{n}{beside if n == at else ''}" for n in range(3)]
    text = text_of("a.csv", "\n".join(["Host,Port", *rows]))
    assert text.startswith("| Host | Port |\n| --- | --- |\n| host0 | 0 |")
    assert f"| host{at} | {at} | spare |" in text


def test_a_stray_quotation_mark_swallows_no_rows():
    content = 'Part,Size\nrack,"19\nshelf,10\n'
    assert text_of("a.csv", content).endswith("| rack | 19 |\n| shelf | 10 |")
    assert "never closed" in read("a.csv", content).detail


def test_a_cell_may_hold_lines_and_bars():
    assert text_of("a.csv", 'A,B\n"x\ny",p|q\n').endswith("| x y | p\\|q |")


def test_rows_too_wide_for_a_repeated_header_name_their_columns():
    header = ",".join(f"Column number {n}" for n in range(30))
    content = f"{header}\n" + "\n".join(f"row{n}{',' * 29}last{n}" for n in range(3))
    assert "Column number 0: row2\nColumn number 29: last2" in text_of("a.csv", content)


def test_a_short_script_is_one_piece_of_code_under_its_whole_name():
    script = "#!/bin/sh\n# nightly\n[[ -d /mnt ]] && restic backup /mnt"
    assert read("jobs/backup.sh", script).title == "backup.sh"
    assert passages("jobs/backup.sh", script) == [("", f"```sh\n{script}\n```")]


SERVICES = {name: {f"{name}_option_{n}": "on" for n in range(14)} for name in ("git", "nas", "dns")}


def lines_of(layout, heading):
    return "".join(
        heading.format(name) + "".join(layout.format(option) for option in options)
        for name, options in SERVICES.items()
    )


@pytest.mark.parametrize(
    ("path", "content", "above"),
    [
        (
            "a.yml",
            "services:\n" + lines_of("    {}: on\n", "  # {0} notes\n  {0}:\n"),
            "services > ",
        ),
        ("a.ini", lines_of("{} = on\n", "; {0} notes\n[{0}]\n"), ""),
        ("a.json", json.dumps({"services": SERVICES}, indent=2), "services > "),
        ("a.json", json.dumps({"services": SERVICES}), "services > "),
    ],
    ids=["yaml", "ini", "json", "one-line json"],
)
def test_a_long_config_file_is_divided_by_its_own_structure(path, content, above):
    found = passages(path, content)
    assert [heading for heading, _ in found] == [above + name for name in SERVICES]
    for (_, text), (name, options) in zip(found, SERVICES.items(), strict=True):
        assert all(option in text for option in options)
        assert (f"{name} notes" in text) == ("notes" in content)


def test_json_keeps_its_numbers_and_shows_its_letters():
    text = text_of("a.json", r'{"v":1.10,"at":"Z\u00fcrich, \"A\"","dir":"c:\\u1234","x":[]}')
    assert text.split("\n")[2:-2] == [
        '  "v": 1.10,',
        r'  "at": "Zürich, \"A\"",',
        r'  "dir": "c:\\u1234",',
        '  "x": []',
    ]
