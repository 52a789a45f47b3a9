"""Reads a set: a folder with `notes/`, `questions.jsonl` and perhaps `identifiers.jsonl`."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import Field, ValidationError, field_validator

from brain_shared.contracts.base import Payload, QuestionText, StorableText
from brain_shared.contracts.retrieval import HistoryMessage
from brain_shared.errors import Invalid

Kind = Literal["answerable", "near", "off_topic"]


class Question(Payload):
    id: str | int | None = None
    question: QuestionText
    kind: Kind
    documents: list[StorableText] = []
    """Relative to `notes/`. Any one of them counts as a hit."""
    history: list[HistoryMessage] = Field(default=[], max_length=200)

    @field_validator("documents")
    @classmethod
    def _tidy_paths(cls, paths: list[str]) -> list[str]:
        return [str(PurePosixPath(path)) for path in paths]

    def is_answered_by(self, path: str) -> bool:
        return _composed(path) in map(_composed, self.documents)


@dataclass(frozen=True)
class QuestionSet:
    name: str
    notes: Path
    questions: list[Question]
    identifiers: list[Question]


def read_set(folder: Path) -> QuestionSet:
    notes, identifiers = folder / "notes", folder / "identifiers.jsonl"
    if not notes.is_dir():
        raise _bad(f"{folder} is not a set: it needs a folder notes/ and a file questions.jsonl.")
    present = {_composed(path.relative_to(notes).as_posix()) for path in notes.rglob("*")}
    questions = _read_questions(folder / "questions.jsonl", present)
    if not questions:
        raise _bad(f"{folder / 'questions.jsonl'} has no questions.")
    bare = _read_questions(identifiers, present) if identifiers.exists() else []
    return QuestionSet(folder.resolve().name, notes, questions, bare)


def _read_questions(file: Path, notes: set[str]) -> list[Question]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise _bad(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise _bad(f"{file} is not UTF-8 text.") from None
    return [
        _read_question(line, f"{file}, line {number}", notes)
        for number, line in enumerate(lines, 1)
        if line.strip()
    ]


def _read_question(line: str, where: str, notes: set[str]) -> Question:
    try:
        question = Question.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]
        field = "".join(f"{name}: " for name in problem["loc"][:1])
        raise _bad(f"{where}: {field}{problem['msg'].removeprefix('Value error, ')}.") from None
    if question.kind == "answerable" and not question.documents:
        raise _bad(f"{where}: an answerable question needs `documents`.")
    for path in question.documents:
        if _composed(path) not in notes:
            raise _bad(f"{where}: {path} is not in notes/.")
    return question


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _bad(message: str) -> Invalid:
    return Invalid("bad_set", message)
