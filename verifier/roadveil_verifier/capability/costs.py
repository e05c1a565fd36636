"""Time, processor time and memory for one picture of a drawn street, at three sizes."""

import time
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace

import cv2

from roadveil.canvas import Canvas
from roadveil.painting import Painter
from roadveil.settings import Settings
from roadveil.tracking import as_tracked
from roadveil_models.boxes import Detections, Pixels
from roadveil_models.yuv import Yuv, resize
from roadveil_verifier.capability.results import Cost
from roadveil_verifier.street import FRAMES, street_frame

RATED_PIXELS = 1920 * 1080
_SIZES_WH = ((960, 540), (1920, 1080), (3840, 2160))
_TIMED_FRAMES = 5


def workloads() -> Iterator[tuple[Pixels, Detections]]:
    """Two faces and three plates, which grow with the picture."""
    bgr, objects = street_frame(FRAMES - 1)
    for size_wh in _SIZES_WH:
        yield (
            cv2.resize(bgr, size_wh),
            replace(objects, xyxy=objects.xyxy * size_wh[0] / bgr.shape[1]),
        )


def method_costs(settings: Settings) -> list[Cost]:
    """Of painting alone, as on a video's frames. No other thread should be at work."""
    return [_cost(settings, bgr, objects) for bgr, objects in workloads()]


def _cost(settings: Settings, bgr: Pixels, objects: Detections) -> Cost:
    yuv, painter = Yuv.from_bgr(bgr), Painter(settings)
    half_wh, tracked = (bgr.shape[1] // 2, bgr.shape[0] // 2), as_tracked(objects)
    planes = yuv.y, resize(yuv.u, half_wh), resize(yuv.v, half_wh)
    frames = [Canvas(tuple(p.copy() for p in planes), "yuv") for _ in range(_TIMED_FRAMES + 2)]
    painter.paint(frames.pop(), tracked)  # What is done once for a whole video is not counted.
    tracemalloc.start()
    try:
        painter.paint(frames.pop(), tracked)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    started = time.perf_counter(), time.process_time()
    for frame in frames:
        painter.paint(frame, tracked)
    spent = time.perf_counter() - started[0], time.process_time() - started[1]
    time_ms, cpu_ms = (1000 * seconds / len(frames) for seconds in spent)
    return Cost(yuv.y.size, time_ms, cpu_ms, peak_bytes / 1e6)
