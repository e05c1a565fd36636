"""Verifying with no original, from the pictures to a verdict that a person's decisions change."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from roadveil import InputError
from roadveil_models.boxes import Kind
from roadveil_verifier import Record, Report, add_model, label, qualify_panel, verify
from roadveil_verifier.blind.rules import PANEL_WEIGHTS
from roadveil_verifier.models import load_models
from tests.footage import coverage, write_video
from tests.verifier import lab
from tests.verifier.lab import codes, unmet


def filmed(folder, hide=lab.hide_all, names="abc"):
    """With texture: to a search with no original, the drawing's plain areas are masks."""
    noise = np.random.default_rng(0).normal(0, 1, (*lab.SIZE[::-1], 1))
    texture = 3 * noise + 20 * cv2.GaussianBlur(noise, (0, 0), 2)[..., None]

    def hide_textured(bgr, objects):
        return hide((bgr + texture).clip(0, 255).astype(np.uint8), objects)

    return lab.Pictures(folder, hide_textured, names)


def blind(pictures, extends="tc260", **options):
    profile = lab.write_profile(pictures.folder, extends, viewed_pictures=2)
    return verify(pictures.anonymized, pictures.folder / "report", profile=profile, **options)


def decide(done, answer):
    """Fill in the review list as a spreadsheet would. `answer` takes a row."""
    rows = list(csv.DictReader(done.review_list.read_text("utf-8-sig").splitlines()))
    path = done.review_list.parents[1] / "decided.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for number, row in enumerate(rows):
            writer.writerow(row | {"decision": answer(row), "reviewer": "" if number else "复核员"})
    return path


def largest(objects, kind):
    return max(lab.counted(objects, kind), key=lambda box: box[2] - box[0])


def all_but(kind, treat):
    """Every object soundly masked, but the largest of one kind, which gets `treat`."""

    def hide(bgr, objects):
        box = largest(objects, kind)
        return treat(lab.masked(bgr, [other for _, other in objects if other != box]), box)

    return hide


def bare(bgr, _):
    return bgr


def right_third(bgr, box):
    return lab.masked(bgr, [((box[0] + 2 * box[2]) // 3, *box[1:])], margin=1)


def lower_half(bgr, box):
    return lab.masked(bgr, [(box[0], box[1] + (box[3] - box[1]) * 11 // 20, *box[2:])], margin=1)


def weak_blur(bgr, box):
    return lab.masked(bgr, [box], lab.blur(22))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    pictures = filmed(tmp_path_factory.mktemp("sound"))
    return pictures, blind(pictures)


@pytest.mark.parametrize(
    ("kind", "treat", "checks", "features"),
    [
        ("face", bare, {"face-bare"}, {"eyes", "nose", "mouth", "skin"}),
        ("face", lower_half, {"face-residue"}, {"eyes"}),
        ("face", weak_blur, {"face-residue", "face-bare"}, {"eyes"}),
        ("plate", bare, {"plate-bare"}, {"characters", "digits"}),
        ("plate", right_third, {"plate-residue", "plate-bare"}, {"characters"}),
        ("plate", weak_blur, {"plate-residue", "plate-bare"}, {"characters"}),
    ],
)
def test_a_leak_among_sound_masks_is_the_one_finding(tmp_path, kind, treat, checks, features):
    pictures = filmed(tmp_path, all_but(kind, treat), "a")
    [finding] = blind(pictures).report.findings
    assert (finding.kind, finding.check in checks) == (kind, True)
    assert coverage(largest(pictures.objects, kind), [finding.box]) > 0.6
    assert features <= set(finding.features)


def test_a_grey_picture_gives_the_same_finding(tmp_path):
    def hide(bgr, objects):
        return cv2.cvtColor(all_but("face", lower_half)(bgr, objects), cv2.COLOR_BGR2GRAY)

    [finding] = blind(filmed(tmp_path, hide, "a")).report.findings
    assert (finding.check, "mouth" in finding.features) == ("face-residue", False)


def test_a_sign_beside_a_mask_is_no_leak(tmp_path):
    def hide(bgr, objects):
        bgr, (left, top, _, _) = lab.hide_all(bgr, objects), largest(objects, "face")
        return cv2.putText(bgr, "BAKERY", (left - 30, top - 12), 0, 1.0, (255, 255, 255), 2)

    assert blind(filmed(tmp_path, hide, "a")).report.findings == []


def test_sound_masks_are_counted_and_pass_once_people_have_looked(sound):
    pictures, done = sound
    assert (done.report.findings, unmet(done.report)) == ([], {"viewed_pictures"})
    for kind in Kind:
        figures = getattr(done.report.ground_truth, kind.label)
        assert figures.misses == 0
        assert figures.hits == pytest.approx(pictures.count(kind.label), abs=2)
    assert blind(pictures, decisions=decide(done, lambda _: "clear")).report.verdict == "pass"


@pytest.mark.parametrize(
    ("answer", "failed"), [("leak", {"method_two"}), ("未遮挡", {"method_one", "viewed_bare"})]
)
def test_what_a_person_sees_in_the_random_pictures_fails(sound, answer, failed):
    pictures, done = sound
    report = blind(pictures, decisions=decide(done, lambda _: answer)).report
    assert (report.verdict, unmet(report)) == ("fail", failed)


def test_decisions_on_findings_change_the_verdict(tmp_path):
    pictures = filmed(tmp_path, all_but("plate", bare))
    done = blind(pictures)
    assert (done.report.verdict, done.report.blind.method_one.failure_rate) == ("fail", 1)
    assert done.report.blind.method_two.failure_rate == 0
    confidences = [finding.confidence for finding in done.report.findings]
    assert confidences == sorted(confidences, reverse=True)
    assert all(len(finding.members) >= 3 for finding in done.report.findings)
    for row in csv.DictReader(done.review_list.read_text("utf-8-sig").splitlines()):
        assert cv2.imread(str(done.review_list.parent / row["picture"])) is not None

    decisions = decide(done, lambda _: "clear")
    again = blind(pictures, decisions=decisions)
    assert (again.report.verdict, again.report.findings[0].dismissed) == ("pass", "复核员")
    assert again.review_list != done.review_list
    first_only = decide(done, lambda row: "leak" if row["number"] == "1" else "clear")
    dismissing = Record(dismissed={done.report.findings[0].id: "a sign"})
    report = blind(pictures, decisions=first_only, record=dismissing).report
    assert (report.verdict, report.blind.method_one.failed) == ("fail", 1)
    assert (report.findings[0].check, report.blind.method_two.failed) == ("plate-bare", 1)
    as_found = blind(pictures, decisions=decide(done, lambda _: "bare")).report
    assert (as_found.blind.method_one.failed, as_found.blind.method_two.failed) == (3, 0)


def test_a_leak_that_was_confirmed_is_not_lost_with_its_finding(sound):
    pictures, done = sound
    decisions = decide(done, lambda _: "clear")
    with decisions.open("a") as file:
        file.write("9,id-0123456789ab,leak\n")
    report = blind(pictures, decisions=decisions).report
    assert (unmet(report), codes(report)) == ({"unplaced_leaks"}, ["decision_unused"])


def test_confirmed_boxes_give_a_gbt44464_verdict(sound):
    pictures, _ = sound
    done = blind(pictures, "gbt44464")
    assert unmet(done.report) == {"review", "viewed_pictures"}
    labels = json.loads(done.automatic_labels.read_text())
    labels["images"] = [image | {"reviewed": True} for image in labels["images"]]
    reviewed = lab.write_json(pictures.folder / "reviewed.json", labels)
    options = {"labels": reviewed, "decisions": decide(done, lambda _: "通过")}
    report = blind(pictures, "gbt44464", **options).report
    assert (report.verdict, report.blind) == ("pass", None)
    assert [len(names) for names in report.hit_models.values()] == [2, 2]
    assert report.ground_truth.plate.hits == done.report.ground_truth.plate.hits


def test_with_an_original_the_blind_search_is_added_and_a_miss_is_still_a_miss(tmp_path):
    pictures = filmed(tmp_path, all_but("plate", bare))
    report = pictures.verify(blind=True, profile=lab.write_profile(tmp_path, detection_rate=0.1))
    assert [finding.check for finding in report.findings] == ["plate-bare"] * 3
    assert (report.ground_truth.plate.misses, report.verdict) == (3, "pass")


@pytest.mark.parametrize("columns", [{"class": "face-swap"}, {"class": "人脸", "方式": "换脸"}])
def test_a_declared_swap_is_its_own_category(tmp_path, columns):
    pictures = filmed(tmp_path, all_but("face", bare))
    lines = [",".join(["file", "x1,y1,x2,y2", *columns])]
    for place, name in enumerate("abc"):
        box = largest(lab.street(60 + 4 * place)[1], "face")
        lines.append(",".join([f"{name}.jpg", *map(str, box), *columns.values()]))
    (tmp_path / "regions.csv").write_text("\n".join(lines), "utf-8")
    done = blind(pictures, masks=tmp_path / "regions.csv")
    assert [finding.check for finding in done.report.findings] == ["declared-swap"] * 3
    assert (unmet(done.report), done.report.blind.declared_swaps) == (
        {"swaps", "viewed_pictures"},
        3,
    )
    for answer, verdict in ("clear", "pass"), ("leak", "fail"):
        decisions = decide(done, lambda row, answer=answer: answer if row["box"] else "clear")
        report = blind(pictures, masks=tmp_path / "regions.csv", decisions=decisions).report
        assert report.verdict == verdict
    # The original shows that nothing was swapped.
    report = pictures.verify(masks=tmp_path / "regions.csv")
    assert {finding.check for finding in report.findings} == {"region-not-painted"}


@pytest.mark.parametrize("harm", ["delete", "swap", "retune"])
def test_a_member_that_is_missing_or_not_the_one_tested_leaves_it_incomplete(
    tmp_path, monkeypatch, harm
):
    folder = Path(shutil.copytree(PANEL_WEIGHTS, tmp_path / "panel"))
    if harm == "retune":
        rules = json.loads((folder / "rules.json").read_text())
        rules["votes"]["dense"]["face"][-1] -= 5
        lab.write_json(folder / "rules.json", rules)
    else:
        (folder / "dense.onnx").unlink()
    if harm == "swap":
        shutil.copy(folder / "mobile.onnx", folder / "dense.onnx")
    monkeypatch.setattr("roadveil_verifier.models.PANEL_WEIGHTS", folder)
    report = blind(filmed(tmp_path, all_but("face", bare))).report
    assert (report.verdict, "detectors" in unmet(report)) == ("incomplete", True)
    assert len(report.findings) == 3


def test_the_shipped_panel_is_five_families_that_qualify():
    panel = load_models().panel
    assert {seat.status for seat in panel.seats} == {"qualified"}
    for kind in Kind:
        assert len({seat.family for seat in panel.seats if seat.kind == kind.label}) >= 5


def test_a_labs_member_is_heard_alone_and_counts_only_if_it_qualifies(tmp_path):
    pytest.importorskip("onnx", reason="needs the 'train' extra")
    from tests.verifier.test_outside_models import FACE_BOX, write_yolo

    pictures, panel = filmed(tmp_path, names="a"), tmp_path / "panel"
    add_model("ultralytics", write_yolo(tmp_path / "a.onnx", side=1280), panel, name="theirs")
    report = blind(pictures, panel=panel).report
    assert [finding.members for finding in report.findings] == [["theirs"]]
    assert coverage(np.divide(FACE_BOX, 0.75), [report.findings[0].box]) > 0.7
    assert report.blind.panel[-1].status == "untested"

    reference = tmp_path / "reference"
    shutil.copytree(pictures.original, reference / "images")
    shutil.copy(pictures.labels, reference)
    record = qualify_panel([reference], panel, panel=panel)
    theirs, ours = (record.kinds["face"].members[name] for name in ("theirs", "mobile"))
    assert (theirs.found, theirs.false_rate, ours.detection_rate) == (0, 1, 1)
    assert record.kinds["face"].shared_misses["theirs"]["mobile"] == 0
    statuses = {seat.name: seat.status for seat in load_models(panel).panel.seats}
    assert (statuses["theirs"], statuses["mobile"]) == ("untested", "qualified")

    (panel / "theirs.onnx").unlink()
    assert "missing_members" in unmet(blind(pictures, panel=panel).report)


def test_the_command_on_a_video_and_labels_for_its_frames(tmp_path):
    write_video(tmp_path / "a.mp4")
    line = [sys.executable, "-m", "roadveil", "verify", "a.mp4", "--profile=tc260", "-o", "out"]
    done = subprocess.run([*line, "--language=zh"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Method one: 1 of 1 fail" in done.stdout) == (3, True)
    assert "人脸未遮挡" in (tmp_path / "out/review-pictures/index.html").read_text("utf-8")
    labelled = label(tmp_path / "a.mp4", tmp_path / "labels", anonymized=True)
    assert [each.kind for each in labelled.pictures[0].labels] == [Kind.FACE]
    again = verify(tmp_path / "a.mp4", tmp_path / "out", labels=labelled.file).report
    assert again.ground_truth.face.misses == 1


def test_the_reviews_pictures_are_not_taken_for_footage(tmp_path):
    pictures = filmed(tmp_path, names="a")
    for _ in range(2):
        assert verify(pictures.anonymized, pictures.anonymized).report.sample.judged == 1


def test_tiny_and_blank_pictures_show_nothing(tmp_path):
    rng = np.random.default_rng(0)
    for name, shape in {"dot": (1, 1), "strip": (3, 2000), "post": (900, 17)}.items():
        lab.save(tmp_path / f"in/{name}.png", rng.integers(0, 255, (*shape, 3), np.uint8))
    lab.save(tmp_path / "in/black.png", np.zeros((200, 300, 3), np.uint8))
    report = verify(tmp_path / "in", tmp_path / "out", profile="tc260").report
    assert (report.verdict, report.sample.judged, report.findings) == ("incomplete", 4, [])
    assert report.blind.method_one.failure_rate is None


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["id-0123456789ab,maybe,A"], "'maybe' is not clear, leak or bare"),
        (["1.23457E+11,leak,A"], "not one from a review list"),
        (["id-0123456789ab,leak,"], "name the reviewer"),
        (["id-0123456789ab,leak,A", "id-0123456789ab,clear,B"], "otherwise"),
        (["id-0123456789ab,,A"], "holds no decision"),
    ],
)
def test_bad_decisions_are_refused_before_any_work(tmp_path, rows, cause):
    (tmp_path / "a.csv").write_text("\n".join(["id,decision,reviewer", *rows]))
    with pytest.raises(InputError, match=cause):
        verify(tmp_path / "absent", tmp_path / "out", decisions=tmp_path / "a.csv")


def test_a_report_of_the_last_release_opens_whole():
    stored = json.loads((Path(__file__).parent / "stored/report-0.2.0.json").read_text("utf-8"))

    def holds(new, old):
        if isinstance(old, dict):
            return all(holds(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    assert stored["findings"]
    assert holds(Report.model_validate(stored).model_dump(mode="json"), stored)
