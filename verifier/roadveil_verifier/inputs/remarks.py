"""What there is to say about an input, beyond what was measured in it."""

from dataclasses import dataclass
from typing import Literal

Code = Literal[
    "unreadable",
    "no_original",
    "no_anonymized",
    "other_content",
    "labels_do_not_fit",
    "deleted",
    "dropped",
    "not_labelled",
    "no_label_file",
    "labels_unused",
    "other_class",
    "regions_unused",
    "no_regions",
    "duplicate",
    "short_clip",
    "skipped",
    "decision_unused",
]
UNJUDGED: tuple[Code, ...] = (
    "unreadable",
    "no_original",
    "no_anonymized",
    "other_content",
    "labels_do_not_fit",
)
"""Footage that should have been judged and could not be. It stands in the way of a pass."""


@dataclass(frozen=True)
class Remark:
    code: Code
    source: str
    frame: int | None = None
    detail: str = ""


class NotJudged(Exception):
    """One picture or frame cannot be judged. The others go on."""

    def __init__(self, code: Code, detail: str = "") -> None:
        super().__init__(detail)
        self.code: Code = code
        self.detail = detail
