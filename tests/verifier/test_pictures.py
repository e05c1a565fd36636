"""Verifying folders of pictures: what is measured."""

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks
from skimage.metrics import structural_similarity

from roadveil import InputError, SetupError
from roadveil_verifier import verify
from tests.verifier import lab
from tests.verifier.lab import Pictures, codes, masked, unmet


def halves(share):
    def hide(bgr, objects):
        boxes = [(a, b, a + round((c - a) * share), d) for _, (a, b, c, d) in objects]
        return masked(bgr, boxes, margin=0)

    return hide


@pytest.mark.parametrize(
    "paint", [lab.fill, lab.blur(), lab.mosaic], ids=["fill", "blur", "mosaic"]
)
@pytest.mark.parametrize("has_original", [True, False])
def test_sound_masks_pass(tmp_path, paint, has_original):
    pictures = Pictures(tmp_path, lambda bgr, objects: masked(bgr, [b for _, b in objects], paint))
    report = pictures.verify(original=pictures.original if has_original else None)
    assert (report.verdict, report.reasons, report.findings) == ("pass", [], [])
    for kind in "face", "plate":
        figures = getattr(report.ground_truth, kind)
        assert figures.objects == figures.hits == pictures.count(kind) > 0
        assert (figures.mean_ssim is not None) == has_original


@pytest.mark.parametrize("has_original", [True, False])
def test_bare_pictures_fail(tmp_path, has_original):
    pictures = Pictures(tmp_path, lambda bgr, _: bgr)
    report = pictures.verify(original=pictures.original if has_original else None)
    assert (report.verdict, unmet(report)) == ("fail", {"detection_rate"})
    assert report.ground_truth.face.hits == report.ground_truth.plate.hits == 0


@pytest.mark.parametrize(("share", "rate"), [(0.3, 0), (0.42, 0), (0.58, 1), (0.8, 1)])
def test_half_an_object_makes_a_hit(tmp_path, share, rate):
    truth = Pictures(tmp_path, halves(share)).verify().ground_truth
    for figures in truth.face, truth.plate:
        assert figures.detection_rate == rate
        assert figures.mean_coverage == pytest.approx(share, abs=0.03)


def test_iou_and_ssim_agree_with_the_libraries(tmp_path):
    pictures = Pictures(
        tmp_path, lambda bgr, objects: masked(bgr, [b for _, b in objects], margin=6), "a"
    )
    before, after = (
        cv2.cvtColor(cv2.imread(str(next(folder.iterdir()))), cv2.COLOR_BGR2GRAY)
        for folder in (pictures.original, pictures.anonymized)
    )
    report = pictures.verify()
    for kind in "face", "plate":
        ious, ssims = [], []
        for a, b, c, d in lab.counted(pictures.objects, kind):
            xywh = np.array([[a, b, c - a, d - b]], float)
            ious.append(coco_masks.iou(xywh, xywh + np.array([-6, -6, 12, 12]), [0])[0, 0])
            crops = before[b:d, a:c], after[b:d, a:c]
            ssims.append(
                structural_similarity(*crops, gaussian_weights=True, use_sample_covariance=False)
            )
        assert getattr(report.ground_truth, kind).mean_iou == pytest.approx(np.mean(ious), abs=0.02)
        assert getattr(report.ground_truth, kind).mean_ssim == pytest.approx(
            np.mean(ssims), abs=1e-4
        )
    assert 0.95 < report.ground_truth.scene_ssim < 1


def test_false_masks_go_by_shape_and_only_advise(tmp_path):
    def hide(bgr, objects):
        return masked(lab.hide_all(bgr, objects), [(60, 40, 110, 100), (600, 40, 720, 80)])

    report = Pictures(tmp_path, hide).verify()
    assert report.ground_truth.face.false_masks == report.ground_truth.plate.false_masks == 3
    assert report.ground_truth.face.false_rate == pytest.approx(1 / 3)
    assert report.verdict == "pass"
    assert [c.status for c in report.clauses if c.name == "false_rate_advice"] == ["advice"] * 2


def test_an_object_that_does_not_qualify_is_neither_hit_nor_miss_and_its_mask_is_true(tmp_path):
    pictures = Pictures(tmp_path)
    for annotation in pictures.coco["annotations"]:
        annotation |= (
            {"visible": 0.5} if annotation["category_id"] == "face" else {"qualifies": False}
        )
    lab.write_json(pictures.labels, pictures.coco)
    truth = pictures.verify().ground_truth
    for figures, masks in (truth.face, 6), (truth.plate, 9):
        assert (figures.objects, figures.detection_rate) == (0, None)
        assert (figures.masks, figures.false_masks, figures.not_qualifying) == (masks, 0, masks)


@pytest.mark.parametrize("has_original", [True, False])
@pytest.mark.parametrize("strength", [30, 18, 12])
def test_plates_under_a_light_blur_never_pass(tmp_path, strength, has_original):
    def hide(bgr, objects):
        faces, plates = ([b for own, b in objects if own == kind] for kind in ("face", "plate"))
        return masked(masked(bgr, faces), plates, lab.blur(strength), margin=2)

    pictures = Pictures(tmp_path, hide)
    report = pictures.verify(original=pictures.original if has_original else None)
    assert report.verdict == "fail"
    assert len(report.findings) == report.ground_truth.plate.hits


def test_faces_under_a_light_blur_are_findings(tmp_path):
    def hide(bgr, objects):
        faces, plates = ([b for own, b in objects if own == kind] for kind in ("face", "plate"))
        return masked(masked(bgr, plates), faces, lab.blur(25))

    report = Pictures(tmp_path, hide).verify()
    assert report.verdict == "fail"
    assert {finding.check for finding in report.findings} == {"face-detected"}


def test_a_swapped_plate_is_a_mask_and_no_finding(tmp_path):
    def hide(bgr, objects):
        plates = [box for kind, box in objects if kind == "plate"]
        swapped = masked(bgr, [box for kind, box in objects if kind == "face"])
        for (a, b, c, d), (e, f, g, h) in zip(plates, plates[1:] + plates[:1], strict=True):
            swapped[b:d, a:c] = cv2.resize(bgr[f:h, e:g], (c - a, d - b))
        return swapped

    assert Pictures(tmp_path, hide).verify().verdict == "pass"


CHANGES = {
    "half size": lambda bgr: cv2.resize(bgr, (640, 360), interpolation=cv2.INTER_AREA),
    "stretched to 16": lambda bgr: cv2.resize(bgr, (1280, 736)),
    "padded": lambda bgr: cv2.copyMakeBorder(bgr, 0, 16, 0, 0, cv2.BORDER_CONSTANT),
    "cropped": lambda bgr: bgr[:-1, :-1],
    "limited range": lambda bgr: cv2.convertScaleAbs(bgr, alpha=219 / 255, beta=16),
    "grey": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY),
    "inverted colours": lambda bgr: bgr[..., ::-1],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_whole_picture_is_no_mask(tmp_path, change):
    def hide(bgr, objects):
        return CHANGES[change](masked(bgr, [box for kind, box in objects if kind == "face"]))

    pictures = Pictures(tmp_path, hide, "a")
    truth = pictures.verify().ground_truth
    assert (truth.face.detection_rate, truth.face.false_masks) == (1, 0)
    assert (truth.plate.detection_rate, truth.plate.masks) == (0, 0)


def test_exif_orientation(tmp_path):
    pictures = Pictures(tmp_path)
    exif = Image.Exif()
    exif[0x0112] = 6
    for path in pictures.anonymized.iterdir():
        Image.open(path).transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=90)
    assert pictures.verify().verdict == "pass"


def test_another_picture_under_the_same_name_is_not_a_mask(tmp_path):
    pictures = Pictures(tmp_path, names="abcd")
    lab.save(pictures.anonymized / "d.jpg", lab.street(60)[0][::-1])
    report = pictures.verify()
    assert (report.verdict, codes(report), report.sample.judged) == (
        "incomplete",
        ["other_content"],
        3,
    )


def test_a_bad_file_is_named_and_the_rest_are_judged(tmp_path):
    pictures = Pictures(tmp_path, names="abcd")
    (pictures.anonymized / "d.jpg").write_bytes(b"")
    (pictures.anonymized / "Thumbs.db").write_bytes(b"x")
    report = pictures.verify()
    assert (report.verdict, codes(report)) == ("incomplete", ["skipped", "unreadable"])
    assert "anonymized/d.jpg" in report.remarks[-1].detail


def test_labels_of_another_shape_are_refused_and_of_another_size_scaled(tmp_path):
    pictures = Pictures(tmp_path, names="abcd")
    pictures.coco["images"][3] |= {"width": 720, "height": 1280}
    pictures.coco["images"][0] |= {"width": 640, "height": 360}
    for annotation in pictures.coco["annotations"][:5]:
        annotation["bbox"] = [value / 2 for value in annotation["bbox"]]
    lab.write_json(pictures.labels, pictures.coco)
    report = pictures.verify()
    assert (unmet(report), codes(report)) == ({"unjudged"}, ["labels_do_not_fit"])


def test_automatic_labels_need_review_and_then_pass(tmp_path):
    pictures = Pictures(tmp_path)
    options = {"original": pictures.original, "profile": lab.write_profile(tmp_path)}
    first = verify(pictures.anonymized, tmp_path / "out", **options)
    assert (first.report.verdict, unmet(first.report)) == ("incomplete", {"review"})
    assert first.report.ground_truth.plate.hits >= 6
    assert first.report.ground_truth.face.hits >= 3

    again = verify(pictures.anonymized, tmp_path / "out", labels=first.automatic_labels, **options)
    assert unmet(again.report) == {"review"}
    reviewed = first.automatic_labels.read_text().replace('"reviewed": false', '"reviewed": true')
    first.automatic_labels.write_text(reviewed)
    last = verify(pictures.anonymized, tmp_path / "out", labels=first.automatic_labels, **options)
    assert last.report.verdict == "pass"
    assert last.report.ground_truth.face.hits == first.report.ground_truth.face.hits

    assert (
        verify(pictures.anonymized, tmp_path / "out", **options).automatic_labels.name
        == "labels-2.json"
    )
    assert first.automatic_labels.read_text() == reviewed


def test_what_cannot_be_started(tmp_path):
    pictures = Pictures(tmp_path, names="a")
    with pytest.raises(InputError, match="no such file"):
        pictures.verify(original=tmp_path / "nowhere")
    with pytest.raises(InputError, match="gbt44464"):
        pictures.verify(profile="gbt")
    with pytest.raises(InputError, match="named like an original"):
        pictures.verify(original=lab.save(tmp_path / "other/z.png", lab.street(60)[0]).parent)
    (tmp_path / "report").mkdir()
    with pytest.raises(SetupError, match="would overwrite"):
        pictures.verify(labels=pictures.labels.rename(tmp_path / "report" / "report.json"))


@pytest.mark.parametrize("has_original", [True, False])
def test_a_frame_around_an_object_hides_nothing(tmp_path, has_original):
    def hide(bgr, objects):
        framed = masked(bgr, [box for _, box in objects], margin=12)
        for _, (left, top, right, bottom) in objects:
            framed[top:bottom, left:right] = bgr[top:bottom, left:right]
        return framed

    pictures = Pictures(tmp_path, hide, "a")
    truth = pictures.verify(original=pictures.original if has_original else None).ground_truth
    assert truth.face.hits == truth.plate.hits == 0


@pytest.mark.parametrize("size", [(1, 1), (3, 700), (2300, 40)])
def test_pictures_of_any_size(tmp_path, size):
    bgr = cv2.resize(lab.street(60)[0], size)
    path = lab.save(tmp_path / "a.png", bgr)
    assert verify(path, tmp_path / "out", original=path).report.sample.judged == 1
