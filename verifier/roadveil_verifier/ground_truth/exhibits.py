"""Pictures for people: close-ups of findings, misses and false masks, and the random sample."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from roadveil.media.clips import to_jpeg
from roadveil_models.boxes import Pixels
from roadveil_verifier import shapes
from roadveil_verifier.ground_truth.results import Check, Exhibit, Judged, Topic
from roadveil_verifier.ids import finding_id, picture_id
from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.profiles import Profile
from roadveil_verifier.ranking import First

MAX_EXHIBITS = 60
"""For each topic, in the report."""
_MAX_REVIEWED = 2000
"""Findings that get a picture for the review."""
_SIDE = 176
_CONTEXT = 1.9
_OBJECT_BGR, _MASK_BGR = (60, 220, 60), (0, 170, 255)


class Gallery:
    """Several threads may offer at once. What is kept does not depend on their order."""

    def __init__(self, data_id: str, profile: Profile) -> None:
        self._data_id, self._draws_hits_first = data_id, profile.method == "ground-truth"
        self._drawn = First[tuple[Place, bytes]](round(profile.limits.viewed_pictures.value))
        self._topics: dict[Topic, First[Exhibit]] = {
            "finding": First(_MAX_REVIEWED),
            "miss": First(MAX_EXHIBITS),
            "false_mask": First(MAX_EXHIBITS),
        }

    @property
    def exhibits(self) -> dict[Topic, list[Exhibit]]:
        return {topic: first.kept[:MAX_EXHIBITS] for topic, first in self._topics.items()}

    @property
    def drawn(self) -> list[Place]:
        return sorted((place for place, _ in self._drawn.kept), key=lambda place: place.key)

    def review_pictures(self) -> dict[str, bytes]:
        """JPEG, by the ID of a finding or a random picture."""
        findings = self._topics["finding"].kept
        close = {finding_id(self._data_id, e.place, e.box, e.check): e.jpeg for e in findings}
        return close | {picture_id(self._data_id, place): jpeg for place, jpeg in self._drawn.kept}

    def offer(
        self,
        judged: Judged,
        labels: Sequence[Label],
        painted: Sequence[shapes.Shape],
        anonymized: Pixels,
        original: Pixels | None,
    ) -> None:
        place = judged.place

        def exhibit(box: shapes.Box, coverage: float | None, check: Check | None) -> Exhibit:
            before = [] if original is None else [_close_up(original, box, labels, ())]
            views = np.hstack([*before, _close_up(anonymized, box, labels, painted)])
            return Exhibit(place, box, coverage, check, to_jpeg(views))

        def add(
            topic: Topic, box: shapes.Box, *details: Any, confidence: float | None = None
        ) -> None:
            area = (box[2] - box[0]) * (box[3] - box[1])
            rank = -(1 if confidence is None else confidence), -area, place.key, box
            self._topics[topic].offer(rank, partial(exhibit, box, *details))

        for flag in judged.flags:
            add("finding", flag.box, flag.coverage, flag.check, confidence=flag.confidence)
        for found in judged.objects:
            if found.qualifies and not found.is_hit and not found.check:
                add("miss", found.box, found.coverage, None)
        for mask in judged.masks:
            if mask.is_false:
                add("false_mask", mask.box, None, None)
        # Drawn by the data's own ID, so that nobody chooses them.
        is_last = self._draws_hits_first and not any(
            o.qualifies and o.is_hit for o in judged.objects
        )
        lot = is_last, picture_id(self._data_id, place)
        self._drawn.offer(lot, lambda: (place, to_jpeg(anonymized)))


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
