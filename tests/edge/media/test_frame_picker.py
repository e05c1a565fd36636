"""Picking frames by number gives what decoding them all gives."""

from random import Random

import numpy as np
import pytest

from roadveil.media.frame_picker import FramePicker
from tests.footage import decode, face_at, scene, write_video

FRAMES = [scene(face_at(20 + 3 * number, 60)) for number in range(70)]
KINDS = {
    "b-frames.mp4": {"options": {"g": "16", "bf": "3"}},
    "open-gop.mkv": {"options": {"x264-params": "keyint=16:open-gop=1:bframes=3"}},
    "refresh.ts": {"options": {"x264-params": "keyint=16:intra-refresh=1"}},
    "hevc.mp4": {"codec": "libx265", "options": {"g": "16"}},
    "ten-bit.mp4": {"pix_fmt": "yuv420p10le"},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "bare.h264": {},
    "uneven.mkv": {"times_ms": [number * 33 + number // 10 * 200 for number in range(70)]},
}


@pytest.mark.parametrize("name", KINDS)
def test_any_order_gives_the_same_pixels(tmp_path, name):
    path = write_video(tmp_path / name, FRAMES, **KINDS[name])
    expected, picker = [f.to_ndarray(format="bgr24") for f in decode(path)], FramePicker(path)
    assert len(picker) == len(expected) == len(FRAMES)
    for number in [5, 40, 41, 69, *Random(name).sample(range(70), 12)]:
        assert np.array_equal(picker.pick(number).bgr(), expected[number]), number
    assert picker.pick(3).thumbnail((40, 30)).shape == (30, 40)
    assert picker.pick(70) is None
    if times_ms := KINDS[name].get("times_ms"):
        assert picker.times_s * 1000 == pytest.approx(times_ms)


def test_a_rotation_flag_is_followed(tmp_path):
    def turn(_, stream):
        stream.set_display_rotation(90)

    lying = [np.rot90(scene(), -1)] * 3
    picked = FramePicker(write_video(tmp_path / "a.mp4", lying, prepare=turn)).pick(1)
    assert np.abs(picked.bgr()[..., ::-1] - scene().astype(int)).mean() < 4
    assert picked.thumbnail((40, 30)).shape == (30, 40)
