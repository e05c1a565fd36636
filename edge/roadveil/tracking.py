"""Tracking that only ever adds masks.

Every sure detection is masked where it was seen. Beyond that, a track carries its mask back
before its first sighting, over gaps, and on after its last, and weak detections keep it going.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind, centres_xy, sizes_wh
from roadveil_models.detector import SURE

_REACH_PER_SIGHTING_S = 0.1
"""One sighting may be a mistake, so its mask reaches less far than a steady track's."""
_TIMING_DOUBT_S = 0.035
"""An unseen object is masked wherever it is expected this much earlier or later."""
_GROWTH_PER_S = 0.5
"""Of its size, on each side, for as long as an object has been unseen."""
_SPEED_SPAN_S = 0.2
_SURE_GATE = 2.0
_WEAK_GATE = 0.8
"""How far from where it was expected an object may turn up, in its own lengths."""
_MAX_SIZE_RATIO = 2.0
_TOLERANCE_S = 1e-3


@dataclass(frozen=True)
class Tracked:
    """Where an object is, or may be, in one frame."""

    kind: Kind
    xyxy: Floats
    track: int
    score: float


def as_tracked(found: Detections) -> list[Tracked]:
    """The objects of a still, each with a track of its own."""
    rows = enumerate(zip(found.kinds, found.xyxy, found.scores.tolist(), strict=True), 1)
    return [Tracked(Kind(kind), xyxy, number, score) for number, (kind, xyxy, score) in rows]


@dataclass
class _Track:
    kind: Kind
    number: int | None = None
    """Given at the first sure sighting. Until then the track masks nothing."""
    sightings: int = 0
    times: list[float] = field(default_factory=list)
    boxes: list[Floats] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    def expected(self, time: float) -> Floats:
        """Between sightings, on the line that joins them; outside, at the speed of the nearest."""
        after = bisect_left(self.times, time)
        if 0 < after < len(self.times):
            share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
            return self.boxes[after - 1] * (1 - share) + self.boxes[after] * share
        if after == 0:
            end, other = 0, bisect_left(self.times, self.times[0] + _SPEED_SPAN_S) - 1
            other = min(max(other, 1), len(self.times) - 1)
        else:
            end, other = -1, bisect_left(self.times, self.times[-1] - _SPEED_SPAN_S)
            other = max(min(other, len(self.times) - 2), 0)
        span = self.times[end] - self.times[other]
        if not span:
            return self.boxes[end]
        speed = (centres_xy(self.boxes[end]) - centres_xy(self.boxes[other])) / span
        return self.boxes[end] + np.concatenate([speed, speed]) * (time - self.times[end])


class Tracker:
    """Give it detections in order of time, and ask for a frame once `look_ahead_s` more is in."""

    def __init__(self, look_ahead_s: float) -> None:
        self._look_ahead_s = look_ahead_s
        self._tracks: list[_Track] = []
        self._numbers = 0

    def add(self, time: float, found: Detections) -> None:
        """Note what was found in the frame at `time`, which is later than any before."""
        owners = self._match(time, found)
        for row in range(len(found)):
            track = owners.get(row)
            if track is None:
                track = _Track(Kind(found.kinds[row]))
                self._tracks.append(track)
            track.sightings += 1
            track.times.append(time)
            track.boxes.append(found.xyxy[row])
            track.scores.append(float(found.scores[row]))
            if track.number is None and found.scores[row] >= SURE:
                self._numbers += 1
                track.number = self._numbers

    def objects_at(self, time: float) -> list[Tracked]:
        """What to mask in the frame at `time`. Earlier frames cannot be asked for afterwards."""
        self._forget(time - self._look_ahead_s - _SPEED_SPAN_S)
        return [tracked for track in self._tracks for tracked in self._place(track, time)]

    def end_tracks(self) -> None:
        self._tracks = []

    def _forget(self, before: float) -> None:
        self._tracks = [track for track in self._tracks if track.times[-1] >= before]
        for track in self._tracks:
            stale = max(0, bisect_left(track.times, before) - 1)
            del track.times[:stale], track.boxes[:stale], track.scores[:stale]

    def _place(self, track: _Track, time: float) -> Iterator[Tracked]:
        if track.number is None:
            return
        after = bisect_left(track.times, time)
        sides = range(max(after - 1, 0), min(after + 1, len(track.times)))
        nearest = min(sides, key=lambda place: abs(track.times[place] - time))
        unseen_s = abs(track.times[nearest] - time)
        reach_s = min(self._look_ahead_s, track.sightings * _REACH_PER_SIGHTING_S)
        if unseen_s > reach_s + _TOLERANCE_S and len(sides) == 1:
            return
        box = track.boxes[nearest]
        if unseen_s:
            early, late = (track.expected(time + sign * _TIMING_DOUBT_S) for sign in (-1, 1))
            growth = sizes_wh(box) * _GROWTH_PER_S * unseen_s
            corners = np.minimum(early, late)[:2] - growth, np.maximum(early, late)[2:] + growth
            box = np.concatenate(corners)
        yield Tracked(track.kind, box, track.number, track.scores[nearest])

    def _match(self, time: float, found: Detections) -> dict[int, _Track]:
        """Pair detections with tracks, nearest first."""
        oldest = time - 2 * self._look_ahead_s
        alive = [track for track in self._tracks if track.times[-1] >= oldest]
        if not alive or not len(found):
            return {}
        expected = np.array([track.expected(time) for track in alive])
        lengths, found_lengths = sizes_wh(expected).max(axis=1), sizes_wh(found.xyxy).max(axis=1)
        offsets = centres_xy(found.xyxy)[:, None] - centres_xy(expected)[None]
        distance = np.linalg.norm(offsets, axis=2) / lengths
        mismatch = np.abs(np.log(found_lengths[:, None] / lengths))
        # Only a track that has no speed yet may jump: any other would be stolen by a neighbour.
        may_jump = (found.scores >= SURE)[:, None] & [track.sightings == 1 for track in alive]
        possible = distance <= np.where(may_jump, _SURE_GATE, _WEAK_GATE)
        possible &= mismatch <= np.log(_MAX_SIZE_RATIO)
        possible &= found.kinds[:, None] == [track.kind for track in alive]
        unconfirmed = np.array([track.number is None for track in alive])
        cost = distance + mismatch + 0.3 * unconfirmed + 0.3 * (found.scores < SURE)[:, None]
        owners: dict[int, _Track] = {}
        taken = set()
        for row, column in np.argwhere(possible)[np.argsort(cost[possible])].tolist():
            if row not in owners and column not in taken:
                owners[row] = alive[column]
                taken.add(column)
        return owners
