"""One camera's frames by number, with as little decoding as the file allows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

import av
import numpy as np

from roadveil.canvas import Orientation
from roadveil.media.cameras import describe_camera
from roadveil.media.video_frames import plane_views
from roadveil.media.video_reader import (
    WITHOUT_DISPLAY_TIMES,
    decode,
    open_container,
    prepare_decoder,
    read_first_frames,
    read_packets,
)
from roadveil_models.boxes import Floats, Pixels
from roadveil_models.yuv import resize

_KEPT_BYTES = 40_000_000
"""Of frames just decoded, since going back means decoding from a key frame again."""
_MAX_REORDERING_S = 2
_MAX_GAP_S = 3600
_PLAIN_LUMA = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "gray"}


@dataclass(frozen=True)
class PickedFrame:
    """A decoded frame. Its pixels are converted only when they are asked for."""

    number: int
    time_s: float
    native: av.VideoFrame
    orientation: Orientation
    _converting: Lock = field(default_factory=Lock, compare=False)
    """A PyAV frame has one converter, and one original may serve two threads."""

    def bgr(self) -> Pixels:
        """Upright."""
        with self._converting:
            bgr = self.native.to_ndarray(
                format="bgr24", src_color_range=self.native.color_range, threads=1
            )
        return np.ascontiguousarray(self.orientation.upright(np.asarray(bgr, np.uint8)))

    def thumbnail(self, size_wh: tuple[int, int]) -> Pixels:
        """Upright and grey."""
        frame = self.native
        if frame.format.name not in _PLAIN_LUMA:
            with self._converting:
                frame = frame.reformat(format="gray", threads=1)
        stored_wh = size_wh[::-1] if self.orientation.transpose else size_wh
        small = resize(next(plane_views(frame)), stored_wh)
        return np.array(self.orientation.upright(small))


def count_cameras(path: Path) -> int:
    return len(read_first_frames(path))


class FramePicker:
    """Use it from one thread at a time. Going forward is cheap, and far back is not.

    Frames are numbered from 0 in the order in which they are shown.
    """

    def __init__(self, path: Path, camera: int = 0) -> None:
        self._path = path
        self._index, first = sorted(read_first_frames(path).items())[camera]
        with open_container(path) as container:
            stream = container.streams[self._index]
            assert isinstance(stream, av.VideoStream)
            described = describe_camera(stream, first)
            packets = [
                (packet.pts, packet.is_keyframe)
                for packet in read_packets(container, [stream])
                if packet.size and not packet.is_discard
            ]
            tick_s = float(stream.time_base or 0)
            is_timed = container.format.name not in WITHOUT_DISPLAY_TIMES
        self._orientation = described.orientation
        self._kept_frames = max(5, _KEPT_BYTES // sum(plane.buffer_size for plane in first.planes))
        stamps = np.array([np.nan if pts is None else pts for pts, _ in packets], float)
        self._numbers: dict[int | None, int] = {}
        self.times_s: Floats = np.arange(len(packets)) / float(described.rate)
        """Of every frame, from the first."""
        if is_timed and _are_usable(stamps * tick_s):
            # What a recording holds before its first key frame cannot be shown.
            shown = np.sort(stamps[stamps >= (first.pts or stamps.min())])
            self._numbers = {int(pts): number for number, pts in enumerate(shown)}
            self.times_s = (shown - shown[0]) * tick_s
        self._keys = sorted(self._numbers.get(pts, 0) for pts, is_key in packets if is_key)
        steps = np.diff(self.times_s)
        self.step_s = float(np.median(steps)) if len(steps) else 1 / float(described.rate)
        self._may_skip = bool(self._numbers)
        self._kept: dict[int, PickedFrame] = {}
        self._frames: Iterator[PickedFrame] | None = None
        self._head = self._wanted = -1

    def __len__(self) -> int:
        return len(self.times_s)

    def nearest(self, time_s: float) -> int:
        after = min(int(self.times_s.searchsorted(time_s)), len(self) - 1)
        before = max(after - 1, 0)
        return min(before, after, key=lambda number: abs(self.times_s[number] - time_s))

    def pick(self, number: int) -> PickedFrame | None:
        """None if there is no such frame, or it cannot be decoded."""
        if number in self._kept or not 0 <= number < len(self):
            return self._kept.get(number)
        if self._frames is None or number <= self._head:
            self.close()
            self._frames = self._decoded()
        self._wanted = number
        for frame in self._frames:
            self._head = frame.number
            self._kept[frame.number] = frame
            if len(self._kept) > self._kept_frames:
                del self._kept[next(iter(self._kept))]
            if frame.number >= number:
                break
        else:
            self._head = len(self)
        if number not in self._kept and self._may_skip:
            self._may_skip = False  # Some streams call frames "key" that need those before them.
            return self.pick(number)
        return self._kept.get(number)

    def close(self) -> None:
        self._frames, self._head, self._kept = None, -1, {}

    def _decoded(self) -> Iterator[PickedFrame]:
        with open_container(self._path) as container:
            stream = container.streams[self._index]
            assert isinstance(stream, av.VideoStream)
            prepare_decoder(stream)
            packets = read_packets(container, [stream])
            frames = (frame for packet in self._needed(packets, stream) for frame in decode(packet))
            for count, frame in enumerate(frames):
                number = self._numbers.get(frame.pts) if self._numbers else count
                if number is not None and number < len(self):
                    yield PickedFrame(number, float(self.times_s[number]), frame, self._orientation)

    def _needed(
        self, packets: Iterator["av.Packet[Any]"], stream: av.VideoStream
    ) -> Iterator["av.Packet[Any]"]:
        """Leave out what the wanted frame does not depend on."""
        key, has_left_out = 0, False
        for packet in packets:
            number = self._numbers.get(packet.pts) if self._may_skip else None
            if number is not None and packet.is_keyframe:
                key = number
            last_key = np.searchsorted(self._keys, self._wanted, "right") - 1
            if number is not None and last_key >= 0 and key < self._keys[last_key]:
                has_left_out = True
                continue
            if has_left_out:
                stream.codec_context.flush_buffers()
                has_left_out = False
            # In H.265, higher temporal layers may refer to a "non-reference" picture.
            if stream.codec_context.name == "h264":
                is_early = number is not None and number < self._wanted
                stream.codec_context.skip_frame = "NONREF" if is_early else "DEFAULT"
            yield packet


def _are_usable(stamps_s: Floats) -> bool:
    """Whether every frame has a time of its own, from a clock that was never reset."""
    steps = np.diff(stamps_s)
    is_steady = ((steps > -_MAX_REORDERING_S) & (steps < _MAX_GAP_S)).all()
    is_whole = not np.isnan(stamps_s).any() and len(np.unique(stamps_s)) == len(stamps_s)
    return bool(is_steady and is_whole)
