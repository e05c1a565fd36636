"""Whether anonymized pictures still serve for driving: to a detector, and to learn from."""

from collections.abc import Sequence

import cv2
import numpy as np

from roadveil.overlap import map_ahead
from roadveil_models.boxes import Floats, Ints, Pixels
from roadveil_models.scene import Thing, shipped_segmenter
from roadveil_models.yuv import Yuv
from roadveil_verifier.capability.results import Found, Usefulness
from roadveil_verifier.capability.reversal.learning import Classifier

_LEAST_CELLS = 60
"""In the segmenter's map. A person of so many is about 50 px high in 1080p."""
_SURE = 0.75
_DASHBOARD_WIDTH = 0.6
_STILL_FOUND = 0.5
_EXAMPLES = 60
"""Of each class from each picture."""
_LEAST_EXAMPLES = 50
_REACHES = (2, 6)


class Streets:
    """The originals' people and vehicles, which are model-labelled."""

    def __init__(self, originals: Sequence[Pixels], threads: int) -> None:
        self._threads = threads
        chances = self._segment(originals)
        self._things = [each.argmax(axis=0).astype(np.uint8) for each in chances]
        self._objects = {t: [_objects(each, t) for each in chances] for t in Thing if t}
        rng = np.random.default_rng(0)
        self._cells = [_some_cells(things, rng) for things in self._things]
        self._originals = self._examples(originals)

    def usefulness(self, anonymized: Sequence[Pixels]) -> Usefulness:
        seen = [each.argmax(axis=0).ravel() for each in self._segment(anonymized)]

        def found(thing: Thing) -> Found:
            pictures = zip(self._objects[thing], seen, strict=True)
            kept = [(now[cells] == thing).mean() for objects, now in pictures for cells in objects]
            return Found(len(kept), sum(bool(share >= _STILL_FOUND) for share in kept))

        return Usefulness(found(Thing.PERSON), found(Thing.VEHICLE), self._accuracies(anonymized))

    def _segment(self, pictures: Sequence[Pixels]) -> list[Floats]:
        chances = shipped_segmenter(1).chances
        with map_ahead(chances, map(Yuv.from_bgr, pictures), self._threads, self._threads) as maps:
            return [each.astype(np.float16) for each in maps]

    def _examples(self, pictures: Sequence[Pixels]) -> list[Floats]:
        parts = zip(pictures, self._things, self._cells, strict=True)
        return [_features(bgr, things.shape, cells) for bgr, things, cells in parts]

    def _accuracies(self, anonymized: Sequence[Pixels]) -> tuple[float, float] | None:
        """6.3 c: each model learns from half of the pictures, and is tried on the others."""
        if len(anonymized) < 2:
            return None
        labels = [t.ravel()[cells] for t, cells in zip(self._things, self._cells, strict=True)]
        taught, truth = np.concatenate(labels[::2]), np.concatenate(labels[1::2])
        common = [
            t for t in Thing if min((taught == t).sum(), (truth == t).sum()) >= _LEAST_EXAMPLES
        ]
        if len(common) < 2:
            return None

        def accuracy(examples: list[Floats]) -> float:
            model = Classifier(np.vstack(examples[::2]), taught[:, None], len(Thing), caution=0.05)
            answers = model.answer(np.vstack(self._originals[1::2]))[:, 0]
            return float(np.mean([(answers[truth == t] == t).mean() for t in common]))

        return accuracy(self._originals), accuracy(self._examples(anonymized))


def _objects(chances: Floats, thing: Thing) -> list[Ints]:
    """The cells of each. Those that touch are one, and those in doubt are none."""
    is_thing = np.asarray(chances.argmax(axis=0) == thing, np.uint8)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(is_thing)
    _, top, width, height, area = stats[1:].T
    is_own_car = (top + height == len(numbers)) & (width > _DASHBOARD_WIDTH * numbers.shape[1])
    counted = np.flatnonzero((area >= _LEAST_CELLS) & ~(is_own_car & (height < len(numbers) / 3)))
    objects = (np.flatnonzero(numbers == row + 1) for row in counted)
    return [cells for cells in objects if chances[thing].ravel()[cells].mean(dtype=float) >= _SURE]


def _some_cells(things: Pixels, rng: np.random.Generator) -> Ints:
    each = (np.flatnonzero(things == thing) for thing in Thing)
    return np.concatenate([rng.choice(c, min(len(c), _EXAMPLES), replace=False) for c in each])


def _features(bgr: Pixels, shape: tuple[int, ...], cells: Ints) -> Floats:
    """Colour and edges near each cell and further out, and the products of those."""
    small = cv2.resize(bgr, (shape[1], shape[0]), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(small, cv2.COLOR_BGR2YCrCb).astype(np.float32) / 64 - 2
    edges = [np.sqrt(np.abs(cv2.Sobel(colours[..., 0], -1, *axis))) for axis in ((1, 0), (0, 1))]
    planes = np.dstack([colours, *edges])
    near = [
        cv2.blur(planes, (2 * r + 1,) * 2).reshape(-1, planes.shape[2])[cells] for r in _REACHES
    ]
    plain = np.column_stack([*near, np.ones(len(cells))])
    first, second = np.triu_indices(plain.shape[1])
    return np.asarray(plain[:, first] * plain[:, second])
