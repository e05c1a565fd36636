"""Choosing among scored methods."""

from collections.abc import Sequence
from dataclasses import dataclass

from roadveil_verifier.capability.results import Score


@dataclass(frozen=True)
class Requirement:
    """On top of these, a method must have withstood the reversal tests."""

    min_protection: float = 90
    min_usefulness: float = 0
    max_ms: float | None = None
    """To paint one 1080p frame."""

    def is_met_by(self, score: Score) -> bool:
        time_ms = score.dimensions["complexity"].indicators["time"].value
        return (
            score.reversal == "withstood"
            and score.protection >= self.min_protection
            and score.usefulness >= self.min_usefulness
            and (self.max_ms is None or (time_ms is not None and time_ms <= self.max_ms))
        )


def ranked(scores: Sequence[Score], requirement: Requirement) -> list[Score]:
    """Those that meet it, the most useful first; then the others, the safest first."""

    def rank(score: Score) -> tuple[bool, bool, float]:
        meets = requirement.is_met_by(score)
        merit = score.usefulness if meets else score.protection
        return not meets, score.reversal == "reversible", -merit

    return sorted(scores, key=rank)
