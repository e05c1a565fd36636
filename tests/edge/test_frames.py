"""The frame-level API, and through it the promise that no frame shows a face."""

import cv2
import numpy as np
import pytest

from roadveil import FrameAnonymizer, InputError, Settings, SetupError
from roadveil_models.session import Session
from tests.footage import FACE, assert_hidden, face_at, hidden_share, scene


def to_format(rgb, pixel_format):
    if pixel_format == "bgr":
        return rgb[..., ::-1]
    planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    if pixel_format == "nv12":
        chroma = planes[len(rgb) :]
        chroma[:] = chroma.reshape(2, -1).T.reshape(chroma.shape).copy()
    return planes


TO_RGB = {"bgr": cv2.COLOR_BGR2RGB, "i420": cv2.COLOR_YUV2RGB_I420, "nv12": cv2.COLOR_YUV2RGB_NV12}


def masked(frames, rate=30, pixel_format="i420", **settings):
    anonymizer = FrameAnonymizer(pixel_format, Settings(**settings))
    finished = []
    for number, rgb in enumerate(frames):
        finished += anonymizer.push(to_format(rgb, pixel_format), number / rate)
    finished += anonymizer.flush()
    assert [frame.time for frame in finished] == [number / rate for number in range(len(frames))]
    return [cv2.cvtColor(frame.pixels, TO_RGB[pixel_format]) for frame in finished]


@pytest.mark.parametrize("pixel_format", TO_RGB)
def test_frames_come_back_masked_and_otherwise_untouched(pixel_format):
    plain = cv2.cvtColor(to_format(scene(), pixel_format), TO_RGB[pixel_format])
    for rgb in masked([scene()] * 15, pixel_format=pixel_format):
        assert_hidden(rgb)
        assert (rgb[160:] == plain[160:]).all()


def test_frames_are_held_only_for_the_look_ahead():
    anonymizer = FrameAnonymizer("bgr")
    returned = sum(len(anonymizer.push(scene(), number / 30)) for number in range(30))
    assert 30 - 12 <= returned <= 30 - 9
    assert len(anonymizer.flush()) == 30 - returned
    assert anonymizer.flush() == []


@pytest.mark.parametrize("step", [0, -1, 1e-9])
def test_a_broken_clock_cannot_make_frames_pile_up(step):
    anonymizer, frame = FrameAnonymizer("bgr"), scene(None, (64, 64))
    assert sum(len(anonymizer.push(frame, number * step)) for number in range(100)) >= 50


def test_the_callers_buffer_is_neither_changed_nor_kept():
    anonymizer, buffer = FrameAnonymizer("bgr"), scene()[..., ::-1].copy()
    anonymizer.push(buffer, 0)
    assert (buffer == scene()[..., ::-1]).all()
    buffer[:] = 0
    [frame] = anonymizer.flush()
    assert_hidden(frame.pixels[..., ::-1])
    assert frame.pixels[0].all()
    assert [(mask.kind, mask.track) for mask in frame.masks] == [("face", 1)]


def test_the_fill_does_not_depend_on_what_it_covers():
    noise = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)
    first, second = masked(list(noise), regions=["11,11,41,41"], pixel_format="bgr")
    assert (first[11:41, 11:41] == second[11:41, 11:41]).all()
    assert (first[11:41, 11:41] == first[11, 11]).all()


@pytest.mark.parametrize("rate", [5, 30, 60])
@pytest.mark.parametrize("gap", [(8,), (9,), (8, 9), (9, 10), (0, 1), (18, 19)])
def test_a_face_that_the_detector_loses_for_a_frame_or_two(rate, gap):
    faces = [face_at(60 + 5 * number, 70) for number in range(20)]
    frames = [scene(None if number in gap else face) for number, face in enumerate(faces)]
    for rgb, face in zip(masked(frames, rate), faces, strict=True):
        assert_hidden(rgb, face)


@pytest.mark.parametrize("speed", [3, 11, 24])
@pytest.mark.parametrize("direction", [1, -1], ids=["entering", "leaving"])
def test_a_face_at_the_edge(speed, direction):
    faces = [face_at(left, 70) for left in range(-48 - 3 * speed, 100, speed)][::direction]
    for rgb, face in zip(masked([scene(face) for face in faces]), faces, strict=True):
        if face[2] > 4:
            assert hidden_share(rgb, face) > 0.8


@pytest.mark.parametrize("cut", [6, 7, 8, 9])
@pytest.mark.parametrize("rate", [30, 60])
@pytest.mark.parametrize("after", [face_at(20, 120), face_at(160, 80), face_at(100, 30, 120)])
def test_a_scene_cut(cut, rate, after):
    faces = [FACE] * cut + [after] * 6
    for rgb, face in zip(masked([scene(face) for face in faces], rate), faces, strict=True):
        assert_hidden(rgb, face)


@pytest.mark.parametrize("moment", [4, 5, 6, 7])
@pytest.mark.parametrize("rate", [30, 60])
def test_a_face_in_one_frame_only(moment, rate):
    face = face_at(130, 70, 34)
    frames = [scene(face if number == moment else None) for number in range(12)]
    assert_hidden(masked(frames, rate)[moment], face)


def test_a_face_that_jumps_about():
    rng = np.random.default_rng(3)
    faces = [face_at(*rng.integers(10, 150, 2)) for _ in range(15)]
    for rgb, face in zip(masked([scene(face) for face in faces]), faces, strict=True):
        assert_hidden(rgb, face)


def test_masks_end_soon_after_their_object():
    frames = masked([scene()] * 10 + [scene(None)] * 20)
    assert hidden_share(frames[-8]) == 0


def test_frames_held_when_the_detector_fails_never_come_out(monkeypatch):
    anonymizer = FrameAnonymizer("bgr", Settings(detect_interval_s=0))
    assert anonymizer.push(scene()[..., ::-1], 0) == []
    with monkeypatch.context() as broken:
        real_run = Session.run
        broken.setattr(Session, "run", lambda self, batch: real_run(self, batch[0]))
        with pytest.raises(SetupError, match="failed"):
            anonymizer.push(scene()[..., ::-1], 1 / 30)
    assert anonymizer.flush() == []


@pytest.mark.parametrize(
    ("pixel_format", "pixels", "time"),
    [
        ("bgr", np.zeros((48, 64), np.uint8), 1),
        ("bgr", np.zeros((48, 64, 4), np.uint8), 1),
        ("bgr", np.zeros((48, 64, 3), np.float32), 1),
        ("bgr", np.zeros((0, 64, 3), np.uint8), 1),
        ("bgr", np.zeros((48, 64, 3), np.uint8), float("nan")),
        ("bgr", np.broadcast_to(np.uint8(0), (50_000, 50_000, 3)), 1),
        ("bgr", None, 1),
        ("nv12", np.zeros((48, 64, 3), np.uint8), 1),
        ("i420", np.zeros((50, 64), np.uint8), 1),
        ("i420", np.zeros((48, 63), np.uint8), 1),
    ],
)
def test_a_bad_frame_is_refused_and_costs_no_other(pixel_format, pixels, time):
    anonymizer = FrameAnonymizer(pixel_format)
    anonymizer.push(to_format(scene(), pixel_format), 0)
    with pytest.raises(InputError):
        anonymizer.push(pixels, time)
    assert len(anonymizer.flush()) == 1
