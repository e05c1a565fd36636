"""Choosing what to search.

Whole frames are searched at an interval. In a frame in between, only the places in doubt are:
where the searched frames on both sides disagree about an object, and where it shows something
that neither of them shows. The rest is left to the tracker.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import cv2
import numpy as np

from roadveil.canvas import THUMBNAIL_CELL, Canvas
from roadveil_models.boxes import (
    Detections,
    Floats,
    Pixels,
    areas,
    around,
    centres_xy,
    clip,
    iou,
    sizes_wh,
)
from roadveil_models.detector import QUALIFYING_SIDES, SURE

Payload = TypeVar("Payload")
Detect = Callable[[Canvas, Floats | None], Detections]
"""Searches the given boxes of a frame, or with None, all of it."""

_INTERVAL_TOLERANCE = 0.9
_AGREEING_IOU = 0.25
_SIZE_THAT_MATTERS = 0.75
"""As a share of the size that qualifies."""
_NOVEL_LEVELS = 16
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_CONTEXT = np.ones((9, 9), np.uint8)
"""The cells around one in doubt that are searched with it."""
_LARGEST_DOUBT = 0.5
"""If more of a frame than this is in doubt, all of it is searched."""


@dataclass
class Sample(Generic[Payload]):
    """A frame on its way through, and what was found where it was searched."""

    canvas: Canvas
    clock_s: float
    payload: Payload
    found: Detections = field(default_factory=Detections.empty)
    thumbnail: Pixels = field(init=False)

    def __post_init__(self) -> None:
        self.thumbnail = self.canvas.thumbnail()


class Sampler(Generic[Payload]):
    """Takes frames of one size in order, and gives them back in order once they are settled."""

    def __init__(self, detect: Detect, interval_s: float) -> None:
        self._detect = detect
        self._interval_s = interval_s * _INTERVAL_TOLERANCE
        self._run: list[Sample[Payload]] = []
        """The last frame that was searched whole, and those that have come since."""

    def push(self, sample: Sample[Payload]) -> list[Sample[Payload]]:
        self._run.append(sample)
        if len(self._run) == 1:
            sample.found = self._detect(sample.canvas, None)
            return [sample]
        is_due = sample.clock_s - self._run[0].clock_s >= self._interval_s
        return self._close_run() if is_due else []

    def flush(self) -> list[Sample[Payload]]:
        settled = self._close_run() if len(self._run) > 1 else []
        self._run = []
        return settled

    def _close_run(self) -> list[Sample[Payload]]:
        first, *between, last = self._run
        self._run = [last]
        last.found = self._detect(last.canvas, None)
        if between:
            lone = np.vstack([_only_in(first.found, last.found), _only_in(last.found, first.found)])
            both = (
                np.maximum(first.thumbnail, last.thumbnail),
                np.minimum(first.thumbnail, last.thumbnail),
            )
            brightest, darkest = cv2.dilate(both[0], _NEIGHBOURS), cv2.erode(both[1], _NEIGHBOURS)
            for sample in between:
                self._search_doubts(sample, _novel(sample.thumbnail, darkest, brightest), lone)
        return [*between, last]

    def _search_doubts(self, sample: Sample[Payload], cells: Pixels, lone_xyxy: Floats) -> None:
        width, height = size_wh = sample.canvas.size_wh
        # Such an object may have been anywhere within its own size of where it was seen.
        reach = around(centres_xy(lone_xyxy), sizes_wh(lone_xyxy) * 3)
        for left, top, right, bottom in (clip(reach, size_wh) // THUMBNAIL_CELL).astype(int):
            cells[top : bottom + 1, left : right + 1] = 1
        if not cells.any():
            return
        outlines, _ = cv2.findContours(
            cv2.dilate(cells, _CONTEXT), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        places = np.array([cv2.boundingRect(outline) for outline in outlines], float)
        places[:, 2:] += places[:, :2]
        places *= np.array([width / cells.shape[1], height / cells.shape[0]] * 2)
        is_most = areas(places).sum() > width * height * _LARGEST_DOUBT
        sample.found = self._detect(sample.canvas, None if is_most else places)


def _only_in(these: Detections, those: Detections) -> Floats:
    large = sizes_wh(these.xyxy).min(axis=1) >= QUALIFYING_SIDES[these.kinds] * _SIZE_THAT_MATTERS
    these = these[large & (these.scores >= SURE)]
    overlap = iou(these.xyxy, those.xyxy) * these.same_kind(those)
    return these[overlap.max(axis=1, initial=0) < _AGREEING_IOU].xyxy


def _novel(thumbnail: Pixels, darkest: Pixels, brightest: Pixels) -> Pixels:
    """Ones where a cell is well outside the brightness that was near it before and after."""
    excess = np.maximum(cv2.subtract(thumbnail, brightest), cv2.subtract(darkest, thumbnail))
    return np.asarray(excess >= _NOVEL_LEVELS, np.uint8)
