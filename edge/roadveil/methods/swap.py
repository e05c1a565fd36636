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

import cv2
import numpy as np

from roadveil.canvas import Box, Canvas
from roadveil.masks import Mask
from roadveil.methods import poses, stand_ins
from roadveil.methods.fill import fill
from roadveil.methods.method import Choice, box_by_box
from roadveil.methods.stand_ins import StandIn
from roadveil_models.boxes import Floats, Kind, clip, sizes_wh
from roadveil_models.yuv import resize

_FRAMES_PER_LOOK = 5
_FOLLOWING = 0.25
"""How much of the way to its last measured pose a stand-in goes in one frame."""
_SIZES_KEPT = 6
"""A mask swells between sightings, so the least of its last sizes is taken."""
_RING = 0.12
"""Around a mask, as a share of its size: where the colours behind the stand-in come from."""
_BACKDROP_WH = (16, 16)
_USUAL_LEVEL = 130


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
        backdrops = {mask: _backdrop(canvas, mask.box, masks) for mask in swapped}
        for mask in sorted(swapped, key=lambda mask: math.prod(mask.size_wh)):
            canvas.write_bgr(mask.box, cv2.resize(backdrops[mask], mask.size_wh))
            canvas.make_opaque(mask.box)
        for mask in sorted(swapped, key=lambda mask: mask.score):
            self._paste(canvas, mask, float(backdrops[mask].mean()))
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
            earlier = [each.pose for each in worn]
            for each, pose in zip(
                worn, poses.measure(self._kind, picture, boxes, earlier), strict=True
            ):
                each.pose = pose

    def _paste(self, canvas: Canvas, mask: Mask, level_around: float) -> None:
        worn, bgr, size_wh = self._worn[mask.track], canvas.read_bgr(mask.box), mask.size_wh
        worn.sizes_wh.append(size_wh)
        wanted_px = worn.pose * np.min(worn.sizes_wh, axis=0)
        last_px = wanted_px if worn.shown_px is None else worn.shown_px
        worn.shown_px, worn.frames = last_px + (wanted_px - last_px) * _FOLLOWING, worn.frames + 1

        bgra, corners = worn.stand_in.bgra, worn.stand_in.corners
        while np.ptp(corners[:, 0]) > 2 * max(np.ptp(worn.shown_px), 2) and min(bgra.shape[:2]) > 1:
            bgra, corners = resize(bgra, (bgra.shape[1] // 2, bgra.shape[0] // 2)), corners / 2
        target = worn.shown_px + np.divide(size_wh, 2)
        layer = cv2.warpPerspective(bgra, stand_ins.fitted(corners, target, self._kind), size_wh)
        light = min(1.1, 0.2 + 0.8 * level_around / _USUAL_LEVEL)
        share = layer[..., 3].astype(np.float32) / 255
        lit = np.multiply(layer[..., :3], light, dtype=np.float32)
        canvas.write_bgr(mask.box, cv2.blendLinear(lit, bgr, share, 1 - share))


def _backdrop(canvas: Canvas, box: Box, masks: Sequence[Mask]) -> Floats:
    """Small, and as BGR: the colours around a box, run together. No masked pixel has a part."""
    xyxy = np.array(box)
    ring = (sizes_wh(xyxy) * _RING // 2 + 1) * 2
    wider = clip(xyxy + np.concatenate([-ring, ring]), canvas.size_wh).astype(int)
    left, top, right, bottom = wider.tolist()
    known = cv2.cvtColor(canvas.read_bgr((left, top, right, bottom)), cv2.COLOR_BGR2BGRA)
    for other in masks:
        # Two pixels more, since colour samples are interpolated.
        x0, y0, x1, y1 = (np.add(other.box, [-2, -2, 2, 2]) - [left, top] * 2).clip(0).tolist()
        known[y0:y1, x0:x1] = 0
    small = cv2.resize(known, _BACKDROP_WH, interpolation=cv2.INTER_AREA)
    near, far = (cv2.GaussianBlur(small, (0, 0), reach) for reach in (0.8, 4))
    summed = near + far * 0.03 + np.array([_USUAL_LEVEL] * 3 + [1], np.float32) * 1e-5
    return np.asarray(summed[1:-1, 1:-1, :3] / summed[1:-1, 1:-1, 3:])
