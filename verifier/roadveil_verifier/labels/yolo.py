"""YOLO's text files: boxes, oriented boxes and polygons, in shares of the picture's size."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml
from pydantic import BaseModel

from roadveil_models.errors import InputError
from roadveil_verifier import shapes
from roadveil_verifier.documents import blaming, read_text
from roadveil_verifier.labels.objects import UNIT_SIZE, Label, LabelSet, PictureLabels

NAME_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml")
_NOT_LABELS = ("train", "val", "valid", "validation", "test", "classes", "readme")
_MAX_SHARE = 1.5
_LABEL_FOLDERS = ("label", "obj_")
"""As in `labels/val`, `val/labels` and Darknet's `obj_train_data`."""


class _DataSet(BaseModel, coerce_numbers_to_str=True):
    names: list[str] | dict[int, str]


def read(files: Sequence[Path], root: Path, labels: LabelSet) -> None:
    files = [path for path in files if path.name.lower().split(".")[0] not in _NOT_LABELS]
    if not files:
        return
    names = _class_names(root, labels)
    labels.omits_empty = True
    for path in files:
        found = []
        for number, line in enumerate(read_text(path).splitlines(), 1):
            with blaming(f"{path}: line {number}"):
                found += _label(line.split(), names, labels) if line.strip() else []
        labels.files.append(path)
        name = path.relative_to(root).as_posix()
        labels.pictures.append(PictureLabels(name, found, size_wh=UNIT_SIZE))


def _label(words: list[str], names: dict[int, str], labels: LabelSet) -> list[Label]:
    number, *values = map(float, words)
    if number not in names:
        raise ValueError(f"class {words[0]} is not one of the {len(names)} that have a name")
    if len(values) < 4 or not (np.abs(values) <= _MAX_SHARE).all():
        raise ValueError(
            "needs a class, then a box or an outline in shares of the picture (0 to 1)"
        )
    if len(values) > 5:
        shape = shapes.polygon(values[: len(values) // 2 * 2])  # An odd one out is a confidence.
    else:
        x, y, width, height = values[:4]
        shape = shapes.rectangle([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
    return labels.label(names[int(number)], shape, {})


def _class_names(root: Path, labels: LabelSet) -> dict[int, str]:
    folders, own = [root, root / "labels"], root.resolve()
    for inner in (own, own.parent):  # Not any folder above: its names may be another set's.
        if inner.name.lower().startswith(_LABEL_FOLDERS):
            folders += [inner, inner.parent, inner.parent.parent]
    found = (folder / name for folder in folders for name in NAME_FILES)
    path = next((path for path in found if path.is_file()), None)
    if path is None:
        raise InputError(
            f"{root}: YOLO labels do not say which class is which; "
            "add a classes.txt with one name on each line"
        )
    labels.files.append(path)
    if path.suffix != ".yaml":
        return dict(enumerate(read_text(path).strip().splitlines()))
    with blaming(path):
        try:
            names = _DataSet.model_validate(yaml.safe_load(read_text(path))).names
        except yaml.YAMLError as error:
            raise ValueError(f"not YAML ({error})") from error
    return names if isinstance(names, dict) else dict(enumerate(names))
