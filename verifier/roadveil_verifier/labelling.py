"""`label`: automatic labels for originals, ready for review in any labelling tool."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2

from roadveil.batch import Progress
from roadveil_models.errors import InputError
from roadveil_verifier.blind.search import search_blind
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.inputs.shots import Shot
from roadveil_verifier.inputs.sources import Inventory, Source, list_media
from roadveil_verifier.labels import frame_file
from roadveil_verifier.labels.automatic import label_shot
from roadveil_verifier.labels.objects import PictureLabels
from roadveil_verifier.measuring import map_shots
from roadveil_verifier.models import load_models
from roadveil_verifier.profiles import DEFAULT_PROFILE, read_profile
from roadveil_verifier.report import files
from roadveil_verifier.verification import PathLike, as_paths


@dataclass(frozen=True)
class Labelling:
    file: Path
    """COCO."""
    pictures: list[PictureLabels]
    unreadable: list[Remark]


def label(
    originals: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    profile: PathLike = DEFAULT_PROFILE,
    anonymized: bool = False,
    every_frame: bool = False,
    threads: int | None = None,
    on_progress: Progress | None = None,
) -> Labelling:
    """Write `labels.json` into `output`, and each video's sampled frames into `output/images`.

    With `anonymized`, the footage is masked, and objects are proposed under the masks too.
    """
    folder, limits, inventory = Path(output), read_profile(os.fspath(profile)).limits, Inventory()
    media = list_media(as_paths(originals), inventory, folder, folder / "images")
    files.prepare_folder(folder)
    models = load_models()

    def work(shot: Shot) -> PictureLabels | Remark:
        assert shot.original
        try:
            bgr, place = shot.original(), shot.place
        except InputError as error:
            return Remark("unreadable", shot.place.source, detail=str(error))
        if anonymized:
            labelled = search_blind(bgr, models, limits).labels(place)
        else:
            labelled = label_shot(place, bgr, models, limits)
        if labelled.frame is None:
            return labelled
        name = frame_file(place.source, place.stream, place.frame)
        files.write_bytes(folder / "images" / name, cv2.imencode(".png", bgr)[1].tobytes())
        return replace(labelled, source=name, frame=None)

    sources = [Source(file.name, None, file) for file in media]
    results = [
        *inventory.remarks,
        *map_shots(work, sources, limits, every_frame, threads, on_progress),
    ]
    pictures = [result for result in results if isinstance(result, PictureLabels)]
    unreadable = [r for r in results if isinstance(r, Remark) and r.code == "unreadable"]
    if not pictures:
        raise InputError(unreadable[0].detail if unreadable else "there is no picture or video")
    return Labelling(files.write_labels(pictures, folder), pictures, unreadable)
