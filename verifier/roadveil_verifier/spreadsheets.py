"""CSV as spreadsheets save and open it."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from roadveil_models.errors import InputError
from roadveil_verifier.documents import read_text

_MAX_TITLE_LINES = 20
_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")


def plain_name(name: str) -> str:
    """Without case, spaces, punctuation or full-width forms."""
    return "".join(filter(str.isalnum, normalize("NFKC", name).lower()))


def read_table(
    path: Path, key_of: Callable[[str], str | None], column: str
) -> Iterator[tuple[str, dict[str, str], str]]:
    """For each row: the words that say where it is, its cells by key, and the delimiter.

    The header is the first line that names `column`; a title may stand above it.
    """
    lines = read_text(path).splitlines(keepends=True)
    headers = (
        (skipped, delimiter)
        for skipped, line in enumerate(lines[:_MAX_TITLE_LINES])
        for delimiter in ",;\t"
        if key_of(column) in map(key_of, line.split(delimiter)) and delimiter in line
    )
    skipped, delimiter = next(headers, (0, ""))
    rows = csv.reader(
        lines[skipped:], delimiter=delimiter or ",", skipinitialspace=True, strict=True
    )
    try:
        header = next(rows, [])
        keys = list(map(key_of, header))
        if not delimiter or max(keys.count(key) for key in keys if key) > 1:
            raise InputError(
                f"{path}: its first line must name each column once, {column!r} among them"
            )
        for cells in rows:
            place = f": line {skipped + rows.line_num}"
            if "".join(cells[len(header) :]).strip():
                raise InputError(f"{path}{place}: more cells than columns")
            if "".join(cells).strip() and cells != header:
                named = zip(keys, cells, strict=False)
                yield place, {key: text for key, text in named if key}, delimiter
    except csv.Error as error:
        raise InputError(f"{path}: line {skipped + rows.line_num}: not CSV ({error})") from error


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    # Without it, Excel takes Chinese for its code page.
    text.write("\N{ZERO WIDTH NO-BREAK SPACE}")
    csv.writer(text).writerows([header, *(map(_as_text, row) for row in rows)])
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
