"""Choosing the frames to search.

Frames are searched at an interval. One in between is left to the tracker only if the searched
frames on both sides agree about every object, and it shows nothing that neither of them shows.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import cv2
import numpy as np

from roadveil.canvas import Canvas
from roadveil_models.boxes import Detections, Pixels, iou, sizes_wh
from roadveil_models.detector import QUALIFYING_SIDES, SURE

Payload = TypeVar("Payload")

_INTERVAL_TOLERANCE = 0.9
_AGREEING_IOU = 0.25
_SIZE_THAT_MATTERS = 0.75
"""As a share of the size that qualifies."""
_NOVEL_LEVELS = 16
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass
class Sample(Generic[Payload]):
    """A frame on its way through. `found` is None if it was not searched."""

    canvas: Canvas
    clock_s: float
    payload: Payload
    found: Detections | None = None
    thumbnail: Pixels = field(init=False)

    def __post_init__(self) -> None:
        self.thumbnail = self.canvas.thumbnail()


class Sampler(Generic[Payload]):
    """Takes frames of one size in order, and gives them back in order once they are settled."""

    def __init__(self, detect: Callable[[Canvas], Detections], interval_s: float) -> None:
        self._detect = detect
        self._interval_s = interval_s * _INTERVAL_TOLERANCE
        self._run: list[Sample[Payload]] = []
        """The last searched frame, and those that have come since."""

    def push(self, sample: Sample[Payload]) -> list[Sample[Payload]]:
        self._run.append(sample)
        if len(self._run) == 1:
            sample.found = self._detect(sample.canvas)
            return [sample]
        return (
            self._close_run() if sample.clock_s - self._run[0].clock_s >= self._interval_s else []
        )

    def flush(self) -> list[Sample[Payload]]:
        settled = self._close_run() if len(self._run) > 1 else []
        self._run = []
        return settled

    def _close_run(self) -> list[Sample[Payload]]:
        run, self._run = self._run, self._run[-1:]
        run[-1].found = self._detect(run[-1].canvas)
        self._settle(run)
        return run[1:]

    def _settle(self, run: list[Sample[Payload]]) -> None:
        first, *between, last = run
        if not between:
            return
        assert first.found is not None
        assert last.found is not None
        agreed = _all_seen_in(first.found, last.found) and _all_seen_in(last.found, first.found)
        if agreed and not any(
            _is_novel(s.thumbnail, first.thumbnail, last.thumbnail) for s in between
        ):
            return
        middle = len(run) // 2
        run[middle].found = self._detect(run[middle].canvas)
        self._settle(run[: middle + 1])
        self._settle(run[middle:])


def _all_seen_in(these: Detections, those: Detections) -> bool:
    large = sizes_wh(these.xyxy).min(axis=1) >= QUALIFYING_SIDES[these.kinds] * _SIZE_THAT_MATTERS
    these = these[large & (these.scores >= SURE)]
    overlap = iou(these.xyxy, those.xyxy) * (these.kinds[:, None] == those.kinds[None])
    return bool((overlap.max(axis=1, initial=0) >= _AGREEING_IOU).all())


def _is_novel(thumbnail: Pixels, before: Pixels, after: Pixels) -> bool:
    """Whether any cell is far brighter or darker than all that was near it before and after."""
    brightest = cv2.dilate(np.maximum(before, after), _NEIGHBOURS)
    darkest = cv2.erode(np.minimum(before, after), _NEIGHBOURS)
    excess = np.maximum(cv2.subtract(thumbnail, brightest), cv2.subtract(darkest, thumbnail))
    return bool(excess.max() >= _NOVEL_LEVELS)
