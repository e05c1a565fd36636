"""Another face or plate in place of each real one.

Of what a mask covers, only the pose is used. The rest of the mask gets the colours from around
it, and the stand-in is as bright as those are.
"""

import math
import os
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from roadveil.canvas import Canvas
from roadveil.masks import Mask
from roadveil.methods import poses, stand_ins
from roadveil.methods.compositing import USUAL_LEVEL, Layer, backdrop_of, composed
from roadveil.methods.fill import fill
from roadveil.methods.method import Choice, box_by_box
from roadveil.methods.stand_ins import StandIn
from roadveil_models.boxes import Floats, Kind, centres_xy

_FRAMES_PER_LOOK = 5
_FOLLOWING = 0.25
"""How much of the way to its last measured pose a stand-in goes in one frame."""
_SIZES_KEPT = 6
"""A mask swells between sightings, so the least of its last sizes is taken."""


@dataclass
class _Worn:
    """A track's stand-in. Corners are counted from its mask's centre."""

    stand_in: StandIn
    pose: Floats | None = None
    sizes_wh: deque[tuple[int, int]] = field(default_factory=lambda: deque(maxlen=_SIZES_KEPT))
    shown_px: Floats | None = None
    frames: int = 0


class Swapper:
    """Swaps the objects of one kind in one camera's frames, and fills every other mask."""

    def __init__(self, kind: Kind, choice: Choice) -> None:
        self._kind, self._fill = kind, box_by_box(fill)(choice)
        self._given = stand_ins.given(kind, choice.picture) if choice.picture else None
        self._key = os.urandom(16)
        self._worn: dict[int | None, _Worn] = {}

    def __call__(self, canvas: Canvas, masks: Sequence[Mask]) -> None:
        swapped = [mask for mask in masks if mask.kind == self._kind.label]
        self._worn = {m.track: self._worn.get(m.track) or self._first_worn(m) for m in swapped}
        self._measure(
            canvas, [m for m in swapped if not self._worn[m.track].frames % _FRAMES_PER_LOOK]
        )
        boxes = np.array([mask.box for mask in masks], float).reshape(-1, 4)
        backdrops = {mask: backdrop_of(canvas, mask.box, boxes) for mask in swapped}
        by_score = sorted(swapped, key=lambda mask: mask.score)
        layers = [self._layer(mask, float(backdrops[mask].mean())) for mask in by_score]
        for mask in sorted(swapped, key=lambda mask: math.prod(mask.size_wh)):
            canvas.write_bgr(mask.box, composed(mask, backdrops[mask], layers))
            canvas.make_opaque(mask.box)
        self._fill(canvas, [mask for mask in masks if mask.kind != self._kind.label])

    def _first_worn(self, mask: Mask) -> _Worn:
        """A track that was lost for a while gets the same stand-in again."""
        rng = Random(self._key + str(mask.track).encode())
        return _Worn(self._given or stand_ins.generated(self._kind, rng))

    def _measure(self, canvas: Canvas, masks: Sequence[Mask]) -> None:
        if masks:
            picture, boxes = canvas.for_detector(), np.array([mask.box for mask in masks], float)
            boxes[:, ::2] *= picture.size_wh[0] / canvas.size_wh[0]
            worn = [self._worn[mask.track] for mask in masks]
            measured = poses.measure(self._kind, picture, boxes, [each.pose for each in worn])
            for each, pose in zip(worn, measured, strict=True):
                each.pose = pose

    def _layer(self, mask: Mask, level_around: float) -> Layer:
        worn = self._worn[mask.track]
        worn.sizes_wh.append(mask.size_wh)
        wanted_px = worn.pose * np.min(worn.sizes_wh, axis=0)
        last_px = wanted_px if worn.shown_px is None else worn.shown_px
        worn.shown_px, worn.frames = last_px + (wanted_px - last_px) * _FOLLOWING, worn.frames + 1

        stand_in, shown = worn.stand_in, worn.shown_px + centres_xy(np.array(mask.box))
        zoom = max(float(np.ptp(worn.shown_px)), 2) / float(np.ptp(stand_in.corners[:, 0]))
        while zoom < 0.5 and min(stand_in.bgra.shape[:2]) > 1:
            stand_in, zoom = stand_in.halved, zoom * 2
        matrix = stand_ins.fitted(stand_in.corners, shown, self._kind)
        light = min(1.1, 0.2 + 0.8 * level_around / USUAL_LEVEL)
        return Layer(mask.box, stand_in.bgra, matrix, zoom, light)
