"""Damaged files give what they can; unusable ones give a cause and no output."""

import random
import struct

import av
import pytest

from roadveil import Settings, SetupError, anonymize
from tests import footage
from tests.footage import assert_hidden, face_at, failure, rgb_frames, run, scene, write_video


def moving(count):
    return [scene(face_at(100 + number, 70)) for number in range(count)]


def decodable_frames(path):
    count = 0
    with av.open(str(path)) as container:
        for packet in container.demux(video=0):
            try:
                count += len(packet.decode())
            except av.InvalidDataError:
                continue
    return count


@pytest.mark.parametrize("broken", [(10, 11), (28,), (29,)])
def test_damaged_packets_are_counted(tmp_path, broken):
    source = write_video(tmp_path / "clip.mp4", moving(30), options={"g": "5", "bf": "0"})
    with av.open(str(source)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    content = bytearray(source.read_bytes())
    for number in broken:
        content[places[number] : places[number] + 8] = b"\xff" * 8
    source.write_bytes(content)
    result, lines = run(source)
    assert len(rgb_frames(result.target)) == len(lines) == decodable_frames(source)
    assert result.damaged_frames >= 30 - len(lines) >= len(broken)
    assert all(line["masks"] for line in lines)


@pytest.mark.parametrize("name", ["clip.ts", "clip.mp4", "clip.mkv", "clip.avi"])
def test_a_file_cut_by_power_loss(tmp_path, name):
    def index_first(container, _):
        container.container_options["movflags"] = "faststart"

    prepare = index_first if name == "clip.mp4" else None
    source = write_video(tmp_path / name, moving(30), prepare=prepare, options={"g": "1"})
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 51 // 100])
    result, _ = run(source)
    frames = rgb_frames(result.target)
    assert 13 <= len(frames) == decodable_frames(source)
    assert result.damaged_frames >= 1
    for number, rgb in enumerate(frames[:-1]):
        assert_hidden(rgb, face_at(100 + number, 70))


def test_mp4_with_no_index(tmp_path):
    source = write_video(tmp_path / "clip.mp4")
    content = source.read_bytes()
    source.write_bytes(content[: content.rindex(b"moov") - 4])
    assert "no usable index" in failure(source)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"hello, world\n" * 99, "not a"),
        (random.Random(1).randbytes(9999), "not a"),
    ],
    ids=["empty", "text", "noise"],
)
@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "photo.jpg"])
def test_not_media(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in failure(tmp_path / name)


def test_sound_alone(tmp_path):
    with av.open(str(tmp_path / "clip.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame("s16", "mono", 1024)
        frame.sample_rate = 8000
        container.mux(stream.encode(frame) + stream.encode(None))
    assert failure(tmp_path / "clip.mp4") == "holds no video"


@pytest.mark.parametrize(("side", "cause"), [(12_000, "too large: 12000x12000"), (60_000, "size")])
def test_huge_declared_size(tmp_path, side, cause):
    source = write_video(tmp_path / "clip.avi", codec="mjpeg", pix_fmt="yuvj420p")
    content = source.read_bytes().replace(
        struct.pack(">HH", 240, 320), struct.pack(">HH", side, side)
    )
    source.write_bytes(
        content.replace(struct.pack("<II", 320, 240), struct.pack("<II", side, side))
    )
    assert cause in failure(source)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_playlists_are_refused(tmp_path, name, text):
    write_video(tmp_path / "real.ts")
    (tmp_path / name).write_text(text)
    assert "playlist" in failure(tmp_path / name, "clip.mp4")


def test_pictures_and_videos_do_not_turn_into_each_other(tmp_path):
    assert "video's extension" in failure(write_video(tmp_path / "clip.mp4"), "clip.jpg")
    for name in "photo.png", "photo.jpg":
        footage.write_picture(tmp_path / name)
        assert "picture's extension" in failure(tmp_path / name, "photo.mp4")


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.mkv", "clip.avi"])
def test_random_damage_gives_a_result_or_a_cause(tmp_path, name):
    frames = [scene(face_at(10 + number, 10, 24), (96, 64)) for number in range(12)]
    content = write_video(tmp_path / name, frames).read_bytes()
    folder = tmp_path / "damaged"
    folder.mkdir()
    for seed in range(25):
        rng, changed = random.Random(seed), bytearray(content)
        for _ in range(rng.choice([2, 8, 40])):
            changed[rng.randrange(len(changed))] = rng.randrange(256)
        (folder / f"{seed}-{name}").write_bytes(changed)
    batch = anonymize(folder, tmp_path / "out")
    assert len(batch.done) + len(batch.failed) == 25
    assert sorted((tmp_path / "out").glob("*-clip.*")) == sorted(f.target for f in batch.done)
    for result in batch.done:
        assert len(footage.decode(result.target)) == result.frames


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"encoder": "h264_nonsense"}, "no video encoder"),
        ({"encoder": "aac"}, "no video encoder"),
        ({"encoder_options": {"presett": "slow"}}, "no option presett"),
        ({"encoder": "libx264", "encoder_options": {"preset": "warp"}}, "does not start"),
        ({"encoder": "ffv1", "quality": 20}, "no quality setting"),
        ({"provider": "NonsenseExecutionProvider"}, "not in this build"),
        ({"provider": "azure"}, "not in this build"),
    ],
)
def test_what_was_asked_for_is_used_or_refused(tmp_path, settings, cause):
    with pytest.raises(SetupError, match=cause):
        anonymize(write_video(tmp_path / "clip.mp4"), tmp_path / "out.mp4", Settings(**settings))
    assert [path.name for path in tmp_path.iterdir()] == ["clip.mp4"]


@pytest.mark.parametrize(
    ("encoder", "codec"),
    [("libx265", "hevc"), ("libvpx-vp9", "vp9"), ("mpeg4", "mpeg4"), ("mjpeg", "mjpeg")],
)
def test_other_encoders(tmp_path, encoder, codec):
    result, _ = run(write_video(tmp_path / "clip.mkv"), encoder=encoder)
    with av.open(str(result.target)) as container:
        assert container.streams.video[0].codec_context.name == codec
    for rgb in rgb_frames(result.target):
        assert_hidden(rgb)
        footage.assert_same_patches(scene(), rgb)


def test_quality_changes_the_size(tmp_path):
    source = write_video(tmp_path / "clip.mp4", moving(10))
    best, usual, worst = (run(source, quality=q)[0].target.stat().st_size for q in (12, None, 40))
    assert best > usual > worst
