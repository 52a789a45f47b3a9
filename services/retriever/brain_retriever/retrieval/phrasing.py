"""Writes the questions that a person might ask of a passage, from its title and heading."""

import re
from collections.abc import Iterator

from brain_retriever.retrieval.vocabulary import word_set

_MAX_TOPIC_WORDS = 8
_MAX_QUESTION_CHARS = 100
_QUESTION_WORDS = "what|why|how|when|where|which|who|can|does|do|is|are|should"
_QUESTION = re.compile(rf"(?:{_QUESTION_WORDS})\b[^?]{{6,}}\?", re.IGNORECASE)
_NUMBERING = re.compile(
    r"^(?:(?:step|part|chapter|example)\s+\d+[:.]?|\d+(?:\.\d+)*[.):])\s+", re.I
)
_MARKUP = re.compile(r"[*`#\[\]<>{}|\\®™]|\(.*?\)|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f]")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Only verbs that seldom start a noun phrase: "Update policy" is not something to do.
_VERBS = word_set("""
    add apply attach back build change check choose clean configure connect copy create delete
    deploy disable enable find fix get import install make manage migrate monitor mount move
    rebuild recover register remove renew replace reset restart restore retrieve rotate run set
    share start stop test troubleshoot unlock update upgrade use view work write
""")
_VERB_OF_GERUND = {
    gerund: verb
    for verb in _VERBS
    for gerund in (f"{verb}ing", f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing")
}
_AFTER_A_VERB = {"a", "an", "the", "my", "your", "up", "from", "to"}
# Headings that mean little without their note's title.
_ASPECTS = {
    "How is {} backed up?": "backup, backups",
    "How do I restore {}?": "restore, restoring, recovery",
    "How is {} set up?": "setup, set up, configuration, config, settings",
    "How do I install {}?": "install, installation, installing",
    "How do I upgrade {}?": "upgrade, upgrades, upgrading",
    "How do I update {}?": "update, updates, updating",
    "How do I troubleshoot {}?": "troubleshooting",
    "How do I use {}?": "usage",
    "What hardware does {} use?": "hardware",
    "What problems are known with {}?": "problems, known issues, issues, gotchas",
}
_ASPECT_OF_HEADING = {name: form for form, names in _ASPECTS.items() for name in names.split(", ")}
_EMPTY_TOPICS = {
    *("about", "contents", "details", "example", "examples", "general", "index", "intro"),
    *("introduction", "links", "misc", "next steps", "note", "notes", "overview", "readme"),
    *("references", "see also", "summary", "todo", "untitled"),
}


def questions_about(title: str, heading: str, text: str) -> Iterator[str]:
    """The most natural first. Whether the notes answer one is for the gate to say."""
    title = _tidy(title)
    section = _tidy(heading.rpartition(" > ")[2])
    subject = _in_a_sentence(title, text) if _is_topic(title) and not _task(title, text) else None
    candidates = [_task(section, text)]
    if subject and section != title:
        if form := _ASPECT_OF_HEADING.get(section.lower()):
            candidates.insert(0, form.format(subject))
        elif _is_topic(section) and not candidates[0]:
            part = _in_a_sentence(section, text)
            whole = "" if title.lower() in section.lower() else f" in my {title} note"
            candidates.append(f"What do I have on {part}{whole}?")
    candidates.append(_task(title, text))
    if _DATE.fullmatch(title):
        candidates.append(f"What did I note on {title}?")
    elif subject:
        candidates.append(f"What do my notes say about {subject}?")
    elif not any(candidates) and (opening := " ".join(_tidy(text).split()[:6]).rstrip(".,:;")):
        candidates.append(f"What did I write about “{opening[:60]}”?")
    yield from (text for text in candidates if text and len(text) <= _MAX_QUESTION_CHARS)


def _tidy(label: str) -> str:
    label = _NUMBERING.sub("", " ".join(_MARKUP.sub("", label[:300]).split()))
    return label.rstrip(".: ")


def _is_topic(label: str) -> bool:
    words = label.split()
    return 0 < len(words) <= _MAX_TOPIC_WORDS and label.lower() not in _EMPTY_TOPICS


def _task(label: str, text: str) -> str | None:
    """A label that is a question already, or something to do, such as "Replacing a disk"."""
    if _QUESTION.fullmatch(label):
        return label[0].upper() + label[1:]
    first, *rest = label.split() or [""]
    verb = first.lower()
    if not rest or "?" in label:
        return None
    if verb == "how" and rest[0].lower() == "to" and rest[1:]:
        verb, rest = rest[1].lower(), rest[2:]
    elif verb in _VERB_OF_GERUND and rest[0].lower() not in ("and", "or", "started"):
        verb = _VERB_OF_GERUND[verb]
    elif verb not in _VERBS or rest[0].lower() not in _AFTER_A_VERB:
        return None
    words = ["my" if word.lower() == "your" else _cased(word, text) for word in rest]
    return f"How do I {' '.join([verb, *words])}?"


def _in_a_sentence(label: str, text: str) -> str:
    first, _, rest = label.partition(" ")
    # "Home Assistant" is a name, and "Home network" is not.
    first = first if rest[:1].isupper() and first != "The" else _cased(first, text)
    return f"{first} {rest}".strip()


def _cased(word: str, text: str) -> str:
    """Lower case if the passage shows that it is no name."""
    lower = word.lower()
    is_common = lower in _AFTER_A_VERB or re.search(rf"(?<!\S){re.escape(lower)}s?[ ,]", text)
    return lower if word.istitle() and is_common and f" {word} " not in text else word
