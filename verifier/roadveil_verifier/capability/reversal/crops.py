"""Crops of one size, stacked as BGR floats, and the numbers by which models know them."""

from collections.abc import Sequence

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Kind, Pixels

_SIZES_WH = {Kind.FACE: (32, 40), Kind.PLATE: (80, 24)}
_COLOUR_CELL = 8
_QUANTILES = np.linspace(0, 1, 9)
_FLAT = 0.02
"""In grey levels. What varies less has no shape."""


def stack(crops: Sequence[Pixels], kind: Kind) -> Floats:
    size_wh = _SIZES_WH[kind]
    sized = [cv2.resize(c.astype(np.float32), size_wh, interpolation=cv2.INTER_AREA) for c in crops]
    return np.array(sized, np.float32).reshape(-1, *size_wh[::-1], 3)


def shapes(stacked: Floats) -> Floats:
    """Grey, without brightness and contrast. The product of two rows is their correlation."""
    grey = (stacked @ np.full(3, 1 / 3, np.float32)).reshape(len(stacked), -1)
    grey -= grey.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(grey, axis=1, keepdims=True)
    return np.asarray(np.where(lengths > _FLAT * grey.shape[1] ** 0.5, grey / (lengths + 1e-6), 0))


def everything(stacked: Floats) -> Floats:
    """The shape, and coarsely the brightness and colour."""
    count, height = stacked.shape[:2]
    cells = stacked.reshape(count, height // _COLOUR_CELL, _COLOUR_CELL, -1).mean(axis=2)
    colours = cells.reshape(count, -1, _COLOUR_CELL, 3).mean(axis=2).reshape(count, -1)
    return np.hstack([shapes(stacked), colours / (100 * colours.shape[1] ** 0.5)])


def statistics(stacked: Floats) -> Floats:
    """Each channel's mean, deviation and quantiles: nothing of where a pixel is."""
    levels = np.sort(stacked.reshape(len(stacked), -1, 3).swapaxes(1, 2).copy())
    quantiles = levels[..., (_QUANTILES * (levels.shape[2] - 1)).astype(int)]
    return (
        np.hstack([levels.mean(axis=2), levels.std(axis=2), quantiles.reshape(len(levels), -1)])
        / 255
    )
