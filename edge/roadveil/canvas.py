"""A picture in memory, in whatever layout it came, ready to be searched and painted in place."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from roadveil_models.boxes import Floats, Pixels
from roadveil_models.yuv import Yuv, resize

Plane = NDArray[np.unsignedinteger[Any]]
Box = tuple[int, int, int, int]
Layout = Literal["yuv", "grey", "rgb", "bgr"]

THUMBNAIL_CELL = 16
_SAMPLES_PER_CELL = 4
# JPEG's matrix stands for all: another would tint a stand-in slightly, and hide no more.
_BGR_TO_YUV = np.array(
    [[0.114, 0.587, 0.299, 0], [0.5, -0.331264, -0.168736, 128], [-0.081312, -0.418688, 0.5, 128]]
)
_FROM_BGR: dict[Layout, Floats] = {
    "yuv": _BGR_TO_YUV,
    "grey": _BGR_TO_YUV[:1],
    "rgb": np.eye(3)[::-1].copy(),
    "bgr": np.eye(3),
}
_TO_BGR: dict[Layout, Floats] = _FROM_BGR | {
    "yuv": np.linalg.inv(np.vstack([_BGR_TO_YUV, [0, 0, 0, 1]]))[:3],
    "grey": np.ones((3, 1)),
}


@dataclass(frozen=True)
class Orientation:
    """How stored pixels are turned for display: transposed first, then mirrored."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def upright(self, plane: Plane) -> Plane:
        """A view, so painting it paints the stored pixels."""
        plane = plane.swapaxes(0, 1) if self.transpose else plane
        return plane[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]


@dataclass(frozen=True)
class Canvas:
    """Writable, upright views of a picture's pixels.

    `yuv` has three planes, of which the last two may be smaller. The other layouts have one plane
    with channels last, and a channel beyond their colours is alpha.
    """

    planes: tuple[Plane, ...]
    layout: Layout
    bits: int = 8
    pixel_aspect: float = 1.0
    """A pixel's displayed width over its height."""

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.planes[0].shape[1], self.planes[0].shape[0]

    def regions(self, box: Box) -> Iterator[Plane]:
        """For each plane, every colour sample that has a share in the box's pixels."""
        left, top, right, bottom = box
        for plane in self.planes:
            across, down = self._subsampling(plane)
            region = plane[top // down : -(-bottom // down), left // across : -(-right // across)]
            yield region if self.layout == "yuv" else region[..., : self._colours]

    def make_opaque(self, box: Box) -> None:
        """Alpha can hold a picture of its own."""
        if self.layout != "yuv":
            left, top, right, bottom = box
            self.planes[0][top:bottom, left:right, self._colours :] = (1 << self.bits) - 1

    def read_bgr(self, box: Box, step: int = 1) -> Floats:
        """A copy of every `step`th pixel, with levels from 0 to 256 whatever the bits."""
        left, top, right, bottom = box
        xs, ys, parts = np.arange(left, right, step), np.arange(top, bottom, step), []
        for plane in self.planes:
            across, down = self._subsampling(plane)
            parts.append(
                plane[ys // down, left // across : -(-right // across)].take(
                    xs // across - left // across, axis=1
                )
            )
        own = cv2.merge(parts) if self.layout == "yuv" else parts[0][..., : self._colours]
        levels = np.multiply(own, 2.0 ** (8 - self.bits), dtype=np.float32)
        return np.asarray(cv2.transform(levels, _TO_BGR[self.layout]))

    def write_bgr(self, box: Box, bgr: Pixels) -> None:
        for region, samples in zip(self.regions(box), self.encode(box, bgr), strict=True):
            region[:] = samples

    def encode(self, box: Box, bgr: Pixels) -> list[Plane]:
        """Pixels like those of `read_bgr`, stretched over the box, as its `regions` hold them."""
        top, dtype = (1 << self.bits) - 1, self.planes[0].dtype
        levels = bgr if bgr.dtype == dtype else bgr.astype(np.float32)
        whole = cv2.transform(levels, _FROM_BGR[self.layout] * 2.0 ** (self.bits - 8))
        if whole.dtype != dtype:
            whole = (whole + 0.5).clip(0, top).astype(dtype)
        parts = cv2.split(whole) if self.layout == "yuv" else [whole]
        pairs = zip(parts, self.regions(box), strict=True)
        return [resize(part, region.shape[1::-1]).reshape(region.shape) for part, region in pairs]

    def eight_bit_planes(self) -> list[Pixels]:
        return [self._bytes(plane) for plane in self.planes]

    def for_detector(self) -> Yuv:
        """Eight bits and square pixels. Only the width changes."""
        planes = self.eight_bit_planes()
        if self.layout == "yuv":
            yuv = Yuv(*planes)
        elif self.layout == "grey":
            yuv = Yuv.from_grey(np.ascontiguousarray(planes[0][..., 0]))
        else:
            yuv = Yuv.from_bgr(planes[0]) if self.layout == "bgr" else Yuv.from_rgb(planes[0])
        width, height = self.size_wh
        square_wh = (max(1, round(width * np.clip(self.pixel_aspect, 1 / 4, 4))), height)
        return Yuv(resize(yuv.y, square_wh), yuv.u, yuv.v)

    def thumbnail(self) -> Pixels:
        """The brightness of each cell of 16 pixels, roughly and cheaply."""
        step = THUMBNAIL_CELL // _SAMPLES_PER_CELL
        samples = self.planes[0][::step, ::step]
        if samples.ndim == 3:
            samples = samples[..., 0 if self.layout == "grey" else 1]
        height, width = (max(1, length // _SAMPLES_PER_CELL) for length in samples.shape)
        return resize(self._bytes(samples), (width, height))

    @property
    def _colours(self) -> int:
        return 1 if self.layout == "grey" else 3

    def _subsampling(self, plane: Plane) -> tuple[int, int]:
        width, height = self.size_wh
        return -(-width // plane.shape[1]), -(-height // plane.shape[0])

    def _bytes(self, plane: Plane) -> Pixels:
        if self.bits == 8:
            return _row_major(plane)
        bits = self.bits
        if bits == 16 and self.layout != "yuv":  # Cameras put 10 or 12 bits in such files.
            bits = max(8, int(plane.max()).bit_length())
        scaled = cv2.convertScaleAbs(_row_major(plane), alpha=2.0 ** (8 - bits))
        return scaled.reshape(plane.shape)


def _row_major(plane: Plane) -> Pixels:
    """OpenCV would copy a turned view on every call, and numpy transposes slowly."""
    pixel_bytes = plane[0, 0].nbytes
    if plane.strides[1] == pixel_bytes and plane.strides[0] > 0:
        return plane
    if abs(plane.strides[0]) == pixel_bytes < abs(plane.strides[1]):
        turned = cv2.transpose(np.ascontiguousarray(plane.swapaxes(0, 1)))
        return turned.reshape(plane.shape)
    return np.ascontiguousarray(plane)
