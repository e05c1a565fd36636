"""Reading unlabelled footage, and folders of portraits, for a score."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from roadveil.batch import Progress
from roadveil.canvas import Canvas
from roadveil.masking import find_in_picture
from roadveil.media.frame_picker import FramePicker
from roadveil.media.pictures import read_bgr
from roadveil_models.boxes import Kind, areas
from roadveil_models.detector import Detector
from roadveil_models.errors import InputError
from roadveil_models.yuv import resize
from roadveil_verifier.capability.reversal.lineups import CANDIDATES
from roadveil_verifier.capability.sample import Sample
from roadveil_verifier.capability.tiles import Tile, cut_tile
from roadveil_verifier.ground_truth.comparable import comparable
from roadveil_verifier.inputs.remarks import UNJUDGED, NotJudged, Remark
from roadveil_verifier.inputs.shots import Shot
from roadveil_verifier.inputs.sources import Inventory, Source, list_media
from roadveil_verifier.measuring import map_shots
from roadveil_verifier.profiles import Limit, read_profile

Item = TypeVar("Item")

MOST_SEARCHED = 200
_SHORTEST_INTERVAL_S = 0.5
_MOST_PORTRAITS = 10
"""Of one person."""
_LEAST_PEOPLE = 5


def spread_over(items: Sequence[Item], most: int) -> list[Item]:
    count = min(len(items), most)
    return [items[place * len(items) // count] for place in range(count)]


def draw_sample(
    sources: Sequence[Source], detector: Detector, threads: int, on_progress: Progress | None
) -> tuple[Sample, list[Remark]]:
    """Every source has an original. The remarks name what could not be used."""
    sample = Sample()

    def work(shot: Shot) -> Remark | None:
        assert shot.original
        try:
            bgr, anonymized = shot.original(), shot.anonymized and shot.anonymized()
        except InputError as error:
            return Remark("unreadable", shot.place.source, detail=str(error))
        is_unlike = False
        if anonymized is not None:
            try:
                anonymized = comparable(anonymized, bgr).anonymized
            except NotJudged:  # It may be the wrong file, or a method that hides all.
                anonymized, is_unlike = resize(anonymized, (bgr.shape[1], bgr.shape[0])), True
        objects = find_in_picture(Canvas((bgr,), "bgr"), detector)
        sample.offer(shot.place, bgr, anonymized, objects, is_unlike)
        return None

    interval_s = max(_SHORTEST_INTERVAL_S, sum(map(_seconds, sources)) / MOST_SEARCHED)
    limits = read_profile().limits.model_copy(update={"interval_s": Limit(value=interval_s)})
    sources = [replace(source, may_hide_all=True) for source in sources]
    results = map_shots(work, sources, limits, False, threads, on_progress)
    return sample, [r for r in results if isinstance(r, Remark) and r.code in UNJUDGED]


def read_people(folder: Path, detector: Detector) -> list[list[Tile]]:
    """A folder for each person, with two or more portraits. The largest face is the person's."""
    files = defaultdict(list)
    for file in list_media([folder], Inventory()):
        if len(file.name.parts) > 1 and not Source(file.name, file).is_video:
            files[file.name.parts[0]].append(file)
    people = [own[:_MOST_PORTRAITS] for own in files.values() if len(own) > 1][:CANDIDATES]
    if len(people) < _LEAST_PEOPLE:
        raise InputError(
            f"{folder}: needs a folder for each of {_LEAST_PEOPLE} people or more, "
            "with two pictures or more in each"
        )

    def portrait(path: Path) -> Tile:
        bgr = read_bgr(path)
        found = find_in_picture(Canvas((bgr,), "bgr"), detector)
        faces = found.xyxy[found.kinds == Kind.FACE]
        all_of_it = np.array([0.0, 0, bgr.shape[1], bgr.shape[0]])
        return cut_tile(bgr, Kind.FACE, faces[areas(faces).argmax()] if len(faces) else all_of_it)

    return [[file.read(portrait) for file in own] for own in people]


def _seconds(source: Source) -> float:
    """0 for a picture, and for a file whose fault is named when it is read."""
    if source.is_video and source.original:
        with suppress(InputError, OSError), closing(FramePicker(source.original.path)) as video:
            return float(video.times_s[-1])
    return 0
