"""What a score is measured on: some pictures and objects, drawn from footage of any length."""

import threading
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from roadveil_models.boxes import Detections, Kind, Pixels, clip, sizes_wh
from roadveil_models.detector import QUALIFYING_SIDES
from roadveil_models.yuv import scaled
from roadveil_verifier.capability.tiles import Tile, cut_tile
from roadveil_verifier.ids import short_id
from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.ranking import First

_MOST_PICTURES = 40
_MOST_OBJECTS = 120
"""Of each kind."""
_MOST_PIXELS = 960 * 544
_LEAST_SIZE = 0.5
"""As a share of the size that qualifies. Objects that qualify are taken first."""
_SURE_SCORE = 0.8


@dataclass(frozen=True)
class Picture:
    """Scaled down, if it was large."""

    bgr: Pixels
    anonymized: Pixels | None
    objects: Detections


class Sample:
    """Several threads may offer at once. What is kept does not depend on their order."""

    def __init__(self) -> None:
        self._pictures = First[Picture](_MOST_PICTURES)
        self._tiles = {kind: First[Tile](_MOST_OBJECTS) for kind in Kind}
        self._lock = threading.Lock()
        self.offered = self.video_frames = self.unlike = 0
        """`unlike` counts the pairs that do not seem to show one scene."""

    @property
    def pictures(self) -> list[Picture]:
        return self._pictures.kept

    def tiles(self, kind: Kind) -> list[Tile]:
        return self._tiles[kind].kept

    def offer(
        self,
        place: Place,
        bgr: Pixels,
        anonymized: Pixels | None,
        objects: Detections,
        is_unlike: bool = False,
    ) -> None:
        """`anonymized` has the size of `bgr`."""
        with self._lock:
            self.offered += 1
            self.video_frames += place.time_s is not None
            self.unlike += is_unlike
        self._pictures.offer(short_id(*place.key), partial(_reduced, bgr, anonymized, objects))
        inside = clip(objects.xyxy, (bgr.shape[1], bgr.shape[0]))
        sizes = sizes_wh(inside).min(axis=1) / QUALIFYING_SIDES[objects.kinds]
        for row in np.flatnonzero(
            (sizes >= _LEAST_SIZE) & (objects.scores >= _SURE_SCORE)
        ).tolist():
            kind, rank = Kind(objects.kinds[row]), (sizes[row] < 1, short_id(*place.key, row))
            self._tiles[kind].offer(
                rank, partial(cut_tile, bgr, kind, inside[row], anonymized, place)
            )


def _reduced(bgr: Pixels, anonymized: Pixels | None, objects: Detections) -> Picture:
    scale = min(1, (_MOST_PIXELS / (bgr.shape[0] * bgr.shape[1])) ** 0.5)
    scale = 0.5 if 0.5 < scale < 0.52 else scale  # 1080p, for which halving is far quicker.
    masked = None if anonymized is None else scaled(anonymized, scale)
    return Picture(scaled(bgr, scale), masked, replace(objects, xyxy=objects.xyxy * scale))
