"""An object's next frames in a pair of videos."""

from collections.abc import Mapping
from contextlib import closing
from itertools import groupby

import cv2
import numpy as np

from roadveil.media.frame_picker import FramePicker
from roadveil_models.boxes import Floats, Pixels, around, centres_xy, sizes_wh
from roadveil_models.yuv import resize
from roadveil_verifier.capability.reversal.lineups import Frames
from roadveil_verifier.capability.reversal.views import FRAMES
from roadveil_verifier.capability.tiles import Tile, cut_tile, inside, part
from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.inputs.sources import Source

_STILL_THE_SAME = 0.6
"""The correlation with its first frame down to which an object is followed."""
_SEARCHED = 2
"""In the object's own sizes."""

_Start = tuple[Place, Floats, Tile, Frames]


def follow(sources: Mapping[str, Source], tiles: list[Tile]) -> list[Frames]:
    """The originals tell where each object goes. An object in a picture has no frames."""
    tracks: list[Frames] = [[] for _ in tiles]
    starts = [
        (*tile.found_at, tile, track)
        for tile, track in zip(tiles, tracks, strict=True)
        if tile.found_at and tile.found_at[0].time_s is not None
    ]
    starts.sort(key=lambda start: start[0].key)
    for (name, stream), in_video in groupby(starts, lambda start: start[0].key[:2]):
        source = sources[name]
        assert source.anonymized
        assert source.original
        with (
            closing(FramePicker(source.anonymized.path, stream)) as anonymized,
            closing(FramePicker(source.original.path, stream)) as original,
        ):
            for place, in_frame in groupby(in_video, lambda start: start[0]):
                _follow_from(place, list(in_frame), anonymized, original)
    return tracks


def _follow_from(
    place: Place, starts: list[_Start], anonymized: FramePicker, original: FramePicker
) -> None:
    lead_s = original.times_s[place.original_frame or 0] - anonymized.times_s[place.frame]
    boxes, looks = {row: start[1] for row, start in enumerate(starts)}, dict[int, Pixels]()
    size_wh = None
    for number in range(place.frame, min(place.frame + FRAMES, len(anonymized))):
        after = anonymized.pick(number)
        before = original.pick(original.nearest(anonymized.times_s[number] + lead_s))
        if not (after and before and boxes):
            return
        bgr = before.bgr()
        size_wh = size_wh or (bgr.shape[1], bgr.shape[0])
        if bgr.shape[1::-1] != size_wh:
            return
        masked = resize(after.bgr(), size_wh)
        for row, xyxy in list(boxes.items()):
            look = looks.setdefault(row, part(bgr, inside(xyxy, size_wh)).copy())
            near = inside(around(centres_xy(xyxy), sizes_wh(xyxy) * _SEARCHED + 2), size_wh)
            fits = cv2.matchTemplate(part(bgr, near), look, cv2.TM_CCOEFF_NORMED)
            _, fit, _, corner_xy = cv2.minMaxLoc(fits)
            if fit < _STILL_THE_SAME:
                del boxes[row]
                continue
            corner = np.add(near[:2], corner_xy, dtype=float)
            boxes[row] = np.concatenate([corner, corner + look.shape[1::-1]])
            _, _, tile, track = starts[row]
            track.append((cut_tile(bgr, tile.kind, boxes[row], masked), np.zeros(2)))
