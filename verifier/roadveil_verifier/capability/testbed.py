"""Measuring a method on a sample. What does not depend on the method is done once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from roadveil.overlap import map_ahead
from roadveil_models.boxes import Kind, Pixels
from roadveil_verifier.capability import tiles
from roadveil_verifier.capability.costs import method_costs
from roadveil_verifier.capability.maker import Maker
from roadveil_verifier.capability.own_method import OwnMethod
from roadveil_verifier.capability.results import Cost, Drawn, Exhibit, Measures
from roadveil_verifier.capability.reversal import lineups
from roadveil_verifier.capability.reversal.following import follow
from roadveil_verifier.capability.reversal.testing import Tested, Tester
from roadveil_verifier.capability.reversal.trial import Hide
from roadveil_verifier.capability.sample import Sample
from roadveil_verifier.capability.tiles import Tile, Window, inside, is_bare, part
from roadveil_verifier.capability.usefulness import Streets
from roadveil_verifier.inputs.sources import Source
from roadveil_verifier.metrics.levels import change
from roadveil_verifier.profiles.scoring import Scoring

_CODEC_TOLERANCE = 0.35
"""Of an object's detail: what encoding it again may change."""


@dataclass(frozen=True)
class Measured:
    measures: Measures
    sample: Drawn
    exhibits: list[Exhibit]


class Testbed:
    """`people` holds several portraits of each person, if there are any."""

    def __init__(
        self, sample: Sample, scoring: Scoring, threads: int, people: Sequence[list[Tile]] = ()
    ) -> None:
        self._sample, self._scoring, self._threads, self._people = sample, scoring, threads, people
        self._tiles = [tile for kind in Kind for tile in sample.tiles(kind)]
        self._testers: dict[Window, list[Tester]] = {}

    def method(self, method: OwnMethod) -> Measured:
        tested = self._test((t, method.hide) for t in self._testers_for(method.window))
        pictures = [method.picture(each.bgr, each.objects) for each in self._sample.pictures]
        masked = list(map(method.tile, self._tiles))
        return self._measured(tested, pictures, masked, method_costs(method.settings))

    def pair(self, sources: Sequence[Source], maker: Maker | None = None) -> Measured:
        """`maker` made the pair, and can mask further pictures too."""
        masked = [tile.anonymized for tile in self._tiles if tile.anonymized is not None]
        bare = sum(map(_is_bare, self._tiles))
        drops_bare = bare <= self._scoring.most_bare * len(self._tiles)

        def given(tracks: Sequence[Sequence[Tile]]) -> list[list[Pixels | None]]:
            return [
                [None if drops_bare and _is_bare(t) else t.anonymized for t in k] for k in tracks
            ]

        trials: list[tuple[Tester, Hide]] = []
        frames_of = partial(follow, {source.name.relative: source for source in sources})
        for kind in Kind:
            own = [tile for tile in self._sample.tiles(kind) if not (drops_bare and _is_bare(tile))]
            if own:
                lineup = lineups.of_pair(lineups.distinct(own), frames_of)
                trials.append((Tester(lineup, self._scoring), given))
        tested = self._test(trials)
        if maker:  # One run at a time: a program may need the whole machine, or a fixed port.
            tested += filter(None, (t.test(maker.hide) for t in self._testers_for(tiles.core)))
        pictures = [
            each.anonymized for each in self._sample.pictures if each.anonymized is not None
        ]
        return self._measured(tested, pictures, masked, maker.costs() if maker else [], bare)

    @cached_property
    def _streets(self) -> Streets:
        return Streets([each.bgr for each in self._sample.pictures], self._threads)

    def _testers_for(self, window: Window) -> list[Tester]:
        if window not in self._testers:
            faces = lineups.distinct(self._sample.tiles(Kind.FACE))
            made = [
                lineups.of_single_faces(faces, "footage", window)
                if len(faces) >= self._scoring.least_objects
                else lineups.of_generated_faces(window),
                *([lineups.of_identities(self._people, window)] if self._people else []),
                lineups.of_rendered_plates(window),
            ]
            self._testers[window] = [Tester(lineup, self._scoring) for lineup in made]
        return self._testers[window]

    def _test(self, trials: Iterable[tuple[Tester, Hide]]) -> list[Tested]:
        threads = self._threads
        with map_ahead(lambda trial: trial[0].test(trial[1]), trials, threads, threads) as tested:
            return list(filter(None, tested))

    def _measured(
        self,
        tested: list[Tested],
        pictures: list[Pixels],
        masked_tiles: list[Pixels],
        costs: list[Cost],
        bare: int = 0,
    ) -> Measured:
        sample, objects = self._sample, []
        for tile, masked in zip(self._tiles, masked_tiles, strict=True):
            box = inside(tile.xyxy, tile.size_wh)
            objects.append((part(tile.bgr, box), part(masked, box)))
        counts = (each.surviving_frequencies for each in tested)
        measures = Measures(
            outcomes=[outcome for each in tested for outcome in each.outcomes],
            surviving_frequencies=max((n for n in counts if n is not None), default=None),
            objects=change(objects) if objects else None,
            pictures=change(zip((each.bgr for each in sample.pictures), pictures, strict=True)),
            usefulness=self._streets.usefulness(pictures),
            costs=costs,
        )
        drawn = Drawn(
            modality="video" if 2 * sample.video_frames > sample.offered else "picture",
            searched=sample.offered,
            pictures=len(pictures),
            faces=len(sample.tiles(Kind.FACE)),
            plates=len(sample.tiles(Kind.PLATE)),
            bare=bare,
            unlike=sample.unlike,
        )
        return Measured(measures, drawn, [each.exhibit for each in tested])


def _is_bare(tile: Tile) -> bool:
    return tile.anonymized is None or is_bare(tile, tile.anonymized, _CODEC_TOLERANCE)
