"""From painted areas to single masks with a class, with the help of a maker's regions if any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from roadveil_verifier.labels.objects import Label
from roadveil_verifier.metrics.overlap import overlap
from roadveil_verifier.regions import Region
from roadveil_verifier.shapes import Shape

_CONFIRMED_SHARE = 0.4
"""Of a claimed region that must be painted. An ellipse in a claimed box fills 79%."""
_OWN_MASK_SHARE = 0.5
"""Of an object that a painted area must cover to count as a mask of its own for it."""


@dataclass(frozen=True)
class Masks:
    claimed: list[Region]
    """The painted part of each claim that the pixels bear out."""
    unclaimed: list[Shape]
    unconfirmed: list[Region]
    """Claims under which little or nothing was painted."""


def separate(painted: Sequence[Shape], claims: Sequence[Region], labels: Sequence[Label]) -> Masks:
    """Only painted pixels ever become a mask: a claim names them and parts those that touch."""
    if not painted:
        return Masks([], [], list(claims))
    everything = shapely.union_all(painted)
    shares = overlap([claim.shape for claim in claims], painted).coverage
    confirmed = [
        claim for claim, share in zip(claims, shares, strict=True) if share >= _CONFIRMED_SHARE
    ]
    claimed = [replace(claim, shape=claim.shape.intersection(everything)) for claim in confirmed]
    explained = overlap(painted, [claim.shape for claim in confirmed]).coverage
    unclaimed = [
        part
        for area, share in zip(painted, explained, strict=True)
        if share < _CONFIRMED_SHARE
        for part in _one_for_each_object(area, labels)
    ]
    return Masks(claimed, unclaimed, [claim for claim in claims if claim not in confirmed])


def _one_for_each_object(area: Shape, labels: Sequence[Label]) -> list[Shape]:
    """In a crowd, masks run together. Each object gets the part that is nearest to it."""
    shares = overlap([label.shape for label in labels], [area]).coverage
    centres = [
        label.shape.centroid
        for label, s in zip(labels, shares, strict=True)
        if s >= _OWN_MASK_SHARE
    ]
    points = np.unique(shapely.get_coordinates(centres).round(), axis=0)
    if len(points) < 2:
        return [area]
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points), extend_to=area))
    return [part for part in shapely.intersection(shapely.make_valid(cells), area) if part.area]
