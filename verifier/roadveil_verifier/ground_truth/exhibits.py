"""The gallery: close-ups of findings, misses and false masks. The largest of each are kept."""

import threading
from collections.abc import Sequence
from typing import get_args

import cv2
import numpy as np

from roadveil_models.boxes import Kind, Pixels
from roadveil_verifier import shapes
from roadveil_verifier.ground_truth.results import Check, Exhibit, Judged, Topic
from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.labels.objects import Label

MAX_EXHIBITS = 60
"""For each topic."""
_SIDE = 176
_CONTEXT = 1.9
_OBJECT_BGR, _MASK_BGR = (60, 220, 60), (0, 170, 255)


class Gallery:
    """Several threads may offer at once. What is kept does not depend on their order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.exhibits: dict[Topic, list[Exhibit]] = {topic: [] for topic in get_args(Topic)}

    def offer(
        self,
        judged: Judged,
        labels: Sequence[Label],
        painted: Sequence[shapes.Shape],
        anonymized: Pixels,
        original: Pixels | None,
    ) -> None:
        def add(
            topic: Topic,
            kind: Kind | None,
            box: shapes.Box,
            coverage: float | None,
            check: Check | None,
        ) -> None:
            kept = self.exhibits[topic]
            if len(kept) == MAX_EXHIBITS and _rank(box, judged.place) > _rank(
                kept[-1].box, kept[-1].place
            ):
                return
            views = [
                _close_up(p, box, labels, painted if p is anonymized else ()) for p in pictures
            ]
            jpeg = cv2.imencode(".jpg", np.hstack(views), [cv2.IMWRITE_JPEG_QUALITY, 88])[
                1
            ].tobytes()
            exhibit = Exhibit(topic, judged.place, kind, box, coverage, check, jpeg)
            with self._lock:
                ranked = sorted(
                    [*self.exhibits[topic], exhibit], key=lambda e: _rank(e.box, e.place)
                )
                self.exhibits[topic] = ranked[:MAX_EXHIBITS]

        pictures = [anonymized] if original is None else [original, anonymized]
        for found in judged.objects:
            if found.check or (found.qualifies and not found.is_hit):
                add(
                    "finding" if found.check else "miss",
                    found.kind,
                    found.box,
                    found.coverage,
                    found.check,
                )
        for mask in judged.masks:
            if mask.is_false:
                add("false_mask", mask.kind, mask.box, None, None)


def _rank(box: shapes.Box, place: Place) -> tuple[int, str, int, int, shapes.Box]:
    return (box[0] - box[2]) * (box[3] - box[1]), place.source, place.stream, place.frame, box


def _close_up(
    bgr: Pixels, box: shapes.Box, labels: Sequence[Label], painted: Sequence[shapes.Shape]
) -> Pixels:
    left, top, right, bottom = box
    side = max(round(max(right - left, bottom - top) * _CONTEXT), 48)
    corner = np.array([left + right - side, top + bottom - side]) // 2
    cut = cv2.warpAffine(bgr, np.column_stack([np.eye(2), -corner]), (side, side))
    view = cv2.resize(
        cut, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA if side > _SIDE else cv2.INTER_CUBIC
    )
    for outlines, colour in ([label.shape for label in labels], _OBJECT_BGR), (painted, _MASK_BGR):
        points = [
            (ring - corner) * _SIDE / side for shape in outlines for ring in shapes.rings(shape)
        ]
        cv2.polylines(
            view, [ring.round().astype(np.int32) for ring in points], True, colour, 1, cv2.LINE_AA
        )
    return cv2.copyMakeBorder(view, 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=(255, 255, 255))
