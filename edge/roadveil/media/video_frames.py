"""Decoded frames, made safe to paint and free of all but their pixels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import av.filter
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from roadveil.canvas import Canvas, Orientation, Plane

_PAINTABLE = re.compile(r"(yuvj?4[0-4][0-4]p|gray)((9|10|12|14|16)le)?")
_MATRIX_BT709 = 1


@dataclass(frozen=True)
class Frame:
    """One picture of one camera. `canvas` is a view of `native`'s pixels."""

    camera: int
    time_s: Fraction
    duration_s: Fraction
    native: av.VideoFrame
    canvas: Canvas


def bits_of(pixel_format: av.VideoFormat) -> int:
    return max(component.bits for component in pixel_format.components)


def chroma_of(pixel_format: av.VideoFormat) -> str:
    """`420`, `422` or `444`: the coarsest of them that loses none of the format's colour."""
    if pixel_format.chroma_width(16) == 16:
        return "444"
    return "422" if pixel_format.chroma_height(16) == 16 else "420"


def shape_of(frame: av.VideoFrame) -> tuple[int, int, str]:
    """What a filter or an encoder is set up for, and must be set up again if it changes."""
    return frame.width, frame.height, frame.format.name


def plane_views(frame: av.VideoFrame) -> Iterator[Plane]:
    """A planar frame's own memory, without the padding."""
    sample: np.dtype[Any] = np.dtype("u1" if bits_of(frame.format) == 8 else "<u2")
    for plane in frame.planes:
        yield np.frombuffer(memoryview(plane), sample).reshape(plane.height, -1)[:, : plane.width]


class FrameCleaner:
    """Prepares one camera's frames. Planar YUV, which nearly all video is, is not converted."""

    def __init__(self, orientation: Orientation, pixel_aspect: Fraction) -> None:
        self._orientation = orientation
        self._pixel_aspect = float(1 / pixel_aspect if orientation.transpose else pixel_aspect)
        self._shape: tuple[int, int, str] | None = None

    def clean(self, decoded: av.VideoFrame) -> tuple[av.VideoFrame, Canvas]:
        frame = self._without_side_data(_planar(decoded))
        frame.make_writable()  # The decoder may still predict later frames from these pixels.
        frame.pict_type = av.video.frame.PictureType.NONE  # Or the encoder would copy the choice.
        bits = bits_of(frame.format)
        planes = tuple(map(self._orientation.upright, plane_views(frame)))
        if len(planes) == 1:
            return frame, Canvas((planes[0][..., None],), "grey", bits, self._pixel_aspect)
        return frame, Canvas(planes, "yuv", bits, self._pixel_aspect)

    def _without_side_data(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Encoders pass on captions, SEI and EXIF, and dashcams put their position there."""
        shape = shape_of(frame)
        if shape != self._shape:
            self._shape, self._graph = shape, av.filter.Graph()
            self._graph.threads = 1
            source = self._graph.add_buffer(
                width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
            )
            strip = self._graph.add("sidedata", "mode=delete")
            self._graph.link_nodes(source, strip, self._graph.add("buffersink")).configure()
        self._graph.vpush(frame)
        return self._graph.vpull()


def _planar(frame: av.VideoFrame) -> av.VideoFrame:
    source = frame.format
    if _PAINTABLE.fullmatch(source.name):
        if len(source.components) == 1 and frame.color_range == ColorRange.UNSPECIFIED:
            frame.color_range = ColorRange.JPEG  # FFmpeg's reading; an H.264 player's is the other.
        return frame
    name = f"yuv{chroma_of(source)}p{'10le' if bits_of(source) > 8 else ''}"
    if not (source.is_rgb or source.has_palette):
        return frame.reformat(format=name)
    frame = frame.reformat(
        format=name, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
    )
    frame.colorspace, frame.color_range = _MATRIX_BT709, ColorRange.MPEG
    return frame
