"""Tuning notes."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Text, cast, delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from brain_shared.contracts.base import Empty
from brain_shared.contracts.steering import (
    NoteDraft,
    NoteEdit,
    NoteRef,
    Tuning,
    TuningNote,
    TuningNotes,
)
from brain_shared.database import Database
from brain_shared.errors import Conflict, NotFound
from brain_shared.tuning import fit_tuning
from brain_steering.store import steering_notes

# The whole list travels as one bus message, which ends at 1 MB.
MAX_TOTAL_BYTES = 900_000
_BYTES_AROUND_A_NOTE = 120

_columns = steering_notes.c
_OLDEST_FIRST = select(steering_notes).order_by(_columns.created_at, _columns.id)
_TOTAL_BYTES = select(
    func.sum(func.octet_length(cast(func.to_json(_columns.note), Text)) + _BYTES_AROUND_A_NOTE)
)


def _unknown(note_id: UUID) -> NotFound:
    return NotFound("note_not_found", f"There is no tuning note {note_id}. It may be deleted.")


@dataclass(frozen=True)
class Notes:
    database: Database
    max_chars: int

    async def tuning(self) -> Tuning:
        async with self.database.autocommit() as connection:
            rows = await connection.execute(_OLDEST_FIRST)
        return fit_tuning([row.note for row in rows], self.max_chars)

    async def list(self, _: Empty) -> TuningNotes:
        async with self.database.autocommit() as connection:
            return await self._listed(connection)

    async def add(self, draft: NoteDraft) -> TuningNote:
        async with self.database.transaction() as connection:
            added = insert(steering_notes).values(note=draft.note).returning(_columns.id)
            return await self._written(connection, (await connection.execute(added)).scalar_one())

    async def edit(self, edit: NoteEdit) -> TuningNote:
        async with self.database.transaction() as connection:
            await connection.execute(
                update(steering_notes).where(_columns.id == edit.id).values(note=edit.note)
            )
            return await self._written(connection, edit.id)

    async def delete(self, note: NoteRef) -> Empty:
        async with self.database.autocommit() as connection:
            deleted = await connection.execute(delete(steering_notes).where(_columns.id == note.id))
        if not deleted.rowcount:
            raise _unknown(note.id)
        return Empty()

    async def _listed(self, connection: AsyncConnection) -> TuningNotes:
        rows = (await connection.execute(_OLDEST_FIRST)).all()
        left_out = fit_tuning([row.note for row in rows], self.max_chars).left_out
        notes = [
            TuningNote(id=row.id, note=row.note, created_at=row.created_at, applied=at >= left_out)
            for at, row in enumerate(rows)
        ]
        return TuningNotes(notes=notes[::-1], max_chars=self.max_chars)

    async def _written(self, connection: AsyncConnection, note_id: UUID) -> TuningNote:
        """The note as listed. Raising here undoes the write."""
        if (await connection.scalar(_TOTAL_BYTES) or 0) > MAX_TOTAL_BYTES:
            message = f"Tuning notes hold {MAX_TOTAL_BYTES:,} bytes in all. Delete some first."
            raise Conflict("too_many_notes", message)
        for note in (await self._listed(connection)).notes:
            if note.id == note_id:
                return note
        raise _unknown(note_id)
