"""The labeller's second stage: what each proposal is, whether it shows, and its outline."""

from dataclasses import dataclass

import numpy as np

from roadveil_models.boxes import Detections, Floats, centres_xy, sizes_wh
from roadveil_models.checks import crop_regions, run_on_crops
from roadveil_models.proposals import sigmoid
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

REFINER_SIDE = 96


@dataclass(frozen=True)
class Refined:
    """One row for each proposal."""

    logits: Floats
    """That it is what it was proposed as."""
    shows: Floats
    """From 0 to 1: its features can be seen. A head or a bumper around a mask does not count."""
    corners: Floats
    """GB/T 44464's box, as four points clockwise: eyebrows to chin, or the plate's rim."""


def refine(session: Session, picture: Yuv, proposals: Detections) -> Refined:
    if not len(proposals):
        return Refined(np.zeros(0), np.zeros(0), np.zeros((0, 4, 2)))
    rows = run_on_crops(session, picture, proposals, REFINER_SIDE)
    regions = crop_regions(proposals)[:, None]
    corners = centres_xy(regions) + rows[:, 2:].reshape(-1, 4, 2) * sizes_wh(regions)
    return Refined(rows[:, 0], sigmoid(rows[:, 1]), corners)
