"""The faces and plates that are pasted over real ones."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np

from roadveil.ledger import file_stamp
from roadveil.methods import poses
from roadveil.methods.given import given_picture
from roadveil_models.boxes import Floats, Kind, Pixels, areas, centres_xy, corners_of
from roadveil_models.detector import SURE, Detector
from roadveil_models.errors import SetupError
from roadveil_models.faces import PORTRAIT_FACE_XYXY, PORTRAIT_WH, render_face
from roadveil_models.plates import unissued_plate
from roadveil_models.yuv import Yuv, scaled

_HEAD_CENTRE_XY, _HEAD_RADII_XY = (48, 58), (38, 48)
_GIVEN_SCALE = 3
"""A given face keeps this much more detail than a generated one has."""
_LARGEST_SIDE = 960


@dataclass(frozen=True)
class StandIn:
    bgra: Pixels
    corners: Floats
    """Of the object in it, clockwise from the top left."""

    @cached_property
    def halved(self) -> "StandIn":
        return StandIn(scaled(self.bgra, 0.5), self.corners / 2)


def generated(kind: Kind, rng: Random) -> StandIn:
    return _head(render_face(rng)) if kind == Kind.FACE else _plate(unissued_plate(rng))


def given(kind: Kind, path: Path) -> StandIn:
    """The largest face in a picture, or a picture that is all plate."""
    bgr = given_picture(path)
    return _given_face(path, file_stamp(path)) if kind == Kind.FACE else _plate(_small(bgr))


def fitted(source: Floats, target: Floats, kind: Kind) -> Floats:
    """The 3x3 matrix from four corners to four others. A face is only moved, turned and scaled."""
    if kind == Kind.PLATE:
        return np.asarray(cv2.getPerspectiveTransform(source.astype("f4"), target.astype("f4")))
    start, end = (corners @ [1, 1j] for corners in (source, target))
    factor = np.vdot(start - start.mean(), end) / np.var(start) / len(start)
    shift = end.mean() - factor * start.mean()
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]]
    )


@lru_cache(maxsize=1)
def _given_face(path: Path, stamp: str) -> StandIn:
    bgr = _small(given_picture(path))
    picture = Yuv.from_bgr(bgr)
    found = Detector().detect_picture(picture)
    faces = found[(found.kinds == Kind.FACE) & (found.scores >= SURE)]
    if not len(faces):
        raise SetupError(f"{path}: no face was found in it; give a portrait, taken from the front")
    box = faces.xyxy[None, (areas(faces.xyxy) * faces.scores).argmax()]
    upright = poses.standard_corners(Kind.FACE, box) - centres_xy(box)
    [corners] = poses.turned(upright, poses.lean().radians(picture, box)) + centres_xy(box)
    matrix = fitted(corners, corners_of(PORTRAIT_FACE_XYXY) * _GIVEN_SCALE, Kind.FACE)
    size_wh = PORTRAIT_WH[0] * _GIVEN_SCALE, PORTRAIT_WH[1] * _GIVEN_SCALE
    return _head(cv2.warpPerspective(bgr, matrix, size_wh, borderMode=cv2.BORDER_REPLICATE))


def _small(bgr: Pixels) -> Pixels:
    return scaled(bgr, min(1, _LARGEST_SIDE / max(bgr.shape)))


def _head(portrait: Pixels) -> StandIn:
    alpha = np.zeros(PORTRAIT_WH[::-1], np.uint8)
    cv2.ellipse(alpha, _HEAD_CENTRE_XY, _HEAD_RADII_XY, 0, 0, 360, (255,), -1)
    soft = cv2.resize(cv2.GaussianBlur(alpha, (0, 0), 2.5), portrait.shape[1::-1])
    corners = corners_of(PORTRAIT_FACE_XYXY) * portrait.shape[1] / PORTRAIT_WH[0]
    return StandIn(np.dstack([portrait, soft]), corners)


def _plate(bgr: Pixels) -> StandIn:
    corners = corners_of(np.array([0, 0, bgr.shape[1], bgr.shape[0]], np.float32))
    return StandIn(cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA), corners)
