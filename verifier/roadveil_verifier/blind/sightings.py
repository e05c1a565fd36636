"""From the evidence to objects: where each is, whether it counts, and whether it is a leak."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind, sizes_wh
from roadveil_models.detector import SURE
from roadveil_models.labeller import is_second_box
from roadveil_models.proposals import sigmoid
from roadveil_models.traits import FEATURES, Trait
from roadveil_verifier import shapes
from roadveil_verifier.blind.evidence import Evidence
from roadveil_verifier.blind.panel import Panel
from roadveil_verifier.blind.rules import Fusion
from roadveil_verifier.ground_truth.results import Check, Flag
from roadveil_verifier.labels.objects import Attributes, Label
from roadveil_verifier.ocr import Reading
from roadveil_verifier.profiles import Limits

LEAST_SIZE = 0.8
"""Of the size that qualifies. A smaller object is no finding; the margin is for rough boxes."""
_BARE_UP_TO = 0.15
_LEAST_CHANCE = 0.25
"""Below this a place is not even shown to the reviewer."""
_FOREHEAD = 0.22
_CERTAIN = 0.9
_READ_CONFIDENCE = 0.6
_CHECKS: dict[tuple[Kind, bool], Check] = {
    (Kind.FACE, False): "face-bare",
    (Kind.PLATE, False): "plate-bare",
    (Kind.FACE, True): "face-residue",
    (Kind.PLATE, True): "plate-residue",
}


@dataclass(frozen=True)
class Chances:
    """One row for each place."""

    is_object: Floats
    leaks: Floats
    qualifies: Floats

    @classmethod
    def of(cls, evidence: Evidence, fusion: Fusion) -> "Chances":
        is_object, shows, qualifies = (
            sigmoid(weights.logits(evidence.columns, evidence.objects.kinds))
            for weights in (fusion.is_object, fusion.shows, fusion.qualifies)
        )
        return cls(is_object, is_object * shows, is_object * qualifies)


@dataclass(frozen=True)
class Sighting:
    label: Label
    """In the standard's box."""
    flag: Flag
    """What a finding on this object would say."""
    is_large: bool
    is_leak: bool


def sightings(evidence: Evidence, panel: Panel, fusion: Fusion, limits: Limits) -> list[Sighting]:
    chances, objects, painted = Chances.of(evidence, fusion), evidence.objects, evidence.painted
    # Our regression never saw a lab's own members, which are there for what ours cannot see.
    is_pointed_at = (evidence.margins[:, panel.is_labs] >= 0).any(axis=1)
    is_pointed_at &= (evidence.inspected.shows >= SURE) | (painted <= _BARE_UP_TO)
    ranks = np.maximum(chances.is_object, is_pointed_at * _LEAST_CHANCE)
    is_first = ~is_second_box(Detections(objects.xyxy, objects.kinds, ranks))
    found = []
    for row in np.flatnonzero(is_first):
        kind, box = Kind(objects.kinds[row]), objects.xyxy[row]
        least = fusion.thresholds(kind)
        is_large = bool(sizes_wh(box).min() >= limits.short_side_px(kind) * LEAST_SIZE)
        is_leak = bool(is_large and (chances.leaks[row] >= least.finding or is_pointed_at[row]))
        if not is_leak and ranks[row] < _LEAST_CHANCE:
            continue
        is_covered = painted[row] >= limits.hit_coverage.value
        # In doubt it is masked: TC260 allows for some bare objects, and for no leaking mask.
        is_masked = bool(max(painted[row], evidence.coverage[row]) > _BARE_UP_TO)
        votes = evidence.margins[row] >= 0
        attributes = Attributes(
            qualifies=bool(chances.qualifies[row] >= (least.hit if is_covered else least.miss)),
            score=round(float(chances.is_object[row]), 3),
            review=("masked",) * is_masked + ("score",) * bool(ranks[row] < _CERTAIN),
        )
        flag = Flag(
            kind=kind,
            box=shapes.box_of(shapes.rectangle(box)),
            check=_CHECKS[kind, is_masked],
            confidence=round(float(chances.leaks[row]), 3),
            coverage=round(float(painted[row]), 2),
            members=tuple(m.name for m, vote in zip(panel.members, votes, strict=True) if vote),
            features=tuple(_features(kind, evidence.inspected.traits[row], evidence.readings[row])),
        )
        found.append(
            Sighting(Label(kind, _standard_box(kind, box), attributes), flag, is_large, is_leak)
        )
    return found


def _standard_box(kind: Kind, box: Floats) -> shapes.Shape:
    """A face's begins at the eyebrows, but is never lower than it is wide."""
    width, height = sizes_wh(box)
    forehead = min(height * _FOREHEAD, max(height - width, 0)) * (kind == Kind.FACE)
    return shapes.rectangle((box + np.array([0, forehead, 0, 0])).round(2))


def _features(kind: Kind, traits: Floats, reading: Reading) -> Iterator[str]:
    """Which sorts of character were read, never which characters."""
    for trait in FEATURES:
        if traits[trait] >= SURE and (trait == Trait.CHARACTERS) == (kind == Kind.PLATE):
            yield trait.name.lower()
    text = reading.text if reading.confidence >= _READ_CONFIDENCE else ""
    sorts = {
        "letters": any(c.isascii() and c.isalpha() for c in text),
        "digits": any(map(str.isdigit, text)),
        "chinese": any("\u4e00" <= c <= "\u9fff" for c in text),
    }
    yield from (name for name, is_read in sorts.items() if is_read)
