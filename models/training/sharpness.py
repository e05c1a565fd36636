"""Calibrating sharpness: blur clear objects, and see which are still read or found.

The judges are not ours: PP-OCR reads the plates, and YuNet looks for the faces.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from random import Random

import cv2
import numpy as np

from roadveil.media.clips import through_jpeg
from roadveil_models.boxes import Floats, Kind, Pixels, centres_xy, iou, sizes_wh
from roadveil_models.coco import LabelledPicture
from roadveil_models.detector import QUALIFYING_SIDES
from roadveil_models.errors import InputError
from roadveil_models.proposals import sigmoid
from roadveil_models.session import Session
from roadveil_verifier import shapes
from roadveil_verifier.metrics.sharpness import edge_features
from roadveil_verifier.ocr import PlateReader, characters_in_common, plate_crop
from training import peers
from training.calibration import logistic_regression
from training.data import read_bgr
from training.views import View, log_uniform, transform, turn

Judge = Callable[[Pixels, Floats], Callable[[Pixels], bool] | None]
"""From a clear object to the test of a blurred copy; None if even the clear one fails."""

_BLURS_PER_OBJECT = 6
_MAX_OBJECTS = 400
_LARGEST_SIDE = 64
_YUNET_SCORE = 0.6
_STRONGEST_BLUR = {Kind.FACE: 0.3, Kind.PLATE: 0.2}


def face_judge(yunet: Session) -> Judge:
    def judge(clear: Pixels, box: Floats) -> Callable[[Pixels], bool] | None:
        def is_found(bgr: Pixels) -> bool:
            found, _ = peers.look("yunet", yunet, bgr, 1, _YUNET_SCORE)
            return bool((iou(found.xyxy, box[None]) >= 0.4).any())

        return is_found if is_found(clear) else None

    return judge


def plate_judge(reader: PlateReader) -> Judge:
    def judge(clear: Pixels, box: Floats) -> Callable[[Pixels], bool] | None:
        shape = shapes.rectangle(box)
        truth = reader.read(plate_crop(clear, shape))

        def is_read(bgr: Pixels) -> bool:
            text = reader.read(plate_crop(bgr, shape)).text
            return characters_in_common(text, truth.text) == len(truth.text)

        return is_read if truth.is_plate else None

    return judge


def fit(pictures: Sequence[LabelledPicture], kind: Kind, judge: Judge) -> list[float]:
    """Fitted on half of the objects. Prints how well that foretells the other half."""
    cases = list(islice(_cases(pictures, kind, judge), _MAX_OBJECTS * _BLURS_PER_OBJECT))
    if not cases:
        raise InputError(f"the validation pictures hold no clear {kind.label}")
    columns, passed = np.array([row for row, _ in cases]), np.array([ok for _, ok in cases])
    is_fitted = np.arange(len(cases)) // _BLURS_PER_OBJECT % 2 == 0
    weights = logistic_regression(columns[is_fitted], passed[is_fitted] * 1.0)
    chances, outcomes = sigmoid(columns[~is_fitted] @ weights), passed[~is_fitted]
    for low, high in pairwise((0, 0.25, 0.5, 0.75, 1)):
        own = outcomes[(low <= chances) & (chances < high)]
        print(f"{kind.label} sharpness {low} to {high}: {own.sum()} of {len(own)} pass")
    return list(weights.round(3).tolist())


def _cases(
    pictures: Sequence[LabelledPicture], kind: Kind, judge: Judge
) -> Iterator[tuple[Floats, bool]]:
    rng = Random(0)
    for picture in pictures:
        is_large = sizes_wh(picture.xyxy).min(axis=1) >= QUALIFYING_SIDES[kind]
        for box in picture.xyxy[(picture.kinds == kind) & picture.qualifies & is_large][:3]:
            clear, box = _cut_out(read_bgr(picture.path), box, kind)
            if (passes := judge(clear, box)) is None:
                continue
            for _ in range(_BLURS_PER_OBJECT):
                sigma = sizes_wh(box).min() * log_uniform(rng, 0.015, _STRONGEST_BLUR[kind])
                blurred = through_jpeg(_blurred(clear, sigma, rng), rng.randint(70, 95))
                grey = cv2.cvtColor(blurred, cv2.COLOR_BGR2GRAY)
                yield edge_features(grey, kind, shapes.rectangle(box)), passes(blurred)


def _cut_out(bgr: Pixels, box: Floats, kind: Kind) -> tuple[Pixels, Floats]:
    scale = min(1, _LARGEST_SIDE / sizes_wh(box).min())
    small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    side = round(sizes_wh(box).max() * scale * 2.5)
    view = View(small, box[None] * scale, np.array([kind]), np.zeros(1, bool))
    view = transform(
        view, np.eye(2), centres_xy(view.xyxy[0]).round(), np.full(2, side // 2), (side, side)
    )
    return view.bgr, view.xyxy[0]


def _blurred(bgr: Pixels, sigma: float, rng: Random) -> Pixels:
    """Defocus as a disc, or motion as a streak, with this standard deviation."""
    reach = int(sigma * 2) + 2
    offsets = np.dstack(np.meshgrid(*[np.arange(-reach, reach + 1)] * 2)).astype(np.float32)
    if rng.random() < 0.5:
        kernel = (2 * sigma + 0.5 - np.linalg.norm(offsets, axis=2)).clip(0, 1)
    else:
        along, across = np.abs(offsets @ turn(rng.uniform(0, 180))).transpose(2, 0, 1)
        kernel = (1.73 * sigma + 0.5 - along).clip(0, 1) * (1 - across).clip(0, 1)
    return cv2.filter2D(bgr, -1, kernel / kernel.sum())
