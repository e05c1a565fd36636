"""One picture's findings: from the checks on its hits and the blind search, one for each object."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roadveil_models.boxes import Kind, areas, intersections
from roadveil_verifier import shapes
from roadveil_verifier.blind.sightings import Sighting
from roadveil_verifier.ground_truth.results import Flag, ObjectResult
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.metrics.overlap import overlap
from roadveil_verifier.regions import Region

_SAME_SHARE = 0.5


def credible_swaps(
    claims: Sequence[Region],
    objects: Sequence[ObjectResult],
    labels: Sequence[Label],
    is_paired: bool,
) -> list[Region]:
    """The declared swaps, but for those in which the original's or the label's text still shows."""
    disproved = [
        label.shape
        for found, label in zip(objects, labels, strict=True)
        if (found.check in ("plate-read", "plate-legible") and is_paired)
        or (found.check == "plate-read" and label.attributes.text)
    ]
    swaps = (claim for claim in claims if claim.is_swap)
    return [swap for swap in swaps if not any(_is_under(swap.kind, s, [swap]) for s in disproved)]


def with_swaps(
    objects: Sequence[ObjectResult], labels: Sequence[Label], swaps: Sequence[Region]
) -> list[ObjectResult]:
    """A swapped object is a hit, and is listed whether or not any check sees it."""
    return [
        replace(found, check="declared-swap")
        if _is_hit(found) and _is_under(label.kind, label.shape, swaps)
        else found
        for found, label in zip(objects, labels, strict=True)
    ]


def flags(
    objects: Sequence[ObjectResult], sighted: Sequence[Sighting], swaps: Sequence[Region]
) -> list[Flag]:
    leaks = [each.flag for each in sighted if each.is_leak]
    others = [each.flag for each in sighted if not each.is_leak]
    found = [
        replace(leak, on_hit=any(_are_one(leak, o) and _is_hit(o) for o in objects))
        for leak in leaks
    ]
    for each in (each for each in objects if each.check):
        assert each.check
        row = next((row for row, leak in enumerate(leaks) if _are_one(leak, each)), None)
        if row is not None and each.check != "region-not-painted":
            found[row] = replace(found[row], also=each.check)
            continue
        plain = Flag(each.kind, each.box, each.check)
        seen = next((other for other in others if _are_one(other, each)), plain)
        found.append(
            replace(seen, box=each.box, check=each.check, coverage=each.coverage, on_hit=True)
        )
    return [
        replace(flag, check="declared-swap", also=None)
        if _is_under(flag.kind, shapes.rectangle(flag.box), swaps)
        else flag
        for flag in found
    ]


def _is_hit(found: ObjectResult) -> bool:
    return found.qualifies and found.is_hit


def _are_one(flag: Flag, found: ObjectResult) -> bool:
    boxes = np.array([flag.box, found.box], float)
    shared = intersections(boxes[:1], boxes[1:])[0, 0]
    return flag.kind == found.kind and bool(shared >= areas(boxes).min() * _SAME_SHARE)


def _is_under(kind: Kind | None, shape: shapes.Shape, swaps: Sequence[Region]) -> bool:
    own = [swap.shape for swap in swaps if swap.kind == kind]
    return bool(own and overlap([shape], own).coverage[0] >= _SAME_SHARE)
