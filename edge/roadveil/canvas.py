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
        width, height = self.size_wh
        left, top, right, bottom = box
        for plane in self.planes:
            down, across = -(-height // plane.shape[0]), -(-width // plane.shape[1])
            region = plane[top // down : -(-bottom // down), left // across : -(-right // across)]
            yield region if self.layout == "yuv" else region[..., : self._colours]

    def make_opaque(self, box: Box) -> None:
        """Alpha can hold a picture of its own."""
        if self.layout != "yuv":
            left, top, right, bottom = box
            self.planes[0][top:bottom, left:right, self._colours :] = (1 << self.bits) - 1

    def read_bgr(self, box: Box) -> Floats:
        """A copy, with levels from 0 to 256 whatever the bits."""
        size_wh, unit = (box[2] - box[0], box[3] - box[1]), 2.0 ** (8 - self.bits)
        parts = [np.multiply(region, unit, dtype=np.float32) for region in self.regions(box)]
        if self.layout == "yuv":
            parts = [cv2.merge([cv2.resize(part, size_wh) for part in parts])]
        return np.asarray(cv2.transform(parts[0], _TO_BGR[self.layout]))

    def write_bgr(self, box: Box, bgr: Pixels) -> None:
        for region, samples in zip(self.regions(box), self.encode(box, bgr), strict=True):
            region[:] = samples

    def encode(self, box: Box, bgr: Floats) -> list[Plane]:
        """Pixels like those of `read_bgr`, as the box's `regions` would hold them."""
        own = cv2.transform(bgr, _FROM_BGR[self.layout] * 2.0 ** (self.bits - 8))
        parts = cv2.split(own) if self.layout == "yuv" else [own]
        encoded = []
        for region, part in zip(self.regions(box), parts, strict=True):
            sized = cv2.resize(part, region.shape[1::-1], interpolation=cv2.INTER_AREA)
            whole = sized.round().clip(0, (1 << self.bits) - 1).astype(region.dtype)
            encoded.append(whole.reshape(region.shape))
        return encoded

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
