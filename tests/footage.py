"""Makes pictures and clips with a face at a known place, and judges outputs by their pixels."""

import json
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from PIL import Image, ImageOps
from skimage import data

from roadveil import Settings, anonymize
from roadveil_verifier.metrics.overlap import overlap
from roadveil_verifier.shapes import rectangle

SIZE = (320, 240)
FACE = (130, 70, 178, 128)
PATCHES = [(200, 40, 40), (40, 180, 60), (30, 50, 190), (235, 235, 235), (16, 16, 16)]
_PORTRAIT_FACE = np.array([178, 66, 272, 180])


@cache
def _portrait():
    return data.astronaut()[:260, 100:350]


def scene(face=FACE, size=SIZE):
    """RGB: a gradient, colour patches along the bottom, and a portrait whose face fills `face`."""
    width, height = size
    rgb = np.empty((height, width, 3), np.uint8)
    rgb[:] = np.linspace((90, 110, 100), (170, 160, 130), width)
    for place, colour in enumerate(PATCHES):
        rgb[-24:, place * 32 : place * 32 + 32] = colour
    if face is not None:
        scale = (face[2] - face[0]) / (_PORTRAIT_FACE[2] - _PORTRAIT_FACE[0])
        portrait = cv2.resize(_portrait(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        shift = np.round(np.array(face[:2]) - (_PORTRAIT_FACE[:2] - (100, 0)) * scale)
        matrix = np.column_stack([np.eye(2), shift])
        cv2.warpAffine(portrait, matrix, size, rgb, borderMode=cv2.BORDER_TRANSPARENT)
    return rgb


def face_at(left, top, width=48):
    return left, top, left + width, top + round(width * 1.21)


def hidden_share(rgb, box=FACE):
    """How much of the part of `box` that is in the picture has the fill's colour."""
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    crop = rgb[top:bottom, left:right, :3].astype(int)
    is_grey = np.ptp(rgb[..., :3], axis=2).max() <= 4
    distance = np.abs(crop - ((96, 96, 96) if is_grey else (112, 68, 174))).max(axis=2)
    return (distance <= (6 if is_grey else 24)).mean()


def coverage(box, masks_xyxy):
    return overlap([rectangle(box)], [rectangle(mask) for mask in masks_xyxy]).coverage[0]


def assert_hidden(rgb, box=FACE):
    assert hidden_share(rgb, box) > 0.9


def assert_same_patches(before, after, tolerance=5):
    """A false mask may fall on a patch or two, which says nothing about colour."""
    height = len(after)
    boxes = [(left + 8, height - 18, left + 24, height - 6) for left in range(0, 160, 32)]
    unmasked = [box for box in boxes if hidden_share(after, box) < 0.1]
    assert len(unmasked) >= len(PATCHES) - 2
    for left, top, right, bottom in unmasked:
        spot = np.s_[top:bottom, left:right]
        assert np.abs(before[spot].mean((0, 1)) - after[spot].mean((0, 1))).max() <= tolerance


def add_video(container, size=SIZE, codec="libx264", pix_fmt="yuv420p", rate=30, **attributes):
    options = {"preset": "veryfast", "crf": "16"} if codec in ("libx264", "libx265") else {}
    if codec == "libx265":
        options["x265-params"] = "log-level=none"
    stream = container.add_stream(codec, rate, options | attributes.pop("options", {}))
    stream.width, stream.height, stream.pix_fmt = *size, pix_fmt
    if not options:
        stream.bit_rate = 4_000_000
    for name, value in attributes.items():
        setattr(stream.codec_context, name, value)
    return stream


def as_frame(rgb, pts=None, time_base=None):
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
    frame.pts = pts
    if time_base:
        frame.time_base = time_base
    return frame


def write_video(path, frames=None, times_ms=None, prepare=None, muxer=None, **stream_settings):
    """`prepare(container, stream)` may add tags and streams before the first frame."""
    frames = [scene()] * 8 if frames is None else frames
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", muxer) as container:
        if times_ms:
            stream_settings["time_base"] = Fraction(1, 1000)
        stream = add_video(container, frames[0].shape[1::-1], **stream_settings)
        if prepare:
            prepare(container, stream)
        for number, rgb in enumerate(frames):
            frame = (
                as_frame(rgb, times_ms[number], Fraction(1, 1000)) if times_ms else as_frame(rgb)
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def decode(path, stream=0):
    with av.open(str(path), metadata_errors="replace") as container:
        return list(container.decode(video=stream))


def rgb_of(frame):
    return frame.to_ndarray(format="rgb24", src_color_range=frame.color_range)


def rgb_frames(path, stream=0):
    return [rgb_of(frame) for frame in decode(path, stream)]


def run(source, name=None, **settings):
    """Anonymize one file that must succeed. Returns its result and its mask lines."""
    target = source.parent / "out" / (name or source.name)
    masks = target.parent / "masks.jsonl"
    batch = anonymize(source, target, Settings(**settings), masks=masks)
    assert not batch.failed
    return batch.done[0], read_lines(masks)


def failure(source, name=None, **settings):
    """Anonymize one file that must fail and leave nothing. Returns the cause."""
    folder = source.parent / "out"
    batch = anonymize(source, folder / (name or source.name), Settings(**settings))
    assert not batch.done
    assert not list(folder.glob("*"))
    return batch.failed[source]


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_picture(path, rgb=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene() if rgb is None else np.ascontiguousarray(rgb)).save(path, **options)
    return path


def shown(path):
    """A picture as a viewer shows it."""
    with Image.open(path) as image:
        return np.array(ImageOps.exif_transpose(image).convert("RGB"))
