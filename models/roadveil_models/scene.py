"""The network that says which pixels of a street are people and which are vehicles."""

from enum import IntEnum
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from roadveil_models.boxes import Floats
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

METHOD_WEIGHTS = Path(__file__).with_name("weights") / "methods"
SEGMENTER = METHOD_WEIGHTS / "segmenter.onnx"
CELL = 2
"""The network answers once for so many pixels, across and down."""
_ALIGNMENT = 32
_SEARCHED_PIXELS = 960 * 544


class Thing(IntEnum):
    """The value is the class's channel in the network, and its grey in a label picture."""

    OTHER = 0
    PERSON = 1
    VEHICLE = 2


class Segmenter:
    """One instance may serve several threads."""

    def __init__(self, folder: Path = METHOD_WEIGHTS, threads: int = 1) -> None:
        self._session = Session(folder / SEGMENTER.name, threads=threads)

    def chances(self, picture: Yuv) -> Floats:
        """For each `Thing`, a map of its chance. Maps span the picture, at a smaller size."""
        size_wh = np.array(picture.size_wh)
        scale = min(1, np.sqrt(_SEARCHED_PIXELS / size_wh.prod()))
        width, height = np.maximum(1, (size_wh * scale / _ALIGNMENT).round()).astype(int).tolist()
        [logits] = self._session.run(
            picture.packed((width * _ALIGNMENT, height * _ALIGNMENT))[None]
        )
        odds = np.stack([cv2.exp(logit) for logit in logits[0] - logits[0].max(axis=0)])
        return np.asarray(odds / odds.sum(axis=0))


@cache
def shipped_segmenter(threads: int) -> Segmenter:
    return Segmenter(threads=threads)
