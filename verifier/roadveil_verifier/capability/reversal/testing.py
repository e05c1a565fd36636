"""Putting a method to every reversal test, and each test to a weak setting that it must beat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.stats import binom

from roadveil.media.clips import to_jpeg
from roadveil.settings import Settings
from roadveil_models.boxes import Floats
from roadveil_verifier.capability.own_method import OwnMethod
from roadveil_verifier.capability.results import Exhibit, Outcome
from roadveil_verifier.capability.reversal import attempts, crops
from roadveil_verifier.capability.reversal.attempts import Guesses
from roadveil_verifier.capability.reversal.lineups import Lineup
from roadveil_verifier.capability.reversal.trial import Hide, Trial
from roadveil_verifier.capability.tiles import whole
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.metrics.similarity import psnr_db
from roadveil_verifier.profiles.scoring import Scoring

TESTS: dict[str, tuple[Callable[[Trial], Guesses | None], str]] = {
    "inverse": (attempts.inverse, "gaussian-blur"),
    "dictionary": (attempts.dictionary, "gaussian-blur"),
    "statistics": (attempts.statistics, "gaussian-blur"),
    "frames": (attempts.frames, "laplace"),
    "learned": (attempts.learned, "gaussian-blur"),
}
"""Each with the method that it must reverse at the lowest level."""
_WEAK_LEVEL = 1
_LEAST_MASKED = 0.25
"""Of a line-up. A maker's detector may not take our tiles for faces or plates."""
_SHOWN_PX = 320
"""The width of a row of examples, before it is enlarged."""


@dataclass(frozen=True)
class Tested:
    outcomes: list[Outcome]
    surviving_frequencies: int | None
    exhibit: Exhibit


class Tester:
    """For one line-up and any number of methods."""

    def __init__(self, lineup: Lineup, scoring: Scoring) -> None:
        self.lineup, self._scoring = lineup, scoring

    def test(self, hide: Hide) -> Tested | None:
        """None if the method left too much of the line-up alone."""
        lineup, trial = self.lineup, Trial(self.lineup, hide)
        parts = (trial.targets, lineup.targets), (trial.references, lineup.references)
        if any(got is not None and len(got) < _LEAST_MASKED * len(given) for got, given in parts):
            return None
        guessed = {name: made for name, (test, _) in TESTS.items() if (made := test(trial))}
        outcomes = [self._outcome(name, guesses) for name, guesses in guessed.items()]
        return Tested(
            outcomes, attempts.surviving_frequencies(trial), self._exhibit(trial, guessed)
        )

    @cached_property
    def _against_weak(self) -> dict[str, Rate]:
        trials, is_whole = {}, self.lineup.window is whole
        for _, method in TESTS.values():
            weak = OwnMethod(Settings(method=method, level=_WEAK_LEVEL, whole_frame=is_whole))
            trials[method] = Trial(self.lineup, weak.hide)
        guessed = {name: test(trials[method]) for name, (test, method) in TESTS.items()}
        return {name: self._rate(guesses) for name, guesses in guessed.items() if guesses}

    def _rate(self, guesses: Guesses) -> Rate:
        right = guesses.answers == self.lineup.answers[guesses.rows]
        return Rate(int(right.sum()), right.size)

    def _advantage(self, rate: Rate) -> float:
        chance = 1 / self.lineup.choices
        if binom.sf(rate.count - 1, rate.total, chance) > self._scoring.significance:
            return 0
        return (rate.count / rate.total - chance) / (1 - chance)

    def _outcome(self, name: str, guesses: Guesses) -> Outcome:
        lineup, limit = self.lineup, self._scoring.reversed_from
        rate, weak = self._rate(guesses), self._against_weak.get(name, Rate(0, 0))
        advantage, likeness, psnr = self._advantage(rate), None, None
        if guesses.restored is not None:
            clear = lineup.stack([lineup.targets[row] for row in guesses.rows])
            likeness = _likeness(guesses.restored, clear)
            psnr = psnr_db(float(np.mean((guesses.restored.clip(0, 255) - clear) ** 2)))
        return Outcome(
            test=name,
            kind=lineup.kind.label,
            origin=lineup.origin,
            reads_characters=lineup.is_reading,
            asked=rate.total,
            accuracy=rate.count / rate.total,
            interval=rate.interval or (0, 1),
            chance=1 / lineup.choices,
            advantage=advantage,
            weak_setting=f"{TESTS[name][1]} {_WEAK_LEVEL}",
            weak_accuracy=weak.value,
            counts=advantage > 0 or self._advantage(weak) >= limit,
            reverses=advantage >= limit or (likeness or 0) >= self._scoring.reversed_likeness,
            likeness=likeness,
            psnr=psnr,
        )

    def _exhibit(self, trial: Trial, guessed: dict[str, Guesses]) -> Exhibit:
        targets = trial.targets
        shown = targets[np.arange(min(len(targets), _SHOWN_PX // targets.clear.shape[2]))]
        rows = {"original": shown.clear, "anonymized": shown.masked}
        for name, guesses in guessed.items():
            if guesses.restored is not None:
                made = dict(zip(guesses.rows.tolist(), guesses.restored, strict=True))
                blank = np.full_like(shown.clear[0], 255)
                rows[name] = np.array([made.get(row, blank) for row in shown.rows.tolist()])
        jpegs = {name: _strip(row) for name, row in rows.items()}
        return Exhibit(self.lineup.kind.label, self.lineup.origin, jpegs)


def _likeness(restored: Floats, clear: Floats) -> float:
    """Any face is somewhat like any other, so that much is taken off."""
    alike = crops.shapes(restored) @ crops.shapes(clear).T
    own = float(np.trace(alike)) / len(alike)
    other = float(alike.sum() - np.trace(alike)) / max(1, alike.size - len(alike))
    return min(1, max(0, (own - other) / max(1 - other, 1e-3)))


def _strip(stacked: Floats) -> bytes:
    row = np.hstack(list(stacked)).clip(0, 255).astype(np.uint8)
    large = cv2.resize(row, None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)
    return to_jpeg(large)
