from pathlib import Path

import numpy as np
import pytest

from benchmarks.rates import measure_rates
from roadveil_models.boxes import Detections, Kind
from roadveil_models.coco import LabelledPicture

LABELS = LabelledPicture(
    Path(),
    xyxy=np.array([[0, 0, 40, 40], [100, 0, 110, 10]], float),
    kinds=np.array([Kind.FACE, Kind.FACE]),
    ignored=np.array([False, False]),
    qualifies=np.array([True, False]),
)


def rates(*boxes, kind=Kind.FACE):
    xyxy = np.array(boxes, float).reshape(-1, 4)
    masks = Detections(xyxy, np.full(len(xyxy), kind), np.ones(len(xyxy)))
    return measure_rates([(LABELS, masks)], Kind.FACE)


@pytest.mark.parametrize(
    ("boxes", "hits", "false_masks"),
    [
        ([], 0, 0),
        ([(0, 0, 20, 40)], 1, 0),
        ([(0, 0, 19, 40)], 0, 0),
        ([(0, 0, 12, 40), (28, 0, 40, 40)], 1, 0),
        ([(0, 0, 12, 40), (0, 0, 12, 40)], 0, 0),
        ([(100, 0, 110, 10)], 0, 0),
        ([(40, 0, 80, 40)], 0, 1),
    ],
)
def test_hits_and_false_masks(boxes, hits, false_masks):
    measured = rates(*boxes)
    assert (measured.detection.total, measured.detection.count, measured.false.count) == (
        1,
        hits,
        false_masks,
    )


def test_mask_ratio():
    assert rates((0, 0, 80, 40)).median_mask_ratio == 2


def test_masks_of_the_other_kind_do_not_count():
    measured = rates((0, 0, 40, 40), kind=Kind.PLATE)
    assert measured.detection.value == 0
    assert measured.false.value is None
