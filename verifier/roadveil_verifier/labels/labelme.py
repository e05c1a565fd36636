"""labelme's JSON, and X-AnyLabeling's: one file for each picture."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from roadveil_models.coco import kind_named
from roadveil_verifier import shapes
from roadveil_verifier.documents import blaming
from roadveil_verifier.labels.objects import LabelSet, PictureLabels


class _Shape(BaseModel):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    difficult: bool = False
    flags: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None


class _File(BaseModel, allow_inf_nan=False):
    shapes: list[_Shape]
    width: float | None = Field(default=None, alias="imageWidth")
    height: float | None = Field(default=None, alias="imageHeight")


def read(document: Any, path: Path, name: str, labels: LabelSet) -> None:
    found = []
    with blaming(path):
        file = _File.model_validate(document)
        for shape in file.shapes:
            attributes = {
                "track": shape.group_id,
                **(shape.flags or {}),
                **(shape.attributes or {}),
            }
            if shape.difficult:
                attributes["qualifies"] = False
            if kind_named(shape.label) is None:
                labels.other_classes[shape.label] += 1
            else:
                found += labels.label(shape.label, _outline(shape), attributes)
    labels.omits_empty = True
    size_wh = (file.width, file.height) if file.width and file.height else None
    labels.pictures.append(PictureLabels(name, found, size_wh=size_wh))


def _outline(shape: _Shape) -> shapes.Shape:
    points = np.array(shape.points)
    if shape.shape_type in ("line", "linestrip", "point", "points"):
        raise ValueError(f"a {shape.shape_type} has no area; draw a rectangle, circle or polygon")
    if len(points) != 2:
        return shapes.polygon(points)
    if shape.shape_type == "circle":
        radius = math.dist(*points)
        return shapes.ellipse([*(points[0] - radius), *(points[0] + radius)])
    return shapes.rectangle(points.ravel())
