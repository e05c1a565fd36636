"""Verifying video: frames are paired by time and content, and sampled as the profile says."""

import json

import av
import cv2
import pytest

from roadveil import InputError, anonymize
from roadveil_verifier import label, verify
from tests.footage import add_video, as_frame, write_video
from tests.verifier import lab
from tests.verifier.lab import codes, unmet

NUMBERS = range(20, 90)


def frame(number, hide=None, size=None):
    """Frame `number` of the original, as RGB."""
    bgr, objects = lab.street(NUMBERS[number])
    bgr = lab.with_traffic(hide(bgr, objects) if hide else bgr, number)
    return (cv2.resize(bgr, size, interpolation=cv2.INTER_AREA) if size else bgr)[..., ::-1]


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    folder = tmp_path_factory.mktemp("truth")
    frames = [frame(number) for number in range(len(NUMBERS))]
    pictures = [
        ({"file_name": "drive.mp4", "frame": n}, lab.street(at)[1]) for n, at in enumerate(NUMBERS)
    ]
    return {
        "original": write_video(folder / "drive.mp4", frames, options={"g": "25"}),
        "labels": lab.write_json(folder / "labels.json", lab.coco(pictures)),
        "profile": lab.write_profile(folder, video_s=1),
    }


EVERY = list(range(len(NUMBERS)))
MAKERS = {
    "same": (EVERY, "mp4", {}),
    "starts late": (EVERY[17:], "mkv", {}),
    "a third of the frames": (EVERY[::3], "mp4", {"rate": 10}),
    "drops frames and closes up": ([n for n in EVERY if n % 7 != 3 and not 32 < n < 44], "ts", {}),
    "plays slower": (EVERY, "avi", {"rate": 20, "codec": "mpeg4"}),
    "bare H.265": (EVERY[5:], "h265", {"codec": "libx265"}),
    "MJPEG": (EVERY[::2], "avi", {"rate": 15, "codec": "mjpeg", "pix_fmt": "yuvj422p"}),
}


@pytest.mark.parametrize("maker", MAKERS)
def test_frames_are_paired_exactly(truth, tmp_path, maker):
    shown, ending, settings = MAKERS[maker]
    frames = [frame(number, lab.hide_all, (960, 540)) for number in shown]
    video = write_video(
        tmp_path / f"out.{ending}", frames, muxer="hevc" if ending == "h265" else None, **settings
    )
    report = verify(video, tmp_path, **truth).report
    assert (report.verdict, report.reasons) == ("pass", [])
    assert {shown[case.frame] - case.original_frame for case in report.objects} == {0}
    assert report.ground_truth.plate.false_masks == report.ground_truth.face.false_masks == 0
    for remark in report.remarks:
        assert (remark.code, remark.frame in shown) == ("dropped", False)


def test_sampling_by_time_with_automatic_labels_that_come_back(truth, tmp_path):
    video = write_video(tmp_path / "out.mp4", [frame(n, lab.hide_all) for n in EVERY[9:]])
    first = verify(video, tmp_path, **truth | {"labels": None})
    pairs = sorted({(case.frame, case.original_frame) for case in first.report.objects})
    assert pairs == [(number, number + 9) for number in (0, 15, 30, 45, 60)]
    assert first.report.clips[0].starts_at_s == 0.3
    again = verify(video, tmp_path, **truth | {"labels": first.automatic_labels})
    assert [case.box for case in again.report.objects] == [
        case.box for case in first.report.objects
    ]


def test_label_saves_frames_whose_names_lead_back(truth, tmp_path):
    made = label(truth["original"], tmp_path, profile=truth["profile"])
    names = [image["file_name"] for image in json.loads(made.file.read_bytes())["images"]]
    assert names == [f"drive.mp4/frame_{number:06}.png" for number in (0, 15, 30, 45, 60)]
    assert cv2.imread(str(tmp_path / "images" / names[1])).shape == (720, 1280, 3)
    report = verify(truth["original"], tmp_path / "out", **truth | {"labels": made.file}).report
    assert (report.sample.judged, report.ground_truth.plate.detection_rate) == (5, 0)


def test_exposure_per_track(truth, tmp_path):
    """The near car is bare for three frames that no sample takes."""

    def hide(number):
        return lambda bgr, objects: lab.hide_all(
            bgr, objects[:3] + objects[4:] if 19 < number < 23 else objects
        )

    video = write_video(tmp_path / "out.mp4", [frame(n, hide(n)) for n in EVERY[:32]])
    assert verify(video, tmp_path, **truth).report.ground_truth.plate.exposure is None
    report = verify(video, tmp_path, **truth, every_frame=True).report
    exposure = report.ground_truth.plate.exposure
    assert (exposure.tracks, exposure.exposed_tracks, exposure.longest_s) == (3, 1, 0.1)
    assert [(track.frame, track.exposed_frames) for track in report.exposed_tracks] == [(20, 3)]
    assert (report.sample.judged, report.sample.video_frames) == (32, 3)


def test_other_footage_is_never_paired(truth, tmp_path):
    video = write_video(tmp_path / "out.mp4", [frame(n)[::-1, ::-1] for n in EVERY[:20]])
    with pytest.raises(InputError, match="same scene"):
        verify(video, tmp_path, **truth | {"labels": None})


def test_a_stretch_of_other_footage_stands_in_the_way_of_a_pass(truth, tmp_path):
    frames = [frame(n)[::-1, ::-1] if 10 < n < 20 else frame(n, lab.hide_all) for n in EVERY]
    report = verify(write_video(tmp_path / "out.mp4", frames), tmp_path, **truth).report
    assert (unmet(report), codes(report)) == ({"unjudged"}, ["other_content"])


def test_a_frozen_video_is_a_sample_of_one(truth, tmp_path):
    video = write_video(tmp_path / "out.mp4", [frame(30, lab.hide_all)] * 60)
    assert verify(video, tmp_path, **truth | {"labels": None}).report.sample.video_frames == 1


def test_labels_past_the_end_do_not_fit(truth, tmp_path):
    video = write_video(tmp_path / "drive.mp4", [frame(n, lab.hide_all) for n in EVERY[:10]])
    with pytest.raises(InputError, match="do not fit"):
        verify(video, tmp_path, **truth | {"original": None})


def test_our_own_output_with_its_mask_file(truth, tmp_path):
    anonymize(truth["original"], tmp_path / "out.mp4", masks=tmp_path / "masks.jsonl")
    for original in truth["original"], None:
        options = truth | {"original": original, "masks": tmp_path / "masks.jsonl"}
        report = verify(tmp_path / "out.mp4", tmp_path, **options).report
        assert (report.verdict, report.ground_truth.unconfirmed_regions) == ("pass", 0)


def test_each_camera_of_a_file_is_judged(tmp_path):
    def write(path, hide_front):
        with av.open(str(path), "w") as container:
            streams = [add_video(container, lab.SIZE) for _ in range(2)]
            for number in range(40, 43):
                for stream, hide in zip(streams, (hide_front, None), strict=True):
                    container.mux(stream.encode(as_frame(frame(number, hide))))
            for stream in streams:
                container.mux(stream.encode(None))
        return path

    original, video = write(tmp_path / "a.mp4", None), write(tmp_path / "b.mp4", lab.hide_all)
    by_camera = verify(video, tmp_path, original=original).report.ground_truth.plate.by_camera
    assert {name: part.detection_rate for name, part in by_camera.items()} == {"#0": 1, "#1": 0}
