"""Writing a video file from an allow-list: pictures, timing, orientation and colour."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from roadveil.atomic import replacing
from roadveil.canvas import Orientation
from roadveil.media.cameras import Camera
from roadveil.media.encoders import open_encoder
from roadveil.media.formats import VIDEO_FORMATS, VideoFormat
from roadveil.media.side_streams import add_side_stream
from roadveil.media.video_frames import Frame, plane_views, shape_of
from roadveil.media.video_reader import SidePacket, Video
from roadveil.settings import Settings
from roadveil_models.errors import InputError

_WITH_ROTATION_FLAG = {"mp4", "mov", "matroska", "webm"}
_WITH_RUNNING_CLOCK = {"mpegts", "vob"}
_LATEST_START_S = 10
_MPEG_TICKS_PER_S = 90_000
_FEWEST_TICKS_PER_S = 10_000
"""Frames that share a time are parted by one tick."""


@contextmanager
def write_video(target: Path, like: Video, settings: Settings) -> Iterator["VideoWriter"]:
    """`target` appears only if the block ends without an error."""
    video_format = VIDEO_FORMATS[target.suffix.lower()]
    # Without this flag, MP4 drops the tags that it has no atom of its own for.
    has_free_tags = video_format.muxer in ("mp4", "mov") and any("." in key for key in like.tags)
    options = {"movflags": "use_metadata_tags"} if has_free_tags else {}
    with replacing(target) as partial:
        container = av.open(
            str(partial.absolute()), "w", video_format.muxer, container_options=options
        )
        try:
            writer = VideoWriter(container, video_format, like, settings)
            yield writer
            writer.finish()
            container.close()
        except av.FFmpegError as error:
            raise InputError(f"cannot write {target}: {error.strerror}") from error
        finally:
            with suppress(av.FFmpegError):
                container.close()


class VideoWriter:
    def __init__(
        self, container: OutputContainer, target: VideoFormat, like: Video, settings: Settings
    ) -> None:
        if len(like.cameras) > 1 and (target.bare or target.muxer == "flv"):
            raise InputError(
                f"has {len(like.cameras)} cameras; write .mp4, .mkv or .ts to keep all"
            )
        self._container = container
        # A transport stream's clock may stand at hours, which other formats would play as a wait.
        restart = like.start_s > _LATEST_START_S and target.muxer not in _WITH_RUNNING_CLOCK
        self._origin_s = like.start_s if restart else 0
        self._cameras = [
            _CameraWriter(container, target, camera, settings) for camera in like.cameras
        ]
        self._side_streams = {}
        self.left_out: set[str] = set()
        for source in like.side_streams:
            if stream := add_side_stream(container, target, source):
                self._side_streams[source.index] = stream
            else:
                self.left_out.add(f"a {source.type} track that the output's format cannot hold")
        container.metadata.update(like.tags)

    def write_frame(self, frame: Frame) -> float:
        """Returns the frame's time in the output, in seconds."""
        time_s = frame.time_s - self._origin_s
        self._container.mux(self._cameras[frame.camera].encode(frame, time_s))
        return float(time_s)

    def write_side_packet(self, side: SidePacket) -> None:
        if stream := self._side_streams.get(side.native.stream.index):
            self._container.mux(list(stream.packets(side.native, side.time_s - self._origin_s)))

    def finish(self) -> None:
        for camera in self._cameras:
            self._container.mux(camera.drain())
        for stream in self._side_streams.values():
            self._container.mux(list(stream.last_packets()))


class _CameraWriter:
    def __init__(
        self, container: OutputContainer, target: VideoFormat, camera: Camera, settings: Settings
    ) -> None:
        self._camera, self._settings = camera, settings
        self._tick_s = _tick_s(camera, target)
        name = settings.encoder or target.encoder
        try:
            stream = container.add_stream(name, camera.rate)
        except ValueError as error:
            raise InputError(f"the output's format cannot hold what {name} makes") from error
        assert isinstance(stream, av.VideoStream)
        self._stream, self._encoder = stream, stream.codec_context
        stream.time_base = self._tick_s
        # A format with no rotation flag gets its pixels turned instead.
        self._turn = camera.orientation
        if target.muxer in _WITH_ROTATION_FLAG:
            self._turn = Orientation()
            if camera.display_matrix:
                stream.set_display_matrix(camera.display_matrix)
        self._reformatter = VideoReformatter()
        self._durations: dict[int, int] = {}
        self._last_pts: int | None = None
        self._last_dts: int | None = None
        self._start(self._turned(camera.first_frame))

    def encode(self, frame: Frame, time_s: Fraction) -> list["av.Packet[Any]"]:
        native, packets = self._turned(frame.native), []
        if shape_of(native) != self._shape:
            packets = self.drain()
            self._encoder = self._encoder.codec.create("video")
            self._start(native)
        if native.format.name != self._encoder.pix_fmt:
            native = self._reformatter.reformat(
                native,
                format=self._encoder.pix_fmt,
                src_color_range=native.color_range,
                dst_color_range=self._encoder.color_range,
                threads=1,
            )
        self._last_pts = _after(self._last_pts, round(time_s / self._tick_s))
        self._durations[self._last_pts] = max(1, round(frame.duration_s / self._tick_s))
        native.pts, native.time_base = self._last_pts, self._tick_s
        return packets + self._labelled(self._encoder.encode(native))

    def drain(self) -> list["av.Packet[Any]"]:
        return self._labelled(self._encoder.encode(None))

    def _start(self, frame: av.VideoFrame) -> None:
        self._shape = shape_of(frame)
        self._encoder.time_base = self._tick_s
        aspect = self._camera.pixel_aspect
        self._encoder.sample_aspect_ratio = 1 / aspect if self._turn.transpose else aspect
        try:
            open_encoder(self._encoder, frame, self._camera, self._settings)
        except av.FFmpegError as error:
            what = f"{frame.width}x{frame.height} {frame.format.name}"
            raise InputError(
                f"{self._encoder.name} cannot encode {what}: {error.strerror}"
            ) from error

    def _labelled(self, packets: list["av.Packet[Any]"]) -> list["av.Packet[Any]"]:
        for packet in packets:
            packet.stream = self._stream
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            # A new encoder with B-frames starts its decoding times before the last one's end.
            packet.dts = self._last_dts = _after(self._last_dts, packet.dts or 0)
        return packets

    def _turned(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._turn == Orientation():
            return frame
        size_wh = frame.width, frame.height
        if self._turn.transpose:
            size_wh = frame.height, frame.width
            if frame.format.chroma_width(16) != frame.format.chroma_height(16):
                frame = frame.reformat(format=re.sub(r"4\d\d", "444", frame.format.name))
        turned = av.VideoFrame(*size_wh, frame.format.name)
        for name in "colorspace", "color_range", "color_primaries", "color_trc":
            setattr(turned, name, getattr(frame, name))
        for source, target in zip(plane_views(frame), plane_views(turned), strict=True):
            np.copyto(target, self._turn.upright(source))
        return turned


def _after(last: int | None, wanted: int) -> int:
    return wanted if last is None else max(wanted, last + 1)


def _tick_s(camera: Camera, target: VideoFormat) -> Fraction:
    """The unit of the output's timestamps: one in which the source's are whole, where possible."""
    if target.muxer == "avi" or target.bare:
        return 1 / camera.rate
    ticks = (camera.stream.time_base or 1 / camera.rate).denominator
    if ticks > _MPEG_TICKS_PER_S or target.muxer in _WITH_RUNNING_CLOCK:
        ticks = _MPEG_TICKS_PER_S
    return Fraction(1, ticks * math.ceil(_FEWEST_TICKS_PER_S / ticks))
