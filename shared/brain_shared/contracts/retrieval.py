"""Searching the notes."""

from typing import Literal

from pydantic import Field

from brain_shared.contracts.base import Empty, Endpoint, Payload, QuestionText, StorableText

Relevance = Literal["HIGH", "LOW"]


class Passage(Payload):
    n: int
    """Its rank from 1; in a turn's sources, the number that the answer cites."""
    collection: str
    path: str
    """Relative to the synced folder, with `/`."""
    title: str
    heading: str
    """The headings above it, joined by ` > `. Empty at the top of a note."""
    text: str
    score: float
    similarity: float
    """1 − cosine distance."""
    page: int | None = None
    """Its page in a PDF."""
    position: int = 0
    """Its place among the note's chunks, from 0."""


class HistoryMessage(Payload):
    role: Literal["user", "assistant"]
    content: StorableText


class SearchRequest(Payload):
    query: QuestionText
    limit: int = Field(default=5, ge=1, le=50)
    history: list[HistoryMessage] = Field(default=[], max_length=200)
    """Earlier messages, oldest first."""


class SearchResult(Payload):
    relevance: Relevance
    top_score: float
    hits: list[Passage]
    """Best first. LOW still lists its weak hits."""
    threshold: float
    scoring: str


class Retrieval(SearchResult):
    """A search, with what a turn needs beside it."""

    suggestions: list[str] = []
    """For a LOW turn: questions that pass the gate when asked next."""
    pending: int = 0
    """Files not yet indexed."""


class Suggestions(Payload):
    suggestions: list[str]


class GapQuestion(Payload):
    question: str
    history: list[HistoryMessage] = []


class GapReviewRequest(Payload):
    questions: list[GapQuestion]


class GapReview(Payload):
    covered: list[int]
    """Indexes of the questions that the notes now answer."""
    groups: list[list[int]]
    """Indexes of all the others, grouped by meaning."""


SEARCH = Endpoint("retriever", "search", SearchRequest, SearchResult, "Searches and gates.")
SUGGEST = Endpoint("retriever", "suggest", Empty, Suggestions, "Starter questions.")
REVIEW_GAPS = Endpoint(
    "retriever", "review_gaps", GapReviewRequest, GapReview, "Rechecks and groups deflections."
)
