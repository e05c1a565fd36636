"""GB/T 44464 B.2.4: how closely a lab's tool must agree with a reference set."""

import statistics
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from roadveil_models.boxes import Kind
from roadveil_verifier import shapes
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.labels.placing import qualifies
from roadveil_verifier.profiles import Limits
from roadveil_verifier.qualification.trials import Trial
from roadveil_verifier.report.document import Verdict

_PICTURES = 500
_OBJECT_COUNT_ERROR = 0.01
_HIT_COUNT_ERROR = 0.02
_COVERAGE_ERROR = 0.05
_SIZE_ERROR = 0.1
_FACES_FROM_PX = 27
_FACES_WITHIN = 0.98
_SMALL_PLATES_PX = (11, 20)
_SMALL_PLATE_ERROR_PX = 1
_VISIBLE_ERROR = 0.1


class Test(BaseModel, frozen=True):
    name: str
    status: Verdict
    """`incomplete` if the reference set has nothing to test it on."""
    required: str
    measured: str
    value: float | None


def tests(trials: Sequence[Trial], limits: Limits) -> Iterator[Test]:
    status: Verdict = "pass" if len(trials) >= _PICTURES else "incomplete"
    count = len(trials)
    yield Test(
        name="reference pictures",
        status=status,
        required=f"{_PICTURES} or more",
        measured=str(count),
        value=count,
    )
    for kind in Kind:
        truth = [
            x for trial in trials for x in trial.truth if x.kind == kind and qualifies(x, limits)
        ]
        for run in trials[0].runs:
            found = [
                x for t in trials for x in t.runs[run].objects if x.kind == kind and x.qualifies
            ]
            if run == "automatic labels":
                yield _count(
                    f"{kind.label} count, {run}", len(found), len(truth), _OBJECT_COUNT_ERROR
                )
            hits = sum((x.attributes.coverage or 0) >= limits.hit_coverage.value for x in truth)
            found_hits = sum(x.is_hit for x in found)
            yield _count(f"{kind.label} hits, {run}", found_hits, hits, _HIT_COUNT_ERROR)
            misses = len(found) - found_hits, len(truth) - hits
            yield _count(f"{kind.label} misses, {run}", *misses, _HIT_COUNT_ERROR)
            if run != "automatic labels":
                errors = [
                    abs(a.coverage - (b.attributes.coverage or 0))
                    for a, b in zip(found, truth, strict=True)
                ]
                yield _mean(
                    f"{kind.label} coverage error, {run}", errors, _COVERAGE_ERROR, "{:.1%}"
                )
    yield from _measurements(trials)


def _count(name: str, found: int, true: int, tolerance: float) -> Test:
    error = abs(found - true) / true if true else None
    return _test(
        name,
        error,
        error is not None and error <= tolerance,
        f"within {tolerance:.0%}",
        f"{found} for {true}",
    )


def _mean(name: str, errors: Sequence[float], limit: float, form: str) -> Test:
    mean = statistics.fmean(errors) if errors else None
    measured = f"{form.format(mean or 0)} on {len(errors)}"
    return _test(
        name, mean, (mean or 0) <= limit, f"a mean of at most {form.format(limit)}", measured
    )


def _test(name: str, value: float | None, holds: bool, required: str, measured: str) -> Test:
    if value is None:
        return Test(
            name=name, status="incomplete", required=required, measured="no case", value=None
        )
    return Test(
        name=name,
        status="pass" if holds else "fail",
        required=required,
        measured=measured,
        value=value,
    )


def _measurements(trials: Sequence[Trial]) -> Iterator[Test]:
    """Of the objects that the automatic labels found."""
    pairs = [(t.truth[row], t.automatic[other]) for t in trials for row, other in t.matched.items()]

    def short_sides(kind: Kind) -> list[tuple[float, float]]:
        return [(_short_side(a), _short_side(b)) for a, b in pairs if a.kind == kind]

    faces = [
        abs(b / a - 1) <= _SIZE_ERROR for a, b in short_sides(Kind.FACE) if a >= _FACES_FROM_PX
    ]
    share = statistics.fmean(faces) if faces else None
    required = f"within {_SIZE_ERROR:.0%} for over {_FACES_WITHIN:.0%}"
    yield _test(
        "face short side",
        share,
        (share or 0) > _FACES_WITHIN,
        required,
        f"{share or 0:.1%} of {len(faces)}",
    )
    low, high = _SMALL_PLATES_PX
    small = [abs(b - a) for a, b in short_sides(Kind.PLATE) if low <= a <= high]
    yield _mean(f"plate short side, {low} to {high} px", small, _SMALL_PLATE_ERROR_PX, "{:.1f} px")
    large = [abs(b / a - 1) for a, b in short_sides(Kind.PLATE) if a > high]
    yield _mean(f"plate short side, over {high} px", large, _SIZE_ERROR, "{:.1%}")
    visible = [
        abs((b.attributes.visible or 1) - a.attributes.visible)
        for a, b in pairs
        if a.kind == Kind.FACE and a.attributes.visible is not None and a.attributes.visible < 1
    ]
    yield _mean("visible share of partly hidden faces", visible, _VISIBLE_ERROR, "{:.1%}")


def _short_side(label: Label) -> float:
    return shapes.sides(label.shape)[1]
