"""The network that finds painted pixels, whoever painted them and however."""

from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from roadveil_models.boxes import Pixels
from roadveil_models.labeller import LAB_WEIGHTS
from roadveil_models.session import Session

CELL = 4
CHANNELS = 8
_ALIGNMENT = 32
_TILE = 1088
_TILE_MARGIN = 64
"""Around each tile, for context. Answers in it are thrown away."""


def stack(anonymized_yuv: Pixels, original_yuv: Pixels | None) -> Pixels:
    """The network's input: the picture, its change, its fine detail, and if the change is known."""
    luma = cv2.extractChannel(anonymized_yuv, 0)
    detail = cv2.Laplacian(luma, cv2.CV_8U, scale=3, delta=128)
    if original_yuv is None:
        change = np.full_like(anonymized_yuv, 128)
    else:
        change = cv2.addWeighted(anonymized_yuv, 2, original_yuv, -2, 128)
    is_known = np.full_like(luma, 64 if original_yuv is None else 192)
    return cv2.merge([anonymized_yuv, change, detail, is_known])


class MaskFinder:
    """One instance may serve several threads."""

    def __init__(self, folder: Path = LAB_WEIGHTS) -> None:
        self.file = folder / "finder.onnx"
        self._session = Session(self.file)

    def logits(self, anonymized_yuv: Pixels, original_yuv: Pixels | None) -> Pixels:
        """For each pixel, eight times the logit that it was painted, as signed bytes."""
        height, width = anonymized_yuv.shape[:2]
        logits = np.empty((height, width), np.int8)
        for top, bottom in _spans(height):
            for left, right in _spans(width):
                y, x = min(top, _TILE_MARGIN), min(left, _TILE_MARGIN)
                seen = np.s_[top - y : bottom + _TILE_MARGIN, left - x : right + _TILE_MARGIN]
                before = None if original_yuv is None else original_yuv[seen]
                answer = self._look(stack(anonymized_yuv[seen], before))
                logits[top:bottom, left:right] = answer[y : y + bottom - top, x : x + right - left]
        return logits

    def _look(self, tile: Pixels) -> Pixels:
        below, beside = -tile.shape[0] % _ALIGNMENT, -tile.shape[1] % _ALIGNMENT
        padded = cv2.copyMakeBorder(tile, 0, below, 0, beside, cv2.BORDER_REFLECT)
        [cells] = self._session.run(padded[None])
        signed = (cells[0] * 8).clip(-127, 127).astype(np.int8)
        pixels = signed.reshape(CELL, CELL, *signed.shape[1:]).transpose(2, 0, 3, 1)
        return np.reshape(pixels, padded.shape[:2])


def _spans(length: int) -> list[tuple[int, int]]:
    edges = np.linspace(0, length, -(-length // _TILE) + 1).astype(int).tolist()
    return list(pairwise(edges))
