import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadveil_models.boxes import Detections, iou, merge_duplicates
from tests.footage import coverage

box = st.builds(
    lambda x, y, width, height: (x, y, x + width, y + height),
    *[st.integers(0, 30)] * 2,
    *[st.integers(1, 30)] * 2,
)


def raster(boxes):
    pixels = np.zeros((60, 60), bool)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = True
    return pixels


@given(box, st.lists(box, max_size=6))
def test_coverage_equals_counting_pixels(target, masks):
    expected = raster(masks)[raster([target])].mean()
    measured = coverage(np.array(target, float), np.array(masks, float).reshape(-1, 4))
    assert measured == pytest.approx(expected)


@given(box, box)
def test_iou_equals_counting_pixels(a, b):
    expected = (raster([a]) & raster([b])).sum() / raster([a, b]).sum()
    assert iou(np.array([a], float), np.array([b], float)).item() == pytest.approx(expected)


def test_duplicates_merge_within_a_kind_only():
    xyxy = np.array([[0, 0, 10, 10], [1, 0, 11, 10], [0, 0, 10, 10], [50, 0, 60, 10]], float)
    found = Detections(xyxy, np.array([0, 0, 1, 0]), np.array([0.8, 0.9, 0.7, 0.6]))
    merged = merge_duplicates(found, 0.4)
    assert merged.scores.tolist() == [0.9, 0.7, 0.6]
    assert 0.5 < merged.xyxy[0, 0] < 1
    assert len(merge_duplicates(Detections.empty(), 0.4)) == 0
