"""Labels as people's tools save them give the same objects as clean COCO."""

import json
import math

import pytest
import shapely
from pycocotools.coco import COCO

from roadveil import InputError
from roadveil_models.boxes import Kind
from roadveil_verifier import shapes
from roadveil_verifier.labels import as_frame, read_labels
from roadveil_verifier.labels.coco import to_coco
from roadveil_verifier.labels.placing import placed, qualifies
from roadveil_verifier.profiles import read_profile
from tests.verifier import lab

FACE = shapely.box(100, 50, 140, 100)
PLATE = shapely.affinity.rotate(shapely.box(300, 200, 400, 230), 30)
CORNERS = shapely.get_coordinates(PLATE)[:4].round(3).tolist()
FLAT = [value for corner in CORNERS for value in corner]
SHARES = " ".join(f"{x / 800} {y / 400}" for x, y in CORNERS)
SIZE = "<size><width>800</width><height>400</height></size>"
VOC_FACE = (
    "<object><name>人脸</name><bndbox><xmin>100</xmin><ymin>50</ymin>"
    "<xmax>140</xmax><ymax>100</ymax></bndbox></object>"
)


def coco(**plate):
    return json.dumps(
        {
            "categories": [{"id": 0, "name": "Human Face"}, {"id": 1, "name": "License_Plate"}],
            "images": [{"id": 7, "file_name": "D:\\data\\a.jpg", "width": 800, "height": 400}],
            "annotations": [
                {"image_id": 7, "category_id": 0, "bbox": [100, 50, 40, 50], "segmentation": []},
                {"image_id": 7, "category_id": 1, "bbox": [300, 200, 100, 30], **plate},
            ],
        }
    )


def cvat(plate):
    return (
        '<annotations><version>1.1</version><image name="a.jpg" width="800" height="400">'
        f'<box label="FACE" occluded="0" xtl="100" ytl="50" xbr="140" ybr="100"/>{plate}'
        '<polyline label="lane" points="0,0;5,5"/><tag label="night"/></image></annotations>'
    )


FILES = {
    "COCO polygon": {"l.json": coco(segmentation=[FLAT])},
    "COCO from CVAT": {"l.json": coco(attributes={"occluded": False, "rotation": 30.0})},
    "CVAT turned box": {
        "l.xml": cvat('<box label="车牌" xtl="300" ytl="200" xbr="400" ybr="230" rotation="30"/>')
    },
    "CVAT polygon": {
        "l.xml": cvat(
            f'<polygon label="plate" points="{";".join(f"{x},{y}" for x, y in CORNERS)}"/>'
        )
    },
    "roLabelImg": {
        "l/a.xml": f"<annotation>{SIZE}{VOC_FACE}<object><name>plate</name><robndbox><cx>350</cx>"
        f"<cy>215</cy><w>100</w><h>30</h><angle>{math.radians(30)}</angle></robndbox></object>"
        "</annotation>"
    },
    "labelme": {
        "l/a.json": json.dumps(
            {
                "imageWidth": 800,
                "imageHeight": 400,
                "shapes": [
                    {"label": "face", "points": [[140, 100], [100, 50]], "shape_type": "rectangle"},
                    {"label": "plate", "points": CORNERS, "group_id": None, "flags": {}},
                ],
            }
        )
    },
    "YOLO": {
        "l/classes.txt": "plate\nface\n",
        "l/a.txt": f"1 0.15 0.1875 0.05 0.125\n\n0 {SHARES}",
    },
    "Ultralytics": {
        "l/data.yaml": "names:\n  0: face\n  3: plate\n",
        "l/train.txt": "images/a.jpg",
        "l/labels/a.txt": f"0 0.15 0.1875 0.05 0.125 0.93\n3 {SHARES}\n",
    },
}


def write(folder, files, encoding="utf-8", newline="\n"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding, newline=newline)
    return next(folder.glob("l*"))


@pytest.mark.parametrize(
    "saved", [("utf-8", "\n"), ("utf-8-sig", "\r\n")], ids=["plain", "Windows"]
)
@pytest.mark.parametrize("tool", FILES)
def test_every_format_gives_the_same_objects_and_exports_them(tmp_path, tool, saved):
    first = read_labels(write(tmp_path, FILES[tool], *saved))
    [picture] = first.pictures
    pixels = type(picture)("a.jpg", placed(picture, (800, 400)), size_wh=(800, 400))
    (tmp_path / "out.json").write_bytes(to_coco([pixels]))
    for face, plate in pixels.labels, read_labels(tmp_path / "out.json").pictures[0].labels:
        assert (face.kind, plate.kind) == (Kind.FACE, Kind.PLATE)
        assert face.shape.hausdorff_distance(FACE) < 0.02
        assert plate.shape.hausdorff_distance(PLATE) < 0.02
        assert shapes.sides(plate.shape) == pytest.approx((100, 30), abs=0.02)
    assert picture.reviewed
    assert [round(each["area"]) for each in COCO(tmp_path / "out.json").anns.values()] == [
        2000,
        3000,
    ]


@pytest.mark.parametrize("tool", ["YOLO", "VOC", "labelme"])
def test_a_file_for_each_picture_gives_the_same_report(tmp_path, tool):
    pictures = lab.Pictures(
        tmp_path, lambda bgr, objects: lab.hide_all(bgr, objects[1:]), ["front/a.1"]
    )
    objects, names = pictures.objects, ["face", "plate"]
    lines = (
        f"{names.index(kind)} {(a + c) / 2560} {(b + d) / 1440} {(c - a) / 1280} {(d - b) / 720}"
        for kind, (a, b, c, d) in objects
    )
    boxes = "".join(
        f"<object><name>{kind}</name><bndbox><xmin>{a}</xmin><ymin>{b}</ymin><xmax>{c}</xmax>"
        f"<ymax>{d}</ymax></bndbox></object>"
        for kind, (a, b, c, d) in objects
    )
    drawn = [{"label": kind, "points": [box[:2], box[2:]]} for kind, box in objects]
    files = {
        "YOLO": {"l/classes.txt": "face\nplate", "l/front/a.1.txt": "\n".join(lines)},
        "VOC": {"l/Annotations/front/a.1.xml": f"<annotation>{boxes}</annotation>"},
        "labelme": {"l/front/a.1.json": json.dumps({"shapes": drawn})},
    }
    write(tmp_path / "own", files[tool])
    ours, theirs = pictures.verify(), pictures.verify(labels=tmp_path / "own/l")
    assert theirs.objects == ours.objects


@pytest.mark.parametrize(
    ("attributes", "counts"),
    [
        ({}, True),
        ({"qualifies": False}, False),
        ({"iscrowd": 1}, False),
        ({"attributes": {"Qualifies": "false"}}, False),
        ({"visible": 0.8}, False),
        ({"visible": 1}, True),
        ({"bbox": [0, 0, 100, 15.9]}, False),
        ({"bbox": [0, 0, 100, 16]}, True),
        ({"bbox": [300, 200, 100, 15], "attributes": {"rotation": 45}}, False),
    ],
)
def test_which_plates_qualify(tmp_path, attributes, counts):
    [picture] = read_labels(write(tmp_path, {"l.json": coco(**attributes)})).pictures
    assert qualifies(picture.labels[1], read_profile().limits) == counts


def test_cvat_for_video(tmp_path):
    box = (
        '<box frame="{}" outside="{}" xtl="1" ytl="1" xbr="50" ybr="60">'
        '<attribute name="visible">0.7</attribute></box>'
    )
    text = (
        "<annotations><meta><task><start_frame>0</start_frame><stop_frame>3</stop_frame>"
        "<source>drive.mp4</source></task></meta>"
        f'<track id="4" label="face">{box.format(1, 0)}{box.format(2, 1)}</track></annotations>'
    )
    pictures = read_labels(write(tmp_path, {"l.xml": text})).pictures
    assert [(p.source, p.frame, len(p.labels)) for p in pictures] == [
        ("drive.mp4", number, int(number == 1)) for number in range(4)
    ]
    assert (pictures[1].labels[0].attributes.track, pictures[1].labels[0].attributes.visible) == (
        "4",
        0.7,
    )


def test_cvats_name_for_a_frame(tmp_path):
    text = cvat("").replace("a.jpg", "frame_000012")
    assert as_frame(read_labels(write(tmp_path, {"l.xml": text})).pictures[0]).frame == 12


BAD = {
    "not COCO, CVAT": {"l.json": "[1, 2]"},
    "not JSON": {"l.json": coco()[:-9]},
    "not XML": {"l.xml": cvat("<box>")},
    "Entities": {"l.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>'},
    "lacks one of xtl": {"l.xml": cvat('<box label="plate" xtl="1"/>')},
    "no area": {"l.xml": cvat('<points label="plate" points="1,1"/>')},
    "not a number of pixels": {
        "l.xml": cvat('<box label="plate" xtl="nan" ytl="1" xbr="2" ybr="2"/>')
    },
    "visible": {"l.json": coco(visible=80)},
    "three points": {"l.json": coco(segmentation=[[1, 2, 3, 4]])},
    "classes.txt": {"l/a.txt": "0 0.5 0.5 0.1 0.1"},
    "line 2: class 2": {"l/classes.txt": "face", "l/a.txt": "0 .5 .5 .1 .1\n2 .5 .5 .1 .1"},
    "shares of the picture": {"l/classes.txt": "face", "l/a.txt": "0 100 100 40 50"},
    "it has: kopf": {"l/classes.txt": "kopf", "l/a.txt": "0 .5 .5 .1 .1"},
    "labels no picture": {"l/notes.md": ""},
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_labels_are_refused_with_their_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(write(tmp_path, BAD[cause]))
