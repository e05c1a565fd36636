"""Reading and writing pictures. An output is built from the pixels, so nothing rides along."""

import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageSequence, JpegImagePlugin, UnidentifiedImageError

from roadveil.atomic import replacing
from roadveil.canvas import Canvas, Orientation, Plane
from roadveil.media.formats import PICTURE_FORMATS, VIDEO_FORMATS
from roadveil.media.limits import MAX_PICTURE_PIXELS, check_size, too_large
from roadveil_models.boxes import Pixels
from roadveil_models.errors import InputError

# Pillow warns from half of its own limit; ours lies between the two.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_READABLE = sorted(set(PICTURE_FORMATS.values()))
_WITH_PAGES = {"TIFF", "GIF", "WEBP", "PNG", "AVIF"}
_WITHOUT_ALPHA = {"JPEG", "PPM", "BMP"}
_WITH_16_BITS = {"PNG": ".png", "TIFF": ".tif", "PPM": ".pnm"}
_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    TypeError,
    IndexError,
    KeyError,
    RuntimeError,
    struct.error,
)
_EXIF_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, flip_x=True),
    7: Orientation(transpose=True, flip_x=True, flip_y=True),
    8: Orientation(transpose=True, flip_y=True),
}
_TIME_TAGS = (
    ExifTags.Base.DateTimeOriginal,
    ExifTags.Base.OffsetTimeOriginal,
    ExifTags.Base.SubsecTimeOriginal,
)
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "WEBP": {"quality": 95, "method": 0},
    "AVIF": {"quality": 90, "speed": 9},
    "TIFF": {"compression": "tiff_lzw"},
}


@dataclass(frozen=True)
class Page:
    canvas: Canvas
    time_s: float
    duration_ms: float


@dataclass(frozen=True)
class Picture:
    """A decoded picture file: its pages, upright, and the little else that an output keeps."""

    pages: list[Page]
    kept: dict[str, Any]
    """Pillow's save options for any format."""
    jpeg_tables: dict[str, Any]
    """With the source's own tables, a JPEG loses almost nothing and keeps its size."""
    left_out: list[str]


def read_picture(path: Path, keep_location: bool) -> Picture:
    with path.open("rb") as file:
        try:
            with Image.open(file, formats=_READABLE) as image:
                check_size(image.size, MAX_PICTURE_PIXELS)
                return _decode(image, path, keep_location)
        except Image.DecompressionBombError as error:
            raise too_large("its declared size", MAX_PICTURE_PIXELS) from error
        except UnidentifiedImageError as error:
            is_video = path.suffix.lower() in VIDEO_FORMATS
            cause = "a video needs a video's extension for its output"
            raise InputError(cause if is_video else "not a picture that Roadveil reads") from error
        except _DAMAGE as error:
            raise InputError(f"the picture is damaged or cut short ({error})") from error


def read_bgr(path: Path) -> Pixels:
    """Upright, with eight bits."""
    pages = read_picture(path, keep_location=False).pages
    if len(pages) > 1:
        raise InputError(f"has {len(pages)} pages; save each as a picture, or all as a video")
    plane = pages[0].canvas.eight_bit_planes()[0]
    if plane.shape[2] < 3:
        return cv2.cvtColor(plane[..., 0], cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(plane, cv2.COLOR_RGB2BGR)


def write_picture(picture: Picture, target: Path) -> None:
    kind = PICTURE_FORMATS[target.suffix.lower()]
    planes = [page.canvas.planes[0] for page in picture.pages]
    if len(planes) > 1 and kind not in _WITH_PAGES:
        raise InputError(f"has {len(planes)} pages and {kind} holds one; write .tif, .png or .webp")
    options = _SAVE_OPTIONS.get(kind, {}) | picture.kept
    if kind == "JPEG" and picture.jpeg_tables:
        options = picture.kept | picture.jpeg_tables
    if kind == "TIFF" and "exif" in options:
        del options["compression"]  # Pillow's compressing writer takes no GPS directory.
    with replacing(target) as partial:
        if _is_deep_colour(planes[0]) and kind in _WITH_16_BITS:
            cv2.imencode(_WITH_16_BITS[kind], _swap_red_and_blue(planes[0]))[1].tofile(partial)
            return
        first, *others = (_to_image(plane, kind) for plane in planes)
        if others:
            durations = [page.duration_ms for page in picture.pages]
            options |= {"save_all": True, "append_images": others, "duration": durations}
        try:
            first.save(partial, kind, **options)
        except (ValueError, struct.error) as error:
            raise InputError(f"cannot be written as {kind}: {error}") from error


def _decode(image: Image.Image, path: Path, keep_location: bool) -> Picture:
    kept: dict[str, Any] = {
        name: image.info[name] for name in ("icc_profile", "loop") if name in image.info
    }
    if image.mode in ("CMYK", "LAB"):
        kept.pop("icc_profile", None)  # The pixels become RGB, which it does not describe.
    deep = _has_deep_colour(image)  # It shows only until the pixels are loaded.
    left_out = ["embedded pictures"] if image.format == "MPO" else []
    location = _location_and_time(image.getexif())
    if location and keep_location and not deep:
        kept["exif"] = location.tobytes()
    elif location:
        left_out.append("location and time")
    tables = {}
    if isinstance(image, JpegImagePlugin.JpegImageFile) and image.mode != "CMYK":
        tables = {"qtables": image.quantization, "subsampling": JpegImagePlugin.get_sampling(image)}
    return Picture(list(_pages(image, path if deep else None)), kept, tables, left_out)


def _pages(image: Image.Image, deep_file: Path | None) -> Iterator[Page]:
    time_ms, pixels_so_far = 0.0, 0
    for page in ImageSequence.Iterator(image) if image.format in _WITH_PAGES else [image]:
        pixels_so_far += page.width * page.height
        if pixels_so_far > MAX_PICTURE_PIXELS:
            raise too_large("the sum of its pages", MAX_PICTURE_PIXELS)
        plane = _upright_pixels(page, deep_file)
        canvas = Canvas((plane,), "grey" if plane.shape[2] < 3 else "rgb", 8 * plane.itemsize)
        duration_ms = float(page.info.get("duration", 0))
        yield Page(canvas, time_ms / 1000, duration_ms)
        time_ms += duration_ms


def _upright_pixels(image: Image.Image, deep_file: Path | None) -> Plane:
    image.load()  # This turns a TIFF upright and drops its tag, as OpenCV does.
    orientation = _EXIF_ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    pixels: Any
    if deep_file:  # Pillow would drop the low byte.
        pixels = cv2.imdecode(np.fromfile(deep_file, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise InputError("the picture is damaged or cut short")
        pixels = _swap_red_and_blue(pixels)
    elif image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        pixels = np.array(image).astype(np.uint16)
    elif image.mode in ("I", "F"):
        raise InputError("its samples are signed or have 32 bits; save it with 8 or 16")
    else:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        pixels = np.array(image if image.mode == mode else image.convert(mode))
    pixels = np.atleast_3d(pixels)
    return np.ascontiguousarray(orientation.upright(pixels)) if orientation else pixels


def _has_deep_colour(image: Image.Image) -> bool:
    tiles = getattr(image, "tile", [])
    is_deep = any(";16" in str(tile.args) for tile in tiles) and image.format in ("PNG", "TIFF")
    return is_deep and image.mode in ("RGB", "RGBA") and getattr(image, "n_frames", 1) == 1


def _is_deep_colour(plane: Plane) -> bool:
    return plane.itemsize == 2 and plane.shape[2] > 1


def _swap_red_and_blue(pixels: Plane) -> Plane:
    return np.ascontiguousarray(pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])


def _to_image(plane: Plane, kind: str) -> Image.Image:
    if plane.itemsize == 2 and kind not in _WITH_16_BITS:
        plane = (plane >> 8).astype(np.uint8)
    image = Image.fromarray(plane[..., 0] if plane.shape[2] == 1 else plane)
    if kind in _WITHOUT_ALPHA and image.has_transparency_data:
        return image.convert(image.mode.removesuffix("A"))
    return image


def _location_and_time(exif: Image.Exif) -> Image.Exif:
    kept = Image.Exif()
    if gps := exif.get_ifd(ExifTags.IFD.GPSInfo):
        kept[ExifTags.IFD.GPSInfo] = gps
    if times := {tag: v for tag, v in exif.get_ifd(ExifTags.IFD.Exif).items() if tag in _TIME_TAGS}:
        kept[ExifTags.IFD.Exif] = times
    if ExifTags.Base.DateTime in exif:
        kept[ExifTags.Base.DateTime] = exif[ExifTags.Base.DateTime]
    return kept
