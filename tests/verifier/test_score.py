"""`score` and `compare`, from the files to the report."""

import json
import shlex
import sys
from dataclasses import replace
from functools import cache
from random import Random

import cv2
import numpy as np
import pytest

from roadveil import InputError, Settings, SetupError, anonymize
from roadveil.media.clips import write_clip
from roadveil_models.faces import render_face
from roadveil_verifier import Conditions, Record, Report, Requirement, compare, score, verify
from roadveil_verifier.capability.command import Command
from roadveil_verifier.capability.rating import rate
from roadveil_verifier.profiles import read_profile
from roadveil_verifier.profiles.scoring import read_scoring
from roadveil_verifier.report.score_document import Comparison, ScoreReport
from tests.edge.test_cli import roadveil
from tests.verifier.lab import Pictures, blur, coco, masked, save, street, write_json

FACES = [(x + 17, y + 22, x + 79, y + 101) for y in range(0, 448, 112) for x in range(0, 768, 96)]
PYTHON = shlex.quote(sys.executable)


@cache
def crowd():
    """32 faces, each with a pattern of its own, since generated ones are much alike."""
    rows = [[render_face(Random(8 * row + n)) for n in range(8)] for row in range(4)]
    spots = np.random.default_rng(0).normal(0, 22, (40, 70)).astype("f4")
    pattern = cv2.resize(spots, (768, 448), interpolation=cv2.INTER_CUBIC)[..., None]
    faces = np.vstack([np.hstack(row) for row in rows]) + pattern
    return np.vstack([faces, np.add((110, 120, 130), pattern[:192])]).clip(0, 255).astype(np.uint8)


def pair(folder, anonymized, original=None):
    files = save(folder / "a.png", crowd() if original is None else original), folder / "b.png"
    return score(files[0], folder / "report", anonymized=save(files[1], anonymized))


def reversibility(rated):
    return rated.dimensions["reversibility"].score


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    return Pictures(tmp_path_factory.mktemp("streets")).original


@pytest.fixture(scope="module")
def compared(streets):
    methods, folder = ["fill", "gaussian-blur", "channel-shuffle"], streets.parent / "compared"
    return compare(streets, folder, methods=methods), folder


def test_the_command(streets, tmp_path):
    (tmp_path / "bad.jpg").write_text("text")
    options = ["--method", "color-offset", "--level", "3", "--language", "zh", "-o", "out"]
    done = roadveil("score", streets, "bad.jpg", *options, cwd=tmp_path)
    assert done.returncode == 2
    assert "bad.jpg" in done.stderr
    stored = (tmp_path / "out/report.json").read_text("utf-8")
    document = json.loads(stored)
    dimensions = document["score"]["dimensions"]
    assert list(dimensions) == ["reversibility", "deviation", "loss", "complexity"]
    assert sum(own["weight"] for own in dimensions.values()) == pytest.approx(1)
    total = sum(own["weight"] * own["score"] for own in dimensions.values())
    assert document["score"]["total"] == pytest.approx(total)
    assert dimensions["reversibility"]["score"] < 20
    assert all(
        i["score"] is not None for own in dimensions.values() for i in own["indicators"].values()
    )
    assert (document["verdict"], document["score"]["grade"]) == ("fail", "E")
    assert ScoreReport.model_validate_json(stored).model_dump(mode="json") == document
    page, bare = (
        (tmp_path / f"out/report{end}.html").read_text("utf-8") for end in ("", "-no-pictures")
    )
    chapters = ["评估项目概述", "2 评估指标", "单项评估结果分析", "整体评估", "等级评估结论"]
    assert sorted(chapters, key=page.index) == chapters
    assert (page.count("<img"), bare.count("<img")) == (10, 0)


def test_a_comparison_its_weights_and_its_recommendation(compared, streets):
    report, folder = compared
    scores = {(each.subject.name, each.subject.level): each for each in report.scores}
    fill, weak, shuffle = (
        scores[k] for k in [("fill", None), ("gaussian-blur", 1), ("channel-shuffle", None)]
    )
    assert reversibility(fill) > 95 > 80 > reversibility(weak)
    assert weak.usefulness > fill.usefulness
    assert (fill.reversal, weak.reversal, shuffle.grade) == ("withstood", "reversible", "E")
    assert (report.recommended.name, report.recommended.level) == ("gaussian-blur", 5)
    assert [each.reversal for each in report.scores] == ["withstood"] * 2 + ["reversible"] * 5
    assert not Requirement(min_protection=0).is_met_by(weak)
    assert not Requirement(max_ms=0).is_met_by(fill)
    assert not Requirement(min_usefulness=99).is_met_by(fill)
    assert Comparison.model_validate_json((folder / "report.json").read_bytes()) == report
    assert (folder / "report.html").read_text("utf-8").count("<title>gaussian-blur, level") == 5

    def weights(family, release, scoring=fill.profile):
        subject = replace(fill.subject, family=family)
        rated = rate(subject, fill.measures, fill.sample, release, scoring)
        return np.array([own.weight for own in rated.dimensions.values()])

    assert weights("generalization", "in-domain") == pytest.approx(
        np.array([40, 15, 37.5, 15]) / 107.5
    )
    assert weights("substitution", "in-domain")[0] > weights("generalization", "public")[0] > 0.4
    assert weights("perturbation", "in-domain")[1] == pytest.approx(37.5 / 107.5)

    own = folder / "own.toml"
    own.write_text(
        'extends = "gbt44464"\n[score.grades]\nA = 0\n[score.classes.generalization]\nloss = 50'
    )
    lenient = rate(weak.subject, weak.measures, weak.sample, "public", read_scoring(own))
    assert (lenient.total > weak.total + 10, lenient.grade) == (True, "E")
    assert rate(fill.subject, fill.measures, fill.sample, "public", lenient.profile).grade == "A"
    assert read_profile(own).limits.detection_rate.value == 0.9


def test_usability_falls_when_the_street_is_gone(streets, tmp_path):
    gone = score(streets, tmp_path, settings=Settings(whole_frame=True)).score
    found = gone.measures.usefulness
    assert (found.people.before > 0, found.people.after, found.vehicles.after) == (True, 0, 0)
    assert gone.dimensions["loss"].score < 20
    assert found.model_accuracy[1] < found.model_accuracy[0] - 0.2


def test_a_pair_shows_what_it_cannot_measure(tmp_path):
    report = pair(tmp_path, masked(crowd(), FACES, margin=8))
    rated = report.score
    assert (report.verdict, rated.reversal) == ("incomplete", "partial")
    assert reversibility(rated) > 95
    assert (rated.dimensions["complexity"].score, rated.dimensions["complexity"].weight) == (
        None,
        0,
    )
    assert sum(own.weight for own in rated.dimensions.values()) == pytest.approx(1)
    assert {outcome.test for outcome in rated.measures.outcomes} == {
        "inverse",
        "statistics",
        "learned",
    }
    assert "not assessed" in (tmp_path / "report/report.html").read_text("utf-8")


def negative(region):
    region[:] = 255 - region


@pytest.mark.parametrize(("hidden", "paint"), [(32, blur(12)), (32, negative), (0, None)])
def test_a_weak_pair_is_reversed(hidden, paint, tmp_path):
    rated = pair(tmp_path, masked(crowd(), FACES[:hidden], paint, margin=8)).score
    assert (rated.reversal, rated.grade) == ("reversible", "E")
    assert reversibility(rated) < 30


def test_a_few_misses_are_not_the_methods_fault_and_many_are(tmp_path):
    few, many = (pair(tmp_path, masked(crowd(), FACES[n:], margin=8)).score for n in (3, 16))
    assert (few.sample.bare >= 3, few.reversal) == (True, "partial")
    assert many.reversal == "reversible"


def test_no_grade_without_evidence(tmp_path):
    bgr, objects = street(60)
    empty = bgr[:200]
    few = pair(tmp_path, masked(bgr, [box for _, box in objects]), bgr).score
    other = pair(tmp_path, cv2.resize(bgr, (768, 640))).score
    nothing = pair(tmp_path, empty, empty).score
    assert {(each.reversal, each.grade) for each in (few, other, nothing)} == {("undecided", None)}
    assert pair(tmp_path, bgr, bgr).score.reversal == "reversible"
    assert (other.sample.unlike, nothing.total) == (1, None)


def test_the_frames_of_a_pair_of_videos_are_averaged(tmp_path, seeded_noise):
    original, anonymized = tmp_path / "a.mp4", tmp_path / "b.mp4"
    write_clip(original, (np.roll(crowd()[:448], n // 3, axis=1) for n in range(14)), 30)
    anonymize(original, anonymized, Settings(method="laplace", level=1, quality=16))
    rated = score(original, tmp_path, anonymized=anonymized, family="perturbation").score
    found = {outcome.test: outcome for outcome in rated.measures.outcomes}
    assert rated.sample.modality == "video"
    assert found["frames"].accuracy > 0.55 > 0.25 > found["inverse"].accuracy
    assert rated.reversal == "reversible"


MAKER = """
import pathlib, sys, cv2
for path in pathlib.Path(sys.argv[1]).iterdir():
    bgr = cv2.blur(cv2.imread(str(path)), (7, 7))
    cv2.imwrite(f"{sys.argv[2]}/{path.stem}_anonymized.bmp", bgr)
    path.write_text("spoilt")
"""


def test_a_makers_command(tmp_path):
    source = save(tmp_path / "<b>$(touch x) a.png", crowd())
    (tmp_path / "maker.py").write_text(MAKER)
    command = (
        f"{PYTHON} {shlex.quote(str(tmp_path / 'maker.py'))} {{input_dir}} {{output_dir}} '<b>'"
    )
    conditions = Conditions(record=Record(number="<b>"))
    rated = score(source, tmp_path / "report", command=command, conditions=conditions).score
    assert (cv2.imread(str(source)) == crowd()).all()
    found = {(o.origin, o.kind) for o in rated.measures.outcomes if o.reverses}
    assert found == {("pair", "face"), ("footage", "face"), ("generated", "plate")}
    assert [cost.memory_mb > 20 for cost in rated.measures.costs] == [True] * 3
    page = (tmp_path / "report/report.html").read_text("utf-8")
    assert page.count("&lt;b&gt;") == 3


def test_a_command_that_takes_only_the_data_is_scored_as_a_pair(tmp_path):
    program = (
        "import shutil, sys; assert 'bmp' in sys.argv[1], 'no PNG'; shutil.copy(*sys.argv[1:])"
    )
    command = f"{PYTHON} -c {shlex.quote(program)} {{input}} {{output}}"
    report = score(save(tmp_path / "a.bmp", crowd()), tmp_path / "report", command=command)
    assert report.score.reversal == "reversible"
    assert report.score.dimensions["complexity"].score is None
    assert "no PNG" in report.command_failures[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give one of"),
        ({"command": "tool {input}"}, "must have"),
        ({"command": "tool '{input} {output}"}, "cannot be read"),
        ({"command": "./no-such-tool {input} {output}"}, "cannot be run"),
        ({"command": f"{PYTHON} -c 1/0 {{input}} {{output}}"}, "status 1.*ZeroDivisionError"),
        ({"command": f"{PYTHON} -c 1 {{input}} {{output}}"}, "wrote no picture"),
        ({"settings": Settings(regions=["0,0,9,9"])}, "one method"),
        ({"settings": Settings(), "conditions": Conditions(release="all")}, "not one of"),
        ({"anonymized": "b", "conditions": Conditions(identities="c")}, "need a method"),
    ],
)
def test_what_cannot_be_scored(options, cause, streets, tmp_path):
    with pytest.raises(SetupError, match=cause):
        score(streets, tmp_path, **options)
    assert not (tmp_path / "report.json").exists()


def test_a_command_that_hangs_is_stopped(tmp_path):
    command = Command(f"{PYTHON} -c 'import time; time.sleep(99)' {{input}} {{output}}", 0.2)
    with pytest.raises(SetupError, match=r"over 0\.2 s"):
        command.run([tmp_path / "a.png"], tmp_path / "out")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[score.loss.entropi]\nbest = 1", "score.loss.entropi is not one of"),
        ("[score.loss.entropy]\nbest = 6", "must differ"),
        ("[score.classes.anonymity]\nloss = 0", "greater than 0"),
        ("", "required"),
        ('extends = "tc260"\n[scores]', "scores: Extra"),
        ("score = 3", "must be a table"),
    ],
)
def test_a_bad_profile_is_named(text, cause, tmp_path):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_scoring(tmp_path / "p.toml")


def test_too_few_identities(streets, tmp_path):
    with pytest.raises(InputError, match="each of 5 people"):
        score(streets, tmp_path, settings=Settings(), conditions=Conditions(identities=streets))


def test_verify_shows_the_score_beside_its_rates(tmp_path):
    original = save(tmp_path / "original/a.png", crowd())
    anonymized = save(tmp_path / "a.png", masked(crowd(), FACES, blur(12), margin=8))
    image = {"file_name": "a.png", "width": 768, "height": 640}
    labels = write_json(tmp_path / "l.json", coco([(image, [("face", box) for box in FACES])]))
    record = Record(method_class="substitution")
    report = verify(
        anonymized, tmp_path / "r", original=original, labels=labels, record=record
    ).report
    assert (report.score.reversal, report.score.subject.family) == ("reversible", "substitution")
    assert "This method is reversible" in (tmp_path / "r/report-no-pictures.html").read_text(
        "utf-8"
    )
    assert (
        Report.model_validate_json((tmp_path / "r/report.json").read_bytes()).score == report.score
    )
    assert verify(anonymized, tmp_path / "r", labels=labels).report.score is None
