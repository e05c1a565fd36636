"""Tiles: one face or plate each, with some of its surroundings."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from roadveil.canvas import Box
from roadveil.masks import Mask, mask_object
from roadveil_models.boxes import Floats, Kind, Pixels, around, centres_xy, clip, sizes_wh
from roadveil_models.yuv import scaled
from roadveil_verifier.inputs.shots import Place

_CONTEXT = {Kind.FACE: (1.9, 1.8), Kind.PLATE: (1.7, 3.0)}
_CORE = {Kind.FACE: (0.68, 0.68), Kind.PLATE: (0.9, 0.6)}
"""What an oval mask on a face still covers, and a tight one on a tilted plate."""
_LONGEST_PX = {Kind.FACE: 112, Kind.PLATE: 160}
_SMALL_PICTURE_PX = 160
"""Such a one is kept whole."""
_CELLS = 4
_MOST_BARE_CELLS = 2
_LEAST_DETAIL = 3


@dataclass(frozen=True)
class Tile:
    bgr: Pixels
    kind: Kind
    xyxy: Floats
    """The object."""
    anonymized: Pixels | None = None
    """The same part of the maker's output."""
    found_at: tuple[Place, Floats] | None = None
    """The picture or frame, and the object's box in that."""

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.bgr.shape[1], self.bgr.shape[0]

    @property
    def mask(self) -> Mask:
        """The one that our anonymizer would paint."""
        mask = mask_object(self.kind, self.xyxy, 1, 1, self.size_wh)
        assert mask is not None
        return mask


Window = Callable[[Tile], Box]
"""The part of a tile that is judged. Hair and clothes beside a mask are not the method's fault."""


def our_mask(tile: Tile) -> Box:
    return tile.mask.box


def whole(tile: Tile) -> Box:
    return 0, 0, *tile.size_wh


def core(tile: Tile) -> Box:
    """For masks whose outline is not known."""
    return inside(
        around(centres_xy(tile.xyxy), sizes_wh(tile.xyxy) * _CORE[tile.kind]), tile.size_wh
    )


def part(bgr: Pixels, box: Box) -> Pixels:
    return bgr[box[1] : box[3], box[0] : box[2]]


def cut_tile(
    bgr: Pixels,
    kind: Kind,
    xyxy: Floats,
    anonymized: Pixels | None = None,
    place: Place | None = None,
) -> Tile:
    """A copy. A large object is scaled down, which costs a recogniser nothing."""
    size_wh = bgr.shape[1], bgr.shape[0]
    xyxy = clip(xyxy, size_wh)
    box = inside(around(centres_xy(xyxy), sizes_wh(xyxy) * _CONTEXT[kind]), size_wh)
    box = (0, 0, *size_wh) if max(size_wh) <= _SMALL_PICTURE_PX else box
    scale = min(1.0, _LONGEST_PX[kind] / float(sizes_wh(xyxy).max()))

    def cut(picture: Pixels) -> Pixels:
        return scaled(part(picture, box), scale)

    masked = None if anonymized is None else cut(anonymized)
    return Tile(
        cut(bgr), kind, (xyxy - box[:2] * 2) * scale, masked, (place, xyxy) if place else None
    )


def is_bare(tile: Tile, anonymized: Pixels, tolerance: float) -> bool:
    """Whether part of the object's detail is as it was, give or take that share of it."""

    def by_cell(values: Floats) -> Pixels:
        return cv2.resize(values, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)

    before, after = (part(bgr, core(tile)).astype(np.float32) for bgr in (tile.bgr, anonymized))
    detail = np.sqrt((by_cell(before**2) - by_cell(before) ** 2).mean(axis=2).clip(0))
    changed = np.sqrt(by_cell((after - before) ** 2).mean(axis=2))
    stayed = (detail >= _LEAST_DETAIL) & (changed < 1 + tolerance * detail)
    return bool(stayed.sum() > _MOST_BARE_CELLS or changed.max() < 1)


def inside(xyxy: Floats, size_wh: tuple[int, int]) -> Box:
    """At least one pixel."""
    left, top, right, bottom = clip(xyxy, size_wh).round().astype(int).tolist()
    left, top = min(left, size_wh[0] - 1), min(top, size_wh[1] - 1)
    return left, top, max(right, left + 1), max(bottom, top + 1)
