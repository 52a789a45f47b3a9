"""A search: embed the question, fetch candidates, score them, and gate."""

from collections.abc import Sequence

from brain_retriever.embeddings import Embedder
from brain_retriever.retrieval.queries import Reading, find
from brain_retriever.retrieval.settings import RetrievalSettings
from brain_retriever.retrieval.words import wording
from brain_retriever.scoring import Candidate, clamp, evidence, gate
from brain_shared.contracts.retrieval import HistoryMessage, Passage, SearchResult
from brain_shared.database import Database


class Searcher:
    def __init__(self, database: Database, embedder: Embedder, settings: RetrievalSettings) -> None:
        self.database = database
        self.embedder = embedder
        self.settings = settings

    async def search(
        self, question: str, history: Sequence[HistoryMessage] = (), limit: int = 5
    ) -> SearchResult:
        (vector,) = await self.embedder.embed_queries([question])
        words = wording(question)
        terms = {term: 1.0 for concept in words.concepts for term in concept.terms}
        found, frequencies = await find(
            self.database, self.embedder.space, [Reading(vector, terms)], 50 if limit > 16 else 16
        )
        scores = [
            clamp(chunk.similarities[0])
            if self.settings.scoring == "cosine"
            else evidence(words, frequencies, Candidate(chunk.similarities[0], 0, chunk.impacts))
            for chunk in found
        ]
        ranked = sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0])[:limit]
        relevance, top_score = gate(scores, self.settings.relevance_threshold)
        hits = [
            Passage(n=n, score=score, similarity=chunk.similarities[0], **vars(chunk))
            for n, (score, chunk) in enumerate(ranked, 1)
        ]
        return SearchResult(
            relevance=relevance,
            top_score=top_score,
            hits=hits,
            threshold=self.settings.relevance_threshold,
            scoring=self.settings.scoring,
        )
