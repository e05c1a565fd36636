"""The same frames come out, at the same times."""

from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadveil.media.timeline import Timeline
from tests.footage import decode, run, scene, write_video


def times(path):
    return [frame.time for frame in decode(path)]


def numbered(count):
    return [np.full((64, 64, 3), 20 + 10 * number, np.uint8) for number in range(count)]


def numbers(path):
    return [round((frame.to_ndarray(format="rgb24").mean() - 20) / 10) for frame in decode(path)]


@pytest.mark.parametrize("rate", [Fraction(30000, 1001), Fraction(60000, 1001), 25, Fraction(1, 2)])
@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_constant_rates(tmp_path, rate, name):
    source = write_video(tmp_path / name, numbered(12), rate=rate)
    result, lines = run(source)
    assert times(result.target) == pytest.approx(times(source), abs=1e-6)
    assert [line["time"] for line in lines] == pytest.approx(times(source), abs=1e-6)
    assert numbers(result.target) == list(range(12))
    if name == "clip.ts":  # It states no duration.
        return
    with av.open(str(source)) as before, av.open(str(result.target)) as after:
        assert after.duration == pytest.approx(before.duration, abs=2000)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_variable_rate(tmp_path, name):
    times_ms = [0, 33, 41, 120, 121, 700, 733, 30_000, 30_016]
    source = write_video(tmp_path / "clip.mkv", numbered(9), times_ms)
    assert times(run(source, name)[0].target) == pytest.approx([ms / 1000 for ms in times_ms])


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts", "clip.avi"])
def test_duplicate_timestamps_lose_no_frame(tmp_path, name):
    times_ms = [0, 40, 40, 40, 160, 200, 200, 280]
    source = tmp_path / "clip.mkv"
    plain = write_video(tmp_path / "plain.mkv", numbered(8), rate=25, options={"bf": "0"})
    with av.open(str(plain)) as reader, av.open(str(source), "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        for packet, ms in zip(reader.demux(video=0), times_ms, strict=False):
            packet.pts, packet.dts, packet.stream = ms, ms, stream
            writer.mux(packet)
    result, _ = run(source, name)
    assert numbers(result.target) == list(range(8))
    if name != "clip.avi":  # AVI has one place per frame period.
        assert times(result.target) == pytest.approx([ms / 1000 for ms in times_ms], abs=1e-3)


@pytest.mark.parametrize("rate", [15, 30, Fraction(30000, 1001)])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.h264", "libx264"), ("a.hevc", "libx265"), ("a.avi", "libx264")]
)
def test_streams_without_times_follow_their_rate(tmp_path, name, codec, rate):
    source = write_video(tmp_path / name, numbered(12), codec=codec, rate=rate)
    result, _ = run(source, "clip.mp4")
    assert numbers(result.target) == list(range(12))
    assert times(result.target) == pytest.approx([float(n / rate) for n in range(12)], abs=1e-4)


def test_a_transport_streams_clock_does_not_become_a_wait(tmp_path):
    times_ms = [7_200_000 + 40 * number for number in range(5)]
    source = write_video(tmp_path / "clip.ts", [scene()] * 5, times_ms)
    result, lines = run(source, "clip.mp4")
    assert times(result.target) == pytest.approx([0, 0.04, 0.08, 0.12, 0.16])
    assert [line["time"] for line in lines] == pytest.approx(times(result.target))
    assert times(run(source)[0].target) == pytest.approx(times(source))


@given(st.lists(st.none() | st.integers(-(10**6), 10**6)))
def test_time_never_goes_back(stamps):
    timeline, step = Timeline(), Fraction(1, 30)
    placed = [timeline.place(None if stamp is None else stamp * step, step) for stamp in stamps]
    assert placed == sorted(placed)


def test_a_clock_that_is_reset_goes_on_from_the_last_frame():
    timeline = Timeline()
    placed = [timeline.place(Fraction(stamp), Fraction(1)) for stamp in (5, 6, 7, 0, 1, 3)]
    assert placed == [5, 6, 7, 8, 9, 11]
