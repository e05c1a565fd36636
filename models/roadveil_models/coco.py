"""Reading COCO labels."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from roadveil_models.boxes import Flags, Floats, Ints, Kind
from roadveil_models.errors import InputError

_KINDS_BY_NAME = {
    **dict.fromkeys(["face", "faces", "humanface", "人脸", "脸"], Kind.FACE),
    **dict.fromkeys(["plate", "plates", "licenseplate", "licenceplate"], Kind.PLATE),
    **dict.fromkeys(["numberplate", "vehicleregistrationplate", "车牌", "号牌"], Kind.PLATE),
}


@dataclass(frozen=True)
class LabelledPicture:
    """A picture and its objects, one row each."""

    path: Path
    xyxy: Floats
    kinds: Ints
    ignored: Flags
    """COCO's `iscrowd`: a region that is neither an object to find nor background."""
    qualifies: Flags
    """Whether a standard counts the object. One that does not is neither hit nor miss."""


class _Category(BaseModel):
    id: int | str
    name: str


class _Image(BaseModel):
    id: int | str
    file_name: str


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool = False
    qualifies: bool = True


class _Labels(BaseModel):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Annotation]


def read_coco_folder(folder: Path) -> list[LabelledPicture]:
    """Read `folder/labels.json`, whose pictures are in `folder/images`.

    Categories other than faces and plates are left out.
    """
    path = folder / "labels.json"
    labels = _parse(path)
    kinds = {
        str(category.id): _KINDS_BY_NAME.get("".join(filter(str.isalpha, category.name.lower())))
        for category in labels.categories
    }
    if all(kind is None for kind in kinds.values()):
        raise InputError(f"{path}: no category is named 'face' or 'plate'")
    image_ids = {str(image.id) for image in labels.images}
    by_image = defaultdict(list)
    for row, label in enumerate(labels.annotations):
        if str(label.image_id) not in image_ids or str(label.category_id) not in kinds:
            raise InputError(f"{path}: annotation {row} names an image or category not listed")
        if kinds[str(label.category_id)] is not None and min(label.bbox[2:]) > 0:
            by_image[str(label.image_id)].append(label)

    pictures = []
    for image in labels.images:
        own = by_image[str(image.id)]
        xyxy = np.array([label.bbox for label in own], np.float32).reshape(-1, 4)
        xyxy[:, 2:] += xyxy[:, :2]
        pictures.append(
            LabelledPicture(
                path=folder / "images" / image.file_name.replace("\\", "/"),
                xyxy=xyxy,
                kinds=np.array([kinds[str(label.category_id)] for label in own], np.int64),
                ignored=np.array([label.iscrowd for label in own], bool),
                qualifies=np.array([label.qualifies and not label.iscrowd for label in own], bool),
            )
        )
    return pictures


def _parse(path: Path) -> _Labels:
    try:
        return _Labels.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}: not COCO labels ({place}: {first['msg']})") from error
    except ValueError as error:
        raise InputError(f"{path}: not JSON ({error})") from error
