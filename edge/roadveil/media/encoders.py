"""Choosing and setting up a video encoder."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

import av
from av.codec.context import Flags
from av.video.reformatter import ColorRange

from roadveil.media.cameras import Camera
from roadveil.media.video_frames import bits_of, chroma_of
from roadveil.settings import Settings
from roadveil_models.errors import SetupError

_MOST_THREADS = 16
_BOTTOM_FIELD_FIRST = (3, 5)
"""AV_FIELD_BB and AV_FIELD_BT."""
_BITS_PER_PIXEL = 0.12
"""For an encoder with no constant-quality mode: 7.5 Mbit/s at 1080p30."""


@dataclass(frozen=True)
class _Tuning:
    quality_options: tuple[str, ...] = ()
    quality: float = 26
    options: dict[str, str] = field(default_factory=dict)


# By the encoder's name, or else by the hardware interface that ends it.
_TUNINGS = {
    "libx264": _Tuning(("crf",), 26, {"preset": "ultrafast"}),
    "libx265": _Tuning(("crf",), 25, {"preset": "ultrafast"}),
    "libvpx-vp9": _Tuning(("crf",), 30, {"deadline": "realtime", "cpu-used": "8", "row-mt": "1"}),
    "libsvtav1": _Tuning(("crf",), 30, {"preset": "11"}),
    "mjpeg": _Tuning(("qmin", "qmax"), 3),
    "mpeg4": _Tuning(("qmin", "qmax"), 3),
    "nvenc": _Tuning(("cq",), 26, {"rc": "vbr"}),
    "qsv": _Tuning(("global_quality",)),
    "amf": _Tuning(("qp_i", "qp_p"), 26, {"rc": "cqp"}),
}


def check_encoder(settings: Settings) -> None:
    """Refuse, before any work, an encoder that is missing or whose hardware does not answer."""
    if settings.encoder is None:
        return
    try:
        codec = av.Codec(settings.encoder, "w")
    except ValueError:
        codec = None
    if codec is None or codec.type != "video":
        raise SetupError(f"this build of PyAV has no video encoder {settings.encoder!r}")
    context = codec.create("video")
    context.width, context.height, context.time_base = 640, 480, Fraction(1, 30)
    context.framerate = Fraction(30)
    context.pix_fmt = _first_supported(codec, ["yuv420p", "nv12"])
    _tune(context, None, settings)
    try:
        _open(context)
    except av.FFmpegError as error:
        raise SetupError(
            f"encoder {settings.encoder} does not start ({error.strerror}); "
            "check its hardware, driver and options"
        ) from error


def open_encoder(
    context: av.VideoCodecContext, frame: av.VideoFrame, camera: Camera, settings: Settings
) -> None:
    """Start an encoder for frames like `frame`, keeping their size and colours."""
    context.width, context.height = frame.width, frame.height
    context.pix_fmt = _first_supported(context.codec, _pixel_formats(frame))
    context.framerate = camera.rate
    context.colorspace, context.color_range = frame.colorspace, frame.color_range
    context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
    if context.pix_fmt.startswith("yuvj"):
        context.color_range = ColorRange.JPEG
    # Interlaced coding needs whole chroma rows in each field.
    if frame.interlaced_frame and context.name == "libx264" and frame.height % 4 == 0:
        context.flags |= Flags.interlaced_dct
        context.field_order = camera.stream.codec_context.field_order
    _tune(context, camera, settings)
    _open(context)


def _open(context: av.VideoCodecContext) -> None:
    context.open()
    if context.options:  # FFmpeg hands back those that it did not take.
        raise SetupError(f"encoder {context.name} has no option {', '.join(context.options)}")


def _tune(context: av.VideoCodecContext, camera: Camera | None, settings: Settings) -> None:
    name = context.name
    tuning = _TUNINGS.get(name) or _TUNINGS.get(name.rpartition("_")[2]) or _Tuning()
    if settings.quality is not None and not tuning.quality_options:
        raise SetupError(f"encoder {name} has no quality setting; give the encoder option b=RATE")
    quality = tuning.quality if settings.quality is None else settings.quality
    options = tuning.options | dict.fromkeys(tuning.quality_options, f"{quality:g}")
    if "b" in settings.encoder_options:  # Constant quality would override the rate.
        options = dict(tuning.options)
    pixel_rate = context.width * context.height * context.framerate
    context.bit_rate = 0 if tuning.quality_options else int(pixel_rate * _BITS_PER_PIXEL)
    context.thread_type = "AUTO"
    context.thread_count = min(settings.cores, _MOST_THREADS)
    options |= settings.encoder_options
    if name in ("libx264", "libx265"):
        key = f"{name.removeprefix('lib')}-params"
        given = [options[key]] if key in options else []
        options[key] = ":".join([*_x26x_parameters(context, camera, settings), *given])
    context.options = options


def _x26x_parameters(
    context: av.VideoCodecContext, camera: Camera | None, settings: Settings
) -> Iterable[str]:
    is_x264 = context.name == "libx264"
    if is_x264:
        # Two tools that `ultrafast` drops, and that buy much quality for little time.
        yield "cabac=1:deblock=0,0"
        if context.field_order in _BOTTOM_FIELD_FIRST:
            yield "bff=1"
    else:
        yield f"log-level=none:pools={settings.cores if settings.cores > 1 else 'none'}"
    yield "repeat-headers=1"  # So that a player can seek across a change of size.
    if camera and camera.mastering_display:
        yield f"{'mastering-display' if is_x264 else 'master-display'}={camera.mastering_display}"
    if camera and camera.light_levels:
        yield f"{'cll' if is_x264 else 'max-cll'}={camera.light_levels}"


def _pixel_formats(frame: av.VideoFrame) -> list[str]:
    """From best to worst. Halved chroma cannot be coded along a side that is odd."""
    chroma, own = chroma_of(frame.format), [frame.format.name]
    if chroma != "444" and (frame.width % 2 or (chroma == "420" and frame.height % 2)):
        chroma, own = "444", []
    if len(frame.planes) == 1 and not (frame.width % 2 or frame.height % 2):
        chroma, own = "420", []  # Few players take H.264's own grey format.
    deep = [f"yuv{chroma}p10le", "yuv420p10le", "p010le"] if bits_of(frame.format) > 8 else []
    return [*own, *deep, f"yuv{chroma}p", "yuv420p", "nv12"]


def _first_supported(codec: av.Codec, names: list[str]) -> str:
    supported = [pixel_format.name for pixel_format in codec.video_formats or ()]
    if codec.name == "mjpeg":  # It lists limited-range formats too, and then refuses them.
        names = [name.replace("yuv4", "yuvj4") for name in names]
    # An encoder that lists nothing, as V4L2's do, is asked for what all hardware takes.
    supported = supported or ["yuv420p"]
    return next((name for name in names if name in supported), supported[0])
