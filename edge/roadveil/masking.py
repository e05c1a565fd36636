"""Detect, track and paint: the part of the path that files and live frames share."""

from collections import deque
from functools import partial
from typing import Generic

import cv2
import numpy as np

from roadveil.canvas import Canvas
from roadveil.masks import Mask
from roadveil.painting import Painter
from roadveil.sampling import Payload, Sample, Sampler
from roadveil.settings import Settings
from roadveil.tracking import Tracker, as_tracked
from roadveil_models.boxes import Detections, Floats
from roadveil_models.checks import CheckMemory
from roadveil_models.detector import SURE, WEIGHTS, AnyDetector, Detector
from roadveil_models.outside.detector import OutsideDetector
from roadveil_models.outside.folder import LIST_NAME

# The tracker runs on a clock of its own, which no timestamp can stop or make leap. The shortest
# step bounds how many frames the look-ahead holds; the longest lets it span three in a time lapse.
_SHORTEST_STEP_S = 1 / 120
_LONGEST_STEP_S = 0.1
_USUAL_STEP_S = 1 / 30
_MOST_USEFUL_THREADS = 4


def load_detector(settings: Settings, threads: int) -> AnyDetector:
    """The detector that the settings name, on at most so many threads."""
    if settings.threads:
        cv2.setNumThreads(0)  # OpenCV has one pool for the whole process, and no other cap.
    folder = settings.model or WEIGHTS
    kind = OutsideDetector if (folder / LIST_NAME).exists() else Detector
    return kind(
        folder, settings.provider, settings.provider_options, min(threads, _MOST_USEFUL_THREADS)
    )


def mask_picture(canvas: Canvas, detector: AnyDetector, settings: Settings) -> list[Mask]:
    """Mask a still in place."""
    found = Detections.empty() if settings.whole_frame else find_in_picture(canvas, detector)
    return Painter(settings).paint(canvas, as_tracked(found))


def find_in_picture(canvas: Canvas, detector: AnyDetector) -> Detections:
    """What is to be masked in a still."""
    found = detector.detect_picture(canvas.for_detector())
    return found[found.scores >= SURE]


class StreamMasker(Generic[Payload]):
    """Masks one camera's frames in place, holding each back until the look-ahead has passed.

    A frame's payload is returned only once it is painted. If anything fails, the frames that were
    held are dropped.
    """

    _size_wh: tuple[int, int] | None
    _time_s: float

    def __init__(self, detector: AnyDetector, settings: Settings) -> None:
        self._detector, self._settings = detector, settings
        self._tracker, self._painter = Tracker(settings.look_ahead_s), Painter(settings)
        self._clock_s = 0.0
        self._start_afresh()

    def push(
        self, canvas: Canvas, time_s: float, payload: Payload
    ) -> list[tuple[Payload, list[Mask]]]:
        """Take a frame, and return those that are now finished."""
        finished = self.flush() if self._size_wh not in (None, canvas.size_wh) else []
        step_s = time_s - self._time_s if time_s > self._time_s else _USUAL_STEP_S
        self._clock_s += min(max(step_s, _SHORTEST_STEP_S), _LONGEST_STEP_S)
        self._size_wh, self._time_s = canvas.size_wh, time_s
        try:
            settled = self._sampler.push(Sample(canvas, self._clock_s, payload))
            if settled:
                finished += self._release(settled, self._clock_s - self._settings.look_ahead_s)
        except BaseException:
            self._start_afresh()
            raise
        return finished

    def flush(self) -> list[tuple[Payload, list[Mask]]]:
        """Finish and return every frame that is held."""
        try:
            return self._release(self._sampler.flush(), self._clock_s)
        finally:
            self._start_afresh()

    def _start_afresh(self) -> None:
        detect = partial(self._detect, memory=CheckMemory())
        self._sampler: Sampler[Payload] = Sampler(detect, self._settings.detect_interval_s)
        self._held: deque[Sample[Payload]] = deque()
        self._size_wh = None
        self._time_s = float("inf")
        self._tracker.end_tracks()

    def _detect(self, canvas: Canvas, places: Floats | None, memory: CheckMemory) -> Detections:
        if self._settings.whole_frame:
            return Detections.empty()
        frame = canvas.for_detector()
        stretch = np.array([frame.size_wh[0] / canvas.size_wh[0], 1] * 2)
        places = None if places is None else places * stretch
        found = self._detector.detect_frame(frame, memory, places)
        return Detections(found.xyxy / stretch, found.kinds, found.scores)

    def _release(
        self, settled: list[Sample[Payload]], until_s: float
    ) -> list[tuple[Payload, list[Mask]]]:
        for sample in settled:
            self._held.append(sample)
            self._tracker.add(sample.clock_s, sample.found)
        finished = []
        while self._held and self._held[0].clock_s <= until_s:
            sample = self._held.popleft()
            objects = self._tracker.objects_at(sample.clock_s)
            finished.append((sample.payload, self._painter.paint(sample.canvas, objects)))
        return finished
