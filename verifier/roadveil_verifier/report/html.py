"""The report as one HTML page that loads nothing."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from roadveil_verifier.ground_truth.exhibits import MAX_EXHIBITS
from roadveil_verifier.ground_truth.results import Exhibit, Topic
from roadveil_verifier.ids import finding_id
from roadveil_verifier.report.document import Report
from roadveil_verifier.report.score_document import Heading
from roadveil_verifier.report.words import NOTHING, Words, number, percent, points

_MAX_ROWS = 100
_MAX_HASHES = 8


def _span(interval: tuple[float, float] | None) -> str:
    return f"{percent(interval[0])} {NOTHING} {percent(interval[1], True)}" if interval else NOTHING


_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters |= {
    "percent": percent,
    "number": number,
    "points": points,
    "span": _span,
    "base64": lambda data: base64.b64encode(data).decode(),
}


def to_html(report: Report, gallery: Mapping[Topic, Sequence[Exhibit]] | None) -> str:
    """Without a gallery, the page shows nobody."""
    return render(
        "report.html",
        report,
        gallery=gallery,
        finding_id=finding_id,
        max_rows=_MAX_ROWS,
        max_hashes=_MAX_HASHES,
        max_exhibits=MAX_EXHIBITS,
    )


def render(template: str, report: Report | Heading, **values: object) -> str:
    page = _PAGES.get_template(template)
    return page.render(report=report, words=Words(report.language), **values)
