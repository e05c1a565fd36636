"""A person's decisions: the review list, filled in."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from roadveil_models.errors import InputError
from roadveil_verifier.record import ID_LENGTH
from roadveil_verifier.spreadsheets import plain_name, read_table

Answer = Literal["clear", "leak", "bare"]
ID_PREFIX = "id-"
"""A spreadsheet would take an ID such as 123456e78901 for a number."""
_ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(["clear", "无泄露", "通过", "误报"], "clear"),
    **dict.fromkeys(["leak", "泄露", "残留", "未通过"], "leak"),
    **dict.fromkeys(["bare", "未遮挡", "漏检"], "bare"),
}
_COLUMNS = {name: name for name in ("id", "decision", "reviewer", "note")}
_ID = re.compile(f"(?:id)?([0-9a-f]{{{ID_LENGTH}}})")


class Decision(BaseModel, frozen=True):
    answer: Answer
    """`leak` is in or around a mask; `bare` has no mask at all."""
    reviewer: str
    note: str = ""


def read_decisions(path: Path) -> dict[str, Decision]:
    """By ID. A reviewer's name holds for the rows below it, until another is given."""
    decisions: dict[str, Decision] = {}
    reviewer = ""
    for place, cells, _ in read_table(
        path, lambda name: _COLUMNS.get(plain_name(name)), "decision"
    ):
        reviewer = cells.get("reviewer", "").strip() or reviewer
        given = cells.get("decision", "").strip()
        if not given:
            continue
        answer, name = (
            _ANSWERS.get(plain_name(given)),
            _ID.fullmatch(plain_name(cells.get("id", ""))),
        )
        if answer is None:
            raise InputError(f"{path}{place}: decision {given!r} is not clear, leak or bare")
        if name is None:
            raise InputError(f"{path}{place}: the id is not one from a review list")
        if not reviewer:
            raise InputError(f"{path}{place}: name the reviewer, in this row or one above it")
        decision = Decision(answer=answer, reviewer=reviewer, note=cells.get("note", "").strip())
        if decisions.setdefault(name[1], decision).answer != answer:
            raise InputError(f"{path}{place}: an earlier row decides {name[1]} otherwise")
    if not decisions:
        raise InputError(f"{path}: holds no decision; fill in the column 'decision'")
    return decisions
