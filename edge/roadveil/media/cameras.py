"""What an output must know about each camera stream in order to show it the same way."""

from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np

from roadveil.canvas import Orientation
from roadveil.media.video_frames import FrameCleaner

_USUAL_RATE = Fraction(25)
_HIGHEST_RATE = 1000


@dataclass(frozen=True)
class Camera:
    """A video stream, as its first frame shows it."""

    stream: av.VideoStream
    first_frame: av.VideoFrame
    rate: Fraction
    pixel_aspect: Fraction
    display_matrix: list[int] | None
    orientation: Orientation
    mastering_display: str | None
    light_levels: str | None
    """Both are HDR10's static metadata, in the notation of x264 and x265."""


def describe_camera(stream: av.VideoStream, frame: av.VideoFrame) -> Camera:
    def side_data(name: str) -> list[int] | None:
        found = frame.side_data.get(name)
        return None if found is None else np.frombuffer(bytes(found), np.int32).tolist()

    matrix = side_data("DISPLAYMATRIX")
    mastering, light = side_data("MASTERING_DISPLAY_METADATA"), side_data("CONTENT_LIGHT_LEVEL")
    rates = stream.guessed_rate, stream.average_rate
    aspect = stream.sample_aspect_ratio or Fraction(1)
    orientation = _orientation(matrix) if matrix else Orientation()
    return Camera(
        stream=stream,
        first_frame=FrameCleaner(orientation, aspect).clean(frame)[0],
        rate=next((rate for rate in rates if rate and rate < _HIGHEST_RATE), _USUAL_RATE),
        pixel_aspect=aspect,
        display_matrix=matrix,
        orientation=orientation,
        mastering_display=_mastering_display(mastering) if mastering else None,
        light_levels=f"{light[0]},{light[1]}" if light else None,
    )


def _orientation(matrix: list[int]) -> Orientation:
    """The matrix shows the pixel (x, y) at (ax + cy, bx + dy)."""
    a, b, _, c, d = matrix[:5]
    if abs(b) > abs(a):
        return Orientation(transpose=True, flip_x=c < 0, flip_y=b < 0)
    return Orientation(flip_x=a < 0, flip_y=d < 0)


def _mastering_display(words: list[int]) -> str | None:
    """From AVMasteringDisplayMetadata: ten fractions, then whether each group is set."""
    if not all(words[20:22]):
        return None
    values = np.divide(words[0:20:2], np.maximum(words[1:20:2], 1)) * ([50_000] * 8 + [10_000] * 2)
    red_x, red_y, green_x, green_y, blue_x, blue_y, white_x, white_y, low, high = map(round, values)
    primaries = f"G({green_x},{green_y})B({blue_x},{blue_y})R({red_x},{red_y})"
    return f"{primaries}WP({white_x},{white_y})L({high},{low})"
