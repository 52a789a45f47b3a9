"""Does what a crash or an outage left undone, and fails turns that would otherwise hang."""

import time
from dataclasses import dataclass, field

from sqlalchemy import func, select

from brain_gateway.conversations import Conversations
from brain_gateway.status import missing_services
from brain_gateway.store import IS_OPEN, query_log
from brain_gateway.turns import Turns
from brain_shared.contracts.base import Problem

SWEEP_SECONDS = 2.0
# Longer than a restart, so that only a service that stays away fails its turns.
ABSENCE_SECONDS = 25.0

_turn = query_log.c
_RUNNING = select(
    _turn.id,
    _turn.dispatched_at,
    func.extract("epoch", func.now() - _turn.started_at).label("seconds"),
).where(IS_OPEN, _turn.status == "running")
_OWING = select(_turn.conversation_id, _turn.id).where(_turn.owes_steer)


@dataclass
class Sweeper:
    turns: Turns
    conversations: Conversations
    turn_timeout: float
    _absent_since: dict[str, float] = field(default_factory=dict[str, float])

    async def sweep(self) -> None:
        async with self.turns.ledger.database.autocommit() as connection:
            running = (await connection.execute(_RUNNING)).all()
            owing = (await connection.execute(_OWING)).all()
        slow = [turn for turn in running if turn.seconds >= SWEEP_SECONDS]
        absent = await self._long_absent() if slow else self._absent_since.clear()
        for turn in slow:
            if problem := self._reason_to_fail(turn.seconds, absent):
                await self.turns.end_early(turn.id, "failed", problem)
            elif not turn.dispatched_at and (
                request := await self.turns.ledger.request_for(turn.id)
            ):
                await self.turns.dispatch(request)
        for turn in owing:
            await self.turns.release_steer(turn.conversation_id, turn.id)
        await self.conversations.forget_deleted()

    async def _long_absent(self) -> str | None:
        now = time.monotonic()
        missing = await missing_services(self.turns.bus, "retriever", "composer")
        self._absent_since = {name: self._absent_since.get(name, now) for name in missing}
        long = (name for name, since in self._absent_since.items() if now - since > ABSENCE_SECONDS)
        return next(long, None)

    def _reason_to_fail(self, seconds: float, absent: str | None) -> Problem | None:
        if absent:
            code = "bus_unavailable" if absent == "nats" else f"{absent}_unavailable"
            message = f"The {absent} service is not running. Start it and ask again."
            return Problem(code=code, message=message)
        if seconds > self.turn_timeout:
            message = (
                f"The answer took more than {self.turn_timeout:g} s. "
                "Ask again, or raise BOR_TURN_TIMEOUT_SECONDS."
            )
            return Problem(code="turn_timeout", message=message)
        return None
