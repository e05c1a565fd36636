"""Method one: several different detectors, their votes, and which of them count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from roadveil_models.boxes import Detections, Flags, Floats, Ints, Kind
from roadveil_models.errors import SetupError
from roadveil_models.outside.folder import read_entries
from roadveil_models.outside.model import OutsideModel
from roadveil_models.yuv import Yuv
from roadveil_verifier.blind import text_plates
from roadveil_verifier.blind.members import Member, OutsideMember, OwnMember, close_look
from roadveil_verifier.blind.places import logits_at
from roadveil_verifier.blind.rules import PanelRules
from roadveil_verifier.blind.standing import PanelRecord, Seat, read_panel_record, seats
from roadveil_verifier.ocr import PlateReader

_LOUDEST = 5
"""No member's logit counts for more than this, either way."""
_EVEN_SAY = (0.2, 0.2)
"""Of a member whose say was not fitted."""


@dataclass(frozen=True)
class Panel:
    own: list[OwnMember]
    packaged: list[OutsideMember] = field(default_factory=list)
    """Other makers', which the install brings."""
    outside: list[OutsideMember] = field(default_factory=list)
    """The lab's."""
    missing: list[Seat] = field(default_factory=list)
    records: list[PanelRecord] = field(default_factory=list)
    """The first that knows a member decides whether it qualifies."""
    say: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def members(self) -> list[Member]:
        return [*self.own, *self.packaged, *self.outside]

    @property
    def is_labs(self) -> Flags:
        """For each member."""
        return np.arange(len(self.members)) >= len(self.own) + len(self.packaged)

    @property
    def seats(self) -> list[Seat]:
        """One for each member and kind, also for members that could not be loaded."""
        present = (seat for member in self.members for seat in seats(member, self.records))
        return [*present, *self.missing]

    def groups(self, proposals: Sequence[Detections]) -> list[Sequence[Detections]]:
        """Our members support each other. Another maker's is heard even if it is alone."""
        return [proposals[: len(self.own)], *([own] for own in proposals[len(self.own) :])]

    def margins(self, picture: Yuv, places: Detections, proposals: Sequence[Detections]) -> Floats:
        """A row for each place and a column for each member; NaN for a kind that is not its."""
        close_ups = close_look(picture, places)
        columns = np.full((len(places), len(self.members)), np.nan)
        for column, (member, own) in enumerate(zip(self.members, proposals, strict=True)):
            knows = np.isin(places.kinds, list(member.kinds))
            columns[knows, column] = member.margins(close_ups, logits_at(places, own))[knows]
        return columns.clip(-_LOUDEST, _LOUDEST)

    def fused(self, margins: Floats, kinds: Ints) -> Floats:
        """For each place, the weighted mean over the members that have a margin there."""
        say = np.array([self.say.get(member.name, _EVEN_SAY) for member in self.members])
        weights = say.reshape(-1, len(Kind)).T[kinds] * np.isfinite(margins)
        return np.asarray(np.nansum(margins * weights, axis=1) / weights.sum(axis=1).clip(1e-9))


def own_panel(folder: Path, rules: PanelRules, reader: PlateReader) -> Panel:
    own, packaged, missing = [], [], []
    for family, vote in rules.votes.items():
        try:
            own.append(OwnMember(family, folder, vote))
        except SetupError as error:
            missing += _missing(family, family, [kind.label for kind in Kind], error)
    try:
        packaged.append(text_plates.text_member(reader))
    except SetupError as error:
        missing += _missing(text_plates.NAME, text_plates.FAMILY, [Kind.PLATE.label], error)
    return Panel(own, packaged, [], missing, read_panel_record(folder), rules.say)


def with_outside_members(panel: Panel, folder: Path) -> Panel:
    """`folder` is one that `add-model` made."""
    outside, missing = [], list(panel.missing)
    for entry in read_entries(folder):
        if entry.name in (seat.name for seat in panel.seats):
            raise SetupError(f"{folder}: {entry.name} is the name of one of Roadveil's members")
        try:
            model = OutsideModel(entry, entry.file(folder))
        except SetupError as error:
            missing += _missing(entry.name, entry.family, list(entry.classes.values()), error)
            continue
        details = model.kinds, model.file, model.fingerprint, model.find
        outside.append(OutsideMember(entry.name, entry.family, *details))
    records = [*read_panel_record(folder), *panel.records]
    return replace(panel, outside=[*panel.outside, *outside], missing=missing, records=records)


def _missing(name: str, family: str, kinds: Sequence[str], error: SetupError) -> list[Seat]:
    return [
        Seat(name=name, family=family, kind=kind, status="missing", detail=str(error))
        for kind in sorted(set(kinds))
    ]
