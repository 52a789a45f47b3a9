"""Tuning notes and steers."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from brain_shared.contracts.base import Empty, Endpoint, NoteText, Payload

Scope = Literal["once", "conversation"]
Author = Literal["user", "brain"]


class NoteDraft(Payload):
    note: NoteText


class NoteRef(Payload):
    id: UUID


class NoteEdit(NoteRef, NoteDraft):
    pass


class TuningNote(Payload):
    id: UUID
    note: str
    created_at: datetime
    applied: bool = True
    """False when the cap on tuning leaves it out of the prompt."""


class TuningNotes(Payload):
    notes: list[TuningNote]
    """Newest first."""
    max_chars: int
    """The cap on the prompt's tuning section."""


class Tuning(Payload):
    """The notes that fit the cap."""

    notes: list[str] = []
    """Oldest first."""
    left_out: int = 0
    """How many older notes gave way."""


class SteerDraft(Payload):
    text: NoteText
    scope: Scope = "once"
    silent: bool = False
    """Hides the steer's line in the transcript."""


class Steer(Payload):
    text: str
    scope: Scope = "once"
    silent: bool = False
    author: Author = "user"


class ActiveSteers(Payload):
    once: Steer | None = None
    conversation: Steer | None = None


class ConversationRef(Payload):
    conversation_id: UUID


class SteerChange(ConversationRef):
    steer: Steer


class SteerClearing(ConversationRef):
    scope: Scope | None = None
    """Unset: both."""


class AskedTurn(ConversationRef):
    turn_id: UUID
    asked_at: datetime
    """By the database's clock."""
    steer: Steer | None = None
    """The steer that came with the message."""


class SteeringLookup(AskedTurn):
    failed_turns: list[AskedTurn] = []
    """Earlier turns that may not have given their steer back yet."""


class TurnSteering(Payload):
    tuning: Tuning
    steers: ActiveSteers


LIST_NOTES = Endpoint("steering", "notes.list", Empty, TuningNotes, "All tuning notes.")
ADD_NOTE = Endpoint("steering", "notes.add", NoteDraft, TuningNote, "Adds a tuning note.")
EDIT_NOTE = Endpoint("steering", "notes.edit", NoteEdit, TuningNote, "Edits a tuning note.")
DELETE_NOTE = Endpoint("steering", "notes.delete", NoteRef, Empty, "Deletes a tuning note.")
GET_STEERS = Endpoint("steering", "steers.get", ConversationRef, ActiveSteers, "The active steers.")
SET_STEER = Endpoint("steering", "steers.set", SteerChange, ActiveSteers, "Sets a steer.")
CLEAR_STEERS = Endpoint("steering", "steers.clear", SteerClearing, ActiveSteers, "Clears steers.")
LOOKUP = Endpoint(
    "steering",
    "lookup",
    SteeringLookup,
    TurnSteering,
    "Starts a turn: claims its `once` steer. Asked again, it gives the same steers.",
)
RELEASE = Endpoint("steering", "release", AskedTurn, Empty, "Gives a failed turn's steer back.")
FORGET = Endpoint("steering", "forget", ConversationRef, Empty, "Drops a conversation's steers.")
