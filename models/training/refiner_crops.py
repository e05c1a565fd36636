"""The refiner's training examples: the checker's, in any pose, with outlines, some under masks."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from roadveil_models.boxes import (
    Floats,
    Ints,
    Kind,
    Pixels,
    around,
    centres_xy,
    corners_of,
    sizes_wh,
)
from roadveil_models.refinement import REFINER_SIDE
from training import masks
from training.crops import Crops, film_crop
from training.patches import Patch
from training.views import View, fisheye_pose, log_uniform

# By kind, in parts of the short side: from where the features still show to where they are gone.
_BLUR_SIGMAS = {Kind.FACE: (1 / 16, 1 / 9), Kind.PLATE: (1 / 10, 1 / 5.5)}
_MOSAIC_CELLS = {Kind.FACE: (1 / 12, 1 / 8), Kind.PLATE: (1 / 7, 1 / 4)}
_COVERED_SHARES = {Kind.FACE: (0.35, 0.7), Kind.PLATE: (0.1, 0.4)}
_MIN_SHORT_SIDES = {Kind.FACE: 22, Kind.PLATE: 12}
"""A smaller object may show nothing even when it is bare."""
_MASKED_SHARE = 0.3


class RefinerCrops:
    def __init__(self, patches: Sequence[Patch]) -> None:
        self._crops = Crops(patches)

    def draw(self, rng: Random) -> tuple[Pixels, Ints, Floats, Floats, Floats, Floats]:
        """YUV; the kind; is it one and does it show; their weights; corners; their weights.

        The first corner weight is for the outline, the second for its bounds alone.
        """
        patch, view = self._crops.draw_view(rng)
        size_wh = sizes_wh(view.xyxy[0])
        is_clear = size_wh.min() >= _MIN_SHORT_SIDES[patch.kind]
        truths, weights = [float(patch.real)] * 2, [1.0, float(is_clear or not patch.real)]
        corners, corner_weights = corners_of(around(np.zeros(2), size_wh)), [0.0, 0.0]
        if (
            patch.real
            and patch.corners is not None
            and np.allclose(size_wh, patch.size_wh, 0, 0.01)
        ):
            corners, corner_weights = patch.corners, [1, 0]
        elif patch.real and patch.kind == Kind.PLATE:
            corner_weights = [0.25, 0.5]
        if patch.real and is_clear and rng.random() < _MASKED_SHARE:
            truths[1], weights, corner_weights = _mask(view, patch.kind, rng), [0, 1.5], [0, 0]

        pose = fisheye_pose(rng, patch.kind)
        yuv, linear, centre = film_crop(view, pose, REFINER_SIDE, rng)
        corners = (corners @ linear.T + centre) / REFINER_SIDE - 0.5
        clockwise = corners if np.linalg.det(pose) > 0 else corners[::-1]
        a, b, c, d = (np.array(p, np.float32) for p in (truths, weights, clockwise, corner_weights))
        return yuv, np.array(patch.kind, np.int64), a, b, c, d


def _mask(view: View, kind: Kind, rng: Random) -> float:
    """Paint a mask over the object, and say from 0 to 1 how much its features still show."""
    box = view.xyxy[0]
    size = sizes_wh(box)
    reach = 0.45 if rng.random() < 0.25 else 0.04
    centre = centres_xy(box) + size * [rng.uniform(-reach, reach) for _ in range(2)]
    painted_box = around(centre, size * [log_uniform(rng, 0.9, 1.8) for _ in range(2)])
    region = masks.shape(painted_box, (view.bgr.shape[1], view.bgr.shape[0]), rng)
    draw, shows = rng.random(), 0.0
    if draw < 0.75:
        limits = (_BLUR_SIGMAS if draw < 0.45 else _MOSAIC_CELLS)[kind]
        strength = log_uniform(rng, limits[0] / 2, limits[1] * 2.5)
        method = masks.blur if draw < 0.45 else masks.mosaic
        painted, shows = (
            method(view.bgr, region, strength * size.min(), rng),
            _ramp(strength, limits),
        )
    else:
        painted = masks.fill(view.bgr, region, rng)
    masks.apply(view.bgr, region, painted)
    # Forehead and jaw, or a plate's rim, tell nothing.
    core = around(centres_xy(box) + size * [0, 0.08 * (kind == Kind.FACE)], size * [0.8, 0.6])
    left, top, right, bottom = core.round().astype(int)
    covered = region[top:bottom, left:right].mean() / 255
    return max(shows, _ramp(max(covered, 0.01), _COVERED_SHARES[kind]))


def _ramp(value: float, limits: tuple[float, float]) -> float:
    return min(1.0, max(0.0, math.log(limits[1] / value) / math.log(limits[1] / limits[0])))
