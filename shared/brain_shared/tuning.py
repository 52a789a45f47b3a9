"""The text of the prompt's tuning section, and which notes fit its cap.

Steering applies the cap and the composer writes the prompt, so both count with this.
"""

from collections.abc import Sequence

from brain_shared.contracts.steering import Tuning

TRUNCATED = "[…truncated…]"


def tuning_body(tuning: Tuning) -> str:
    lines = [f"{number}. {note}" for number, note in enumerate(tuning.notes, 1)]
    return "\n".join([TRUNCATED, *lines] if tuning.left_out else lines)


def fit_tuning(notes: Sequence[str], max_chars: int) -> Tuning:
    """Keeps the newest of `notes` (given oldest first) whose body is at most `max_chars` long."""
    kept, length = 0, -1  # The first line has no line break before it.
    for count, note in enumerate(reversed(notes), 1):
        length += len(f"\n{count}. {note}")
        mark = 0 if count == len(notes) else len(TRUNCATED) + 1
        if length + mark <= max_chars:
            kept = count
    if kept or not notes:
        return Tuning(notes=list(notes[len(notes) - kept :]), left_out=len(notes) - kept)
    # Even the newest note is over the cap: its start is better than no tuning at all.
    left_out = len(notes) - 1
    room = max_chars - len(tuning_body(Tuning(notes=[TRUNCATED], left_out=left_out)))
    return Tuning(notes=[notes[-1][: max(room, 0)] + TRUNCATED], left_out=left_out)
