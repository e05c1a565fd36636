"""No pass that was not earned."""

import shutil

import numpy as np
import pytest

from roadveil import InputError
from roadveil_verifier import Record, Unidentifiability, read_record
from roadveil_verifier.profiles import read_profile
from tests.verifier import lab
from tests.verifier.lab import Pictures, codes, unmet


@pytest.fixture
def pictures(tmp_path):
    return Pictures(tmp_path)


@pytest.mark.parametrize("profile", ["gbt44464", "caamtb77"])
def test_a_small_sample_is_incomplete_whatever_its_figures(tmp_path, profile):
    for name, hide, rate in ("good", lab.hide_all, 1), ("bad", lambda bgr, _: bgr, 0):
        report = Pictures(tmp_path / name, hide, "a").verify(profile=profile)
        assert (report.verdict, report.ground_truth.face.detection_rate) == ("incomplete", rate)
        assert {"sample", "objects", "camera"} <= unmet(report)
        assert any("1 pictures" in reason and "500" in reason for reason in report.reasons)


def test_gbt44464_needs_its_unidentifiability_test_for_this_very_data(pictures, tmp_path):
    profile = lab.write_profile(tmp_path, "gbt44464", viewed_pictures=2)
    report = pictures.verify(profile=profile)
    assert unmet(report) == {"viewed_pictures"}
    assert (report.verdict, len(report.to_view)) == ("incomplete", 2)

    def with_test(**changes):
        test = {
            "data": report.hashes.data_id,
            "viewers": ["A"],
            "pictures_viewed": 2,
            "identified": 0,
        }
        test |= {"face_models": ["YuNet"], "ocr_models": ["Tesseract"]} | changes
        return pictures.verify(
            profile=profile, record=Record(unidentifiability=Unidentifiability(**test))
        )

    assert with_test().verdict == "pass"
    assert with_test().to_view == report.to_view
    assert with_test(identified=1).verdict == "fail"
    assert unmet(with_test(pictures_viewed=1)) == {"viewed_pictures"}
    assert "record_of_other_data" in unmet(with_test(data="0" * 12))
    profile = lab.write_profile(tmp_path, "gbt44464", viewed_pictures=2, ocr_models=3)
    assert with_test().verdict == "pass"
    assert unmet(with_test(ocr_models=["pp-ocr v6", " "])) == {"ocr_models"}


def test_each_camera_needs_data(tmp_path):
    pictures = Pictures(tmp_path, names=["front/a", "front/b", "左/a"])
    report = pictures.verify()
    assert (report.verdict, list(report.ground_truth.face.by_camera)) == ("pass", ["front", "左"])
    assert unmet(pictures.verify(record=Record(cameras=["front", "rear"]))) == {"camera"}
    (pictures.anonymized / "rear").mkdir()
    assert unmet(pictures.verify()) == {"camera"}


@pytest.mark.parametrize("given", ["original", "labels"])
def test_a_camera_that_is_missing_was_not_deleted(tmp_path, given):
    pictures = Pictures(tmp_path, names=["front/a", "front/b", "front/c", "rear/a"])
    shutil.rmtree(pictures.anonymized / "rear")
    report = pictures.verify(original=pictures.original if given == "original" else None)
    assert (unmet(report), codes(report)) == ({"camera", "unjudged"}, ["no_anonymized"])


@pytest.mark.parametrize("has_original", [True, False])
def test_a_deleted_or_blanked_pictures_objects_are_hits(tmp_path, has_original):
    pictures = Pictures(tmp_path, names="abcd")
    (pictures.anonymized / "c.jpg").unlink()
    lab.save(pictures.anonymized / "d.jpg", np.zeros((720, 1280, 3), np.uint8))
    report = pictures.verify(original=pictures.original if has_original else None)
    assert (report.verdict, report.sample.deleted) == ("pass", 2)
    assert report.ground_truth.plate.hits == pictures.count("plate")
    assert report.ground_truth.plate.deleted_objects > 0


def test_a_pass_that_rests_on_deletions_needs_the_makers_word(pictures):
    for name in "bc":
        (pictures.anonymized / f"{name}.jpg").unlink()
    assert unmet(pictures.verify()) == {"deletions"}
    assert pictures.verify(record=Record(deletes_pictures=True)).verdict == "pass"


@pytest.mark.parametrize("has_original", [True, False])
def test_a_renamed_picture_is_not_taken_as_deleted(tmp_path, has_original):
    pictures = Pictures(tmp_path, names="abcd")
    (pictures.anonymized / "d.jpg").rename(pictures.anonymized / "e.jpg")
    report = pictures.verify(original=pictures.original if has_original else None)
    assert (report.verdict, report.sample.deleted) == ("incomplete", 0)
    assert "no_anonymized" in codes(report)


def test_copies_do_not_make_a_sample(pictures):
    for folder, ending in (pictures.original, "png"), (pictures.anonymized, "jpg"):
        shutil.copy(folder / f"a.{ending}", folder / f"b.{ending}")
    report = pictures.verify()
    assert (codes(report), report.sample.pictures, report.verdict) == (
        ["duplicate"],
        2,
        "incomplete",
    )


def test_a_finding_blocks_a_pass_until_a_person_dismisses_it(tmp_path):
    def hide(bgr, objects):
        boxes = [box for _, box in objects]
        return lab.masked(lab.masked(bgr, boxes[:3] + boxes[4:]), boxes[3:4], lab.blur(16))

    pictures = Pictures(tmp_path, hide)
    report = pictures.verify()
    assert (report.verdict, unmet(report)) == ("fail", {"findings"})
    dismissed = {finding.id: "a test plate" for finding in report.findings}
    report = pictures.verify(record=Record(dismissed=dismissed))
    assert (report.verdict, len(report.findings)) == ("pass", 3)


def test_an_own_profile_may_limit_iou_and_never_borrows_a_clause(pictures, tmp_path):
    report = pictures.verify(profile=lab.write_profile(tmp_path, "gbt44464", mean_iou=0.95))
    assert (report.verdict, report.profile.title) == ("fail", "small")
    clauses = {clause.name: clause.clause for clause in report.clauses}
    assert clauses["mean_iou"] == clauses["sample"] == "own profile"
    assert clauses["detection_rate"] == "GB/T 44464-2024: 5.6.2"


def test_caamtb77_claims_no_threshold_as_its_own():
    limits = read_profile("caamtb77").limits.model_dump(exclude_none=True)
    assert {limit["clause"] for limit in limits.values()} == {"project default"}
    assert limits["detection_rate"]["value"] == 0.9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "gbt44464"\n[limits]\ndetection_rate = 90', "detection_rate"),
        ('extends = "gbt44464"\n[limits]\ndetection = 0.9', "detection"),
        ('extends = "gbt44464"\n[limits]\nhit_coverage = 0', "hit_coverage"),
        ('extends = "gbt44464"\n[limits]\npictures = nan', "pictures"),
        ('extends = "iso"', "extends"),
        ("[limits]\npictures = 3", "false_rate_is_advice"),
        ("pictures: 3", "not TOML"),
    ],
)
def test_a_bad_profile_is_refused(tmp_path, text, cause):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_profile(tmp_path / "p.toml")


def test_a_record_as_notepad_saves_it(tmp_path):
    path = tmp_path / "record.toml"
    path.write_bytes('number = 17\r\nvehicle = "试验车"\r\n'.encode("utf-8-sig"))
    assert read_record(path) == Record(number="17", vehicle="试验车")
    path.write_bytes('vehicle = "试验车"'.encode("gbk"))
    with pytest.raises(InputError, match="UTF-8"):
        read_record(path)
