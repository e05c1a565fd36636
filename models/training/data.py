"""Training pictures: COCO folders, their validation part, and decoded pixels."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2

from roadveil_models.boxes import Pixels
from roadveil_models.coco import LabelledPicture, read_coco_folder
from roadveil_models.errors import InputError

VALIDATION_PERCENT = 8
MAX_HALVINGS = 3


@dataclass(frozen=True)
class Source:
    """One COCO folder. `weight` scales how often each of its pictures is drawn."""

    name: str
    weight: float
    training: list[LabelledPicture]
    validation: list[LabelledPicture]


def read_source(argument: str) -> Source:
    """Read `FOLDER` or `FOLDER=WEIGHT`. A picture's name alone decides which part it is in."""
    folder, _, weight = argument.partition("=")
    training: list[LabelledPicture] = []
    validation: list[LabelledPicture] = []
    for picture in read_coco_folder(Path(folder)):
        digest = hashlib.sha256(picture.path.name.encode()).hexdigest()
        held_out = int(digest, 16) % 100 < VALIDATION_PERCENT
        (validation if held_out else training).append(picture)
    return Source(Path(folder).name, float(weight or 1), training, validation)


@cache
def pixels(path: Path, halvings: int, /) -> Pixels:
    """A picture as BGR, halved so many times. Kept in memory: decoding costs more than a step."""
    if halvings:
        larger = pixels(path, halvings - 1)
        return cv2.resize(larger, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return read_bgr(path)


def preload(sources: Sequence[Source]) -> None:
    """Decode every training picture now, so that worker processes share one copy."""
    paths = [picture.path for source in sources for picture in source.training]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: pixels(path, MAX_HALVINGS), paths))


def read_bgr(path: Path) -> Pixels:
    bgr = cv2.imread(str(path))
    if bgr is None:
        raise InputError(f"{path}: missing, or not a picture")
    return bgr
