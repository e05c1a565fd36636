"""What another photograph of the same thing might look like, and the next frames of this one."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from roadveil_models.boxes import Floats, Kind, Pixels, centres_xy, sizes_wh
from roadveil_models.yuv import resize
from roadveil_verifier.capability.tiles import Tile

FRAMES = 24
_LOOSENESS = {Kind.FACE: 0.03, Kind.PLATE: 0.005}
"""How far two pictures of an object are out of line, as a share of its size."""
_LIGHT = (0.4, 0.14, 0.2)
"""How far exposure, tint and gamma differ. With these, a face's mean colour still tells more
than it does between news photographs of one person."""
_STANDARD_WH, _STANDARD_XYXY = (112, 128), np.array([26.0, 26, 86, 102])
_WANDER = 0.06
"""How far an object strays inside its mask from frame to frame."""
_LEVELS = np.linspace(0, 1, 256)[:, None]
_GRAIN = np.random.default_rng(0).normal(0, 2.5, (640, 640, 3)).round().astype(np.int8)


def standard_face(tile: Tile) -> Tile:
    """At one size for all. Otherwise a mask's size, which anybody can see, would name its face."""
    stretch = sizes_wh(_STANDARD_XYXY) / sizes_wh(tile.xyxy)
    size_wh = np.maximum(1, tile.size_wh * stretch).round().astype(int).tolist()
    sized = resize(tile.bgr, (size_wh[0], size_wh[1]))
    matrix = np.column_stack([np.eye(2), _STANDARD_XYXY[:2] - tile.xyxy[:2] * stretch])
    bgr = cv2.warpAffine(sized, matrix, _STANDARD_WH, borderMode=cv2.BORDER_REPLICATE)
    return Tile(bgr, tile.kind, _STANDARD_XYXY)


def another_view(tile: Tile, rng: Generator, difference: float = 1) -> Tile:
    """In other light, and slightly moved. `difference` scales both."""
    loose = _LOOSENESS[tile.kind] * difference
    centre_x, centre_y = centres_xy(tile.xyxy).tolist()
    turned = cv2.getRotationMatrix2D(
        (centre_x, centre_y), rng.normal(0, 100 * loose), np.exp(rng.normal(0, 1.3 * loose))
    )
    turned[:, 2] += rng.normal(0, loose, 2) * sizes_wh(tile.xyxy).mean()
    exposure, tint, gamma = (rng.normal(0, spread * difference, 3) for spread in _LIGHT)
    curves = 255 * _LEVELS ** np.exp(gamma[0]) * np.exp(exposure[0] + tint)
    bgr = cv2.LUT(_warped(tile.bgr, turned), curves.clip(0, 255).astype(np.uint8)[:, None])
    from_side = np.exp(np.linspace(-1, 1, bgr.shape[1]) * rng.normal(0, 0.25 * difference))
    light = np.tile(from_side.repeat(3).astype(np.float32), (len(bgr), 1)).reshape(bgr.shape)
    return Tile(_grainy(cv2.multiply(bgr, light, dtype=cv2.CV_8U), rng), tile.kind, tile.xyxy)


def moving(tile: Tile, rng: Generator) -> list[tuple[Tile, Floats]]:
    """Frames, each with how far the object is from where it was."""
    shifts = rng.uniform(-_WANDER, _WANDER, (FRAMES, 2)) * sizes_wh(tile.xyxy)
    return [(replace(tile, bgr=_grainy(shifted(tile.bgr, xy), rng)), xy) for xy in shifts.round()]


def shifted(bgr: Pixels, by_xy: Floats) -> Pixels:
    return _warped(bgr, np.column_stack([np.eye(2), by_xy]))


def _warped(bgr: Pixels, matrix: Pixels) -> Pixels:
    return cv2.warpAffine(bgr, matrix, bgr.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _grainy(bgr: Pixels, rng: Generator) -> Pixels:
    top, left = rng.integers(100, size=2).tolist()
    grain = _GRAIN[top : top + bgr.shape[0], left : left + bgr.shape[1]]
    return cv2.add(bgr, grain, dtype=cv2.CV_8U)
