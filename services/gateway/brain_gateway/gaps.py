"""Deflected questions, grouped: what to write down next.

Each listing asks the retriever afresh, so a gap closes once the notes cover it, and opens again
if that note goes.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import Row, text

from brain_shared.bus import Bus
from brain_shared.contracts.api import Gap
from brain_shared.contracts.retrieval import (
    REVIEW_GAPS,
    GapQuestion,
    GapReviewRequest,
    HistoryMessage,
)
from brain_shared.database import Database
from brain_shared.errors import NotFound

MAX_WORDINGS = 200
# These keep the review within one bus message.
_QUESTION_CHARS = 500
_CONTEXT_CHARS = 150

# One row for each wording. Those known to be covered only take the room that is left.
_WORDINGS = text("""
    SELECT wording.*, earlier.question AS earlier_question, earlier.answer AS earlier_answer
    FROM (
        SELECT mode() WITHIN GROUP (ORDER BY question) AS question,
            array_agg(id ORDER BY created_at DESC) AS ids,
            count(DISTINCT (conversation_id, slot)) AS times,
            max(created_at) AS last_asked_at
        FROM query_log WHERE gap IN ('open', 'covered')
        GROUP BY lower(question)
        ORDER BY bool_and(gap = 'covered'), times DESC, last_asked_at DESC LIMIT :most
    ) AS wording
    JOIN query_log AS latest ON latest.id = wording.ids[1]
    LEFT JOIN LATERAL (
        SELECT question, answer FROM query_log
        WHERE conversation_id = latest.conversation_id AND slot < latest.slot
            AND status = 'done' AND NOT deflected
        ORDER BY slot DESC, position DESC LIMIT 1
    ) AS earlier ON true
    ORDER BY wording.times DESC, wording.last_asked_at DESC
""")
_MARK = text("""
    UPDATE query_log SET gap = :state WHERE id = ANY(:ids) AND gap NOT IN (:state, 'dismissed')
""")

_Wording = Row[Any]


@dataclass(frozen=True)
class Gaps:
    bus: Bus
    database: Database

    async def most_asked(self) -> list[Gap]:
        gaps = map(_gap, await self._open_groups())
        return sorted(gaps, key=lambda gap: (gap.count, gap.last_asked_at), reverse=True)

    async def dismiss(self, gap_id: UUID) -> None:
        """It comes back if it is asked again."""
        for group in await self._open_groups():
            if any(gap_id in wording.ids for wording in group):
                return await self._mark(group, "dismissed")
        raise NotFound("gap_not_found", f"There is no open gap {gap_id}. It may have closed.")

    async def _open_groups(self) -> list[list[_Wording]]:
        async with self.database.autocommit() as connection:
            wordings = (await connection.execute(_WORDINGS, {"most": MAX_WORDINGS})).all()
        if not wordings:
            return []
        request = GapReviewRequest(questions=[_question(wording) for wording in wordings])
        review = await self.bus.request(REVIEW_GAPS, request, timeout=120)
        groups = [[wordings[index] for index in group] for group in review.groups]
        await self._mark([wordings[index] for index in review.covered], "covered")
        await self._mark([wording for group in groups for wording in group], "open")
        return groups

    async def _mark(self, wordings: list[_Wording], state: str) -> None:
        ids = [turn_id for wording in wordings for turn_id in wording.ids]
        async with self.database.autocommit() as connection:
            await connection.execute(_MARK, {"state": state, "ids": ids})


def _question(wording: _Wording) -> GapQuestion:
    earlier: list[HistoryMessage] = []
    if wording.earlier_question:
        earlier = [
            HistoryMessage(role="user", content=wording.earlier_question[:_CONTEXT_CHARS]),
            HistoryMessage(role="assistant", content=wording.earlier_answer[:_CONTEXT_CHARS]),
        ]
    return GapQuestion(question=wording.question[:_QUESTION_CHARS], history=earlier)


def _gap(group: list[_Wording]) -> Gap:
    times = Counter[str]({wording.question: wording.times for wording in group})
    latest = max(group, key=lambda wording: wording.last_asked_at)
    questions = [question for question, _ in times.most_common()]
    return Gap(
        id=latest.ids[0],
        question=questions[0],
        questions=questions,
        count=times.total(),
        last_asked_at=latest.last_asked_at,
    )
