import json
import re

import pytest

from brain_cli.evaluation.figures import Outcome, report, set_report
from brain_cli.evaluation.printing import report_lines
from brain_cli.evaluation.sets import read_set
from brain_shared.errors import Invalid
from testkit.databases import sql
from testkit.homelab import GITEA, NOTES, SOURDOUGH
from testkit.indexing import write
from testkit.launching import run_brain


def lines(*questions):
    return "".join(json.dumps(question) + "\n" for question in questions)


def make_set(folder, **files):
    write(folder / "notes", NOTES)
    return write(folder, {f"{name}.jsonl": content for name, content in files.items()})


def outcome(kind, top_score, rank=None):
    answered = top_score >= 0.3
    return Outcome(
        id=None, question="?", kind=kind, answered=answered, top_score=top_score, rank=rank
    )


def test_eval_measures_a_set_apart_from_the_users_own_servers(tmp_path, nats_url, database_url):
    folder = make_set(
        tmp_path / "mine",
        questions=lines(
            {"id": "a", "question": GITEA, "kind": "answerable", "documents": ["./gitea.md"]},
            {"question": SOURDOUGH, "kind": "answerable", "documents": ["wifi.md"]},
            {"question": "Who painted the Mona Lisa?", "kind": "off_topic"},
        ),
        identifiers=lines({"question": "10.1.1.1", "kind": "near"}),
    )

    run = run_brain("eval", folder, "--json", BOR_DATABASE_URL=database_url, BOR_NATS_URL=nats_url)

    assert run.returncode == 0, run.stderr
    (measured,) = json.loads(run.stdout)["sets"]
    assert measured["name"] == "mine"
    assert measured["outcomes"][0]["rank"] == 1
    assert measured["questions"]["answered"] == 0.5
    assert measured["questions"]["near_deflected"] is None
    assert measured["questions"]["off_topic_deflected"] == 1
    assert measured["identifiers"]["near_deflected"] == 1
    assert sql(database_url, "SELECT * FROM embedders") == []


def test_the_report_pools_questions_and_draws_the_curve():
    first = [outcome("answerable", 0.9, 1), outcome("answerable", 0.2, 4), outcome("near", 0.5)]
    second = [outcome("answerable", 0.6, 8), outcome("answerable", 0.7), outcome("off_topic", 0.1)]
    sets = [set_report("one", first, [outcome("near", 0)]), set_report("two", second, [])]

    printed = list(report_lines(report(sets, "evidence", 0.3)))

    rows = [line.replace("█", "").split() for line in printed]
    assert ["pooled", "6", "0.250", "0.500", "0.344", "0.750", "0.000", "1.000"] in rows
    assert ["one", "1", "-", "-", "-", "-", "1.000"] in rows
    assert ["0.30", "<", "0.750", "0.000", "1.000"] in rows
    assert ["0.65", "0.500", "1.000", "1.000"] in rows
    assert max(map(len, printed)) <= 80


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ("", "has no questions"),
        (b"\xff\xfe{", "is not UTF-8"),
        ("\n{oops", "line 2: Invalid JSON"),
        (lines({"question": " ", "kind": "near"}), "line 1: question: must not be empty"),
        (lines({"question": "a", "kind": "hard"}), "line 1: kind: Input should be 'answerable'"),
        (lines({"question": "a", "kind": "answerable"}), "needs `documents`"),
        (lines({"question": "a", "kind": "answerable", "documents": ["x.md"]}), "x.md is not in"),
    ],
)
def test_a_bad_line_is_named(tmp_path, questions, cause):
    with pytest.raises(Invalid, match=re.escape(cause)):
        read_set(make_set(tmp_path, questions=questions))


def test_a_folder_that_is_no_set_is_told_what_it_lacks(tmp_path):
    with pytest.raises(Invalid, match="needs a folder notes/"):
        read_set(tmp_path)
    with pytest.raises(Invalid, match=r"questions\.jsonl cannot be read: No such file"):
        read_set(make_set(tmp_path))
