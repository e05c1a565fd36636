"""The report's words in one language, and its numbers as text."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roadveil_verifier.capability.results import Subject
from roadveil_verifier.documents import read_toml
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.profiles import OWN, PROJECT_DEFAULT
from roadveil_verifier.report.document import Clause, Language

NOTHING = "\N{EN DASH}"
_PERCENTAGES: tuple[str, ...] = ("detection_rate", "false_rate", "false_rate_advice")
_PERCENTAGES += ("method_one", "method_two", "viewed_bare")


def percent(share: float | None, round_up: bool = False) -> str:
    """Rounded towards the worse side, so that 89.96% never reads as the 90.0% that would pass."""
    if share is None:
        return NOTHING
    tenths = round(share * 1000, 6)
    return f"{(math.ceil(tenths) if round_up else math.floor(tenths)) / 10:.1f}%"


def number(value: float | None, places: int = 3) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if value == round(value) else f"{value:,.{places}f}"


def points(score: float | None) -> str:
    """Rounded down, as a grade's limit is."""
    return percent(None if score is None else score / 100).removesuffix("%")


class Words:
    def __init__(self, language: Language) -> None:
        folder = Path(__file__).parent / "texts"
        self._texts = read_toml(folder / f"{language}.toml")
        self._texts |= read_toml(folder / f"{language}-score.toml")

    def __getitem__(self, section: str) -> Any:
        return self._texts[section]

    def camera(self, name: str) -> str:
        return name or str(self["labels"]["unnamed_camera"])

    def subject(self, subject: Subject) -> str:
        """What was scored."""
        words = self["score"]
        if subject.mode != "method":
            return str(words[subject.mode].format(name=subject.name))
        level = words["level"].format(level=subject.level) if subject.level else ""
        return f"{subject.name}{level}{words['whole_frame'] if subject.whole_frame else ''}"

    def source_of(self, clause: str) -> str:
        """Where a threshold comes from."""
        own = {PROJECT_DEFAULT: self["labels"]["project_default"], OWN: self["labels"]["own"]}
        for english, local in self["citations"].items():
            clause = clause if clause in own else clause.replace(english, local)
        return str(own.get(clause, clause))

    def title(self, clause: Clause) -> str:
        is_camera = clause.name == "camera"
        subject = self.camera(clause.subject) if is_camera else self["kinds"].get(clause.subject)
        return str(self["clauses"][clause.name]["title"].format(subject=subject))

    def required(self, clause: Clause) -> str:
        return self._filled(clause, "required", clause.required)

    def measured(self, clause: Clause) -> str:
        return self._filled(clause, "measured", clause.measured)

    def reason(self, clause: Clause) -> str:
        parts = {"measured": self.measured(clause), "required": self.required(clause)}
        remedy = self["clauses"][clause.name].get("remedy", "")
        return str(
            self["labels"]["reason"].format(title=self.title(clause), **parts) + remedy
        ).strip()

    def remark(self, remark: Remark) -> str:
        frame = (
            "" if remark.frame is None else f", {self['labels']['frame'].lower()} {remark.frame}"
        )
        detail = f" ({remark.detail})" if remark.detail else ""
        return f"{remark.source}{frame}: {self['remarks'][remark.code]}{detail}"

    def _filled(self, clause: Clause, part: str, values: Mapping[str, float | None]) -> str:
        def text(value: float | None) -> str:
            if clause.name in _PERCENTAGES:
                return percent(value, round_up=clause.name != "detection_rate")
            return number(value, 3 if clause.name == "mean_iou" else 1)

        template = self["clauses"][clause.name].get(
            part, "{value}" if "value" in values else "{count}"
        )
        return str(template.format(**{name: text(value) for name, value in values.items()}))
