import json

import pytest

from roadveil_models.boxes import Kind
from roadveil_models.coco import read_coco_folder
from roadveil_models.errors import InputError


def labels(face="face", plate="plate", **changes):
    return {
        "categories": [{"id": 7, "name": plate}, {"id": 3, "name": face}, {"id": 1, "name": "car"}],
        "images": [{"id": 1, "file_name": "front\\a.jpg"}, {"id": 2, "file_name": "b.jpg"}],
        "annotations": [
            {"image_id": 1, "category_id": 3, "bbox": [1, 2, 30, 40], **changes},
            {"image_id": 1, "category_id": 7, "bbox": [5, 5, 9, 3], "qualifies": False},
            {"image_id": 1, "category_id": 7, "bbox": [0, 0, 1, 1], "iscrowd": 1},
            {"image_id": 1, "category_id": 1, "bbox": [0, 0, 99, 99]},
        ],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("names", [("face", "plate"), ("Face", "License_Plate"), ("人脸", "车牌")])
def test_labels_as_people_save_them(tmp_path, names, encoding):
    (tmp_path / "labels.json").write_text(json.dumps(labels(*names), ensure_ascii=False), encoding)
    first, second = read_coco_folder(tmp_path)
    assert first.path == tmp_path / "images/front/a.jpg"
    assert first.xyxy[0].tolist() == [1, 2, 31, 42]
    assert first.kinds.tolist() == [Kind.FACE, Kind.PLATE, Kind.PLATE]
    assert first.qualifies.tolist() == [True, False, False]
    assert first.ignored.tolist() == [False, False, True]
    assert second.xyxy.shape == (0, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "not COCO"),
        (json.dumps(labels(bbox=[1, 2, 3])), "annotations.0.bbox"),
        (json.dumps(labels(image_id=9)), "annotation 0"),
        (json.dumps(labels("head", "sign")), "no category"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, text, cause):
    (tmp_path / "labels.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_coco_folder(tmp_path)
