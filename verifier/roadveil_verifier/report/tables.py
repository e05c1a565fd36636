"""The report as CSV that spreadsheets open as it is."""

from collections.abc import Iterator

from roadveil_models.boxes import Kind
from roadveil_verifier.report.document import KindFigures, ObjectCase, Report
from roadveil_verifier.spreadsheets import to_csv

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

    return to_csv(
        ["verdict", "kind", "split", "group", *names, "interval_low", "interval_high"], rows()
    )


def objects_csv(report: Report) -> str:
    names = [name for name in ObjectCase.model_fields if name not in ("box", "check")]
    rows = ([*(getattr(o, name) for name in names), *o.box, o.check] for o in report.objects)
    return to_csv([*names, *_EDGES, "finding"], rows)
