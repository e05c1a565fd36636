"""Cutting a moved, scaled and turned view out of a labelled picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np

from roadveil_models.boxes import Flags, Floats, Ints, Kind, Pixels, around, centres_xy, sizes_wh
from roadveil_models.coco import LabelledPicture
from roadveil_models.yuv import OUTSIDE_YUV
from training.data import MAX_HALVINGS, pixels


@dataclass
class View:
    """BGR pixels, and the picture's objects in their coordinates. Boxes may lie outside."""

    bgr: Pixels
    xyxy: Floats
    kinds: Ints
    ignored: Flags
    pose: Floats = field(default_factory=lambda: np.eye(2))
    """The 2x2 matrix that has been applied."""

    @classmethod
    def bare(cls, bgr: Pixels) -> "View":
        """With no objects."""
        return cls(bgr, np.zeros((0, 4)), np.zeros(0, int), np.zeros(0, bool))


Pose = Callable[[Random, int], Floats]
"""Draws a 2x2 matrix for an object of the given kind."""


def log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def random_pose(rng: Random, kind: int) -> Floats:
    """A 2x2 matrix that mirrors, stretches and turns. Only faces are ever upside down."""
    draw = rng.random()
    if kind == Kind.FACE and draw < 0.04:
        degrees = rng.uniform(-180, 180)
    elif draw < 0.16:
        degrees = rng.uniform(-60, 60) if kind == Kind.FACE else rng.uniform(-30, 30)
    else:
        degrees = rng.gauss(0, 4)
    stretch = log_uniform(rng, 0.9, 1.1)
    mirror = rng.choice([-1, 1])
    across, down = mirror * stretch, 1 / stretch
    if kind == Kind.PLATE and rng.random() < 0.15:  # Seen from the side.
        across *= rng.uniform(0.45, 0.9)
    return turn(degrees) @ np.diag([across, down])


def fisheye_pose(rng: Random, kind: int) -> Floats:
    """`random_pose`, but often as a fisheye or a camera mounted on its side shows things."""
    pose, draw = random_pose(rng, kind), rng.random()
    if draw < 0.2:
        axis = turn(rng.uniform(0, 180))
        squeeze = rng.uniform(0.7, 1)
        pose = axis @ np.diag([squeeze, 1 / squeeze]) @ axis.T @ turn(rng.gauss(0, 18)) @ pose
    elif draw < 0.3:
        pose = turn(rng.uniform(-180, 180)) @ pose
    elif draw < 0.37:
        pose = turn(rng.choice([90, 180, 270])) @ pose
    return pose


def turn(degrees: float) -> Floats:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def posed_sizes(size_wh: Floats, kinds: Ints, linear: Floats) -> Floats:
    """The sizes of upright boxes around transformed objects: faces are oval, plates square-cut."""
    as_rectangle, as_ellipse = size_wh @ np.abs(linear).T, np.sqrt(size_wh**2 @ (linear**2).T)
    return np.where(kinds[:, None] == Kind.FACE, as_ellipse, as_rectangle)


def transform(
    view: View, linear: Floats, source_xy: Floats, target_xy: Floats, size_wh: tuple[int, int]
) -> View:
    """Apply the 2x2 `linear`, so that `source_xy` lands on `target_xy`."""
    shift = target_xy - linear @ source_xy
    # OpenCV puts a pixel's centre at whole numbers, boxes put its corner there.
    matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    bgr = cv2.warpAffine(view.bgr, matrix, size_wh, borderValue=(OUTSIDE_YUV[0],) * 3)
    size = posed_sizes(sizes_wh(view.xyxy), view.kinds, linear)
    xyxy = around(centres_xy(view.xyxy) @ linear.T + shift, size)
    return View(bgr, xyxy, view.kinds, view.ignored, linear @ view.pose)


def cut_view(
    picture: LabelledPicture,
    linear: Floats,
    source_xy: Floats,
    target_xy: Floats,
    size_wh: tuple[int, int],
) -> View:
    """`transform` for a picture on disk, halved first where warping alone would alias."""
    scale = math.sqrt(abs(linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]))
    halvings = min(MAX_HALVINGS, max(0, int(math.log2(1.3 / scale))))
    factor = 2**halvings
    bgr = pixels(picture.path, halvings)
    halved = View(bgr, picture.xyxy / factor, picture.kinds, picture.ignored)
    return transform(halved, linear * factor, source_xy / factor, target_xy, size_wh)
