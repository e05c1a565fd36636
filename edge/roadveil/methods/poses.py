"""How a face or a plate lies in its mask: four corners, in shares of the mask from its centre.

A face's exact outline would help to name it, so only its lean is taken, and that roughly.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from roadveil.masks import object_box
from roadveil_models.boxes import Detections, Floats, Kind, centres_xy, corners_of, sizes_wh
from roadveil_models.labeller import LAB_WEIGHTS
from roadveil_models.lean import Lean
from roadveil_models.refinement import refine
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

_FOREHEAD = 0.24
"""Of a detected face's height: the part above its eyebrows."""
_LEAN_STEP = np.radians(20)
_SLACK = {Kind.FACE: 0.14, Kind.PLATE: 0.06}
_SURE_LOGIT = -2


def measure(
    kind: Kind, picture: Yuv, masks_xyxy: Floats, earlier: Sequence[Floats | None]
) -> Floats:
    """There must be a mask. An earlier pose stays while it is near enough, or it would wobble."""
    objects, centres = object_box(kind, masks_xyxy), centres_xy(masks_xyxy)[:, None]
    upright = standard_corners(kind, objects) - centres
    if kind == Kind.FACE:
        radians = lean().radians(picture, objects)
        exact, rough = (
            turned(upright, radians),
            turned(upright, (radians / _LEAN_STEP).round() * _LEAN_STEP),
        )
    else:
        exact = rough = _plate_corners(picture, objects) - centres
    sizes = sizes_wh(masks_xyxy)[:, None]
    return np.array(
        [
            new if old is None or np.abs(seen - old).max() > _SLACK[kind] else old
            for seen, new, old in zip(exact / sizes, rough / sizes, earlier, strict=True)
        ]
    )


def standard_corners(kind: Kind, objects_xyxy: Floats) -> Floats:
    """Of upright objects. A face's go from its eyebrows to its chin."""
    forehead = sizes_wh(objects_xyxy)[:, 1:] * _FOREHEAD * (kind == Kind.FACE)
    return corners_of(objects_xyxy + forehead * [0, 1, 0, 0])


def turned(corners: Floats, radians: Floats) -> Floats:
    """Each object's, clockwise about 0."""
    points = corners @ [1, 1j] * np.exp(1j * radians)[:, None]
    return np.stack([points.real, points.imag], axis=-1)


@cache
def lean() -> Lean:
    return Lean()


@cache
def _refiner() -> Session:
    return Session(LAB_WEIGHTS / "refiner.onnx")


def _plate_corners(picture: Yuv, plates_xyxy: Floats) -> Floats:
    """One in doubt is taken to be level."""
    places = Detections(
        plates_xyxy, np.full(len(plates_xyxy), Kind.PLATE), np.ones(len(plates_xyxy))
    )
    refined, corners = refine(_refiner(), picture, places), corners_of(plates_xyxy)
    for row, found in enumerate(refined.corners):
        if refined.logits[row] >= _SURE_LOGIT and cv2.isContourConvex(found.astype(np.float32)):
            corners[row] = _from_top_left(found)
    return corners


def _from_top_left(corners: Floats) -> Floats:
    """Four clockwise corners, starting where the object leans least."""
    sides = np.roll(corners, -1, axis=0) - corners
    across = sides - np.roll(sides, 2, axis=0)
    return np.roll(corners, -int(np.argmax(across[:, 0] / np.hypot(*across.T))), axis=0)
