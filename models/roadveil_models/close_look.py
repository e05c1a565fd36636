"""A second look by a one-stage network: each place cut from the full-size picture, at one size.

A search sees an object at whatever size its level has. Here every object has the size at which
the networks are best, and fine detail that halving lost is back.
"""

from dataclasses import dataclass

import numpy as np

from roadveil_models.boxes import (
    Detections,
    Floats,
    Kind,
    Pixels,
    around,
    centres_xy,
    iou,
    sizes_wh,
)
from roadveil_models.proposals import STRIDE, cell_boxes
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

UNSEEN = -4.0
"""The logit of a place in which a network sees nothing."""
_TILE = 128
_TILES_TO_A_STRIP = 16
_FOR_DETAIL = (54, 84)
_MAX_ENLARGEMENT = 1.4
_SAME_OBJECT_IOU = 0.3
_MIDDLE = np.arange(_TILE // STRIDE // 4, _TILE // STRIDE * 3 // 4)
_ROWS, _COLUMNS = (axis.ravel() for axis in np.meshgrid(_MIDDLE, _MIDDLE))
_NO_FIT = -100
_SHARPNESS = 4
"""How much more a cell counts in the mean for each logit by which it is surer."""


@dataclass(frozen=True)
class Seen:
    """One row for each place."""

    logits: Floats
    xyxy: Floats
    extras: Floats
    """What else the network says of a box."""


class CloseUps:
    """The tiles are cut once, for any number of networks."""

    def __init__(
        self, picture: Yuv, places: Detections, sides: tuple[int, int] = _FOR_DETAIL
    ) -> None:
        """`sides` gives, by kind, an object's longer side in its tile."""
        self.places = places
        lengths = sizes_wh(places.xyxy).max(axis=1).clip(1)
        self._scales = np.minimum(np.array(sides)[places.kinds] / lengths, _MAX_ENLARGEMENT)[
            :, None
        ]
        self._regions = around(centres_xy(places.xyxy), _TILE / self._scales)
        tiles = [picture.crop(region, _TILE) for region in self._regions]
        starts = range(0, len(tiles), _TILES_TO_A_STRIP)
        self._strips: list[Pixels] = [np.hstack(tiles[s : s + _TILES_TO_A_STRIP]) for s in starts]

    def seen_by(self, session: Session) -> Seen:
        if not self._strips:
            return Seen(np.zeros(0), np.zeros((0, 4)), np.zeros((0, 0)))
        strips = [np.concatenate(session.run(strip[None]), axis=1)[0] for strip in self._strips]
        outputs, count = np.concatenate(strips, axis=2), len(self.places)
        # By place, cell and channel.
        cells = outputs.reshape(*outputs.shape[:2], count, -1)[:, _ROWS, :, _COLUMNS].transpose(
            2, 0, 1
        )
        logits, raw = cells[np.arange(count), :, self.places.kinds], cells[..., len(Kind) :]
        xyxy = cell_boxes(_ROWS, _COLUMNS, raw) / self._scales[:, None]
        xyxy += np.tile(self._regions[:, None, :2], 2)
        fits = [iou(place[None], own)[0] for place, own in zip(self.places.xyxy, xyxy, strict=True)]
        # Where no cell fits, all count alike.
        logits = np.where(np.array(fits) >= _SAME_OBJECT_IOU, logits, _NO_FIT)
        best = logits.max(axis=1, keepdims=True)
        weights = np.exp((logits - best) * _SHARPNESS)[..., None]
        xyxy, extras = (
            (v * weights).sum(axis=1) / weights.sum(axis=1) for v in (xyxy, raw[..., 4:])
        )
        xyxy = np.where(best > _NO_FIT, xyxy, self.places.xyxy)
        return Seen(best[:, 0].clip(UNSEEN), xyxy, extras)
