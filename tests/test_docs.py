"""The manual's examples run, and its tables name what the code has."""

import re
from pathlib import Path
from typing import get_args

from roadveil import Settings
from roadveil.media.formats import PICTURE_FORMATS, VIDEO_FORMATS
from roadveil.methods import METHODS
from roadveil_verifier import read_record
from roadveil_verifier.profiles import Limits, read_profile
from roadveil_verifier.profiles.scoring import DimensionName, read_scoring
from roadveil_verifier.regions import read_regions
from tests.edge.test_frames import to_format
from tests.footage import scene, write_picture

DOCS = Path(__file__).parents[1] / "docs"


def test_python_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_picture(tmp_path / "card/a.jpg")
    sent = []
    names = {
        "camera": [(to_format(scene(), "nv12"), number / 30) for number in range(15)],
        "send": lambda pixels, time, masks: sent.append([mask.kind for mask in masks]),
    }
    for example in re.findall(
        r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.S
    ):
        exec(example, names)
    assert (tmp_path / "masked/a.jpg").exists()
    assert names["done"].report.ground_truth.face.detection_rate == 1
    assert sent == [["face"]] * 15


def test_every_setting_and_format_is_documented():
    options, formats = ((DOCS / name).read_text("utf-8") for name in ("anonymize.md", "formats.md"))
    assert [name for name in Settings.model_fields if f"`{name}`" not in options] == []
    words = set(re.findall(r"\w+", formats))
    assert [name for name in PICTURE_FORMATS | VIDEO_FORMATS if name[1:] not in words] == []


def test_the_verifiers_example_files(tmp_path):
    def example(page, ending):
        text = (DOCS / page).read_text("utf-8")
        [block] = re.findall(rf"```{ending}\n(.*?)```", text, re.S)
        (tmp_path / f"a.{ending}").write_text(block, "utf-8")
        return tmp_path / f"a.{ending}"

    assert read_record(example("verify.md", "toml")).unidentifiability.pictures_viewed == 100
    assert read_profile(example("profiles.md", "toml")).limits.detection_rate.clause == "4.1"
    assert (
        len(read_regions(example("labels.md", "csv"))["front/0001.mp4"][0].at(12, 0.4, 0.03)) == 2
    )
    profiles = (DOCS / "profiles.md").read_text("utf-8")
    assert [name for name in Limits.model_fields if f"`{name}`" not in profiles] == []


def test_the_pages_on_methods_and_scores(tmp_path):
    methods, page = ((DOCS / name).read_text("utf-8") for name in ("methods.md", "score.md"))
    for name, method in METHODS.items():
        [row] = re.findall(rf"^\| `{name}` \|(.*)\|$", methods, re.M)
        codes, *_, lowest = map(str.strip, row.split("|"))
        assert (codes, lowest) == (", ".join(method.codes), str(method.withstands_from or "never"))
    (tmp_path / "a.toml").write_text(re.findall(r"```toml\n(.*?)```", page, re.S)[0])
    scoring = read_scoring(tmp_path / "a.toml")
    assert (scoring.grades["A"], scoring.complexity["time"].worst) == (90, 33)
    names = [name for part in get_args(DimensionName) for name in getattr(scoring, part)]
    assert [name for name in names if f"`{name}`" not in page] == []
