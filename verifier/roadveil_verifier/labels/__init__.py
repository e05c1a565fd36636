"""Labels in: COCO, CVAT's XML, Pascal VOC, labelme and YOLO. Labels out: COCO."""

import re
from dataclasses import replace
from pathlib import Path

from roadveil_models.coco import read_json
from roadveil_models.errors import InputError
from roadveil_verifier.labels import coco, cvat, labelme, voc, yolo
from roadveil_verifier.labels.objects import LabelSet, PictureLabels
from roadveil_verifier.labels.xml_files import read_xml

_FRAME_FILE = re.compile(r"(?:(.*?)/)?(?:stream_(\d+)_)?frame_(\d{6,})(?:\.\w+)?", re.IGNORECASE)


def read_labels(path: Path) -> LabelSet:
    """Read a file, or a folder of them. The format is told from the content."""
    labels = LabelSet()
    if path.is_dir() or path.name.lower() in yolo.NAME_FILES:
        _read_folder(path if path.is_dir() else path.parent, labels)
    elif path.suffix.lower() == ".txt":
        yolo.read([path], path.parent, labels)
    elif not _read_file(path, path.parent, labels):
        raise InputError(f"{path}: not COCO, CVAT, VOC, labelme or YOLO labels")
    if not labels.pictures:
        raise InputError(f"{path}: labels no picture")
    if labels.other_classes and not any(picture.labels for picture in labels.pictures):
        names = ", ".join(list(labels.other_classes)[:5])
        raise InputError(f"{path}: no class is named 'face' or 'plate'; it has: {names}")
    return labels


def frame_file(source: str, stream: int, frame: int) -> str:
    """The name of a video's frame as a picture. Labelling tools keep it, so it leads back."""
    return f"{source}/{f'stream_{stream}_' if stream else ''}frame_{frame:06}.png"


def as_frame(picture: PictureLabels) -> PictureLabels | None:
    """The labels of a picture that is named as `frame_file` or CVAT names a frame."""
    named = _FRAME_FILE.fullmatch(picture.source)
    if not named:
        return None
    return replace(picture, source=named[1] or "", stream=int(named[2] or 0), frame=int(named[3]))


def _read_folder(folder: Path, labels: LabelSet) -> None:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    documents = [path for path in files if path.suffix.lower() in (".json", ".xml")]
    if not [path for path in documents if _read_file(path, folder, labels)]:
        yolo.read([path for path in files if path.suffix.lower() == ".txt"], folder, labels)


def _read_file(path: Path, root: Path, labels: LabelSet) -> bool:
    """False if it is a sound document that holds no labels."""
    name = path.relative_to(root).as_posix()
    if path.suffix.lower() == ".xml":
        element = read_xml(path)
        if element.tag not in ("annotation", "annotations"):
            return False
        (voc.read if element.tag == "annotation" else cvat.read)(element, path, name, labels)
    else:
        document = read_json(path)
        if not isinstance(document, dict) or not {"shapes", "images", "annotations"} & set(
            document
        ):
            return False
        (labelme.read if "shapes" in document else coco.read)(document, path, name, labels)
    labels.files.append(path)
    return True
