"""A maker's region file names classes, and is checked against the pixels."""

import json
import math

import pytest

from roadveil import InputError
from roadveil_models.boxes import Kind
from roadveil_verifier.regions import read_regions
from tests.verifier import lab

BOX = {"kind": "face", "box": [10, 20, 50, 80]}
SAME = {
    "ours.jsonl": json.dumps({"source": "a.mp4", "frame": 15, "time": 0.5, "masks": [BOX]}),
    "xywh.csv": "time,class,x,y,w,h\n0.5,face,10,20,40,60\n",
    "excel.csv": "\ufeffTime (ms);Class;X1;Y1;X2;Y2\r\n500;Face;10,0;20;50;80\r\n;;;;;\r\n",
    "titled.csv": "Trip 4\n\nfile\ttime\tclass\tx\ty\tw\th\na.mp4\t0.5\t\uff26ace\t10\t20\t40\t60",
    "chinese.csv": "时间,类别,形状,cx,cy,宽,高,角度\n00:00:00.500,人脸,矩形,30,50,60,40,90\n",
    "list.json": json.dumps(
        [{"time": 0.51, "class": "face", "polygon": [10, 20, 50, 20, 50, 80, 10, 80]}]
    ),
    "keyed.json": json.dumps({"0.5": [BOX], "0.533": []}),
    "nested.json": json.dumps({"video": "a.mp4", "frames": [{"timestamp": 0.5, "regions": [BOX]}]}),
}


def read(folder, name, text):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    [streams] = read_regions(folder / name).values()
    return streams[0]


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_region(tmp_path, name):
    claims = read(tmp_path, name, SAME[name])
    [region] = claims.at(15, 0.5, 1 / 30)
    assert (region.kind, region.shape.bounds) == (Kind.FACE, pytest.approx((10, 20, 50, 80)))
    assert claims.at(16, 16 / 30, 1 / 30) == []


def test_ellipses(tmp_path):
    text = "time,class,shape,cx,cy,rx,ry,angle\n0,plate,ellipse,100,100,40,10,90\n"
    [region] = read(tmp_path, "a.csv", text).at(0, 0, 1)
    assert region.shape.bounds == pytest.approx((90, 60, 110, 140))
    assert region.shape.area == pytest.approx(math.pi * 400, rel=0.01)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "0.5,face,1,2,3,4\n", "first line"),
        ("a.csv", "time,class,x,y\n0,face,1,2\n", "line 2: a region needs"),
        ("a.csv", "time,class,x,y,w,h\n0,5,face,1,2,3,4\n", "more cells"),
        ("a.csv", "time,class,x,y,w,h\n1767225600,face,1,2,3,4\n", "first frame"),
        ("a.csv", "time,class,x,y,w,h\n0,人脸,1,2,3,4\n".encode("gbk"), "UTF-8"),
        ("a.csv", "time,class,x,y,w,h\n0,face,1,2,inf,4\n", "width"),
        ("a.jsonl", '{"frame": 0, "masks": []}\n{"frame": 1, "ma', "line 2: not JSON"),
        ("a.json", '[{"time": 0, "box": [1, 2, 3, 4]}]', "no class"),
        ("a.csv", "time,class,x,y,w,h\n0,1,1,2,3,4\n", "class '1' is not face"),
        ("a.csv", "file,time,class,x,y,w,h\na.mp4,,face,1,2,3,4\n", "needs a time"),
        ("a.json", "[3]", "named values"),
        ("a.jsonl", "", "lists no"),
        ("a.xlsx", "", ".csv"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


def claims_for(pictures, objects):
    masks = [{"kind": kind, "box": box} for kind, box in objects]
    return lab.write_json(
        pictures.folder / "m.jsonl", {"source": "a.png", "frame": 0, "masks": masks}
    )


@pytest.mark.parametrize("has_original", [True, False])
def test_claims_are_not_believed(tmp_path, has_original):
    pictures = lab.Pictures(tmp_path, lambda bgr, _: bgr, "a")
    original = pictures.original if has_original else None
    report = pictures.verify(masks=claims_for(pictures, pictures.objects), original=original)
    assert report.ground_truth.face.hits == report.ground_truth.plate.hits == 0
    assert report.ground_truth.unconfirmed_regions == 5
    assert {finding.check for finding in report.findings} == {"region-not-painted"}


def test_claims_give_classes_and_a_fixed_region_is_not_false(tmp_path):
    extra = [("plate", (60, 40, 110, 100)), ("region", (600, 20, 900, 60))]
    pictures = lab.Pictures(tmp_path, lambda bgr, objects: lab.hide_all(bgr, objects + extra), "a")
    truth = pictures.verify(masks=claims_for(pictures, pictures.objects[1:] + extra)).ground_truth
    assert (truth.face.masks, truth.face.false_masks) == (2, 0)
    assert (truth.plate.masks, truth.plate.false_masks) == (4, 1)
