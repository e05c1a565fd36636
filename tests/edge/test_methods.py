"""The masking methods, on every layout, and what each promises."""

import os
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats

from roadveil import Settings, SetupError, anonymize
from roadveil.canvas import Canvas, Orientation
from roadveil.masks import Mask
from roadveil.methods import METHODS, poses
from roadveil.painting import start
from tests import footage
from tests.edge.test_cli import roadveil
from tests.footage import FACE, scene, write_picture

IN_THE_MASK = [name for name in METHODS if name != "replace-background"]
GENERALIZING = ["pixelate", "gaussian-blur", "box-blur", "mean-blur"]
BOX = (8, 6, 56, 62)
LEANING = np.array([(-0.3, -0.3), (0.3, -0.2), (0.3, 0.3), (-0.3, 0.2)])
LAYOUTS = {
    "bgr": ("bgr", 8, [(1, 3)]),
    "rgba": ("rgb", 8, [(1, 4)]),
    "grey": ("grey", 8, [(1, 1)]),
    "grey and alpha, 16 bits": ("grey", 16, [(1, 2)]),
    "420": ("yuv", 8, [(1, 0), (2, 0), (2, 0)]),
    "444, 10 bits": ("yuv", 10, [(1, 0)] * 3),
}


def noise_canvas(layout="bgr", seed=0, size=(67, 71), orientation=Orientation()):  # noqa: B008
    name, bits, planes = LAYOUTS[layout]
    rng, dtype = np.random.default_rng(seed), np.uint8 if bits == 8 else np.uint16
    shapes = [(-(-size[1] // n), -(-size[0] // n), *filter(None, [c])) for n, c in planes]
    made = (rng.integers(0, 1 << bits, shape, dtype) for shape in shapes)
    return Canvas(tuple(map(orientation.upright, made)), name, bits)


def paint(canvas, method, boxes=(BOX,), kind="face", **chosen):
    masks = [Mask(kind, box, track) for track, box in enumerate(boxes)]
    start(method, Settings(method=method, **chosen))(canvas, masks)
    return canvas


def painted(bgr, method, level=5, box=None):
    canvas = Canvas((np.array(bgr),), "bgr")
    return paint(canvas, method, [box or (0, 0, *canvas.size_wh)], level=level).planes[0]


def portrait(side):
    return cv2.resize(scene()[60:140, 114:194], (side, side), interpolation=cv2.INTER_CUBIC)


def test_every_picture_and_video_algorithm_of_annex_b_is_there_once():
    codes = [code for method in METHODS.values() for code in method.codes]
    counts = {"B-3": 5, "B-4": 5, "D-2": 3, "D-3": 3}
    listed = [f"{group}-{n + 1}" for group, count in counts.items() for n in range(count)]
    assert sorted(codes) == ["A-1-5", "A-1-9", *listed]
    assert all(name in "".join(roadveil("anonymize", "--help").stdout.split()) for name in METHODS)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("method", IN_THE_MASK)
def test_a_method_paints_its_mask_and_nothing_else(method, layout):
    turned = Orientation(transpose=True, flip_x=True)
    before, after = (noise_canvas(layout, orientation=turned) for _ in range(2))
    paint(after, method, kind="plate" if method == "plate-swap" else "face")
    changed = [
        (a != b).mean() for a, b in zip(after.regions(BOX), before.regions(BOX), strict=True)
    ]
    assert max(changed) > 0.5 or (method, after.layout) == ("channel-shuffle", "grey")
    assert all(plane.max() < 1 << after.bits for plane in after.planes)
    if layout in ("rgba", "grey and alpha, 16 bits"):
        assert (after.planes[0][6:62, 8:56, -1] == (1 << after.bits) - 1).all()
    for canvas in before, after:
        paint(canvas, "fill")
    assert all(map(np.array_equal, before.planes, after.planes))


@st.composite
def boxes(draw, size=(67, 71)):
    left, top = (2 * draw(st.integers(0, length // 2)) for length in size)
    width, height = (2 * draw(st.integers(1, 36)) for _ in size)
    return left, top, min(left + width, size[0]), min(top + height, size[1])


@settings(max_examples=150)
@given(
    st.sampled_from(list(METHODS)),
    st.integers(1, 5),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(["face", "plate", "region"]),
    st.lists(boxes(), max_size=3),
)
def test_any_masks_can_be_painted(method, level, layout, kind, some):
    canvas = paint(noise_canvas(layout), method, some, kind, level=level)
    assert all(plane.max() < 1 << canvas.bits for plane in canvas.planes)


def with_other_pixels_under(canvas, some, layout, seed):
    other = noise_canvas(layout, seed)
    for box in some:
        for region, new in zip(canvas.regions(box), other.regions(box), strict=True):
            region[:] = new
        if canvas.layout != "yuv":
            place = np.s_[box[1] : box[3], box[0] : box[2]]
            canvas.planes[0][place] = other.planes[0][place]
    return canvas


@given(st.sampled_from(list(LAYOUTS)), st.lists(boxes(), min_size=1, max_size=3), st.integers(1))
def test_fill_does_not_depend_on_the_covered_pixels(layout, some, seed):
    first = paint(noise_canvas(layout), "fill", some)
    second = paint(with_other_pixels_under(noise_canvas(layout), some, layout, seed), "fill", some)
    assert all(map(np.array_equal, first.planes, second.planes))


@settings(max_examples=40)
@given(
    st.sampled_from(["face", "plate"]),
    st.sampled_from(list(LAYOUTS)),
    st.lists(boxes(), min_size=1, max_size=3),
)
def test_apart_from_its_pose_a_swap_does_not_depend_on_them_either(kind, layout, some):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "urandom", bytes)
        patch.setattr(poses, "measure", lambda kind, _, masks, earlier: [LEANING] * len(masks))
        canvases = (
            noise_canvas(layout),
            with_other_pixels_under(noise_canvas(layout), some, layout, 1),
        )
        first, second = (paint(canvas, f"{kind}-swap", some, kind) for canvas in canvases)
    assert all(map(np.array_equal, first.planes, second.planes))


@pytest.mark.parametrize("method", GENERALIZING)
def test_levels_rise_and_scale_with_the_object(method):
    errors = []
    for level in range(1, 6):
        small, large = (painted(portrait(side), method, level) for side in (112, 448))
        shrunk = cv2.resize(large, (112, 112), interpolation=cv2.INTER_AREA)
        assert np.abs(shrunk - 1.0 * small).mean() < 1.5
        errors.append(np.mean((small - 1.0 * portrait(112)) ** 2))
    assert all(weaker < stronger for weaker, stronger in pairwise(errors))
    assert np.ptp(small, axis=(0, 1)).max() == 0


def test_the_filters_are_what_they_are_called():
    y, x = np.ogrid[-24:25, -24:25]
    disc = (np.hypot(x, y) <= 24)[..., None]
    bgr = portrait(200)
    expected = {
        "gaussian-blur": ndimage.gaussian_filter(bgr * 1.0, (12, 12, 0)),
        "box-blur": ndimage.uniform_filter(bgr * 1.0, (41, 41, 1)),
        "mean-blur": ndimage.convolve(bgr * 1.0, disc / disc.sum()),
    }
    for name, blurred in expected.items():
        assert np.abs(painted(bgr, name, 2) - blurred).mean() < 2.5
    dot = np.zeros((57, 57, 3), np.uint8)
    dot[28, 28] = 255
    bell, square, round_one = (painted(dot, name, 1)[28:, 28:, 0] for name in expected)
    assert bell[0, 0] > bell[1, 1] > bell[2, 2] > 0
    assert square[0, 0] == square[2, 2] > square[3, 3] > 0
    assert round_one[0, 0] == round_one[0, 2] > round_one[3, 3] == 0
    cells = portrait(112).reshape(7, 16, 7, 16, 3).mean(axis=(1, 3))
    mosaic = painted(portrait(112), "pixelate", 2)
    assert np.abs(mosaic - cells.repeat(16, 0).repeat(16, 1)).max() <= 1.5


def test_the_offset_wraps_and_the_shuffle_is_random_for_each_pixel():
    bgr = noise_canvas().planes[0]
    assert (painted(bgr, "color-offset", 2) == bgr + np.array([48, 64, 80], np.uint8)).all()
    flat = np.full((90, 90, 3), (10, 20, 30), np.uint8)
    orders, counts = np.unique(painted(flat, "channel-shuffle").reshape(-1, 3), 0, 0, 1, axis=0)
    assert (np.sort(orders) == (10, 20, 30)).all()
    assert len(counts) == 6
    assert np.abs(counts - 1350).max() < 250


@pytest.mark.parametrize(
    ("method", "side", "numbers", "epsilon"),
    [("laplace", 14, 14 * 14 * 3, 10_000), ("laplace-pixelate", 70, 7 * 7 * 3, 1000)],
)
def test_noise_has_the_scale_that_its_epsilon_needs(method, side, numbers, epsilon):
    assert METHODS[method].epsilons[0] == epsilon
    grey, step = np.full((side, side, 3), 128, np.uint8), 1 if method == "laplace" else 10
    noise = np.array([painted(grey, method, 1)[::step, ::step] for _ in range(200)]) - 128.0
    for distance in 5, 20, 60:
        expected = 2 * stats.laplace.sf(distance + 0.5, scale=numbers * 255 / epsilon)
        assert (np.abs(noise) > distance).mean() == pytest.approx(expected, abs=0.02)
    assert abs(noise.mean()) < 2


@pytest.mark.parametrize("method", ["laplace", "laplace-pixelate", "channel-shuffle", "face-swap"])
def test_randomness_is_the_systems(method, monkeypatch):
    assert not np.array_equal(painted(portrait(64), method), painted(portrait(64), method))
    monkeypatch.setattr(os, "urandom", bytes)
    assert np.array_equal(painted(portrait(64), method), painted(portrait(64), method))


@pytest.mark.parametrize("method", METHODS)
def test_through_a_video_and_a_picture(method, tmp_path):
    _, lines = footage.run(footage.write_video(tmp_path / "a.mp4"), method=method)
    footage.run(write_picture(tmp_path / "a.png"), method=method)
    assert [[mask["kind"] for mask in line["masks"]] for line in lines] == [["face"]] * 8
    face = np.s_[FACE[1] : FACE[3], FACE[0] : FACE[2]]
    for rgb in footage.shown(tmp_path / "out/a.png"), *footage.rgb_frames(tmp_path / "out/a.mp4"):
        assert np.abs(rgb[face] - 1.0 * scene()[face]).mean() > 8


def test_the_whole_frame(tmp_path):
    for source in footage.write_video(tmp_path / "a.mp4"), write_picture(tmp_path / "a.png"):
        _, lines = footage.run(source, method="pixelate", level=4, whole_frame=True)
        assert {(m["kind"], *m["box"]) for x in lines for m in x["masks"]} == {
            ("region", 0, 0, 320, 240)
        }
    assert len(np.unique(footage.shown(tmp_path / "out/a.png").reshape(-1, 3), axis=0)) == 4


def test_the_default_level_withstood_wherever_one_did():
    reversible = [name for name in METHODS if Settings(method=name).is_reversible]
    assert reversible == ["channel-shuffle", "color-offset"]
    assert Settings(plate_method="pixelate", level=2).is_reversible


@pytest.mark.parametrize(
    ("options", "warning", "said"),
    [
        ("--method pixelate", "", "Wrote"),
        ("--method pixelate --level 2", "pixelate at level 2 is reversible", "Wrote"),
        ("--plate-method channel-shuffle", "channel-shuffle is reversible", "Wrote"),
        ("--method laplace", "", "epsilon is 1 for one region in one frame"),
    ],
)
def test_the_command_says_what_a_method_does_not_hide(options, warning, said, tmp_path):
    source = write_picture(tmp_path / "a.png")
    done = roadveil("anonymize", source, "-o", tmp_path / "b.png", *options.split())
    assert done.returncode == 0
    assert done.stderr.removeprefix("warning: ").split(":")[0] == warning
    assert said in done.stdout


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"face": "a.png"}, "for the method face-swap"),
        ({"method": "face-swap", "whole_frame": True}, "finds no objects"),
        ({"plate_method": "face-swap"}, "not for plates"),
        ({"method": "face-swap", "face": "none.png"}, "none.png: No such file"),
        ({"method": "face-swap", "face": "empty.png"}, "no face was found"),
        ({"method": "replace-background", "background": "text.png"}, "not a picture"),
        ({"method": "plate-swap", "plate": "out/a.png"}, "never overwritten"),
    ],
)
def test_what_a_method_cannot_use_stops_the_run(chosen, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_picture(tmp_path / "empty.png", scene(None))
    (tmp_path / "text.png").write_text("text")
    earlier = write_picture(tmp_path / "out/a.png").read_bytes()
    with pytest.raises(SetupError, match=cause):
        anonymize(write_picture(tmp_path / "a.png"), "out/a.png", Settings(**chosen))
    assert (tmp_path / "out/a.png").read_bytes() == earlier
