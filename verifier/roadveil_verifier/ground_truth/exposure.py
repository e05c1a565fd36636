"""Exposure per track: one frame that shows a face is enough to know who it was."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from roadveil.tracking import Tracker
from roadveil_models.boxes import Detections, Kind
from roadveil_verifier.ground_truth.results import Judged, ObjectResult
from roadveil_verifier.inputs.shots import Clip
from roadveil_verifier.shapes import Box

_UNSEEN_S = 0.5
"""Half of the longest gap after which an object is still the same one."""


@dataclass(frozen=True)
class Track:
    """One person or car, counted in the frames in which it qualifies."""

    source: str
    stream: int
    kind: Kind
    frames: int
    exposed_frames: int
    """Those in which it is a miss or a finding."""
    exposed_s: float
    first_frame: int
    box: Box
    """Both where it is first exposed, or else first seen."""


def tracks(judged: Sequence[Judged], clips: Sequence[Clip]) -> list[Track]:
    """`judged` holds every frame, in order."""
    by_video = defaultdict(list)
    for frame in judged:
        by_video[frame.place.source, frame.place.stream].append(frame)
    return [
        _track(clip, sightings)
        for clip in clips
        for sightings in _linked(by_video[clip.source, clip.stream])
    ]


def _linked(frames: Sequence[Judged]) -> Iterator[list[tuple[int, ObjectResult]]]:
    """By the labels' own track, or else by where objects are."""
    tracker = Tracker(_UNSEEN_S)
    sightings: dict[tuple[Kind, str | int], list[tuple[int, ObjectResult]]] = defaultdict(list)
    for frame in frames:
        loose = [found for found in frame.objects if found.track is None]
        xyxy = np.array([found.box for found in loose], np.float32).reshape(-1, 4)
        kinds = np.array([found.kind for found in loose], int)
        time_s = frame.place.time_s or 0
        tracker.add(time_s, Detections(xyxy, kinds, np.ones(len(loose))))
        numbers = {(t.kind, tuple(t.xyxy.tolist())): t.track for t in tracker.objects_at(time_s)}
        for found in frame.objects:
            if found.qualifies:
                name = numbers[found.kind, found.box] if found.track is None else found.track
                sightings[found.kind, name].append((frame.place.frame, found))
    return iter(sightings.values())


def _track(clip: Clip, sightings: list[tuple[int, ObjectResult]]) -> Track:
    exposed = [(frame, found) for frame, found in sightings if found.check or not found.is_hit]
    frame, first = (exposed or sightings)[0]
    seconds = round(len(exposed) * clip.step_s, 3)
    return Track(
        clip.source,
        clip.stream,
        first.kind,
        len(sightings),
        len(exposed),
        seconds,
        frame,
        first.box,
    )
