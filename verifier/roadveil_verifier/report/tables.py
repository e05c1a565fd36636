"""The report as CSV that spreadsheets open as it is."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from roadveil_models.boxes import Kind
from roadveil_verifier.report.document import KindFigures, ObjectCase, Report

_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")
_SPLITS = ("by_camera", "by_size", "by_sharpness")
_NOT_NUMBERS = ("interval", "coverage_histogram", "exposure", *_SPLITS)
_EDGES = ("left", "top", "right", "bottom")


def figures_csv(report: Report) -> str:
    """A row for each class, then for each of its parts."""
    names = [name for name in KindFigures.model_fields if name not in _NOT_NUMBERS]

    def rows() -> Iterator[list[object]]:
        for kind in Kind:
            whole = getattr(report.ground_truth, kind.label)
            parts = [(s, name, part) for s in _SPLITS for name, part in getattr(whole, s).items()]
            for split, group, part in [("all", "", whole), *parts]:
                values = (getattr(part, name, None) for name in names)
                # Or a spreadsheet takes the group 16-24 for a date.
                group = f"[{group}]" if split in _SPLITS[1:] else group
                yield [
                    report.verdict,
                    kind.label,
                    split,
                    group,
                    *values,
                    *(part.interval or ("", "")),
                ]

    return _csv(
        ["verdict", "kind", "split", "group", *names, "interval_low", "interval_high"], rows()
    )


def objects_csv(report: Report) -> str:
    names = [name for name in ObjectCase.model_fields if name != "box"]
    checks = {(f.source, f.stream, f.frame, f.box): f.check for f in report.findings}
    rows = (
        [
            *(getattr(o, name) for name in names),
            *o.box,
            checks.get((o.source, o.stream, o.frame, o.box)),
        ]
        for o in report.objects
    )
    return _csv([*names, *_EDGES, "finding"], rows)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    text.write(
        "\N{ZERO WIDTH NO-BREAK SPACE}"
    )  # Without it, Excel takes Chinese for its code page.
    csv.writer(text).writerows([header, *(map(_as_text, row) for row in rows)])
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
