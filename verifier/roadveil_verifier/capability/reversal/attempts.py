"""The reversal tests. Each gives its guesses, or None if the trial lacks what it needs."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Ints
from roadveil_verifier.capability.reversal import crops
from roadveil_verifier.capability.reversal.filters import LEAST_PAIRS, Filter, fit_tones
from roadveil_verifier.capability.reversal.learning import Classifier, class_means
from roadveil_verifier.capability.reversal.trial import Pairs, Trial

_MOST_PAIRS_FOR_TONES = 200


@dataclass(frozen=True)
class Guesses:
    rows: Ints
    """Which of the line-up's targets."""
    answers: Ints
    restored: Floats | None = None


def inverse(trial: Trial) -> Guesses:
    """C.2: undo a change of tones, then deconvolve, then ask a recogniser."""
    restored = trial.targets.masked.copy()
    for lesson, places in trial.lessons():
        if len(lesson):
            restored[places] = _inverted(lesson, trial.targets[places], trial)
    return _recognised(trial, trial.targets.rows, restored)


def dictionary(trial: Trial) -> Guesses | None:
    """C.3: mask every candidate, and take the one that comes out most like the target."""
    if not (known := trial.references):
        return None
    entries, asked = crops.everything(known.masked), crops.everything(trial.targets.masked)
    entries, asked = entries - entries.mean(axis=0), asked - entries.mean(axis=0)
    columns, choices = [], trial.lineup.choices
    for column in trial.lineup.reference_answers[known.rows].T:
        means = class_means(entries, column, choices)
        within = (entries - means[column]).var(axis=0) + 1e-9
        # Only where the candidates differ: for a plate, around the character in question.
        weights = (means.var(axis=0) / within - 1.5 * choices / len(entries)).clip(0) / within
        columns.append((asked @ (means * weights).T - means**2 @ weights / 2).argmax(axis=1))
    return Guesses(trial.targets.rows, np.column_stack(columns))


def statistics(trial: Trial) -> Guesses:
    """C.4: tell the candidates apart by the mean, spread and quantiles of their levels."""
    return Guesses(trial.targets.rows, _taught(trial, crops.statistics)[0])


def frames(trial: Trial) -> Guesses | None:
    """C.4: average the frames of a moving object. Noise cancels, and a mosaic's grid shifts."""
    rows, averages = trial.averages
    return _recognised(trial, rows, averages) if len(rows) else None


def learned(trial: Trial) -> Guesses:
    """C.5: train a model on masked pictures of the candidates, as McPherson et al. did."""
    return Guesses(trial.targets.rows, *_taught(trial, crops.everything))


def surviving_frequencies(trial: Trial) -> int | None:
    """How many of an object's frequencies can be told, for the most part, from its mask."""
    known = trial.known
    if len(known) < LEAST_PAIRS:
        return None
    fits = Filter.fit(_toning(known, trial)(known), known.clear).fits
    return int((fits > 0.5).sum())


def _recognised(trial: Trial, rows: Ints, restored: Floats) -> Guesses:
    return Guesses(rows, trial.lineup.recogniser.answer(crops.shapes(restored)), restored)


def _inverted(lesson: Pairs, asked: Pairs, trial: Trial) -> Floats:
    in_first_tones = _toning(lesson, trial)
    if len(lesson) < LEAST_PAIRS:
        return in_first_tones(asked)
    return Filter.fit(in_first_tones(lesson), lesson.clear)(in_first_tones(asked))


def _toning(lesson: Pairs, trial: Trial) -> Callable[[Pairs], Floats]:
    """Only if the lesson shows that tones were changed: a table would harm a blurred picture."""
    few = lesson[np.arange(min(len(lesson), _MOST_PAIRS_FOR_TONES))]
    table = fit_tones(few.masked_crops, few.clear_crops)

    def toned(pairs: Pairs) -> Floats:
        return crops.stack([cv2.LUT(crop, table) for crop in pairs.masked_crops], trial.lineup.kind)

    helps = np.abs(toned(few) - few.clear).mean() < np.abs(few.masked - few.clear).mean() / 2
    return toned if helps else lambda pairs: pairs.masked


def _taught(trial: Trial, features: Callable[[Floats], Floats]) -> tuple[Ints, Floats]:
    lineup, asked = trial.lineup, features(trial.targets.masked)
    answers, restored = [], []
    for lesson, places in trial.lessons():
        if known := trial.references:
            examples, clear, rows = known.masked, known.clear, known.rows
        else:
            clear, rows = lineup.clear_references, np.arange(len(lineup.references))
            examples = _imitated(lesson, clear)
        model = Classifier(features(examples), lineup.reference_answers[rows], lineup.choices)
        answers.append(model.answer(asked[places]))
        restored.append(model.picture(asked[places], clear))
    return np.vstack(answers), np.vstack(restored)


def _imitated(lesson: Pairs, clear: Floats) -> Floats:
    """What a pair's method might make of other pictures: a filter, plus what that leaves open."""
    if len(lesson) < LEAST_PAIRS:
        return clear
    imitation = Filter.fit(lesson.clear, lesson.masked)
    rests = lesson.masked - imitation(lesson.clear)
    return np.asarray(imitation(clear) + np.random.default_rng(0).choice(rests, len(clear)))
