"""The files that a verification leaves in its folder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from roadveil.atomic import replacing
from roadveil_models.errors import InputError, SetupError
from roadveil_verifier.ground_truth.results import Exhibit, Topic
from roadveil_verifier.labels.coco import to_coco
from roadveil_verifier.labels.objects import PictureLabels
from roadveil_verifier.report.document import Report
from roadveil_verifier.report.html import to_html
from roadveil_verifier.report.pdf import to_pdf
from roadveil_verifier.report.tables import figures_csv, objects_csv

_PAGES = ("report", "report-no-pictures")
_NAMES = (*(f"{page}.{kind}" for page in _PAGES for kind in ("html", "pdf")), "report.json")
_TABLES = {"figures.csv": figures_csv, "objects.csv": objects_csv}


def prepare_folder(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Raises `SetupError` now, not after an hour of measuring, if the files cannot go there."""
    own = {(folder / name).resolve() for name in (*_NAMES, *_TABLES)}
    for path in inputs:
        if path.resolve() in own:
            raise SetupError(f"{path}: is an input, and the report would overwrite it")
    try:
        with replacing(folder / ".roadveil-probe"):
            pass
    except InputError as error:
        raise SetupError(f"{folder}: cannot be used as a folder for the output") from error
    (folder / ".roadveil-probe").unlink()


def write_report(
    report: Report, gallery: Mapping[Topic, Sequence[Exhibit]], folder: Path, pdf: bool
) -> None:
    write_pages(report, [to_html(report, gallery), to_html(report, None)], folder, pdf)
    for name, table in _TABLES.items():
        write_text(folder / name, table(report))


def write_pages(report: BaseModel, pages: Sequence[str], folder: Path, pdf: bool) -> None:
    """The JSON, the page, and the page without pictures if there is one.

    An earlier report's files go first, so that none is left to contradict this one.
    """
    for name in (*_NAMES, *_TABLES):
        (folder / name).unlink(missing_ok=True)
    named = dict(zip(_PAGES, pages, strict=False))
    for name, html in named.items():
        write_text(folder / f"{name}.html", html)
    write_text(
        folder / "report.json", json.dumps(report.model_dump(), ensure_ascii=False, indent=1)
    )
    for name in named if pdf else ():
        write_bytes(folder / f"{name}.pdf", to_pdf((folder / f"{name}.html").read_text("utf-8")))


def write_labels(pictures: Iterable[PictureLabels], folder: Path) -> Path:
    return write_beside(folder / "labels.json", to_coco(pictures))


def write_beside(wanted: Path, data: bytes) -> Path:
    """Never over another file, which a person may have spent hours on: then as `name-2`."""
    paths = (wanted.with_stem(f"{wanted.stem}-{n}") if n > 1 else wanted for n in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
    write_bytes(path, data)
    return path


def write_text(path: Path, text: str) -> None:
    # A name that is not UTF-8 holds surrogates, which come out as escapes.
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)
