"""Which frames of a video are judged, and against which frames of its original."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from roadveil.media.frame_picker import FramePicker, PickedFrame
from roadveil.overlap import map_ahead
from roadveil_models.boxes import Floats
from roadveil_verifier.inputs.alignment import Aligner
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.inputs.shots import Clip, Item, Place, Shot
from roadveil_verifier.inputs.sources import Source
from roadveil_verifier.profiles import Limits

_STEPS_TO_A_LABELLED_FRAME = 12

_Pair = tuple[PickedFrame, PickedFrame | None, bool]
"""A frame, its original if there is one, and whether the standard samples it."""


def on_grid(times_s: Floats, interval_s: float, end_s: float) -> list[int]:
    """The rows of the times that are nearest to the first and to each interval after it."""
    grid = np.arange(times_s[0], end_s + 1e-6, interval_s)
    after = times_s.searchsorted(grid).clip(max=len(times_s) - 1)
    before = (after - 1).clip(0)
    nearest = np.where(grid - times_s[before] <= times_s[after] - grid, before, after)
    return list(map(int, np.unique(nearest[np.abs(times_s[nearest] - grid) <= interval_s / 2])))


class VideoShots:
    """One camera of one source. Labels count the original's frames if there is one."""

    def __init__(self, source: Source, place: Place, limits: Limits) -> None:
        self._source, self._place, self._limits = source, place, limits
        self._anonymized, self._original = (
            file.read(partial(FramePicker, camera=place.stream)) if file else None
            for file in (source.anonymized, source.original)
        )
        shown = self._anonymized or self._original
        assert shown is not None
        self._shown, self._labelled = shown, self._original or shown
        self._aligner = (
            Aligner(shown, self._original) if self._anonymized and self._original else None
        )
        self._labels = {
            frame: labels
            for (stream, frame), labels in (source.labels or {}).items()
            if stream == place.stream
        }

    def items(self, every_frame: bool) -> Iterator[Item]:
        is_long = _seconds(self._shown) >= self._limits.clip_s.value - self._shown.step_s / 2
        if not is_long:
            yield Remark("short_clip", self._place.source)
        starts_at_s, seen = None, set()
        with closing(self._shown), closing(self._labelled):
            pairs = self._by_time if self._source.labels is None else self._by_labels
            for item in pairs(every_frame):
                if isinstance(item, Remark):
                    yield item
                    continue
                frame, original, is_sampled = item
                if starts_at_s is None and original and self._anonymized:
                    starts_at_s = round(original.time_s - frame.time_s, 3)
                # A video that freezes or loops shows no more by being long.
                moment = (original or frame).number
                yield self._shot(frame, original, is_long and is_sampled and moment not in seen)
                seen |= {moment} if is_sampled else set()
        yield self._clip(starts_at_s)

    def _by_time(self, every_frame: bool) -> Iterator[_Pair | Remark]:
        times_s = self._shown.times_s
        sampled = on_grid(times_s, self._limits.interval_s.value, float(times_s[-1]))
        numbers, is_sampled = range(len(times_s)) if every_frame else sampled, set(sampled)
        with map_ahead(self._shown.pick, numbers, threads=1, ahead=2) as frames:
            for number, frame in zip(numbers, frames, strict=True):
                if frame is None:
                    yield self._undecodable(number)
                elif not self._aligner:
                    yield frame, frame if self._original else None, number in is_sampled
                elif original := self._aligner.original_of(frame) or self._in_step_with(number):
                    yield frame, original, number in is_sampled
                else:
                    yield Remark("other_content", self._place.source, number)

    def _in_step_with(self, number: int) -> PickedFrame | None:
        is_in_step = self._source.may_hide_all and len(self._shown) == len(self._labelled)
        return self._labelled.pick(number) if is_in_step else None

    def _by_labels(self, every_frame: bool) -> Iterator[_Pair | Remark]:
        name, times_s = self._place.source, self._labelled.times_s
        numbers = sorted(self._labels)
        if not numbers or any(p.frame is None for p in self._labels.values()):
            yield Remark(
                "labels_do_not_fit" if numbers else "not_labelled",
                name,
                detail="no 'frame'" if numbers else "",
            )
            return
        if numbers[-1] >= len(times_s):
            yield Remark("labels_do_not_fit", name, numbers[-1], f"0..{len(times_s) - 1}")
            return
        interval_s = self._limits.interval_s.value
        rows = on_grid(times_s[numbers], interval_s, times_s[numbers[-1]] + interval_s / 4)
        sampled = {numbers[row] for row in rows}
        for number in numbers if every_frame else sorted(sampled):
            if self._aligner:
                pair = self._showing(number, self._aligner)
                yield pair if isinstance(pair, Remark) else (*pair, number in sampled)
            elif frame := self._shown.pick(number):
                yield frame, frame if self._original else None, number in sampled
            else:
                yield self._undecodable(number)

    def _showing(self, wanted: int, aligner: Aligner) -> tuple[PickedFrame, PickedFrame] | Remark:
        """The anonymized frame that shows a frame of the original. Each try narrows the next."""
        first, last = 0, len(self._shown) - 1
        for _ in range(_STEPS_TO_A_LABELLED_FRAME):
            number = self._shown.nearest(aligner.expected_time(self._labelled.times_s[wanted]))
            if first > last:
                break
            number = min(max(number, first), last)
            if (frame := self._shown.pick(number)) is None:
                return self._undecodable(number)
            if (original := aligner.original_of(frame, preferred=wanted)) is None:
                return Remark("other_content", self._place.source, number)
            if original.number == wanted:
                return frame, original
            first, last = (number + 1, last) if original.number < wanted else (first, number - 1)
        return Remark("dropped", self._place.source, wanted)

    def _undecodable(self, number: int) -> Remark:
        return Remark("unreadable", self._place.source, number, "the frame cannot be decoded")

    def _shot(self, frame: PickedFrame, original: PickedFrame | None, in_sample: bool) -> Shot:
        claims = (self._source.claims or {}).get(self._place.stream)
        return Shot(
            place=replace(
                self._place,
                frame=frame.number,
                time_s=round(frame.time_s, 6),
                original_frame=original.number if original else None,
            ),
            anonymized=frame.bgr if self._anonymized else None,
            original=original.bgr if original else None,
            labels=self._labels[(original or frame).number] if self._labels else None,
            claims=claims.at(frame.number, frame.time_s, self._shown.step_s) if claims else None,
            in_sample=in_sample,
            progress=frame.number / len(self._shown),
        )

    def _clip(self, starts_at_s: float | None) -> Clip:
        return Clip(
            source=self._place.source,
            camera=self._place.camera,
            stream=self._place.stream,
            seconds=_seconds(self._shown),
            frames=len(self._shown),
            step_s=self._shown.step_s,
            is_deleted=not self._anonymized,
            original_seconds=_seconds(self._original) if self._original else None,
            original_frames=len(self._original) if self._original else None,
            starts_at_s=starts_at_s,
        )


def _seconds(video: FramePicker) -> float:
    return round(float(video.times_s[-1]) + video.step_s, 3)
