"""Nothing rides along with the pictures unless it was asked for."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image

from tests import footage
from tests.footage import run, scene, write_video

PLACE = "+31.2304+121.4737/"
NMEA = b"$GPRMC,081836,A,3113.824,N,12128.422,E"


def stream_types(path):
    with av.open(str(path)) as container:
        return [stream.type for stream in container.streams]


def tags(path):
    with av.open(str(path)) as container:
        return dict(container.metadata)


def write_with_beep(path, codec, rate):
    """One second, with a beep from 0.5 s."""
    with av.open(str(path), "w") as container:
        video = footage.add_video(container, (64, 64))
        audio = container.add_stream(codec, rate, layout="mono")
        for _ in range(30):
            container.mux(video.encode(footage.as_frame(scene(None, (64, 64)))))
        clock = np.arange(rate) / rate
        samples = (np.sin(clock * 4000) * 20000 * (clock >= 0.5)).astype(np.int16)
        for start in range(0, rate, 800):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + 800], "s16", "mono")
            frame.sample_rate, frame.pts = rate, start
            container.mux(audio.encode(frame))
        container.mux(video.encode(None) + audio.encode(None))
    return path


def beep_after_first_picture_s(path):
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            samples = np.abs(frame.to_ndarray()[0].astype(float))
            loud = samples > (0.3 if frame.format.name.startswith("flt") else 10000)
            if loud.any():
                start = 0 if path.suffix == ".avi" else footage.decode(path)[0].time
                return frame.time + loud.argmax() / frame.rate - start
    return None


def test_audio_is_left_out_and_reported(tmp_path):
    result, _ = run(write_with_beep(tmp_path / "clip.mp4", "aac", 48000))
    assert stream_types(result.target) == ["video"]
    assert result.left_out == ["audio"]


@pytest.mark.parametrize(
    ("source_name", "codec", "rate", "target_name"),
    [
        ("a.mp4", "aac", 48000, "b.mp4"),
        ("a.mp4", "aac", 48000, "b.mkv"),
        ("a.mp4", "aac", 44100, "b.webm"),
        ("a.ts", "aac", 48000, "b.mp4"),
        ("a.ts", "aac", 48000, "b.ts"),
        ("a.mov", "pcm_s16le", 16000, "b.mov"),
        ("a.mov", "pcm_alaw", 8000, "b.mp4"),
        ("a.mkv", "pcm_s16le", 16000, "b.avi"),
    ],
)
def test_audio_is_kept_in_sync_on_request(tmp_path, source_name, codec, rate, target_name):
    source = write_with_beep(tmp_path / source_name, codec, rate)
    result, _ = run(source, target_name, keep_audio=True)
    assert result.left_out == []
    expected = beep_after_first_picture_s(source)
    assert beep_after_first_picture_s(result.target) == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mov", "clip.mkv"])
def test_location_tags(tmp_path, name):
    def tag(container, stream):
        container.metadata.update(location=PLACE, creation_time="2026-05-04T03:02:01Z")
        container.metadata["title"] = stream.metadata["handler_name"] = "VIN LSVAA49J132047371"

    source = write_video(tmp_path / name, prepare=tag)
    result, _ = run(source)
    assert result.left_out == ["location and time"]
    assert b"31.2304" not in result.target.read_bytes()
    assert not any("2026" in value or "31.23" in value for value in tags(result.target).values())

    result, _ = run(source, keep_location=True)
    kept = {key.lower(): value for key, value in tags(result.target).items()}
    assert kept["location"].startswith("+31.230")
    assert kept["creation_time"].startswith("2026-05-04T03:02:01")
    assert b"LSVAA" not in result.target.read_bytes()


def write_with_track(path, add_track, payload):
    with av.open(str(path), "w") as container:
        video = footage.add_video(container)
        track = add_track(container)
        for number in range(4):
            container.mux(video.encode(footage.as_frame(scene())))
            packet = av.Packet(payload)
            packet.stream, packet.time_base, packet.duration = track, Fraction(1, 30), 1
            packet.pts = packet.dts = number
            container.mux(packet)
        container.mux(video.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "add_track", "payload"),
    [
        ("a.mkv", lambda container: container.add_mux_stream("subrip"), NMEA),
        ("a.mp4", lambda c: c.add_mux_stream("mov_text"), struct.pack(">H", len(NMEA)) + NMEA),
        ("a.mp4", lambda container: container.add_data_stream("bin_data"), NMEA),
        ("a.ts", lambda container: container.add_data_stream("klv"), NMEA),
    ],
)
def test_location_tracks(tmp_path, name, add_track, payload):
    source = write_with_track(tmp_path / name, add_track, payload)
    assert NMEA in source.read_bytes()
    result, _ = run(source)
    assert stream_types(result.target) == ["video"]
    assert NMEA not in result.target.read_bytes()
    assert result.left_out == ["location and time"]
    assert run(source, keep_location=True)[0].target.read_bytes().count(NMEA) == 4


@pytest.mark.parametrize("encoder", ["libx264", "libx265"])
@pytest.mark.parametrize("kind", ["unregistered", "captions"])
def test_sei_is_left_out(tmp_path, kind, encoder):
    secret = NMEA[:36]
    if kind == "captions":
        number, body = 4, b"\xb5\x00\x31GA94\x03" + bytes([0x40 | 12, 0xFF]) + secret + b"\xff"
    else:
        number, body = 5, bytes(range(1, 17)) + secret
    sei = b"\0\0\0\1\6" + bytes([number, len(body)]) + body + b"\x80"
    plain = write_video(tmp_path / "plain.h264").read_bytes()
    source = tmp_path / "clip.h264"
    source.write_bytes(plain.replace(b"\0\0\1\x65", sei + b"\0\0\1\x65", 1))
    assert any(secret in bytes(data) for data in footage.decode(source)[0].side_data.values())
    options = {"udu_sei": "1", "a53cc": "1"}
    result, _ = run(source, "clip.mp4", encoder=encoder, encoder_options=options)
    assert secret not in result.target.read_bytes()


def test_private_atoms_are_left_out(tmp_path):
    source = write_video(tmp_path / "clip.mp4")
    source.write_bytes(source.read_bytes() + struct.pack(">I4s", 8 + len(NMEA), b"gps ") + NMEA)
    assert NMEA not in run(source, keep_location=True)[0].target.read_bytes()


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_cover_art_is_left_out(tmp_path, name):
    jpeg = io.BytesIO()
    Image.fromarray(scene()).save(jpeg, "JPEG")

    def attach(container, _):
        if name == "clip.mkv":
            container.add_attachment("cover.jpg", "image/jpeg", jpeg.getvalue())
            return
        cover = container.add_mux_stream("mjpeg", width=320, height=240)
        cover.disposition = Disposition.attached_pic
        packet = av.Packet(jpeg.getvalue())
        packet.stream, packet.pts, packet.dts, packet.time_base = cover, 0, 0, Fraction(1, 30)
        container.mux(packet)

    source = write_video(tmp_path / name, prepare=attach)
    assert stream_types(source) == ["video", "video"]
    result, _ = run(source, keep_audio=True, keep_location=True)
    assert stream_types(result.target) == ["video"]
    assert jpeg.getvalue()[-300:] not in result.target.read_bytes()
    assert result.left_out == ["embedded pictures"]


def test_tags_that_are_not_utf8(tmp_path):
    def tag(container, _):
        container.metadata["title"] = "XXXXXXXX"

    source = write_video(tmp_path / "clip.mp4", prepare=tag)
    clean = run(source)[1]
    source.write_bytes(source.read_bytes().replace(b"XXXXXXXX", "行车记录".encode("gbk")))
    assert run(source, keep_location=True)[1] == clean
