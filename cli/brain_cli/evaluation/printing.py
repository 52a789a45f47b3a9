"""The report as text that fits 80 columns."""

from collections.abc import Iterator, Sequence

from brain_cli.evaluation.figures import Figures, Report
from brain_cli.terminal import one_line

_BAR_WIDTH = 16
_RANKING = ("hit@1", "hit@5", "MRR@10", "answered")


def report_lines(report: Report) -> Iterator[str]:
    sets = [*report.sets, report.pooled] if len(report.sets) > 1 else report.sets
    yield f"Scoring {report.scoring}, threshold {report.threshold:g}"
    yield ""
    yield from _table(
        ("Questions", "count", *_RANKING, "near", "off-topic"),
        [_row(one.name, one.questions) for one in sets],
    )
    if bare := [_row(one.name, one.identifiers)[:-1] for one in sets if one.identifiers]:
        yield ""
        yield from _table(("Identifiers", "count", *_RANKING, "absent"), bare)
    yield ""
    yield "Near, off-topic and absent are the shares deflected."
    yield ""
    titles = ("answered", "near deflected", "off-topic deflected")
    yield "Threshold " + " ".join(title.ljust(_BAR_WIDTH + 6) for title in titles).rstrip()
    for point in report.curve:
        shares = (point.answered, point.near_deflected, point.off_topic_deflected)
        mark = "<" if point.threshold == report.threshold else " "
        yield f"{point.threshold:7.2f} {mark} {' '.join(map(_bar, shares))}".rstrip()


def _row(name: str, figures: Figures) -> tuple[str, ...]:
    shares = (
        *(figures.hit_at_1, figures.hit_at_5, figures.mrr_at_10),
        *(figures.answered, figures.near_deflected, figures.off_topic_deflected),
    )
    count = figures.answerable + figures.near + figures.off_topic
    return (one_line(name), str(count), *map(_share, shares))


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    for name, *cells in (titles, *rows):
        aligned = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join([name.ljust(max(widths[0], len("Identifiers"))), *aligned])


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.3f}"


def _bar(share: float | None) -> str:
    return f"{_share(share):5} {'█' * round((share or 0) * _BAR_WIDTH):{_BAR_WIDTH}}"
