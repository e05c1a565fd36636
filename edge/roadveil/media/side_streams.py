"""Sound and location tracks that the user asked to keep."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Stream

from roadveil.media.formats import VideoFormat
from roadveil.media.video_reader import codec_name

_AUDIO_RATE = 48_000
# Muxers claim more than players can read back, so these are copied and other sound is re-encoded.
_COPIED_AUDIO = {
    "mp4": {"aac", "mp3", "ac3", "opus", "alac"},
    "mov": {"aac", "mp3", "ac3", "alac", "pcm_s16le", "pcm_s16be", "pcm_alaw", "pcm_mulaw"},
    "matroska": {"aac", "mp3", "mp2", "ac3", "opus", "vorbis", "flac", "pcm_s16le"},
    "mpegts": {"aac", "mp3", "mp2", "ac3"},
    "avi": {"mp3", "pcm_s16le", "pcm_alaw", "pcm_mulaw"},
    "webm": {"opus", "vorbis"},
    "flv": {"aac"},
}
_COPIED_LOCATION = {
    "mp4": {"mov_text", "bin_data"},
    "mov": {"mov_text", "bin_data"},
    "matroska": {"subrip", "ass", "webvtt"},
    "webm": {"webvtt"},
    "mpegts": {"klv", "bin_data"},
}


class CopiedStream:
    """Packets that go out as they came."""

    def __init__(self, container: OutputContainer, source: Stream) -> None:
        self._stream = container.add_stream_from_template(source, opaque=True)
        self._stream.metadata.clear()
        self._last_s: Fraction | None = None

    def packets(self, packet: "av.Packet[Any]", time_s: Fraction) -> Iterator["av.Packet[Any]"]:
        tick_s = packet.time_base
        if self._last_s is not None:
            time_s = max(time_s, self._last_s + max(tick_s, self._stream.time_base or 0))
        self._last_s = time_s
        packet.pts = packet.dts = round(time_s / tick_s)
        packet.stream = self._stream
        yield packet

    def last_packets(self) -> Iterator["av.Packet[Any]"]:
        yield from ()


class RecodedAudio:
    """Sound in a codec that the output's format does not take."""

    def __init__(self, container: OutputContainer, source: av.AudioStream, encoder: str) -> None:
        layout = "mono" if source.channels == 1 else "stereo"
        stream = container.add_stream(encoder, _AUDIO_RATE, layout=layout)
        assert isinstance(stream, av.AudioStream)
        self._stream, self._source = stream, source
        self._next_sample: int | None = None
        self._resampler = av.AudioResampler(stream.format, layout, _AUDIO_RATE)

    def packets(self, packet: "av.Packet[Any]", time_s: Fraction) -> Iterator["av.Packet[Any]"]:
        try:
            decoded = self._source.decode(packet)
        except av.InvalidDataError:
            return
        start = round(time_s * _AUDIO_RATE)
        if self._next_sample is None or start - self._next_sample > _AUDIO_RATE // 20:
            self._next_sample = start  # A gap stays a gap, or the sound would run ahead.
        for frame in decoded:
            frame.pts = None
            yield from self._encode(frame)

    def last_packets(self) -> Iterator["av.Packet[Any]"]:
        yield from self._encode(None)
        yield from self._stream.encode(None)

    def _encode(self, decoded: av.AudioFrame | None) -> Iterator["av.Packet[Any]"]:
        for frame in self._resampler.resample(decoded):
            frame.pts, frame.time_base = self._next_sample, Fraction(1, _AUDIO_RATE)
            self._next_sample = (self._next_sample or 0) + frame.samples
            yield from self._stream.encode(frame)


def add_side_stream(
    container: OutputContainer, target: VideoFormat, source: Stream
) -> CopiedStream | RecodedAudio | None:
    """None if the output's format has no place for the stream."""
    copied = _COPIED_AUDIO if source.type == "audio" else _COPIED_LOCATION
    if codec_name(source) in copied.get(target.muxer, ()):
        return CopiedStream(container, source)
    if isinstance(source, av.AudioStream) and source.codec_context and not target.bare:
        return RecodedAudio(container, source, target.audio_encoder)
    return None
