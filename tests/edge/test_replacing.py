"""Swapped faces and plates, and the replaced background."""

import cv2
import numpy as np
import pytest

from roadveil import Settings, anonymize
from roadveil.canvas import Canvas
from roadveil.masking import find_in_picture, mask_picture
from roadveil.media.clips import read_clip
from roadveil_models.boxes import Kind, around, centres_xy, iou, sizes_wh
from roadveil_models.plates import blue_plate
from roadveil_models.scene import Segmenter, Thing
from roadveil_models.yuv import Yuv
from roadveil_verifier import shapes
from roadveil_verifier.ocr import plate_crop, pp_ocr
from roadveil_verifier.street import street_frame
from tests import footage
from tests.edge.test_frames import masked
from tests.footage import FACE, face_at, hidden_share, scene, write_picture


def swapped(bgr, detector, **chosen):
    bgr = bgr.copy()
    mask_picture(Canvas((bgr,), "bgr"), detector, Settings(**chosen))
    return bgr


def crop(pixels, xyxy):
    left, top, right, bottom = np.round(xyxy).astype(int)
    return pixels[top:bottom, left:right]


def test_a_generated_face_is_a_face_in_the_same_place(detector):
    bgr = swapped(scene()[..., ::-1], detector, method="face-swap")
    found = find_in_picture(Canvas((bgr,), "bgr"), detector)
    assert iou(found.xyxy[found.kinds == Kind.FACE], np.array([FACE], float)).max() > 0.5


def test_each_swap_fills_the_other_kind_unless_told_otherwise(detector):
    bgr, objects = street_frame(89)
    cases = {"face-swap": [0, 1], "plate-swap": [1, 0]}
    for chosen, filled in (
        *(({"method": name}, filled) for name, filled in cases.items()),
        ({"method": "face-swap", "plate_method": "plate-swap"}, [0, 0]),
    ):
        rgb = swapped(bgr, detector, **chosen)[..., ::-1]
        assert [round(hidden_share(rgb, objects.xyxy[row])) for row in (4, 3)] == filled
        assert all(crop(cv2.absdiff(rgb[..., ::-1], bgr), b).mean() > 12 for b in objects.xyxy[3:])


@pytest.mark.parametrize("degrees", [0, -12])
def test_a_given_plate_lies_on_the_real_one(degrees, detector, tmp_path):
    bgr, objects = street_frame(89)
    matrix = cv2.getRotationMatrix2D(centres_xy(objects.xyxy[3]).tolist(), degrees, 1)
    given = write_picture(tmp_path / "p.png", blue_plate("京A23456")[..., ::-1])
    after = swapped(
        cv2.warpAffine(bgr, matrix, (1280, 720)), detector, method="plate-swap", plate=given
    )
    assert (
        "A23456"
        in pp_ocr().read(plate_crop(after, shapes.rectangle(objects.xyxy[3], -degrees))).text
    )


def test_a_given_face_leans_as_the_real_one_does(detector, tmp_path):
    marked = scene(face_at(100, 50, 96))
    marked[72:80, 118:178] = (0, 255, 0)
    given, seen = write_picture(tmp_path / "f.png", marked), []
    for degrees in -10, 30:
        matrix = cv2.getRotationMatrix2D((154, 99), degrees, 1)
        leaning = cv2.warpAffine(
            scene()[..., ::-1], matrix, footage.SIZE, borderMode=cv2.BORDER_REPLICATE
        )
        after = swapped(leaning, detector, method="face-swap", face=given)
        ys, xs = np.nonzero(after[:180, :, 1] > 60.0 + after[:180, :, 2])
        seen.append(np.degrees(np.arctan(np.polyfit(xs, -ys, 1)[0])))
        assert np.hypot(xs.mean() - 154, ys.mean() - 99) < 30
    assert seen[1] - seen[0] == pytest.approx(40, abs=22)


def test_a_swap_stays_steady_along_its_track(detector):
    faces = [face_at(60 + 3 * number, 70) for number in range(30)]
    frames = masked([scene(face) for face in faces], method="face-swap")
    inner = [around(centres_xy(np.array(f)), sizes_wh(np.array(f)) * 0.7) for f in faces]
    crops = [crop(rgb, box.astype(int)) * 1.0 for rgb, box in zip(frames, inner, strict=True)]
    for each in crops[7:]:
        middle = crops[6][4:-4, 4:-4].astype("f4")
        _, fit, _, corner = cv2.minMaxLoc(
            cv2.matchTemplate(each.astype("f4"), middle, cv2.TM_CCOEFF_NORMED)
        )
        assert fit > 0.9
        assert np.abs(np.subtract(corner, 4)).max() <= 3


def test_a_rerun_notices_another_given_picture(tmp_path):
    write_picture(tmp_path / "card/a.png")
    chosen = Settings(method="replace-background", background=tmp_path / "b.png")
    for colour, is_reused in ((0, 0, 200), False), (None, True), ((200, 0, 0), False):
        if colour:
            write_picture(tmp_path / "b.png", np.full((9, 99, 3), colour, np.uint8))
        [done] = anonymize(tmp_path / "card", tmp_path / "out", chosen).done
        assert done.reused == is_reused
    assert footage.shown(done.target)[5, 5].tolist() == [200, 0, 0]


def test_the_background_goes_and_people_stay_with_their_faces_filled(detector):
    bgr, objects = street_frame(89)
    after = swapped(bgr, detector, method="replace-background")
    stayed = (after == bgr).all(axis=2)
    assert stayed[:200].mean() == 0
    assert stayed[:, 450:850].mean() < 0.02
    assert stayed[560:700, 1000:1120].mean() > 0.8
    assert all(hidden_share(after[..., ::-1], box) > 0.9 for box in objects.xyxy)


def test_people_are_found_at_street_distance(real_data):
    """One of 95 pixels. The box is model-labelled."""
    [bgr] = read_clip(next(real_data.glob("video/jaad_0009*")), [20])
    chances = Segmenter().chances(Yuv.from_bgr(bgr))[Thing.PERSON]
    is_person = cv2.resize(chances, (1920, 1080)) >= 0.5
    assert crop(is_person, (1384, 618, 1428, 712)).mean() > 0.35
    assert is_person.mean() < 0.004
