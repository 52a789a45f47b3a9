from hypothesis import given, settings
from hypothesis import strategies as st

from brain_shared.tuning import TRUNCATED, fit_tuning, tuning_body


def test_no_notes_make_an_empty_body():
    assert tuning_body(fit_tuning([], 100)) == ""


def test_notes_are_numbered_oldest_first():
    assert tuning_body(fit_tuning(["old", "new"], 100)) == "1. old\n2. new"


def test_notes_that_fit_exactly_all_stay():
    notes = ["a", "b" * 50]
    assert fit_tuning(notes, len("1. a\n2. ") + 50).left_out == 0


def test_over_the_cap_the_oldest_give_way():
    tuning = fit_tuning(["a" * 30, "b" * 30, "c" * 30], 85)
    assert tuning.left_out == 1
    assert tuning_body(tuning) == f"{TRUNCATED}\n1. {'b' * 30}\n2. {'c' * 30}"


def test_a_note_longer_than_the_cap_keeps_its_start():
    body = tuning_body(fit_tuning(["x" * 500], 50))
    assert body == "1. " + "x" * (47 - len(TRUNCATED)) + TRUNCATED


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.text("ab\n", min_size=1, max_size=80), max_size=15), st.integers(50, 400))
def test_the_body_never_passes_the_cap(notes, cap):
    tuning = fit_tuning(notes, cap)
    assert len(tuning_body(tuning)) <= cap
    assert len(tuning.notes) + tuning.left_out == len(notes)
