import errno
import gc
import os
import shutil
from pathlib import Path

import pytest

from roadveil import Settings, SetupError, anonymize
from roadveil.ledger import LEDGER_NAME
from roadveil_models.session import Session
from tests import footage
from tests.footage import assert_hidden, read_lines, scene, shown, write_picture, write_video


@pytest.fixture
def card(tmp_path):
    write_video(tmp_path / "card/front/0001.MP4", muxer="mp4")
    write_picture(tmp_path / "card/front/0002.JPG")
    write_picture(tmp_path / "card/后 视/100% %d.png")
    return tmp_path / "card"


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER_NAME)
    return sorted(path.relative_to(folder).as_posix() for path in found)


def reused(batch):
    return [result.reused for result in batch.done]


def test_a_folder_keeps_its_names_and_strays_stay_behind(card, tmp_path):
    wanted = files(card)
    strays = ["Thumbs.db", "front/._0001.MP4", "front/0001.gpx", ".Trashes/old.jpg"]
    (card / ".Trashes").mkdir()
    for name in strays:
        (card / name).write_text("private")
    os.mkfifo(card / "pipe.mp4")
    (card / "loop").symlink_to(card)
    batch = anonymize(card, tmp_path / "out", masks=tmp_path / "masks.jsonl")
    assert not batch.failed
    assert files(tmp_path / "out") == wanted
    skipped = {*strays[:3], ".Trashes", "pipe.mp4", "loop"}
    assert {path.relative_to(card).as_posix() for path in batch.skipped} == skipped
    sources = [line["source"] for line in read_lines(tmp_path / "masks.jsonl")]
    assert sources == [wanted[0]] * 8 + wanted[1:]
    assert_hidden(shown(tmp_path / "out" / wanted[2]))


@pytest.mark.parametrize(
    "name",
    ["行车 记录%03d.mp4", "file:a.mp4", "-a.mp4", os.fsdecode(b"\xd0\xd0.mp4"), "x" * 251 + ".mp4"],
)
def test_awkward_names(tmp_path, monkeypatch, name):
    write_video(tmp_path / "plain.mp4").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    batch = anonymize(name, "out", masks="masks.jsonl")
    assert batch.done[0].masks == {"face": 8}
    assert files(tmp_path / "out") == [name]
    assert read_lines(tmp_path / "masks.jsonl")[0]["source"] == name


def test_a_bad_file_does_not_stop_the_rest(card, tmp_path):
    wanted = files(card)
    (card / "front/0000.mp4").write_text("not a video")
    (card / "gone.jpg").symlink_to("nowhere")
    batch = anonymize(
        [card, tmp_path / "missing.mp4"], tmp_path / "out", masks=tmp_path / "m.jsonl"
    )
    assert {path.name for path in batch.failed} == {"0000.mp4", "gone.jpg", "missing.mp4"}
    assert files(tmp_path / "out") == wanted
    assert {line["source"] for line in read_lines(tmp_path / "m.jsonl")} == set(wanted)


def test_a_folder_with_nothing_to_do_is_an_error(tmp_path):
    (tmp_path / "card").mkdir()
    assert "no picture" in anonymize(tmp_path / "card", tmp_path / "out").failed[tmp_path / "card"]


def test_a_rerun_skips_what_is_finished_and_still_writes_every_mask_line(card, tmp_path):
    out, masks = tmp_path / "out", tmp_path / "masks.jsonl"
    first = anonymize(card, out, masks=masks)
    lines, stamps = masks.read_bytes(), [result.target.stat().st_mtime_ns for result in first.done]
    second = anonymize(card, out, Settings(threads=1), masks=masks)
    assert reused(first) + reused(second) == [False] * 3 + [True] * 3
    assert [result.target.stat().st_mtime_ns for result in second.done] == stamps
    assert [result.masks for result in second.done] == [result.masks for result in first.done]
    assert masks.read_bytes() == lines


def test_a_rerun_redoes_what_changed(card, tmp_path):
    out, photo = tmp_path / "out", card / "front/0002.JPG"
    anonymize(card, out)
    assert b"box" not in (out / LEDGER_NAME).read_bytes()

    shutil.copy(photo, out / "front/0002.JPG")
    assert reused(anonymize(card, out)) == [True, False, True]
    assert_hidden(shown(out / "front/0002.JPG"))

    (out / "front/0001.MP4").unlink()
    assert reused(anonymize(card, out)) == [False, True, True]

    status = photo.stat()
    photo.write_bytes(photo.read_bytes().replace(b"JFIF\0\1\1", b"JFIF\0\1\2"))
    os.utime(photo, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert reused(anonymize(card, out)) == [True, False, True]

    assert not any(reused(anonymize(card, out, masks=tmp_path / "masks.jsonl")))
    assert not any(reused(anonymize(card, out, Settings(regions=["0,0,9,9"]))))

    (out / LEDGER_NAME).write_bytes(b"torn" * 999)
    assert not any(reused(anonymize(card, out)))
    assert all(reused(anonymize(card, out)))


def test_an_output_inside_the_input_is_not_read_again(card):
    wanted = files(card)
    anonymize(card, card / "masked")
    assert all(reused(anonymize(card, card / "masked")))
    assert files(card / "masked") == wanted


@pytest.mark.parametrize(
    ("inputs", "output", "masks"),
    [
        (["front/0002.JPG"], "front/0002.JPG", None),
        (["front/0002.JPG"], "front", None),
        (["front/0002.JPG"], "link.jpg", None),
        (["front/0002.JPG"], "new.jpg", "front/0001.MP4"),
        (["front/0002.JPG"], "new.txt", None),
        (["."], ".", None),
        (["."], "front", None),
        (["front"], "front/0002.JPG", None),
        (["front", "rear"], "../out", None),
    ],
)
def test_no_input_or_output_is_ever_overwritten(card, inputs, output, masks):
    (card / "link.jpg").hardlink_to(card / "front/0002.JPG")
    write_picture(card / "rear/0002.JPG")
    before = {name: (card / name).read_bytes() for name in files(card)}
    with pytest.raises(SetupError):
        anonymize([card / name for name in inputs], card / output, masks=masks and card / masks)
    assert {name: (card / name).read_bytes() for name in files(card)} == before


@pytest.mark.parametrize("threads", [1, 2])
def test_if_the_detector_fails_at_any_call_there_is_no_output(tmp_path, monkeypatch, threads):
    source, real_run = write_video(tmp_path / "clip.mp4", [scene()] * 16), Session.run
    calls_left = 0

    def run_until_spent(self, batch):
        nonlocal calls_left
        calls_left -= 1
        return real_run(self, batch if calls_left >= 0 else batch[0])

    monkeypatch.setattr(Session, "run", run_until_spent)
    for allowed in range(99):
        calls_left = allowed
        try:
            anonymize(source, tmp_path / "a.mp4", Settings(threads=threads), masks=tmp_path / "m")
        except SetupError:
            assert files(tmp_path) == ["clip.mp4"]
        else:
            break
    assert allowed > 8
    assert calls_left == 0


@pytest.mark.parametrize("name", ["clip.mp4", "photo.jpg"])
def test_a_failed_write_keeps_the_earlier_output(tmp_path, monkeypatch, name):
    source = (write_video if name == "clip.mp4" else write_picture)(tmp_path / name)
    target = tmp_path / f"old-{name}"
    target.write_bytes(b"earlier")

    def disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    assert "No space left" in anonymize(source, target).failed[source]
    assert target.read_bytes() == b"earlier"
    assert files(tmp_path) == sorted([name, target.name])


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux's /proc")
def test_descriptors_and_threads_stay_flat(tmp_path):
    small = [scene(None, (64, 48))]
    for number in range(40):
        write_picture(tmp_path / f"card/{number}.jpg", small[0])
        write_video(tmp_path / f"card/{number}.mp4", small * 2)
        (tmp_path / f"card/{number}.ts").write_text("broken")
    seen = []

    def count(name, _):
        if name.endswith(".ts"):
            seen.append([len(list(Path("/proc/self", part).iterdir())) for part in ("fd", "task")])

    gc.disable()  # Nothing may wait for the cycle collector, which runs when it likes.
    try:
        anonymize(tmp_path / "card", tmp_path / "out", masks=tmp_path / "m", on_progress=count)
    finally:
        gc.enable()
    assert len(seen) == 40
    assert seen[-1][0] <= seen[1][0]
    assert seen[-1][1] <= seen[1][1] + 2


def test_progress_rises_to_one(card, tmp_path):
    shares = []
    anonymize(card, tmp_path / "out", on_progress=lambda _, share: shares.append(share))
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("region", ["10,200,150,230", "3.125%,200, 150 ,230", "10，200，150，230"])
def test_fixed_regions_are_masked_in_every_frame(tmp_path, region):
    result, lines = footage.run(write_video(tmp_path / "clip.mp4"), regions=[region])
    for rgb, line in zip(footage.rgb_frames(result.target), lines, strict=True):
        assert_hidden(rgb, (10, 200, 150, 230))
        assert line["masks"][-1]["box"] == [10, 200, 150, 230]


def test_a_region_that_would_mask_nothing_is_an_error(tmp_path):
    source = write_video(tmp_path / "clip.mp4")
    assert "outside the 320x240" in footage.failure(source, regions=["0,1000,600,1080"])


@pytest.mark.parametrize(
    "values",
    [
        {"method": "blur"},
        {"level": 6},
        {"threads": 0},
        {"quality": float("nan")},
        {"regions": ["1,2,3"]},
        {"regions": ["0,1000,600,80"]},
        {"regions": "0,0,9,9"},
        {"keep_sound": True},
    ],
)
def test_bad_settings_are_named(values):
    with pytest.raises(SetupError, match=next(iter(values))):
        Settings(**values)
