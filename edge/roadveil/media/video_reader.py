"""Reading a video file: every camera's frames, and only such other streams as were asked for."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from roadveil.media.cameras import Camera, describe_camera
from roadveil.media.formats import DEMUXERS, PICTURE_FORMATS
from roadveil.media.limits import MAX_FRAME_PIXELS, check_size
from roadveil.media.timeline import Timeline
from roadveil.media.video_frames import Frame, FrameCleaner
from roadveil.settings import Settings
from roadveil_models.errors import InputError

_NOT_A_CAMERA = Disposition.attached_pic | Disposition.timed_thumbnails
_LOCATION_TAGS = ("location", "creation_time", "creationdate", "date", "gps", "xyz")
_TEXT_CODECS = {"mov_text", "subrip", "ass", "webvtt", "text"}
_TELEMETRY_CODECS = {"bin_data", "klv"}
WITHOUT_DISPLAY_TIMES = {"avi", "asf"}
"""These store when a frame is decoded, which B-frames put ahead of when it is shown."""
_TS_PACKET_BYTES = (188, 192, 204)
_PLAYLIST_STARTS = (b"#EXTM3U", b"ffconcat", b"<?xml", b"<MPD", b"v=0", b"file ")
_DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS * 11 // 10)}
"""Decoders count the padding of their buffers too."""


@dataclass(frozen=True)
class SidePacket:
    """A packet of sound or location, still encoded."""

    time_s: Fraction
    native: "av.Packet[Any]"


@contextmanager
def read_video(path: Path, settings: Settings) -> Iterator["Video"]:
    # An output's header needs every camera's first frame, so those are decoded in a pass before.
    first_frames = read_first_frames(path)
    with open_container(path) as container:
        yield Video(container, first_frames, settings)


def read_first_frames(path: Path) -> dict[int, av.VideoFrame]:
    """By stream index, the first frame of every camera."""
    with open_container(path) as container:
        first_frames = _first_frames(container)
    if not first_frames:
        raise InputError(_why_no_frames(path))
    return first_frames


class Video:
    """An open video file."""

    def __init__(
        self, container: InputContainer, first_frames: dict[int, av.VideoFrame], settings: Settings
    ) -> None:
        self._container = container
        self.start_s = Fraction(container.start_time or 0, av.time_base)
        self.progress = 0.0
        """The share of the file that has been read."""
        self.cameras: list[Camera] = []
        self.side_streams: list[Stream] = []
        self.left_out: set[str] = set()
        self._packets: Counter[int] = Counter()
        self._whole_frames: Counter[int] = Counter()
        self._damaged_packets = 0
        for stream in container.streams:
            if isinstance(stream, av.VideoStream) and stream.index in first_frames:
                self.cameras.append(describe_camera(stream, first_frames[stream.index]))
            elif reason := _reason_to_leave_out(stream, settings):
                self.left_out.add(reason)
            else:
                self.side_streams.append(stream)
        self.tags = {
            key: value
            for key, value in container.metadata.items()
            if any(part in key.lower() for part in _LOCATION_TAGS)
        }
        if self.tags and not settings.keep_location:
            self.tags = {}
            self.left_out.add("location and time")

    @property
    def damaged_frames(self) -> int:
        """Once all is read: the frames that the file promised and did not give whole."""
        lost = (self._packets - self._whole_frames).total()
        return max(lost, self._damaged_packets)

    def items(self) -> Iterator[Frame | SidePacket]:
        """Frames and side packets in the file's order. What cannot be decoded is counted."""
        numbers = {camera.stream.index: number for number, camera in enumerate(self.cameras)}
        streams = [*(camera.stream for camera in self.cameras), *self.side_streams]
        timelines = {stream.index: Timeline() for stream in streams}
        cleaners = [
            FrameCleaner(camera.orientation, camera.pixel_aspect) for camera in self.cameras
        ]
        for camera in self.cameras:
            prepare_decoder(camera.stream)
        for packet in self._demux(streams):
            index, tick_s = packet.stream.index, packet.time_base
            if index in numbers:
                number = numbers[index]
                for decoded in self._decode(packet):
                    duration_s = 1 / self.cameras[number].rate
                    stamp = self._stamp(decoded, self.cameras[number])
                    if stamp is not None and decoded.duration:
                        duration_s = decoded.duration * tick_s
                    stamp_s = None if stamp is None else stamp * tick_s
                    time_s = timelines[index].place(stamp_s, duration_s)
                    yield Frame(number, time_s, duration_s, *cleaners[number].clean(decoded))
            elif packet.size:
                stamp_s = None if packet.pts is None else packet.pts * tick_s
                duration_s = (packet.duration or 0) * tick_s
                yield SidePacket(timelines[index].place(stamp_s, duration_s), packet)

    def _stamp(self, frame: av.VideoFrame, camera: Camera) -> int | None:
        if self._container.format.name not in WITHOUT_DISPLAY_TIMES:
            return frame.pts
        delay = camera.stream.codec_context.reorder_depth / camera.rate / (frame.time_base or 1)
        return None if frame.dts is None else max(0, frame.dts - round(delay))

    def _demux(self, streams: list[Stream]) -> Iterator["av.Packet[Any]"]:
        read: Counter[int] = Counter()
        size = self._container.size or 1
        wanted, end_s = {stream.index for stream in streams}, 0.0
        for packet in read_packets(self._container, list(self._container.streams)):
            read[packet.stream.index] += bool(packet.size)
            if packet.pts is not None:
                end_s = max(end_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            self.progress = min(1.0, max(self.progress, (packet.pos or 0) / size))
            if packet.stream.index in wanted:
                yield packet
        if self._container.format.name == "mpegts" and all(size % n for n in _TS_PACKET_BYTES):
            self._damaged_packets += 1  # It declares nothing, but it ends in mid-packet.
        for camera in self.cameras:  # What a file that was cut short has lost.
            index = camera.stream.index
            missing = len(camera.stream.index_entries) - read[index]
            if "matroska" in self._container.format.name:  # It declares a length instead.
                declared_s = (self._container.duration or 0) / av.time_base
                missing = int((declared_s - end_s) * camera.rate - 0.5)
            self._packets[index] += max(0, missing)

    def _decode(self, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
        index = packet.stream.index
        self._packets[index] += bool(packet.size) and not packet.is_discard
        self._damaged_packets += packet.is_corrupt
        frames = decode(packet)
        self._whole_frames[index] += sum(not frame.is_corrupt for frame in frames)
        return frames


def codec_name(stream: Stream) -> str | None:
    """The name of the stream's format, whichever decoder reads it."""
    if stream.codec_context:
        return stream.codec_context.codec.canonical_name
    return stream.name if stream.type == "data" else None


def open_container(
    path: Path, decoder_options: dict[str, str] = _DECODER_OPTIONS
) -> InputContainer:
    try:
        return av.open(
            str(path.absolute()),  # A relative name with a colon would be read as a protocol.
            container_options={"format_whitelist": DEMUXERS, "protocol_whitelist": "file"},
            options=dict(decoder_options),
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise InputError(_why_unreadable(path)) from error


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(64)
    if path.suffix.lower() in PICTURE_FORMATS:
        return "a picture needs a picture's extension for its output"
    if head[4:8] in (b"ftyp", b"mdat"):
        return "the MP4 has no usable index (moov): the recording or copy was cut off"
    if head.startswith(_PLAYLIST_STARTS):
        return "a playlist that names other files or URLs; give the videos themselves"
    return "not a video that Roadveil reads, or its header is damaged"


def _first_frames(container: InputContainer) -> dict[int, av.VideoFrame]:
    streams = [
        stream for stream in container.streams.video if not stream.disposition & _NOT_A_CAMERA
    ]
    if not streams:
        raise InputError("holds no video")
    streams = [stream for stream in streams if stream.codec_context is not None]
    for stream in streams:
        check_size((stream.width, stream.height), MAX_FRAME_PIXELS)
        prepare_decoder(stream)
    frames: dict[int, av.VideoFrame] = {}
    for packet in read_packets(container, [*streams]) if streams else ():
        if packet.stream.index not in frames and (decoded := decode(packet)):
            check_size((decoded[0].width, decoded[0].height), MAX_FRAME_PIXELS)
            frames[packet.stream.index] = decoded[0]
        if len(frames) == len(streams):
            break
    return frames


def _why_no_frames(path: Path) -> str:
    # A decoder that refuses a size does not say which, so read the headers alone, with no limit.
    with open_container(path, {"skip_frame": "all"}) as container:
        for stream in container.streams.video:
            if stream.codec_context is None:
                return "its video codec is not one that Roadveil reads"
            check_size((stream.width, stream.height), MAX_FRAME_PIXELS)
    return "no frame can be decoded: it is damaged, or declares a size that no decoder takes"


def prepare_decoder(stream: av.VideoStream) -> None:
    # With more threads, damage goes unreported, and near the end it costs the good frames after it.
    stream.thread_count = 1
    stream.codec_context.options = dict(_DECODER_OPTIONS)


def read_packets(container: InputContainer, streams: list[Stream]) -> Iterator["av.Packet[Any]"]:
    """The packets as far as they can be read, then an empty one per stream to drain its decoder."""
    try:
        yield from container.demux(streams)
    except av.InvalidDataError:
        for stream in streams:
            last: av.Packet[Any] = av.Packet()
            last.stream, last.is_corrupt = stream, True
            last.time_base = stream.time_base or Fraction(1)
            yield last
    except av.FFmpegError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error


def decode(packet: "av.Packet[Any]") -> list[av.VideoFrame]:
    try:
        frames: list[av.VideoFrame] = packet.stream.decode(packet)
    except av.error.MemoryError:
        raise
    except av.FFmpegError:
        return []
    return frames


def _reason_to_leave_out(stream: Stream, settings: Settings) -> str | None:
    """None if the stream may go along. What could hold a picture never may."""
    if stream.type == "video":
        is_cover = stream.disposition & _NOT_A_CAMERA
        return "embedded pictures" if is_cover else "a video stream that cannot be decoded"
    if stream.type == "audio":
        return None if settings.keep_audio else "audio"
    if codec_name(stream) in (_TEXT_CODECS if stream.type == "subtitle" else _TELEMETRY_CODECS):
        return None if settings.keep_location else "location and time"
    return "tracks or attachments of unknown content"
