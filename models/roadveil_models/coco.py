"""Reading COCO labels."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from roadveil_models.boxes import Flags, Floats, Ints, Kind
from roadveil_models.errors import InputError, first_fault

_KINDS_BY_NAME = {
    **dict.fromkeys(["face", "faces", "humanface", "人脸", "人臉", "脸"], Kind.FACE),
    **dict.fromkeys(["plate", "plates", "licenseplate", "licenceplate", "lp"], Kind.PLATE),
    **dict.fromkeys(["licenseplates", "licenceplates", "licence", "license"], Kind.PLATE),
    **dict.fromkeys(["numberplate", "vehicleregistrationplate", "carplate"], Kind.PLATE),
    **dict.fromkeys(["车牌", "車牌", "号牌", "牌照", "汽车号牌"], Kind.PLATE),
}


def kind_named(name: str) -> Kind | None:
    """The kind that a category's name means, in any case and spelling; None for other things."""
    return _KINDS_BY_NAME.get("".join(filter(str.isalpha, normalize("NFKC", name).lower())))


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


class CocoImage(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: int | str
    file_name: str


class CocoAnnotation(BaseModel):
    model_config = ConfigDict(extra="allow")

    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool = False
    qualifies: bool = True


class Coco(BaseModel):
    """A COCO file. Keys that are not named here are kept for those who know them."""

    categories: list[_Category]
    images: list[CocoImage]
    annotations: list[CocoAnnotation]

    @classmethod
    def of(cls, document: Any, path: Path) -> "Coco":
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise InputError(f"{path}: not COCO labels ({first_fault(error)})") from error

    def by_image(self, path: Path) -> Iterator[tuple[CocoImage, list[tuple[str, CocoAnnotation]]]]:
        """Each image, with its annotations and their categories' names."""
        names = {str(category.id): category.name for category in self.categories}
        if all(kind_named(name) is None for name in names.values()):
            raise InputError(f"{path}: no category is named 'face' or 'plate'")
        image_ids = {str(image.id) for image in self.images}
        if len(image_ids) < len(self.images) or len(names) < len(self.categories):
            raise InputError(f"{path}: two images, or two categories, have the same id")
        own = defaultdict(list)
        for row, label in enumerate(self.annotations):
            if str(label.image_id) not in image_ids or str(label.category_id) not in names:
                raise InputError(f"{path}: annotation {row} names an image or category not listed")
            own[str(label.image_id)].append((names[str(label.category_id)], label))
        return ((image, own[str(image.id)]) for image in self.images)


def read_coco_folder(folder: Path) -> list[LabelledPicture]:
    """Read `folder/labels.json`, whose pictures are in `folder/images`.

    Categories other than faces and plates are left out.
    """
    path, pictures = folder / "labels.json", []
    for image, named in Coco.of(read_json(path), path).by_image(path):
        named = [(n, a) for n, a in named if kind_named(n) is not None and min(a.bbox[2:]) > 0]
        own = [label for _, label in named]
        xyxy = np.array([label.bbox for label in own], np.float32).reshape(-1, 4)
        xyxy[:, 2:] += xyxy[:, :2]
        pictures.append(
            LabelledPicture(
                path=folder / "images" / image.file_name.replace("\\", "/"),
                xyxy=xyxy,
                kinds=np.array([kind_named(name) for name, _ in named], np.int64),
                ignored=np.array([label.iscrowd for label in own], bool),
                qualifies=np.array([label.qualifies and not label.iscrowd for label in own], bool),
            )
        )
    return pictures


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not JSON in UTF-8; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON ({error})") from error
