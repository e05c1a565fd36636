"""What a video looks like survives: orientation, size, colours, levels and shape."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.codec.context import Flags

from roadveil.media.formats import VIDEO_FORMATS
from tests import footage
from tests.footage import (
    assert_hidden,
    decode,
    face_at,
    rgb_frames,
    rgb_of,
    run,
    scene,
    write_video,
)


@pytest.mark.parametrize("extension", VIDEO_FORMATS)
def test_every_format_is_written_and_read_again(tmp_path, extension):
    first, _ = run(write_video(tmp_path / "clip.mp4"), f"clip{extension}")
    second, lines = run(first.target)
    for result in first, second:
        frames = rgb_frames(result.target)
        assert len(frames) == result.frames == len(lines) == 8
        assert result.damaged_frames == 0
        for rgb in frames:
            assert_hidden(rgb)
            footage.assert_same_patches(scene(), rgb, tolerance=8)


def test_default_output_is_h264_whatever_came_in(tmp_path):
    result, _ = run(write_video(tmp_path / "clip.mp4", codec="libx265"))
    with av.open(str(result.target)) as container:
        assert container.streams.video[0].codec_context.name == "h264"


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
@pytest.mark.parametrize("name", ["flagged.mp4", "no-flag-in-this-format.ts"])
def test_rotation_flag(tmp_path, name, turns, mirrored):
    stored = np.rot90(scene()[:, :: -1 if mirrored else 1], -turns)

    def flag(_, stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    source = write_video(tmp_path / "clip.mp4", [stored] * 3, prepare=flag)
    result, lines = run(source, name)
    frame = decode(result.target)[0]
    shown = rgb_of(frame)
    if name == "flagged.mp4":
        matrices = [f.side_data.get("DISPLAYMATRIX") for f in (frame, decode(source)[0])]
        assert bytes(matrices[0] or b"") == bytes(matrices[1] or b"")
        shown = np.rot90(shown, turns)[:, :: -1 if mirrored else 1]
    assert_hidden(shown)
    footage.assert_same_patches(scene(), shown)
    assert footage.hidden_share(shown, lines[0]["masks"][0]["box"]) > 0.95


@pytest.mark.parametrize("size", [(321, 240), (320, 241), (323, 243)])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p", "gray"])
def test_odd_sizes_keep_every_pixel(tmp_path, size, pix_fmt):
    rgb = scene(size=size)
    rgb[:, -1], rgb[-1, 200:] = 255, 0
    source = write_video(tmp_path / "clip.mkv", [rgb] * 3, codec="ffv1", pix_fmt=pix_fmt)
    out = rgb_frames(run(source, "clip.mp4")[0].target)[0]
    assert out.shape == rgb.shape
    assert out[:200, -1].mean() > 235
    assert out[:200, -2].mean() < 185
    assert out[-1, 200:].mean() < 25
    assert_hidden(out)


@pytest.mark.parametrize(
    ("codec", "pix_fmt", "kept_format"),
    [
        ("libx265", "yuv420p10le", "yuv420p10le"),
        ("libx264", "yuv422p", "yuv422p"),
        ("libx264", "yuv422p10le", "yuv422p10le"),
        ("libx264", "yuv444p", "yuv444p"),
        ("ffv1", "yuv420p12le", "yuv420p10le"),
        ("ffv1", "yuv411p", "yuv422p"),
        ("ffv1", "yuva420p", "yuv420p"),
        ("ffv1", "gray", "yuvj420p"),
        ("ffv1", "gray16le", "yuv420p10le"),
        ("ffv1", "bgr0", "yuv444p"),
        ("rawvideo", "nv12", "yuv420p"),
        ("rawvideo", "yuyv422", "yuv422p"),
        ("mjpeg", "yuvj420p", "yuvj420p"),
        ("mjpeg", "yuvj422p", "yuvj422p"),
    ],
)
def test_colours_and_levels(tmp_path, codec, pix_fmt, kept_format):
    source = write_video(tmp_path / "clip.mkv", [scene()] * 3, codec=codec, pix_fmt=pix_fmt)
    frame = decode(run(source, "clip.mp4")[0].target)[0]
    assert frame.format.name == kept_format
    footage.assert_same_patches(rgb_frames(source)[0], rgb_of(frame))
    assert_hidden(rgb_of(frame))


def test_hdr_description_is_kept(tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x265-params": f"log-level=none:master-display={display}:max-cll=1000,400"}
    colours = {"color_primaries": 9, "color_trc": 16, "colorspace": 9, "color_range": 1}
    source = write_video(
        tmp_path / "clip.mp4", codec="libx265", pix_fmt="yuv420p10le", options=options, **colours
    )
    result, lines = run(source)
    before, after = decode(source)[0], decode(result.target)[0]
    assert {name: getattr(after, name) for name in colours} == colours
    for name in "MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL":
        assert bytes(after.side_data[name]) == bytes(before.side_data[name])
    assert all(line["masks"] for line in lines)


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_interlaced_stays_interlaced_in_the_same_order(tmp_path, order):
    source = tmp_path / "clip.mkv"
    with av.open(str(source), "w") as container:
        stream = footage.add_video(container, options={"x264-params": f"{order}=1"})
        stream.codec_context.flags |= Flags.interlaced_dct
        graph = av.filter.Graph()
        buffer = graph.add_buffer(width=320, height=240, format="rgb24", time_base=Fraction(1, 30))
        graph.link_nodes(buffer, graph.add("setfield", order), graph.add("buffersink")).configure()
        for number in range(6):
            combed = scene()
            combed[1::2] = scene(face_at(133, 70))[1::2]
            graph.push(footage.as_frame(combed, number, Fraction(1, 30)))
            container.mux(stream.encode(graph.pull()))
        container.mux(stream.encode(None))
    result, _ = run(source, "clip.ts")
    with av.open(str(result.target)) as container:
        assert container.streams.video[0].codec_context.field_order == {"tff": 2, "bff": 3}[order]
    for frame in decode(result.target):
        assert frame.interlaced_frame
        assert_hidden(rgb_of(frame))


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_non_square_pixels(tmp_path, name):
    squeezed = scene(face_at(260, 70), (640, 240))[:, ::2]
    source = write_video(tmp_path / "clip.mp4", [squeezed] * 3, sample_aspect_ratio=Fraction(2))
    result, _ = run(source, name)
    with av.open(str(result.target)) as container:
        assert container.streams.video[0].sample_aspect_ratio == 2
    assert_hidden(rgb_frames(result.target)[0], (130, 70, 154, 128))


@pytest.mark.parametrize(
    ("size", "face"),
    [
        ((3840, 2160), face_at(1900, 1060, 36)),
        ((2560, 1920), face_at(2400, 300, 36)),
        ((1920, 1080), face_at(560, 40, 820)),
        ((352, 288), face_at(100, 100, 32)),
        ((352, 288), face_at(60, 4, 230)),
    ],
)
def test_sizes_of_frame_and_face(tmp_path, size, face):
    options = {"preset": "ultrafast"}
    source = write_video(tmp_path / "clip.mp4", [scene(face, size)] * 2, options=options)
    for rgb in rgb_frames(run(source)[0].target):
        assert_hidden(rgb, face)


@pytest.mark.parametrize("size", [(2, 2), (16, 16), (2048, 2)])
def test_tiny_frames(tmp_path, size):
    source = write_video(tmp_path / "clip.mp4", [scene(None, size)] * 5)
    assert run(source)[0].frames == 5


@pytest.mark.parametrize("name", ["clip.ts", "clip.mp4", "clip.mkv"])
def test_size_changes_in_mid_stream(tmp_path, name):
    parts = [(footage.FACE, (320, 240)), (face_at(400, 200, 80), (640, 480))] * 2
    source = tmp_path / "joined.ts"
    source.write_bytes(
        b"".join(
            write_video(tmp_path / "part.ts", [scene(*part)] * 5).read_bytes() for part in parts
        )
    )
    result, lines = run(source, name)
    frames = decode(result.target)
    assert len(frames) == len(lines) == 20
    assert all(np.diff([frame.time for frame in frames]) > 0)
    for number, frame in enumerate(frames):
        face, size = parts[number // 5]
        assert (frame.width, frame.height) == size
        assert_hidden(rgb_of(frame), face)


def test_front_and_rear_camera(tmp_path):
    cameras = [(footage.FACE, (320, 240)), (face_at(300, 60), (480, 270))]
    source = tmp_path / "clip.mp4"
    with av.open(str(source), "w") as container:
        streams = [footage.add_video(container, size) for _, size in cameras]
        for number in range(13):
            for stream, camera in zip(streams, cameras, strict=True):
                container.mux(
                    stream.encode(footage.as_frame(scene(*camera)) if number < 12 else None)
                )
    result, lines = run(source)
    for number, (face, _) in enumerate(cameras):
        frames = rgb_frames(result.target, number)
        assert len(frames) == 12
        assert [line["frame"] for line in lines if line["stream"] == number] == list(range(12))
        for rgb in frames:
            assert_hidden(rgb, face)
    result.target.unlink()
    (result.target.parent / "masks.jsonl").unlink()
    assert "2 cameras" in footage.failure(source, "clip.h264")


def test_painting_does_not_reach_the_decoders_reference_pictures(tmp_path):
    source = write_video(tmp_path / "clip.mp4", [scene()] * 40, options={"preset": "ultrafast"})
    result, lines = run(source, threads=1, look_ahead_s=0.1)
    assert all(line["masks"][0]["score"] > 0.5 for line in lines)
    assert_hidden(rgb_frames(result.target)[-1])
