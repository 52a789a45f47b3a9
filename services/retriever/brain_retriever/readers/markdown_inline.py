"""Markdown's inline syntax as its reader sees it. Code spans and emphasis stay as typed."""

import html
import re

CODE_SPAN = r"(?<![`\\])(?P<ticks>`{1,10})(?!`)(?:[^\n]|\n(?!\n)){1,1000}?(?<!`)(?P=ticks)(?!`)"
_LABEL = r"(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,500}+"
_TARGET = r"(?:[^()\n]++|\([^()\n]*+\)){0,50}+"
_INLINE = re.compile(
    rf"(?=[`\[!\\&<])(?:{CODE_SPAN}"
    r"|(?P<embed>!)?\[\[(?P<wikilink>[^\s\[\]][^\[\]\n]{0,300})\]\]"
    rf"|(?P<badge>\[!\[{_LABEL}\](?:\({_TARGET}\)|\[{_LABEL}\])\](?:\({_TARGET}\)|\[{_LABEL}\]))"
    rf"|(?P<image>!)?\[(?P<label>{_LABEL})\]\((?P<target>{_TARGET})\)"
    r"|\\(?P<escaped>[-_.()\[\]#+!*<>])"
    r"|(?P<entity>&#?\w{2,8};)"
    r"|(?P<anchor><a (?:name|id)=[^<>]{1,200}>\s?</a>)"
    r"|(?P<br><br ?/?>))"
)
_ADDRESS = re.compile(r"<?((?!data:)[a-z][a-z0-9+.-]*:[^\s>]+)", re.IGNORECASE)
_ATTACHMENT = re.compile(r"\.(png|jpe?g|gif|svg|webp|bmp|avif|excalidraw|mp[34]|mov|wav)$", re.I)
_WINDOWS_PATH = re.compile(r"(?:[A-Za-z]:|\\)\\\S*$|[A-Za-z]:$")
_CALLOUT = re.compile(r"^(?:[ \t]*+>)++ ?\[!([\w-]+)\][+-]?[ \t]*", re.MULTILINE)
_CONTAINER = re.compile(r"^[ \t]*+:{3,}+ ?\{?(\w*)\}?[ \t]*", re.MULTILINE)
_BLOCK_ID = re.compile(r" \^[A-Za-z0-9-]{4,}$", re.MULTILINE)
_TAG = re.compile(rf"{CODE_SPAN}|(?<!\S)#(?P<tag>[\d_/-]*+[^\W\d][\w/-]*)")


def plain(text: str) -> str:
    text = _CALLOUT.sub(lambda callout: f"> {callout[1].capitalize()}: ", text)
    text = _CONTAINER.sub(lambda box: f"{box[1].capitalize()}: " if box[1] else "", text)
    return _INLINE.sub(_replace, _BLOCK_ID.sub("", text))


def hashtags(text: str) -> list[str]:
    return [found["tag"] for found in _TAG.finditer(text) if found["tag"]] if "#" in text else []


def _replace(found: re.Match[str]) -> str:
    if found["ticks"]:
        return found[0]
    if found["wikilink"]:
        return _wikilink(found["wikilink"], embedded=bool(found["embed"]))
    if found["label"] is not None:
        label = _INLINE.sub(_replace, found["label"])
        # Where a service lives is a fact; the file name of a neighbouring page is not.
        address = None if found["image"] else _ADDRESS.match(found["target"].strip())
        if not address:
            return label
        return address[1] if label in ("", address[1]) else f"[{label}]({address[1]})"
    if found["escaped"]:
        before = found.string[max(0, found.start() - 200) : found.start()]
        return found[0] if _WINDOWS_PATH.search(before) else found["escaped"]
    if found["entity"]:
        return html.unescape(found[0])
    return "\n" if found["br"] else ""


def _wikilink(link: str, *, embedded: bool) -> str:
    target, _, label = link.replace("\\|", "|").partition("|")
    if embedded and _ATTACHMENT.search(target):
        return "" if re.fullmatch(r"[\dx]*", label) else label
    return label or " > ".join(part for part in target.split("#") if part and part[0] != "^")
