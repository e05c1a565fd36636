"""Makes small test sets from the drawn street, masked by plain OpenCV code."""

import json
from functools import cache

import cv2
import numpy as np

from roadveil_models.boxes import Kind
from roadveil_verifier import verify
from roadveil_verifier.street import street_frame

SIZE = (1280, 720)
SMALL_LIMITS = {
    "pictures": 3,
    "objects": 2,
    "camera_pictures": 1,
    "video_s": 2,
    "video_frames": 3,
    "clip_s": 1,
    "interval_s": 0.5,
    "camera_s": 1,
}


@cache
def street(number):
    """BGR, and for two faces and three plates a kind and a box in whole pixels."""
    bgr, found = street_frame(number)
    boxes = found.xyxy.round().clip(0, SIZE * 2).astype(int).tolist()
    kinds = [Kind(kind).label for kind in found.kinds]
    return bgr, [
        (kind, tuple(box)) for kind, box in zip(kinds, boxes, strict=True) if box[2] > box[0]
    ]


def counted(objects, kind):
    side = {"face": 32, "plate": 16}[kind]
    return [
        box for own, box in objects if own == kind and min(box[2] - box[0], box[3] - box[1]) >= side
    ]


def fill(region):
    region[:] = 0


def blur(strength=3):
    def paint(region):
        region[:] = cv2.GaussianBlur(region, (0, 0), min(region.shape[:2]) / strength)

    return paint


def mosaic(region):
    height, width = region.shape[:2]
    cells = (
        max(1, round(3 * width / min(width, height))),
        max(1, round(3 * height / min(width, height))),
    )
    coarse = cv2.resize(region, cells, interpolation=cv2.INTER_AREA)
    region[:] = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)


def masked(bgr, boxes, paint=fill, margin=3):
    bgr = bgr.copy()
    for left, top, right, bottom in boxes:
        paint(bgr[max(0, top - margin) : bottom + margin, max(0, left - margin) : right + margin])
    return bgr


def hide_all(bgr, objects):
    return masked(bgr, [box for _, box in objects])


def save(path, bgr):
    path.parent.mkdir(parents=True, exist_ok=True)
    quality = [cv2.IMWRITE_JPEG_QUALITY, 85] if path.suffix == ".jpg" else []
    cv2.imencode(path.suffix, bgr, quality)[1].tofile(path)
    return path


def coco(pictures):
    """From (an image's keys, its objects) to a COCO document."""
    images, annotations = [], []
    for number, (image, objects) in enumerate(pictures):
        images.append({"id": number, "width": SIZE[0], "height": SIZE[1], **image})
        for kind, (left, top, right, bottom) in objects:
            bbox = [left, top, right - left, bottom - top]
            annotations.append({"image_id": number, "category_id": kind, "bbox": bbox})
    categories = [{"id": kind.label, "name": kind.label} for kind in Kind]
    return {"categories": categories, "images": images, "annotations": annotations}


def write_json(path, document):
    path.write_text(json.dumps(document, ensure_ascii=False), "utf-8")
    return path


def write_profile(folder, extends="caamtb77", **limits):
    """The standard's rules, with a sample that a test can afford."""
    lines = [f"{name} = {value}" for name, value in (SMALL_LIMITS | limits).items()]
    (folder / "small.toml").write_text("\n".join([f'extends = "{extends}"', "[limits]", *lines]))
    return folder / "small.toml"


class Pictures:
    """`original/`, `anonymized/` and `labels.json` in a folder."""

    def __init__(self, folder, hide=hide_all, names=("a", "b", "c")):
        self.folder, self.objects = folder, []
        self.original, self.anonymized = folder / "original", folder / "anonymized"
        pictures = []
        for place, name in enumerate(names):
            bgr, objects = street(60 + 4 * place)
            save(self.original / f"{name}.png", bgr)
            save(self.anonymized / f"{name}.jpg", hide(bgr, objects))
            pictures.append(({"file_name": f"{name}.png"}, objects))
            self.objects += objects
        self.coco = coco(pictures)
        self.labels = write_json(folder / "labels.json", self.coco)

    def count(self, kind):
        return len(counted(self.objects, kind))

    def verify(self, **options):
        usual = {"original": self.original, "labels": self.labels}
        options.setdefault("profile", None)
        options["profile"] = options["profile"] or write_profile(self.folder)
        return verify(self.anonymized, self.folder / "report", **usual | options).report


def unmet(report):
    return {clause.name for clause in report.clauses if clause.status in ("fail", "incomplete")}


def codes(report):
    return sorted(remark.code for remark in report.remarks)


def with_traffic(bgr, number):
    """Something large that moves, so that every frame differs from its neighbours."""
    pattern = np.random.default_rng(0).integers(0, 255, (10, 200, 3), np.uint8)
    strip = cv2.resize(pattern, (2400, 120), interpolation=cv2.INTER_CUBIC)
    bgr = bgr.copy()
    bgr[:120] = strip[:, number * 9 : number * 9 + bgr.shape[1]]
    return bgr
