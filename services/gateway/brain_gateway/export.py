"""A conversation as Markdown."""

from collections.abc import Iterator

from brain_shared.contracts.api import Conversation, Turn
from brain_shared.contracts.retrieval import Passage


def as_markdown(conversation: Conversation) -> str:
    blocks = [f"# {' '.join(conversation.title.split()) or 'Conversation'}"]
    for turn in conversation.turns:
        blocks.extend(_turn_blocks(turn))
    return "\n\n".join(blocks) + "\n"


def _turn_blocks(turn: Turn) -> Iterator[str]:
    yield f"## You{', again' if turn.retry_of else ''} ({turn.created_at:%Y-%m-%d %H:%M %Z})"
    yield "\n".join(f"> {line}".rstrip() for line in turn.question.splitlines())
    for steer in (turn.steer.conversation, turn.steer.once):
        if steer and not steer.silent:
            yield f"~ steering: {' '.join(steer.text.split())} ~"
    yield "## Brain (Not in your notes)" if turn.deflected else "## Brain"
    if turn.answer:
        yield turn.answer
    if turn.status != "done":
        yield f"*{turn.error.message if turn.error else 'Not answered yet.'}*"
    if turn.unsupported:
        yield "Not found in the notes: " + ", ".join(turn.unsupported)
    if turn.sources:
        yield "Sources:\n\n" + "\n".join(map(_source_line, turn.sources))


def _source_line(source: Passage) -> str:
    place = " > ".join(filter(None, (source.title, source.heading)))
    page = f", page {source.page}" if source.page else ""
    return f"- [{source.n}] {place} ({source.collection}/{source.path}{page})"
