"""Other people's detectors, with the masks that the comparison gives them."""

import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from roadveil_models.boxes import (
    Detections,
    Floats,
    Kind,
    Pixels,
    around,
    centres_xy,
    merge_duplicates,
    sizes_wh,
)
from roadveil_models.proposals import sigmoid
from roadveil_models.session import Session
from roadveil_models.yuv import resize

Peer = Callable[[Pixels, float], Detections]
"""Takes a BGR picture and the scale to search it at, and gives masks."""

_STRIDES = (8, 16, 32)
_HYPERLPR3_ANCHORS = np.array(
    [4, 5, 8, 10, 13, 16, 23, 29, 43, 55, 73, 105, 146, 217, 231, 300, 335, 433]
).reshape(3, 3, 1, 1, 2)
_GROWTH = {Kind.FACE: (1.3, 1.3), Kind.PLATE: (1.3, 1.4)}
_CENTERFACE_SCRIPT = """
import json, sys, cv2
from deface.centerface import CenterFace
network = CenterFace(backend="onnxrt")
for path in json.load(sys.stdin):
    rgb = cv2.imread(path)[..., ::-1]
    half = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    print("found", json.dumps(network(half, threshold=float(sys.argv[1]))[0].tolist()))
"""


def yunet(path: Path, min_score: float, threads: int) -> Peer:
    session = Session(path, threads=threads)

    def find(bgr: Pixels, scale: float) -> Detections:
        batch = _batch(bgr, scale)
        outputs = session.run(batch)
        boxes, scores = [], []
        for level, stride in enumerate(_STRIDES):
            is_face, is_object, raw = (outputs[part * 3 + level][0] for part in range(3))
            rows, columns = np.divmod(np.arange(len(raw)), batch.shape[3] // stride)
            centres = (np.column_stack([columns, rows]) + raw[:, :2]) * stride
            boxes.append(around(centres, np.exp(raw[:, 2:]) * stride))
            scores.append(np.sqrt((is_face * is_object).clip(0, 1))[:, 0])
        return _masks(np.concatenate(boxes) / scale, np.concatenate(scores), Kind.FACE, min_score)

    return find


def hyperlpr3(path: Path, min_score: float, threads: int) -> Peer:
    session = Session(path, threads=threads)

    def find(bgr: Pixels, scale: float) -> Detections:
        outputs = session.run(_batch(bgr[..., ::-1], scale) / np.float32(255))
        boxes, scores = [], []
        for output, stride, anchors in zip(outputs, _STRIDES, _HYPERLPR3_ANCHORS, strict=True):
            height, width = output.shape[2:]
            values = output.reshape(3, 15, height, width)[:, [0, 1, 2, 3, 4, 13, 14]]
            values = sigmoid(values.transpose(0, 2, 3, 1))
            cells = np.dstack(np.meshgrid(np.arange(width), np.arange(height)))
            centres = (values[..., :2] * 2 - 0.5 + cells) * stride
            boxes.append(around(centres, (values[..., 2:4] * 2) ** 2 * anchors).reshape(-1, 4))
            scores.append((values[..., 4] * values[..., 5:].max(axis=-1)).ravel())
        return _masks(np.concatenate(boxes) / scale, np.concatenate(scores), Kind.PLATE, min_score)

    return find


def centerface(environment: Path, paths: Sequence[Path], min_score: float) -> list[Detections]:
    """CenterFace at half size, run in deface's own virtual environment."""
    printed = subprocess.run(
        [environment / "bin" / "python", "-c", _CENTERFACE_SCRIPT, str(min_score)],
        input=json.dumps([str(path) for path in paths]),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    lines = [
        line.removeprefix("found ") for line in printed.splitlines() if line.startswith("found")
    ]
    found = [np.array(json.loads(line)).reshape(-1, 5) for line in lines]
    return [_masks(rows[:, :4] * 2, rows[:, 4], Kind.FACE, min_score) for rows in found]


def _batch(pixels: Pixels, scale: float) -> Floats:
    small = resize(pixels, (round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)))
    below, beside = -small.shape[0] % 32, -small.shape[1] % 32
    padded = cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    return np.ascontiguousarray(padded.transpose(2, 0, 1)[None], np.float32)


def _masks(xyxy: Floats, scores: Floats, kind: Kind, min_score: float) -> Detections:
    found = Detections(xyxy, np.full(len(scores), kind), scores)[scores >= min_score]
    found = merge_duplicates(found, 0.3)
    grown = around(centres_xy(found.xyxy), sizes_wh(found.xyxy) * _GROWTH[kind])
    return Detections(grown, found.kinds, found.scores)
