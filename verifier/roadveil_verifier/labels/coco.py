"""COCO, in and out."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import shapely
from pydantic import BaseModel, Field

from roadveil_models.boxes import Kind
from roadveil_models.coco import Coco, CocoAnnotation
from roadveil_verifier import shapes
from roadveil_verifier.documents import blaming
from roadveil_verifier.labels.objects import Label, LabelSet, PictureLabels

FORMAT_VERSION = 1


class _Image(BaseModel, coerce_numbers_to_str=True, allow_inf_nan=False):
    width: float | None = None
    height: float | None = None
    frame: int | None = Field(default=None, ge=0)
    stream: int = Field(default=0, ge=0)
    reviewed: bool = True
    camera: str | None = None


class _Outline(BaseModel):
    segmentation: list[list[float]] | list[float] | dict[str, Any] | None = None
    """Run-length masks are not read: their box stands for them."""
    attributes: dict[str, Any] | None = None
    """Where CVAT puts a box's rotation, and all that is not COCO's own."""


def read(document: Any, path: Path, _name: str, labels: LabelSet) -> None:
    for image, annotations in Coco.of(document, path).by_image(path):
        with blaming(f"{path}: image {image.id}"):
            own = _Image.model_validate(image.model_extra)
            found = [x for name, each in annotations for x in labels.label(name, *_object(each))]
        labels.pictures.append(
            PictureLabels(
                source=image.file_name.replace("\\", "/"),
                labels=found,
                frame=own.frame,
                stream=own.stream,
                size_wh=(own.width, own.height) if own.width and own.height else None,
                reviewed=own.reviewed,
                camera=own.camera,
            )
        )


def _object(annotation: CocoAnnotation) -> tuple[shapes.Shape, dict[str, Any]]:
    outline = _Outline.model_validate(annotation.model_extra)
    attributes = {"qualifies": annotation.qualifies, **(annotation.model_extra or {})}
    attributes |= outline.attributes or {}
    if annotation.iscrowd:
        attributes["qualifies"] = False
    if isinstance(outline.segmentation, list) and any(outline.segmentation):
        parts = outline.segmentation
        polygons = parts if isinstance(parts[0], list) else [parts]
        return shapely.union_all([shapes.polygon(points) for points in polygons]), attributes
    left, top, width, height = annotation.bbox
    degrees = float(str(attributes.get("rotation") or 0))
    return shapes.rectangle([left, top, left + width, top + height], degrees), attributes


def to_coco(pictures: Iterable[PictureLabels]) -> bytes:
    """A COCO file that `read` and pycocotools both take."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, picture in enumerate(pictures, 1):
        image: dict[str, Any] = {"id": number, "file_name": picture.source}
        if picture.size_wh:
            image["width"], image["height"] = picture.size_wh
        if picture.frame is not None:
            image |= {"frame": picture.frame, "stream": picture.stream}
        if picture.camera:
            image["camera"] = picture.camera
        images.append(image | {"reviewed": picture.reviewed})
        for label in picture.labels:
            annotations.append({"id": len(annotations) + 1, "image_id": number, **_fields(label)})
    document = {
        "info": {"description": "Roadveil labels", "version": FORMAT_VERSION},
        "categories": [{"id": kind + 1, "name": kind.label} for kind in Kind],
        "images": images,
        "annotations": annotations,
    }
    return json.dumps(document, ensure_ascii=False, indent=1).encode(errors="backslashreplace")


def _fields(label: Label) -> dict[str, Any]:
    left, top, right, bottom = label.shape.bounds
    is_box = label.shape.area >= label.shape.envelope.area * 0.9999
    outlines = [] if is_box else shapes.rings(label.shape)
    attributes = label.attributes.model_dump(exclude_defaults=True)
    attributes["qualifies"] = label.attributes.qualifies
    return {
        "category_id": label.kind + 1,
        "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
        "area": round(label.shape.area, 2),
        "iscrowd": 0,
        "segmentation": [points.round(2).ravel().tolist() for points in outlines],
        **attributes,
    }
