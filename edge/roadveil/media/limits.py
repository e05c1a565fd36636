"""The largest inputs. Larger ones are refused from their header, before any pixel is decoded."""

from roadveil_models.errors import InputError

MAX_PICTURE_PIXELS = 150_000_000
"""Over all pages. Takes a 108-megapixel phone photo or a street-view panorama."""
MAX_FRAME_PIXELS = 8192 * 4320
"""8K, the most that H.264 and H.265 have a level for."""


def check_size(size_wh: tuple[int, int], max_pixels: int) -> None:
    width, height = size_wh
    if width * height > max_pixels:
        raise too_large(f"{width}x{height}", max_pixels)


def too_large(what: str, max_pixels: int) -> InputError:
    return InputError(f"too large: {what} is over the limit of {max_pixels // 10**6} megapixels")
