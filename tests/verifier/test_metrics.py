"""The measures against the libraries that define them."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_masks
from scipy.stats import binomtest
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from roadveil_models.boxes import Kind
from roadveil_verifier import shapes
from roadveil_verifier.inputs.names import Name, match_names
from roadveil_verifier.metrics.overlap import overlap
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.metrics.sharpness import sharpness
from roadveil_verifier.metrics.similarity import psnr_db, squared_error, ssim
from roadveil_verifier.ocr import plate_crop, pp_ocr
from roadveil_verifier.report.words import percent
from tests.verifier import lab

xywh = st.tuples(st.integers(0, 60), st.integers(0, 60), st.integers(1, 40), st.integers(1, 40))


@given(st.lists(xywh, min_size=1, max_size=4), st.lists(xywh, max_size=5))
def test_iou_and_coverage(objects, masks):
    measured = overlap(
        *([shapes.rectangle([x, y, x + w, y + h]) for x, y, w, h in b] for b in (objects, masks))
    )
    if masks:
        expected = coco_masks.iou(
            np.array(objects, float), np.array(masks, float), [0] * len(masks)
        )
        assert measured.ious == pytest.approx(expected)
    painted = np.zeros((100, 100))
    for x, y, w, h in masks:
        painted[y : y + h, x : x + w] = 1
    assert measured.coverage == pytest.approx(
        [painted[y : y + h, x : x + w].mean() for x, y, w, h in objects]
    )


def test_iou_of_turned_shapes():
    pair = shapes.rectangle([200, 300, 700, 460], 25), shapes.ellipse([230, 250, 760, 520], -10)
    runs = [coco_masks.frPyObjects([shapes.rings(s)[0].ravel().tolist()], 900, 900) for s in pair]
    assert overlap(pair[:1], pair[1:]).iou[0] == pytest.approx(
        coco_masks.iou(*runs, [0])[0, 0], abs=0.003
    )


@given(st.integers(11, 200), st.integers(11, 200), st.integers(0, 60), st.sampled_from([1, 0]))
def test_ssim_and_psnr(height, width, noise, kept):
    first = data.camera()[100 : 100 + height, 150 : 150 + width]
    second = (
        (first * kept + np.random.default_rng(noise).normal(5, noise, first.shape))
        .clip(0, 255)
        .astype(np.uint8)
    )
    expected = structural_similarity(
        first, second, gaussian_weights=True, use_sample_covariance=False
    )
    assert ssim(first, second) == pytest.approx(expected, abs=1e-4)
    assert psnr_db(squared_error(first, second)) == pytest.approx(
        peak_signal_noise_ratio(first, second)
    )


def test_ssim_outside_masks():
    first, left_out = data.camera(), np.zeros((512, 512), np.uint8)
    left_out[60:200, 100:300] = 255
    assert ssim(first, first & ~left_out, left_out) == pytest.approx(1)
    assert ssim(first, first, left_out | 255) is None


@given(st.integers(0, 500), st.integers(1, 500))
def test_intervals(hits, misses):
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert Rate(hits, hits + misses).interval == pytest.approx(tuple(expected), abs=1e-6)


def test_a_rate_is_never_rounded_over_its_limit():
    assert (percent(0.8996), percent(0.9), percent(0.1004, round_up=True)) == (
        "89.9%",
        "90.0%",
        "10.1%",
    )


@pytest.mark.parametrize(("row", "kind"), [(3, Kind.PLATE), (4, Kind.FACE)])
def test_sharpness_falls_with_defocus_and_with_motion(row, kind):
    bgr, objects = lab.street(80)
    grey, shape = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), shapes.rectangle(objects[row][1])
    side = round(shapes.sides(shape)[1])
    defocused = [cv2.GaussianBlur(grey, (0, 0), side * share) for share in (0.01, 0.08, 0.25)]
    values = [sharpness(each, kind, shape) for each in defocused]
    assert values == sorted(values, reverse=True)
    assert values[0] > 0.75 > 0.25 > values[-1]
    assert sharpness(cv2.blur(grey, (side, 1)), kind, shape) < values[0] - 0.3


@pytest.mark.parametrize("degrees", [0, 25, -40])
def test_a_turned_plate_reads_the_same(degrees):
    bgr, objects = lab.street(80)
    box, reader = objects[3][1], pp_ocr()
    turning = cv2.getRotationMatrix2D(((box[0] + box[2]) / 2, (box[1] + box[3]) / 2), -degrees, 1)
    turned = plate_crop(cv2.warpAffine(bgr, turning, lab.SIZE), shapes.rectangle(box, degrees))
    level = reader.read(plate_crop(bgr, shapes.rectangle(box))).text
    assert len(level) >= 6
    assert reader.read(turned).text[-6:] == level[-6:]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (["a.jpg"], ["A.PNG"], {0: 0}),
        (["front/a.jpg"], ["rear/a.jpg"], {}),
        (["front/a.jpg", "rear/a.jpg"], ["a.jpg"], {}),
        (["a.jpg"], ["front/a.jpg", "rear/a.jpg"], {}),
        (["a.jpg", "a.mp4"], ["a.mp4", "a.jpg"], {0: 1, 1: 0}),
        (["front/a_anonymized.mp4"], ["D:/trip/front/a.avi"], {0: 0}),
        (["a.1.jpg", "a.2.jpg"], ["a.2.jpg.txt", "a.1.txt"], {0: 1, 1: 0}),
        (["caf\u00e9.jpg"], ["cafe\u0301.jpg"], {0: 0}),
        ([], ["a.jpg"], {}),
    ],
)
def test_names_pair_only_when_there_is_no_doubt(left, right, expected):
    assert match_names(list(map(Name, left)), list(map(Name, right))) == expected
