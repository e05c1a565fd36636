"""The detectors' view of a picture: three planes, as a decoder or camera gives them."""

from dataclasses import dataclass

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Pixels, clip, sizes_wh

OUTSIDE_YUV = (114, 128, 128)
"""The grey that our networks were taught lies beyond a picture's edge."""


def resize(pixels: Pixels, size_wh: tuple[int, int]) -> Pixels:
    """Scale without aliasing."""
    # Halving is several times faster than any other ratio, and leaves one that needs no filter.
    while pixels.shape[1] >= 2 * size_wh[0] and pixels.shape[0] >= 2 * size_wh[1]:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        even = pixels[: height * 2, : width * 2]
        pixels = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    return pixels if pixels.shape[1::-1] == size_wh else cv2.resize(pixels, size_wh)


def scaled(pixels: Pixels, scale: float) -> Pixels:
    """A copy in which each pixel is the exact mean of those it stands for."""
    size_wh = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    return cv2.resize(pixels, size_wh, interpolation=cv2.INTER_AREA)


def to_bgr(packed: Pixels) -> Pixels:
    """For other makers' networks."""
    y, u, v = cv2.split(packed)
    return cv2.cvtColor(cv2.merge([y, v, u]), cv2.COLOR_YCrCb2BGR)


@dataclass(frozen=True)
class Yuv:
    """An upright picture of 8-bit luma and chroma planes. Chroma may be of any smaller size.

    Range and colour matrix do not matter: the networks were trained on wider changes than those.
    """

    y: Pixels
    u: Pixels
    v: Pixels

    @classmethod
    def from_bgr(cls, bgr: Pixels) -> "Yuv":
        y, v, u = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))
        return cls(y, u, v)

    @classmethod
    def from_rgb(cls, rgb: Pixels) -> "Yuv":
        y, v, u = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
        return cls(y, u, v)

    @classmethod
    def from_grey(cls, grey: Pixels) -> "Yuv":
        neutral = np.full((1, 1), 128, np.uint8)
        return cls(grey, neutral, neutral)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.y.shape[1], self.y.shape[0]

    def packed(self, size_wh: tuple[int, int]) -> Pixels:
        """The whole picture at another size, channels last."""
        return cv2.merge([resize(plane, size_wh) for plane in (self.y, self.u, self.v)])

    def part(self, xyxy: Floats) -> "Yuv":
        """A view of a box that lies inside the picture."""
        share = xyxy.reshape(2, 2) / self.size_wh
        return Yuv(*(_cut(plane, share) for plane in (self.y, self.u, self.v)))

    def crop(self, xyxy: Floats, side: int) -> Pixels:
        """A region, which may reach past the edge, stretched to a square; channels last."""
        square = np.full((side, side, 3), OUTSIDE_YUV, np.uint8)
        inside = clip(xyxy, self.size_wh)
        placed = (inside.reshape(2, 2) - xyxy[:2]) * side / sizes_wh(xyxy)
        left, top, right, bottom = placed.round().astype(int).ravel().tolist()
        if right > left and bottom > top:
            square[top:bottom, left:right] = self.part(inside).packed((right - left, bottom - top))
        return square


def _cut(plane: Pixels, share: Floats) -> Pixels:
    height, width = plane.shape
    left, top, right, bottom = (share * (width, height)).round().astype(int).ravel().tolist()
    left, top = min(left, width - 1), min(top, height - 1)
    return plane[top : max(bottom, top + 1), left : max(right, left + 1)]
