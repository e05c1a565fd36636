"""The report's files, and the commands that write them."""

import csv
import json
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from pypdf import PdfReader

import roadveil_verifier.report
from roadveil import SetupError
from roadveil_verifier import Record, Report
from roadveil_verifier.ground_truth.results import Check
from roadveil_verifier.inputs.remarks import Code
from roadveil_verifier.report.pdf import check_pdf, to_pdf
from tests.verifier import lab
from tests.verifier.lab import Pictures

MARKUP = "<img src=x onerror=alert(1)>"


def leaky(bgr, objects):
    """One miss, one finding and one false mask."""
    boxes = [box for _, box in objects]
    bgr = lab.masked(bgr, [*boxes[:3], (60, 40, 110, 100)])
    return lab.masked(bgr, boxes[3:4], lab.blur(16))


def command(*arguments):
    line = [sys.executable, "-m", "roadveil", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    pictures = Pictures(tmp_path_factory.mktemp("lab"), leaky, ["=1+1/a", "=1+1/车", f"{MARKUP}/c"])
    report = pictures.verify(record=Record(number="R-7", vehicle=MARKUP, tester="测试人"))
    return report, pictures.folder / "report"


def test_json_has_the_fixed_keys_and_opens_again(written):
    report, folder = written
    document = json.loads((folder / "report.json").read_bytes())
    assert (document["version"], document["verdict"], len(document["reasons"])) == (1, "fail", 2)
    keys = "objects hits misses detection_rate masks false_masks false_rate mean_iou mean_ssim"
    assert all(
        document["ground_truth"][kind][key] is not None
        for kind in ("face", "plate")
        for key in keys.split()
    )
    assert {"source", "frame", "kind", "box", "check"} <= set(document["findings"][0])
    assert Report.model_validate(document) == report
    assert len(report.hashes.anonymized) == len(report.hashes.original) == 3
    assert {"finder.onnx", "refiner.onnx"} <= set(report.hashes.models)


def test_only_one_page_shows_people_and_neither_loads_anything(written):
    _, folder = written
    full, bare = (
        (folder / f"{name}.html").read_text("utf-8") for name in ("report", "report-no-pictures")
    )
    assert full.count("data:image/jpeg") == 9
    assert "data:image" not in bare
    for page in full, bare:
        assert MARKUP not in page
        assert "&lt;img src=x" in page
        assert 'src="http' not in page
        assert page.index("Verdict: Fail") < page.index("R-7</td>") < page.index("<svg")


def test_tables_open_in_a_spreadsheet_as_text(written):
    report, folder = written
    assert (folder / "objects.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    objects, figures = (
        list(csv.DictReader((folder / name).read_text("utf-8-sig").splitlines()))
        for name in ("objects.csv", "figures.csv")
    )
    assert len(objects) == len(report.objects)
    assert {row["camera"] for row in objects} == {"'=1+1", MARKUP}
    assert sum(row["finding"] == "plate-read" for row in objects) == 3
    assert int(figures[0]["misses"]) == report.ground_truth.face.misses == 3


def test_both_languages_have_every_text():
    folder = Path(roadveil_verifier.report.__file__).parent / "texts"
    english, chinese = (
        tomllib.loads("".join(path.read_text("utf-8") for path in folder.glob(f"{name}*.toml")))
        for name in ("en", "zh")
    )

    def keys(table):
        return {
            k: keys(v) if isinstance(v, dict) else v.count("{")
            for k, v in table.items()
            if k != "citations"
        }

    assert keys(english) == keys(chinese)
    assert set(english["remarks"]) == set(get_args(Code))
    assert set(english["checks"]) == set(get_args(Check))


def test_pdf_in_chinese(tmp_path):
    try:
        check_pdf("zh")
    except SetupError as error:
        pytest.skip(str(error))
    pictures = Pictures(tmp_path, leaky, "a")
    assert "样本量" in "".join(pictures.verify(language="zh", pdf=True).reasons)
    full, bare = (
        PdfReader(tmp_path / "report" / f"{name}.pdf") for name in ("report", "report-no-pictures")
    )
    assert "未完成" in full.pages[0].extract_text()
    assert [sum(len(page.images) > 0 for page in pdf.pages) > 0 for pdf in (full, bare)] == [
        True,
        False,
    ]
    with pytest.raises(SetupError, match="font"):
        to_pdf("<p>\U000e01f0\U0010fffd</p>")

    pictures.verify()
    assert not list((tmp_path / "report").glob("*.pdf"))


def test_exit_statuses(tmp_path):
    pictures = Pictures(tmp_path)

    def run(anonymized, *more):
        given = "--original", pictures.original, "--labels", pictures.labels
        return command("verify", anonymized, *given, "-o", tmp_path / "out", *more)

    small = "--profile", lab.write_profile(tmp_path)
    passed = run(pictures.anonymized, *small, "--tester", "Lab 2")
    assert (passed.returncode, "Verdict: Pass" in passed.stdout) == (0, True)
    assert "Lab 2" in (tmp_path / "out/report.html").read_text("utf-8")
    assert run(pictures.original, *small).returncode == 1
    assert run(pictures.anonymized).returncode == 3
    (pictures.anonymized / "c.jpg").write_text("no picture")
    broken = run(pictures.anonymized, *small)
    assert (broken.returncode, "c.jpg" in broken.stderr, "Traceback" in broken.stderr) == (
        2,
        True,
        False,
    )
    assert run(tmp_path / "nowhere").returncode == 2


def test_qualify_says_what_holds_and_what_does_not(tmp_path):
    pictures = Pictures(tmp_path, names="abcdef")
    pictures.original.rename(tmp_path / "images")
    assert "needs 'coverage'" in command("qualify", tmp_path, "-o", tmp_path / "out").stderr

    def statuses():
        done = command("qualify", tmp_path, "-o", tmp_path / "out")
        tests = json.loads((tmp_path / "out/qualification.json").read_bytes())["tests"]
        return done.returncode, {test["name"]: test["status"] for test in tests}

    for annotation in pictures.coco["annotations"]:
        annotation["coverage"] = 1 if annotation["category_id"] == "plate" else 0.2
    lab.write_json(pictures.labels, pictures.coco)
    status, tests = statuses()
    assert (status, tests["reference pictures"]) == (1, "incomplete")
    assert tests["plate hits, reviewed labels"] == "pass"
    assert (
        tests["face misses, reviewed labels"]
        == tests["face coverage error, reviewed labels"]
        == "fail"
    )

    pictures.anonymized.rename(tmp_path / "unused")
    _, tests = statuses()
    assert (
        tests["face coverage error, reviewed labels"]
        == tests["plate hits, reviewed labels"]
        == "pass"
    )
