"""From pixels to masks: the outline of everything that a maker painted."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from roadveil_models.boxes import Flags, Pixels
from roadveil_models.close_look import CloseUps
from roadveil_models.detector import SURE
from roadveil_models.inspector import Inspector
from roadveil_models.mask_finder import MaskFinder
from roadveil_models.yuv import Yuv
from roadveil_verifier import shapes
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.labels.placing import places_of
from roadveil_verifier.metrics.overlap import overlap

_MIN_AREA = 30
_SURE_LOGIT = 8
"""In the finder's eighths."""
_FEATURELESS_LEVELS = 2.0
_MIN_CHANGE_LEVELS = 5
_MIN_CHANGE_RATIO = 1.4
_SURROUNDINGS = 24
_WHOLLY_PAINTED = 0.8
_OVERLOOKED_COVERAGE = 0.6


def find_painted(
    finder: MaskFinder, anonymized: Pixels, original: Pixels | None
) -> list[shapes.Shape]:
    """One outline for each connected area. Both pictures are BGR, of one size."""
    size_wh = anonymized.shape[1], anonymized.shape[0]
    after = Yuv.from_bgr(anonymized)
    before = None if original is None else Yuv.from_bgr(original).packed(size_wh)
    packed = after.packed(size_wh)
    logits = finder.logits(packed, before)
    is_painted = _decided(logits)
    contours, tree = cv2.findContours(is_painted, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    large = [row for row, contour in enumerate(contours) if cv2.contourArea(contour) >= _MIN_AREA]
    parents = {row: tree[0, row, 3] for row in large}
    areas = []
    for row in (row for row in large if parents[row] < 0):
        if before is None or _has_changed(before, packed, is_painted, contours[row]):
            holes = (contours[hole] for hole in large if parents[hole] == row)
            areas.append(_outline(contours[row], [h for h in holes if _has_features(after.y, h)]))
    return united(areas)


def overlooked(
    painted: Sequence[shapes.Shape], labels: Sequence[Label], bgr: Pixels, inspector: Inspector
) -> list[shapes.Shape]:
    """The objects that the inspector sees wholly hidden where the mask finder sees no mask.

    With no original, black on a dark bumper or a blur on a plain one has next to no edge.
    """
    coverage = overlap([label.shape for label in labels], painted).coverage
    doubtful = [labels[row] for row in np.flatnonzero(coverage < _OVERLOOKED_COVERAGE).tolist()]
    if not doubtful:
        return []
    seen = inspector.inspect(CloseUps(Yuv.from_bgr(bgr), places_of(doubtful)))
    is_hidden = (seen.painted >= _WHOLLY_PAINTED) & (seen.shows < SURE)
    return [doubtful[row].shape for row in np.flatnonzero(is_hidden)]


def united(areas: Sequence[shapes.Shape]) -> list[shapes.Shape]:
    return list(shapely.get_parts(shapely.union_all(areas))) if areas else []


def _decided(logits: Pixels) -> Pixels:
    """1 where it is painted. Of an area that is doubtful as a whole, only the sure parts count."""
    is_painted = (logits > 0).view(np.uint8)
    for contour in cv2.findContours(is_painted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(contour) >= _MIN_AREA:
            place, is_inside = _filled(contour)
            own = logits[place]
            if own[is_inside & (own > 0)].mean() < _SURE_LOGIT:
                is_painted[place][is_inside & (own < _SURE_LOGIT * 1.5)] = 0
    return is_painted


def _outline(contour: Pixels, holes: list[Pixels]) -> shapes.Shape:
    """A contour runs through the middles of the outermost pixels."""
    middles = shapely.Polygon(contour[:, 0] + 0.5, [hole[:, 0] + 0.5 for hole in holes])
    valid = shapely.make_valid(middles, method="structure")
    return valid.buffer(0.5, join_style="mitre", mitre_limit=1.5)


def _has_changed(before: Pixels, after: Pixels, is_painted: Pixels, contour: Pixels) -> bool:
    """More than the codec changed the pixels around it. A plain wall only looks like a mask."""
    left, top, width, height = cv2.boundingRect(contour)
    x, y = max(0, left - _SURROUNDINGS), max(0, top - _SURROUNDINGS)
    seen = np.s_[y : top + height + _SURROUNDINGS, x : left + width + _SURROUNDINGS]
    change = np.maximum.reduce(cv2.split(cv2.absdiff(before[seen], after[seen])))
    around = change[is_painted[seen] == 0]
    usual = np.quantile(around, 0.9) if around.size else 0
    inside = np.quantile(_inside(change, contour - (x, y)), 0.9)
    return bool(inside >= max(_MIN_CHANGE_LEVELS, _MIN_CHANGE_RATIO * usual))


def _has_features(luma: Pixels, hole: Pixels) -> bool:
    """Blur leaves no trace on a plain cheek, so such a hole is part of the mask.

    A hole with anything to see in it is not: a frame drawn around a face hides nothing.
    """
    left, top, width, height = cv2.boundingRect(hole)
    patch = luma[top : top + height, left : left + width]
    detail = cv2.absdiff(patch, cv2.blur(patch, (9, 9)))
    return bool(np.quantile(_inside(detail, hole - (left, top)), 0.9) > _FEATURELESS_LEVELS)


def _inside(values: Pixels, contour: Pixels) -> Pixels:
    place, is_inside = _filled(contour)
    return np.asarray(values[place][is_inside])


def _filled(contour: Pixels) -> tuple[tuple[slice, slice], Flags]:
    left, top, width, height = cv2.boundingRect(contour)
    drawn = cv2.fillPoly(np.zeros((height, width), np.uint8), [contour - (left, top)], (1,))
    return np.s_[top : top + height, left : left + width], drawn > 0
