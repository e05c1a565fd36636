"""Sharpness as a number: the chance that a plate this blurred is read, or a face found."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel

from roadveil_models.boxes import Floats, Kind, Pixels
from roadveil_models.labeller import LAB_WEIGHTS
from roadveil_models.proposals import sigmoid
from roadveil_verifier import shapes

CALIBRATION = LAB_WEIGHTS / "sharpness.json"
_HEIGHTS = {Kind.FACE: 40, Kind.PLATE: 24}
"""Objects are brought to one size, since blur matters in proportion to their features."""
_INSET = -0.08
"""A plate's rim and a head's outline stay crisp in a blur that has wiped out what is inside."""
_DIRECTIONS = np.array([[np.cos(a), np.sin(a)] for a in np.arange(6) * np.pi / 6])


class Calibration(BaseModel):
    """By kind, a logistic regression's weights for the columns of `edge_features`."""

    face: list[float]
    plate: list[float]


def edge_features(grey: Pixels, kind: Kind, shape: shapes.Shape) -> Floats:
    """Logarithms of: how steep edges are in the best direction, in the worst, and along; contrast.

    Steepness is how much of the gradient a further blur takes away. Defocus lowers it in every
    direction, and motion in one. The last column is 1.
    """
    crop = shapes.straightened(grey, shape, _HEIGHTS[kind], _INSET).astype(np.float32)
    fine, coarse = (_energies(np.asarray(cv2.GaussianBlur(crop, (0, 0), s))) for s in (0.6, 1.6))
    steepness = np.log((fine + 1e-3) / (coarse + 1e-3))
    contrast = np.log(min(float(crop.std()), 25) + 1)
    logs = np.log(np.array([steepness.max(), steepness.min(), steepness[0]]).clip(0.05))
    return np.array([*logs, contrast, 1])


def sharpness(grey: Pixels, kind: Kind, shape: shapes.Shape) -> float:
    weights = getattr(_calibration(CALIBRATION), kind.label)
    return float(sigmoid(np.array([edge_features(grey, kind, shape) @ weights]))[0])


def _energies(crop: Pixels) -> Floats:
    gradients = np.stack([cv2.Sobel(crop, -1, 1, 0).ravel(), cv2.Sobel(crop, -1, 0, 1).ravel()])
    return np.asarray(np.square(_DIRECTIONS @ gradients).mean(axis=1))


@cache
def _calibration(path: Path) -> Calibration:
    return Calibration.model_validate_json(path.read_bytes())
