"""The networks that a verification uses. None of them is the vehicle's."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from roadveil_models.inspector import Inspector
from roadveil_models.labeller import Labeller
from roadveil_models.mask_finder import MaskFinder
from roadveil_models.scene import SEGMENTER
from roadveil_verifier.blind.members import OwnMember
from roadveil_verifier.blind.panel import Panel, own_panel, with_outside_members
from roadveil_verifier.blind.rules import PANEL_WEIGHTS, Fusion, PanelRules
from roadveil_verifier.metrics.sharpness import CALIBRATION
from roadveil_verifier.ocr import PlateReader, plate_readers

_FACE_MODELS = 2


@dataclass(frozen=True)
class Models:
    """One instance may serve several threads."""

    labeller: Labeller
    finder: MaskFinder
    inspector: Inspector
    readers: list[PlateReader]
    panel: Panel
    fusion: Fusion

    @property
    def reader(self) -> PlateReader:
        """The best."""
        return self.readers[0]

    @cached_property
    def face_models(self) -> list[OwnMember]:
        """The members to which every hit on a face is put."""
        counted = [s.name for s in self.panel.seats if (s.kind, s.status) == ("face", "qualified")]
        return [member for member in self.panel.own if member.name in counted][:_FACE_MODELS]

    @property
    def files(self) -> dict[str, Path]:
        lab = [*self.labeller.files, self.finder.file, self.inspector.file, CALIBRATION, SEGMENTER]
        panel = [*(member.file for member in self.panel.members), PANEL_WEIGHTS / "rules.json"]
        named = {path.name: path for path in (*lab, *(reader.file for reader in self.readers))}
        return named | {f"panel/{path.name}": path for path in panel}


def load_models(outside: Path | None = None) -> Models:
    """Ours, which are loaded once, and the members in a folder that `add-model` made."""
    models = _own_models(PANEL_WEIGHTS)
    return replace(models, panel=with_outside_members(models.panel, outside)) if outside else models


@cache
def _own_models(panel_folder: Path) -> Models:
    rules, readers = PanelRules.read(panel_folder), plate_readers()
    panel = own_panel(panel_folder, rules, readers[0])
    return Models(Labeller(), MaskFinder(), Inspector(), readers, panel, rules.fusion)
