"""Whether a member counts: the record of its qualification, as `qualify-panel` writes it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from roadveil_verifier.blind.members import Member
from roadveil_verifier.documents import blaming, read_text
from roadveil_verifier.metrics.rates import Rate

RECORD_NAME = "panel.json"
MIN_DETECTION_RATE = 0.85
MAX_FALSE_RATE = 0.2
MIN_OBJECTS = 200
MIN_DETECTIONS = 40
"""In pictures whose every object is labelled, or the false rate says nothing."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Figures(_Frozen):
    objects: int = Field(ge=0)
    found: int = Field(ge=0)
    detections: int = Field(ge=0)
    false: int = Field(ge=0)

    @property
    def detection_rate(self) -> float | None:
        return Rate(self.found, self.objects).value

    @property
    def false_rate(self) -> float | None:
        return Rate(self.false, self.detections).value

    @property
    def is_enough(self) -> bool:
        """Fewer objects neither qualify a member nor disqualify it."""
        return self.objects >= MIN_OBJECTS

    @property
    def qualifies(self) -> bool:
        return (
            self.is_enough
            and self.detections >= MIN_DETECTIONS
            and self.found / self.objects >= MIN_DETECTION_RATE
            and self.false / self.detections <= MAX_FALSE_RATE
        )


class KindRecord(_Frozen):
    members: dict[str, Figures]
    best: str
    fused: Figures
    """The whole panel, held to the false rate of its `best` member."""
    shared_misses: dict[str, dict[str, float | None]]
    """For each two members: the objects that both miss, over those that either misses."""

    @property
    def beats_best(self) -> bool:
        """If the best finds everything, there is nothing to beat but its false rate."""
        best = self.members[self.best]
        return (self.fused.found, -(self.fused.false_rate or 0)) > (
            best.found,
            -(best.false_rate or 0),
        )


class PanelRecord(_Frozen):
    version: Literal[1] = 1
    references: list[str]
    fingerprints: dict[str, str]
    kinds: dict[str, KindRecord]

    @property
    def is_sound(self) -> bool:
        return bool(self.kinds) and all(
            own.beats_best and all(figures.qualifies for figures in own.members.values())
            for own in self.kinds.values()
        )


class Seat(_Frozen):
    """One member's place among the detectors of one kind."""

    name: str
    family: str
    kind: str
    status: Literal["qualified", "failed", "untested", "missing"]
    detection_rate: float | None = None
    false_rate: float | None = None
    detail: str = ""


def read_panel_record(folder: Path) -> list[PanelRecord]:
    """The folder's record, if it has one."""
    path = folder / RECORD_NAME
    with blaming(path):
        return [PanelRecord.model_validate_json(read_text(path))] if path.exists() else []


def seats(member: Member, records: Sequence[PanelRecord]) -> Iterator[Seat]:
    """A record of other weights, or of another threshold, says nothing about a member."""
    own = [r for r in records if r.fingerprints.get(member.name) == member.fingerprint]
    for kind in sorted(member.kinds):
        measured = (r.kinds[kind.label].members for r in own if kind.label in r.kinds)
        tests = (each[member.name] for each in measured if member.name in each)
        figures = next((test for test in tests if test.is_enough), None)
        yield Seat(
            name=member.name,
            family=member.family,
            kind=kind.label,
            status="untested" if not figures else "qualified" if figures.qualifies else "failed",
            detection_rate=figures.detection_rate if figures else None,
            false_rate=figures.false_rate if figures else None,
        )
