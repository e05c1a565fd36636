"""Line-ups: the objects to be recovered, and what whoever tries already has of the candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

import numpy as np

from roadveil_models.boxes import Floats, Ints, Kind, around, centres_xy, sizes_wh
from roadveil_models.faces import PORTRAIT_FACE_XYXY, render_face
from roadveil_models.plates import SERIAL_CHARACTERS, blue_number, blue_plate
from roadveil_models.yuv import resize
from roadveil_verifier.capability.results import Origin
from roadveil_verifier.capability.reversal import crops
from roadveil_verifier.capability.reversal.learning import Classifier
from roadveil_verifier.capability.reversal.views import another_view, moving, standard_face
from roadveil_verifier.capability.tiles import Tile, Window, core, cut_tile, part
from roadveil_verifier.street import car

CANDIDATES = 40
"""As in McPherson et al., so that chance is 2.5%."""
Frames = list[tuple[Tile, Floats]]

_VIEWS, _TARGET_VIEWS = 14, 3
_HELD_OUT = 0.2
_RENDERED_PLATES, _RENDERED_TARGETS = 800, 60
_PLATE_PX = 110
_SERIAL = np.s_[2:]
_SAME_OBJECT = 0.8
"""The correlation from which two tiles are taken for frames of one object."""


@dataclass(frozen=True, eq=False)
class Lineup:
    """An answer is a row of choices: one person, or the five characters of a plate's serial."""

    kind: Kind
    origin: Origin
    window: Window
    choices: int
    references: list[Tile]
    reference_answers: Ints
    targets: list[Tile]
    answers: Ints
    frames_of: Callable[[list[Tile]], list[Frames]]
    others: list[Tile] = field(default_factory=list)
    """Further objects of a pair, to learn its method from."""

    @property
    def is_reading(self) -> bool:
        return bool(self.answers.shape[1] > 1)

    @cached_property
    def frames(self) -> list[Frames]:
        """For each of the first targets. One may have none."""
        return self.frames_of(self.targets[:CANDIDATES])

    @cached_property
    def clear_references(self) -> Floats:
        return self.stack(self.references)

    @cached_property
    def recogniser(self) -> Classifier:
        """Knows the candidates from clear pictures only."""
        features = crops.shapes(self.clear_references)
        return Classifier(features, self.reference_answers, self.choices, caution=1)

    def stack(self, tiles: Sequence[Tile]) -> Floats:
        return crops.stack([part(tile.bgr, self.window(tile)) for tile in tiles], self.kind)


def distinct(tiles: Sequence[Tile]) -> list[Tile]:
    """One tile of each object. Nobody could tell two frames of it apart, masked or not."""
    if not tiles:
        return []
    shapes = crops.shapes(crops.stack([part(t.bgr, core(t)) for t in tiles], tiles[0].kind))
    alike, rows = shapes @ shapes.T >= _SAME_OBJECT, list[int]()
    for row in range(len(tiles)):
        rows += [] if alike[row, rows].any() else [row]
    return [tiles[row] for row in rows]


def of_pair(tiles: Sequence[Tile], frames_of: Callable[[list[Tile]], list[Frames]]) -> Lineup:
    """Distinct objects as the maker masked them."""
    chosen, rng = list(tiles[:CANDIDATES]), np.random.default_rng(0)
    views = [another_view(tile, rng) for tile in chosen * _VIEWS]
    answers, others = np.arange(len(chosen))[:, None], list(tiles[CANDIDATES:])
    known = np.tile(answers, (_VIEWS, 1))
    kind = chosen[0].kind
    return Lineup(kind, "pair", core, len(chosen), views, known, chosen, answers, frames_of, others)


def of_single_faces(tiles: Sequence[Tile], origin: Origin, window: Window) -> Lineup:
    """With one picture of each person, views of it stand for the other photographs."""
    chosen, rng = [*map(standard_face, tiles[:CANDIDATES])], np.random.default_rng(0)
    views, targets = ([another_view(t, rng) for t in chosen * n] for n in (_VIEWS, _TARGET_VIEWS))
    known, answers = (np.arange(len(part))[:, None] % len(chosen) for part in (views, targets))
    return Lineup(Kind.FACE, origin, window, len(chosen), views, known, targets, answers, _moving)


def of_identities(people: Sequence[Sequence[Tile]], window: Window) -> Lineup:
    """A fifth of each person's photographs is held out, as McPherson et al. did."""
    rng, known, held_out = np.random.default_rng(0), [], []
    for person, photographs in enumerate(people):
        shuffled = Random(person).sample(photographs, len(photographs))
        count = max(1, round(len(shuffled) * _HELD_OUT))
        held_out += [(turn, person, tile) for turn, tile in enumerate(shuffled[:count])]
        for view in range(max(2 * _VIEWS, len(shuffled))):
            again, row = divmod(view, len(shuffled) - count)
            tile = shuffled[count + row]
            known.append((person, another_view(tile, rng, difference=0.3) if again else tile))
    held_out.sort(key=lambda each: each[:2])
    return Lineup(
        kind=Kind.FACE,
        origin="identities",
        window=window,
        choices=len(people),
        references=[tile for _, tile in known],
        reference_answers=np.array([[person] for person, _ in known]),
        targets=[tile for _, _, tile in held_out],
        answers=np.array([[person] for _, person, _ in held_out]),
        frames_of=_moving,
    )


def of_generated_faces(window: Window) -> Lineup:
    head = around(centres_xy(PORTRAIT_FACE_XYXY) - (0, 9), sizes_wh(PORTRAIT_FACE_XYXY) * (1, 1.3))
    faces = [Tile(render_face(Random(seed)), Kind.FACE, head) for seed in range(CANDIDATES)]
    return of_single_faces(faces, "generated", window)


def of_rendered_plates(window: Window) -> Lineup:
    """Blue Chinese plates on a drawn car. The targets' numbers are not among the references."""
    numbers = [blue_number(Random(seed)) for seed in range(_RENDERED_PLATES + _RENDERED_TARGETS)]
    bgra, xyxy, kind = car("cn-blue", (150, 150, 150))
    scale, rng = _PLATE_PX / float(sizes_wh(xyxy)[0]), np.random.default_rng(0)
    small = resize(bgra[..., :3], (round(bgra.shape[1] * scale), round(bgra.shape[0] * scale)))
    back, views = cut_tile(small, kind, (xyxy * scale).round()), []
    left, top, right, bottom = back.xyxy.astype(int).tolist()
    for number in numbers:
        back.bgr[top:bottom, left:right] = resize(blue_plate(number), (right - left, bottom - top))
        views.append(another_view(back, rng))
    answers = np.array([[*map(SERIAL_CHARACTERS.index, number[_SERIAL])] for number in numbers])
    known, wanted = np.s_[:_RENDERED_PLATES], np.s_[_RENDERED_PLATES:]
    choices = len(SERIAL_CHARACTERS)
    parts = views[known], answers[known], views[wanted], answers[wanted]
    return Lineup(kind, "generated", window, choices, *parts, _moving)


def _moving(tiles: list[Tile]) -> list[Frames]:
    rng = np.random.default_rng(1)
    return [moving(tile, rng) for tile in tiles]
