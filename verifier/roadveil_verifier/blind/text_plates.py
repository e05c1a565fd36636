"""PP-OCR's text detector as a detector of plates: a line of text that reads like a number."""

import hashlib
import math
from collections.abc import Iterator

import cv2
import numpy as np

from roadveil_models.boxes import Detections, Kind, Pixels, around, clip
from roadveil_models.detector import WEAK
from roadveil_models.outside.inputs import planes
from roadveil_models.session import Session, file_sha256
from roadveil_models.yuv import Yuv, resize, to_bgr
from roadveil_verifier import shapes
from roadveil_verifier.blind.members import OutsideMember
from roadveil_verifier.ocr import PlateReader, Reading, package_file, plate_crop

NAME, FAMILY = "pp-ocr", "text"
_MAX_PIXELS = 1920 * 1080
"""Searched, which bounds memory."""
_TEXT_FROM = 0.3
_GROWTH = 1.5
"""The network marks the core of a line. It grows back by this times its area over its perimeter."""
_ASPECTS = (1.8, 9)
_LEAST_HEIGHT = 10
_CHARACTERS = range(5, 10)


def text_member(reader: PlateReader) -> OutsideMember:
    file = package_file("rapidocr", "models/PP-OCRv6_det_small.onnx")
    session = Session(file)

    def find(picture: Yuv, scale: float) -> Detections:
        bgr = to_bgr(picture.packed(picture.size_wh))
        lines = list(_lines(session, bgr, scale))
        scores = np.array([_score(reader.read(plate_crop(bgr, line))) for line in lines])
        xyxy = clip(np.array([line.bounds for line in lines]).reshape(-1, 4), picture.size_wh)
        return Detections(xyxy, np.full(len(xyxy), Kind.PLATE), scores)[scores >= WEAK]

    weights = file_sha256(file) + file_sha256(reader.file)
    fingerprint = hashlib.sha256(weights.encode()).hexdigest()
    return OutsideMember(NAME, FAMILY, {Kind.PLATE}, file, fingerprint, find)


def _lines(session: Session, bgr: Pixels, scale: float) -> Iterator[shapes.Shape]:
    """The lines of text that have a plate's shape."""
    size_wh = np.array(bgr.shape[1::-1])
    scale = min(scale, math.sqrt(_MAX_PIXELS / size_wh.prod()))
    width, height = (size_wh * scale).round().clip(1).astype(int).tolist()
    small = planes(session, resize(bgr, (width, height)))
    [[[chances]]] = session.run(small / np.float32(127.5) - 1)
    is_text = (chances > _TEXT_FROM).view(np.uint8)
    for core in cv2.findContours(is_text, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, inner, degrees = cv2.minAreaRect(core)
        size = np.add(inner, 1)
        size = (size + _GROWTH * size.prod() / size.sum()) / scale
        if size.min() >= _LEAST_HEIGHT and _ASPECTS[0] <= size.max() / size.min() <= _ASPECTS[1]:
            yield shapes.rectangle(around(np.add(centre, 0.5) / scale, size), degrees)


def _score(reading: Reading) -> float:
    """A plate has both letters and digits. A telephone number, a word and a date do not."""
    has_both = any(map(str.isdigit, reading.text)) and any(map(str.isalpha, reading.text))
    return reading.confidence**3 if has_both and len(reading.text) in _CHARACTERS else 0
