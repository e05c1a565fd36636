"""The review list: every finding and the random pictures, as a table to fill in and a page."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from roadveil_verifier.ground_truth.exhibits import Gallery
from roadveil_verifier.report import files
from roadveil_verifier.report.document import Finding, Located, Report
from roadveil_verifier.report.html import render
from roadveil_verifier.review import PICTURE_FOLDER
from roadveil_verifier.review.decisions import ID_PREFIX, Decision
from roadveil_verifier.spreadsheets import to_csv

_OWN_PICTURE = re.compile(rf"{ID_PREFIX}[0-9a-f]+\.jpg")
_HEADER = ["number", "id", "decision", "reviewer", "note", "topic", "confidence", "source"]
_HEADER += ["stream", "frame", "time", "box", "evidence", "picture"]


@dataclass(frozen=True)
class _Item:
    id: str
    place: Located
    finding: Finding | None
    picture: str
    """Empty if none was kept."""


def write_review(report: Report, gallery: Gallery, folder: Path) -> Path:
    """Writes the pictures and the page into a folder of their own. Returns the table's path."""
    own, pictures = folder / PICTURE_FOLDER, gallery.review_pictures()
    for old in own.glob("*.jpg"):
        if _OWN_PICTURE.fullmatch(old.name):
            old.unlink()
    names = {name: f"{ID_PREFIX}{name}.jpg" for name in pictures}
    for name, jpeg in pictures.items():
        files.write_bytes(own / names[name], jpeg)
    items = [_Item(each.id, each, each, names.get(each.id, "")) for each in report.findings]
    items += [_Item(each.id, each, None, names.get(each.id, "")) for each in report.to_view]
    files.write_text(own / "index.html", render("review.html", report, items=items))
    table = to_csv(_HEADER, _rows(items, report.decisions))
    return files.write_beside(folder / "review.csv", table.encode(errors="backslashreplace"))


def _rows(items: list[_Item], decisions: Mapping[str, Decision]) -> Iterator[list[object]]:
    for number, item in enumerate(items, 1):
        decided, found, place = decisions.get(item.id), item.finding, item.place
        yield [
            number,
            ID_PREFIX + item.id,
            *((decided.answer, decided.reviewer, decided.note) if decided else ("", "", "")),
            *((found.check, found.confidence) if found else ("random-picture", "")),
            *(place.source, place.stream, place.frame, place.time),
            " ".join(map(str, found.box)) if found else "",
            " ".join([*found.features, *found.members]) if found else "",
            f"{PICTURE_FOLDER}/{item.picture}" if item.picture else "",
        ]
