"""How many objects the automatic labels find: in plain pictures, through a fisheye, and turned."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from roadveil.media.pictures import read_bgr
from roadveil.overlap import map_ahead
from roadveil.settings import usable_cores
from roadveil_models.boxes import Floats, Kind, Pixels
from roadveil_models.coco import LabelledPicture, read_coco_folder
from roadveil_verifier import shapes
from roadveil_verifier.labels.automatic import label_picture
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.labels.placing import qualifies
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.models import Models
from roadveil_verifier.profiles import read_profile
from roadveil_verifier.qualification.trials import match_labels

Move = Callable[[NDArray[np.float64]], NDArray[np.float64]]
Distortion = Callable[[Pixels, Random], tuple[Pixels, Move]]
"""Gives the new picture, and where it has the old one's points."""

_CORNER_DEGREES = 55
"""From the axis to the plain picture's corner, where the fisheye squeezes things to a third."""


def fisheye(bgr: Pixels, _: Random) -> tuple[Pixels, Move]:
    """An equidistant lens, with the middle of the picture at its old scale."""
    centre = np.array(bgr.shape[1::-1]) / 2
    focal = np.hypot(*centre) / np.tan(np.radians(_CORNER_DEGREES))

    def radially(points: Floats, law: Move) -> NDArray[np.float64]:
        radius = np.linalg.norm(points - centre, axis=-1, keepdims=True) / focal + 1e-9
        return np.asarray(centre + (points - centre) * law(radius) / radius)

    grid = np.dstack(np.meshgrid(np.arange(bgr.shape[1]), np.arange(bgr.shape[0]))) + 0.5
    source = (radially(grid, np.tan) - 0.5).astype(np.float32)
    warped = cv2.remap(bgr, source[..., 0], source[..., 1], cv2.INTER_LINEAR)
    return warped, lambda points: radially(points, np.arctan)


def turned(most_degrees: float) -> Distortion:
    def turn(bgr: Pixels, rng: Random) -> tuple[Pixels, Move]:
        size = np.array(bgr.shape[1::-1])
        matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(-most_degrees, most_degrees), 1)
        new_size = (np.abs(matrix[:, :2]) @ size).round()
        matrix[:, 2] = (new_size - matrix[:, :2] @ size) / 2
        warped = cv2.warpAffine(bgr, matrix, new_size.astype(int).tolist())
        return warped, lambda points: np.asarray(points @ matrix[:, :2].T + matrix[:, 2])

    return turn


DISTORTIONS: dict[str, Distortion] = {
    "plain": lambda bgr, _: (bgr, lambda points: points),
    "fisheye": fisheye,
    "turned up to 45°": turned(45),
    "turned any way": turned(180),
}


def measure_labels(
    folder: Path, distortion: Distortion, models: Models
) -> Iterator[tuple[Kind, Rate, Rate, Rate]]:
    """For each kind that the folder labels: qualifying objects found; counted as such; precision.

    A label is right if it overlaps an object of any size by an IoU of 0.3, one to one.
    """
    pictures, limits = read_coco_folder(folder), read_profile().limits

    def tally(picture: LabelledPicture) -> Floats:
        bgr, move = distortion(read_bgr(picture.path), Random(picture.path.name))
        outlines = (shapely.transform(shapes.rectangle(box), move) for box in picture.xyxy)
        truth = [
            Label(Kind(kind), shape) for kind, shape in zip(picture.kinds, outlines, strict=True)
        ]
        found = label_picture(bgr, models, limits)
        matched = match_labels(truth, found)
        counts = np.zeros((len(Kind), 5))
        for row in np.flatnonzero(picture.qualifies).tolist():
            is_counted = row in matched and qualifies(found[matched[row]], limits)
            counts[truth[row].kind, :3] += 1, row in matched, is_counted
        for row, label in enumerate(found):
            counts[label.kind, 3:] += 1, row in matched.values()
        return counts

    with map_ahead(tally, pictures, usable_cores(), usable_cores()) as tallies:
        totals = np.sum(list(tallies), axis=0).astype(int).tolist()
    for kind, (objects, found, counted, labels, right) in zip(Kind, totals, strict=True):
        if objects:
            yield kind, Rate(found, objects), Rate(counted, objects), Rate(right, labels)
