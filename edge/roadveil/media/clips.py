"""Plain clips to and from BGR arrays, for showing and testing. Anonymizing avoids BGR."""

from collections.abc import Container, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from roadveil.atomic import replacing
from roadveil_models.boxes import Pixels


def write_clip(target: Path, frames_bgr: Iterable[Pixels], rate: int) -> None:
    """Write H.264 in MP4."""
    with replacing(target) as partial, av.open(str(partial.absolute()), "w", "mp4") as container:
        stream = container.add_stream("libx264", rate, {"preset": "superfast", "crf": "20"})
        for bgr in frames_bgr:
            if not stream.codec_context.is_open:
                stream.height, stream.width = bgr.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(bgr, "bgr24")))
        container.mux(stream.encode(None))


def read_clip(source: Path, numbers: Container[int]) -> Iterator[Pixels]:
    """The frames with the given numbers."""
    with av.open(str(source.absolute())) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if number in numbers:
                yield np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)


def to_jpeg(bgr: Pixels, quality: int = 90) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def through_jpeg(bgr: Pixels, quality: int) -> Pixels:
    jpeg = np.frombuffer(to_jpeg(bgr, quality), np.uint8)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def through_h264(frames_bgr: Sequence[Pixels], quantizer: int, preset: str) -> list[Pixels]:
    """Frames of even size as they come back from the codec, without a file."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = frames_bgr[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 30), 1
    encoder.options = {"preset": preset, "qp": str(quantizer)}
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    frames = [av.VideoFrame.from_ndarray(bgr, "bgr24") for bgr in frames_bgr]
    packets = [packet for frame in [*frames, None] for packet in encoder.encode(frame)]
    decoded = [frame for packet in [*packets, None] for frame in decoder.decode(packet)]
    return [frame.to_ndarray(format="bgr24", threads=1) for frame in decoded]
