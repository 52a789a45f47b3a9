"""Ranks passages and weighs the evidence that they cover a question. It does no I/O."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from brain_shared.contracts.retrieval import Relevance

Scoring = Literal["evidence", "cosine"]

# BM25. Chunks are bounded by the embedder's window, so a fixed length stands for their average.
_SATURATION = 1.2
_LENGTH_EFFECT = 0.6
_USUAL_LENGTH = 80
FULL_IMPACT = 100


@dataclass(frozen=True)
class Concept:
    """One thing that a question mentions."""

    terms: tuple[str, ...]
    """A passage has the concept if it has any of these."""
    kind: Literal["light", "word", "date", "identifier"]

    @property
    def exact(self) -> bool:
        return self.kind in ("date", "identifier")


@dataclass(frozen=True)
class Wording:
    concepts: tuple[Concept, ...]
    refers_back: bool
    keywords_only: bool


@dataclass(frozen=True)
class Frequencies:
    chunks: int
    chunks_with: Mapping[str, int]

    def rarity(self, concept: Concept) -> float:
        having = min(self.chunks, max(self.chunks_with[term] for term in concept.terms))
        return math.log(1 + (self.chunks - having + 0.5) / (having + 0.5))


@dataclass(frozen=True)
class Candidate:
    similarity: float
    meaning: float
    impacts: Mapping[str, int]


def impacts(counts: Mapping[str, int]) -> dict[str, int]:
    """BM25's weight for each term of a passage, from 1 to `FULL_IMPACT`."""
    length = sum(counts.values()) / _USUAL_LENGTH
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
    return {term: math.ceil(FULL_IMPACT * n / (n + damping)) for term, n in counts.items()}


def evidence(wording: Wording, frequencies: Frequencies, candidate: Candidate) -> float:
    weights = {concept: frequencies.rarity(concept) for concept in wording.concepts}
    held = sum(w for c, w in weights.items() if any(t in candidate.impacts for t in c.terms))
    coverage = held / (sum(weights.values()) or 1)
    return 1 / (1 + math.exp(0.85 - 5 * (candidate.similarity + 0.5 * coverage - 0.65)))


def gate(scores: Sequence[float], threshold: float) -> tuple[Relevance, float]:
    """The relevance and `top_score` of a search whose hits scored so."""
    top_score = max((clamp(score) for score in scores), default=0)
    return "HIGH" if scores and top_score >= threshold else "LOW", top_score


def clamp(score: float) -> float:
    return 0 if math.isnan(score) else min(max(score, 0), 1)
