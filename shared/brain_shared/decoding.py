"""Bytes to clean text, whatever the editor that saved them."""

import codecs
import re
import unicodedata

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 65536
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_STRAY_AS_WESTERN = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") for byte in range(0x80, 0x100)
}
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LINE_BREAK = re.compile("\r+\n|[\r\v\f\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ud800-\udfff\ufeff\ufffe\uffff]"
)
_ODD_SPACE_OR_LIGATURE = re.compile("[\xa0\u2000-\u200a\u202f\ufb00-\ufb06]")
_BINARY = re.compile("[\x01-\x06\x0e-\x19\x1c-\x1f\ufffd]")


def decode(data: bytes, declared: str | None = None) -> str:
    """The text as it was typed. `declared` is the encoding that the file itself names."""
    if wide := _wide_encoding(data):
        return data.decode(wide, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
    # UTF-8 with a line pasted in from an older editor, or cut off within a character.
    stray = len(_STRAY_BYTE.findall(text))
    sound = len(text) - len(text.encode("ascii", "ignore")) - stray
    if sound >= stray or data.startswith(codecs.BOM_UTF8):
        return text.translate(_STRAY_AS_WESTERN)
    if declared:
        try:
            return data.decode(declared)
        except (LookupError, ValueError):
            pass
    return data.decode(_legacy_encoding(data), "replace")


def clean(text: str) -> str:
    """One kind of line break and of space, composed characters, and nothing invisible."""
    text = _LINE_BREAK.sub("\n", _TERMINAL_COLOUR.sub("", text))
    text = _INVISIBLE.sub("", text)
    text = _ODD_SPACE_OR_LIGATURE.sub(lambda odd: unicodedata.normalize("NFKC", odd[0]), text)
    return unicodedata.normalize("NFC", text)


def is_binary(decoded: str) -> bool:
    sample = decoded[:_SAMPLE_BYTES]
    return len(_BINARY.findall(sample)) > 2 + len(sample) * 0.03


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, the zero bytes of spaces, digits and Latin letters give the layout away.
    sample = data[:_SAMPLE_BYTES].rstrip(b"\0")
    if b"\0" not in sample:
        return None
    zeros = [sample[start::4].count(0) / (len(sample) / 4) for start in range(4)]
    if min(zeros[2:]) > 0.7 and zeros[0] < 0.1:
        return "utf-32-le"
    if min(zeros[:2]) > 0.7 and zeros[3] < 0.1:
        return "utf-32-be"
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(2, len(sample) / 25, 4 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy_encoding(data: bytes) -> str:
    return "cp1252"
