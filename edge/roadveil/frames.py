"""The frame-level API, for programs with their own capture and uploader."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from roadveil.canvas import Canvas
from roadveil.masking import StreamMasker, load_detector
from roadveil.masks import Mask, mask_region
from roadveil.media.limits import MAX_FRAME_PIXELS, check_size
from roadveil.settings import Settings
from roadveil_models.boxes import Pixels
from roadveil_models.errors import InputError, SetupError

PixelFormat = Literal["nv12", "i420", "bgr"]


@dataclass(frozen=True)
class MaskedFrame:
    """A finished frame, in the shape and format in which it was pushed."""

    pixels: Pixels
    time: float
    masks: list[Mask]


class FrameAnonymizer:
    """Masks the upright frames of one camera. Use one instance per camera, from one thread.

    Frames come back in order, about `Settings.look_ahead_s` late, so that a mask can start before
    its object is first found. If the detector fails, the call raises and the frames that were
    held are dropped; none is ever returned unmasked.

    Args:
        pixel_format: `bgr` has the shape (height, width, 3). `nv12` and `i420` have the shape
            (height * 3 // 2, width), as in OpenCV, and an even width and height.
        settings: Those about files and encoders have no effect here.
    """

    def __init__(self, pixel_format: PixelFormat = "bgr", settings: Settings | None = None) -> None:
        self._format = pixel_format.lower()
        if self._format not in get_args(PixelFormat):
            raise SetupError(f"pixel format {pixel_format!r} is not nv12, i420 or bgr")
        self._settings = settings = settings or Settings()
        detector = load_detector(settings, settings.cores)
        self._masker: StreamMasker[tuple[Pixels, float]] = StreamMasker(detector, settings)

    def push(self, pixels: Pixels, time: float) -> list[MaskedFrame]:
        """Take a frame and its time in seconds; return the frames that are finished, if any.

        The pixels are copied, so the buffer may be used again at once. A frame that is refused
        raises `InputError` and costs none of those that are held.
        """
        if not math.isfinite(time):
            raise InputError(f"a frame's time must be a number of seconds, not {time}")
        check_size(self._size_wh(pixels), MAX_FRAME_PIXELS)
        own = np.array(pixels, order="C")
        canvas = self._canvas(own)
        for region in self._settings.regions:
            mask_region(region, canvas.size_wh)
        return _as_frames(self._masker.push(canvas, time, (own, time)))

    def flush(self) -> list[MaskedFrame]:
        """Return the frames that are still held. The next push starts a new video."""
        return _as_frames(self._masker.flush())

    def _size_wh(self, pixels: Pixels) -> tuple[int, int]:
        if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8 or not pixels.size:
            raise InputError("a frame must be a numpy array of uint8, and not empty")
        shape = pixels.shape
        if self._format == "bgr":
            if len(shape) != 3 or shape[2] != 3:
                raise InputError(f"a bgr frame has the shape (height, width, 3), not {shape}")
            return shape[1], shape[0]
        if len(shape) != 2 or shape[0] % 3 or shape[1] % 2:
            raise InputError(
                f"an {self._format} frame has the shape (height * 3 // 2, width) "
                f"with an even width and height, not {shape}"
            )
        return shape[1], shape[0] * 2 // 3

    def _canvas(self, pixels: Pixels) -> Canvas:
        if self._format == "bgr":
            return Canvas((pixels,), "bgr")
        width, height = self._size_wh(pixels)
        luma, chroma = pixels[:height], pixels[height:]
        if self._format == "nv12":
            return Canvas((luma, chroma[:, 0::2], chroma[:, 1::2]), "yuv")
        return Canvas((luma, *chroma.reshape(2, height // 2, width // 2)), "yuv")


def _as_frames(finished: Iterable[tuple[tuple[Pixels, float], list[Mask]]]) -> list[MaskedFrame]:
    return [MaskedFrame(pixels, time, masks) for (pixels, time), masks in finished]
