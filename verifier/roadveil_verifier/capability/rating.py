"""The score: one function of what was measured and a profile."""

from collections.abc import Mapping
from statistics import fmean
from typing import TypeVar, get_args

from roadveil_verifier.capability import indicators
from roadveil_verifier.capability.indicators import Values
from roadveil_verifier.capability.results import (
    Dimension,
    Drawn,
    Indicator,
    Measures,
    Reversal,
    Score,
    Subject,
)
from roadveil_verifier.profiles.scoring import DimensionName, Release, Scale, Scoring

Name = TypeVar("Name", bound=str)

LOWEST_GRADE = "E"
_RESTORATION = ("accuracy", "error")


def rate(
    subject: Subject, measures: Measures, sample: Drawn, release: Release, scoring: Scoring
) -> Score:
    reversal = _reversal(subject, measures, sample, scoring)
    values = (
        indicators.of_reversal(subject, reversal, measures)
        | (indicators.of_pixels(measures.objects) if measures.objects else {})
        | indicators.of_usefulness(measures.usefulness)
        | indicators.of_costs(measures.costs)
    )
    of_pictures, rated, scores, weights = indicators.of_pixels(measures.pictures), {}, {}, {}
    stress = dict.fromkeys(_RESTORATION, scoring.releases[release])
    for name in get_args(DimensionName):
        scales: dict[str, Scale] = getattr(scoring, name)
        own = {key: scale.weight * stress.get(key, 1) for key, scale in scales.items()}
        scores[name], rated[name] = _indicators(scales, own, values, of_pictures)
        stressed = sum(own.values()) / sum(scale.weight for scale in scales.values())
        by_use = scoring.classes[subject.family][name] * scoring.modalities[sample.modality][name]
        weights[name] = by_use * stressed
    total, shares = _weighted(scores, weights)
    total = None if scores["reversibility"] is None else total
    return Score(
        total=total,
        grade=_grade(total, reversal, scoring),
        reversal=reversal,
        dimensions={name: Dimension(shares[name], scores[name], rated[name]) for name in rated},
        subject=subject,
        release=release,
        sample=sample,
        measures=measures,
        profile=scoring,
    )


def _reversal(subject: Subject, measures: Measures, sample: Drawn, scoring: Scoring) -> Reversal:
    if subject.is_invertible or any(outcome.reverses for outcome in measures.outcomes):
        return "reversible"
    telling = [o for o in measures.outcomes if o.counts and o.asked >= scoring.least_objects]
    # The wrong files would withstand anything. What a command wrote is its own.
    if not telling or (
        subject.mode == "pair" and sample.unlike > scoring.most_bare * sample.searched
    ):
        return "undecided"
    in_full = {outcome.kind for outcome in telling if outcome.origin != "pair"}
    return "withstood" if in_full == {"face", "plate"} else "partial"


def _indicators(
    scales: Mapping[str, Scale], weights: Mapping[str, float], values: Values, of_pictures: Values
) -> tuple[float | None, dict[str, Indicator]]:
    """One that compares pixels scores half for the objects, and half for the whole pictures."""
    scores: dict[str, float | None] = {}
    for name, scale in scales.items():
        measured = [v for v in (values.get(name), of_pictures.get(name)) if v is not None]
        scores[name] = fmean(map(scale.score, measured)) if measured else None
    total, shares = _weighted(scores, weights)
    rated = {n: Indicator(shares[n], scores[n], values.get(n), of_pictures.get(n)) for n in scales}
    return total, rated


def _weighted(
    scores: Mapping[Name, float | None], weights: Mapping[Name, float]
) -> tuple[float | None, dict[Name, float]]:
    """The mean of those that were assessed, and each one's share in it."""
    assessed = {name: score for name, score in scores.items() if score is not None}
    whole = sum(weights[name] for name in assessed)
    shares = {name: weights[name] / whole if name in assessed else 0 for name in scores}
    total = sum(score * shares[name] for name, score in assessed.items())
    return min(total, 100) if assessed else None, shares


def _grade(total: float | None, reversal: Reversal, scoring: Scoring) -> str | None:
    if reversal == "reversible":
        return LOWEST_GRADE
    if total is None or reversal == "undecided":
        return None
    return min((g for g, least in scoring.grades.items() if total >= least), default=LOWEST_GRADE)
