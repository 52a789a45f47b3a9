from benchmarks.chaos import run_chaos


def test_every_promise_holds_while_each_part_is_killed():
    summary, broken = run_chaos(turns=30, seed=1, pause=1.5, talkers=3)
    assert broken == [], summary
