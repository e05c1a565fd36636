import hashlib
from random import Random

import cv2
import numpy as np
import onnxruntime
import pytest

from roadveil_models.boxes import Kind
from roadveil_models.checks import CheckMemory
from roadveil_models.detector import SURE, WEIGHTS, Detector
from roadveil_models.errors import SetupError
from roadveil_models.plates import PLATE_STYLES, render_plate
from roadveil_models.yuv import OUTSIDE_YUV, Yuv, resize
from roadveil_verifier.street import car, place
from tests.footage import coverage, face_at, scene


def searches(detector, rgb):
    """What is sure in a still, and in a frame of video."""
    picture = Yuv.from_rgb(rgb)
    both = detector.detect_picture(picture), detector.detect_frame(picture, CheckMemory())
    return [found[found.scores >= SURE] for found in both]


def share_found(found, kind, box):
    return coverage(np.array(box, float), found.xyxy[found.kinds == kind])


@pytest.mark.parametrize("width", [32, 45, 64, 90, 128, 160, 200, 250, 360, 500, 700])
def test_faces_of_every_size(detector, width):
    face = face_at(600, 120, width)
    for found in searches(detector, scene(face, (1920, 1080))):
        assert share_found(found, Kind.FACE, face) > 0.7


@pytest.mark.parametrize("style", PLATE_STYLES)
@pytest.mark.parametrize("scale", [0.4, 0.7, 1.1, 1.8])
def test_plates_of_every_style_on_a_car(detector, style, scale):
    bgr = scene(None, (1920, 1080))
    box = place(bgr, car(style, (120, 110, 100)), scale, (960, 1000))
    for found in searches(detector, bgr[..., ::-1].copy()):
        assert share_found(found, Kind.PLATE, box) > 0.6


@pytest.mark.parametrize("style", PLATE_STYLES)
def test_a_plate_with_no_car(detector, style):
    plate = render_plate(style, Random(1234))[..., ::-1]
    width = plate.shape[1] * 24 // plate.shape[0]
    rgb = scene(None, (1280, 720))
    rgb[300:324, 400 : 400 + width] = resize(plate, (width, 24))
    for found in searches(detector, rgb):
        assert share_found(found, Kind.PLATE, (400, 300, 400 + width, 324)) > 0.5


@pytest.mark.parametrize("degrees", [-60, -30, 30, 60])
def test_tilted_faces(detector, degrees):
    turn = cv2.getRotationMatrix2D((160, 120), degrees, 1)
    rgb = cv2.warpAffine(scene(face_at(136, 91)), turn, (320, 240))
    for found in searches(detector, rgb):
        assert share_found(found, Kind.FACE, (142, 102, 178, 138)) > 0.7


@pytest.mark.parametrize("left", range(1020, 1400, 60))
def test_a_face_on_the_seam_between_tiles(detector, left):
    face = face_at(left, 100, 90)
    for found in searches(detector, scene(face, (2400, 1000))):
        assert share_found(found, Kind.FACE, face) > 0.7


@pytest.mark.parametrize("level", [0, 128, 255])
def test_nothing_in_a_blank_picture(detector, level):
    for found in searches(detector, np.full((480, 640, 3), level, np.uint8)):
        assert len(found) == 0


def test_a_crop_past_the_edge_is_grey_there():
    crop = Yuv.from_grey(np.full((40, 40), 200, np.uint8)).crop(np.array([-20.0, 0, 20, 40]), 8)
    assert (crop[:, :4] == OUTSIDE_YUV).all()
    assert (crop[:, 4:] == (200, 128, 128)).all()


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_is_listed_but_does_not_load_is_an_error(monkeypatch):
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this build has CUDA")
    listed = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    with pytest.raises(SetupError, match="CUDAExecutionProvider"):
        Detector(provider="cuda")


def test_weights_are_small_and_each_has_a_card_for_this_very_file():
    networks = list(WEIGHTS.glob("*.onnx"))
    assert len(networks) == 2
    assert sum(path.stat().st_size for path in networks) < 5_000_000
    for path in WEIGHTS.rglob("*.onnx"):
        card = path.with_name("members.md" if path.parent.name == "panel" else f"{path.stem}.md")
        assert hashlib.sha256(path.read_bytes()).hexdigest() in card.read_text("utf-8")
