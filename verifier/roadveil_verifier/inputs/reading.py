"""From a source to its shots."""

from collections.abc import Iterator
from functools import partial

from roadveil.media.frame_picker import count_cameras
from roadveil.media.pictures import read_bgr
from roadveil_models.errors import InputError
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.inputs.shots import Item, Place, Shot
from roadveil_verifier.inputs.sources import Source
from roadveil_verifier.inputs.video_shots import VideoShots
from roadveil_verifier.profiles import Limits


def shots_of(source: Source, limits: Limits, every_frame: bool) -> Iterator[Item]:
    """A file that cannot be read gives a remark, after whatever could be read."""
    name, files = source.name.relative, [f for f in (source.anonymized, source.original) if f]
    if not source.anonymized:
        yield Remark("deleted", name)
    try:
        if not source.is_video:
            yield _picture(source)
            return
        counts = [file.read(count_cameras) for file in files]
        for stream in range(min(counts, default=0)):
            camera = f"{source.camera}#{stream}" if max(counts) > 1 else source.camera
            place = Place(name, camera, stream)
            yield from VideoShots(source, place, limits).items(every_frame)
        if len(set(counts)) > 1:
            lacking = f"{name}#{min(counts)}"
            yield Remark("no_original" if counts[0] > counts[1] else "no_anonymized", lacking)
        if not files:
            yield Remark("no_anonymized", name)
    except InputError as error:
        yield Remark("unreadable", name, detail=str(error))


def _picture(source: Source) -> Shot:
    anonymized, original = (
        partial(file.read, read_bgr) if file else None
        for file in (source.anonymized, source.original)
    )
    labels = next(iter(source.labels.values())) if source.labels else None
    claims = source.claims[0].of_picture() if source.claims and 0 in source.claims else None
    return Shot(Place(source.name.relative, source.camera), anonymized, original, labels, claims)
