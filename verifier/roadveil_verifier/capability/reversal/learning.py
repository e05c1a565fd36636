"""Small models that are trained in a moment, on the very method that is under test."""

import numpy as np
from scipy.linalg import eigh

from roadveil_models.boxes import Floats, Ints

_MOST_COMPONENTS = 250
_EXAMPLES_PER_COMPONENT = 3
_NOTHING = 1e-9


class _Components:
    """The directions in which rows differ most."""

    def __init__(self, rows: Floats) -> None:
        self._mean = rows.mean(axis=0)
        centred = rows - self._mean
        is_wide = centred.shape[1] > len(centred)
        variances, axes = eigh(
            centred @ centred.T if is_wide else centred.T @ centred, driver="evd"
        )
        count = min(_MOST_COMPONENTS, len(rows) // _EXAMPLES_PER_COMPONENT + 1)
        least = max(_NOTHING * len(rows), variances[-1] * 1e-6)
        kept = np.flatnonzero(variances > least)[-count:]
        self._axes = (
            centred.T @ axes[:, kept] / variances[kept] ** 0.5 if is_wide else axes[:, kept]
        )

    def of(self, rows: Floats) -> Floats:
        return np.asarray((rows - self._mean) @ self._axes, np.float64)


class Classifier:
    """Fisher's linear discriminant on principal components, for each column of `answers`.

    More `caution` suits questions that are unlike the examples.
    """

    def __init__(self, rows: Floats, answers: Ints, choices: int, caution: float = 0.003) -> None:
        self._components = _Components(rows)
        self._known = known = self._components.of(rows)
        self._rules = []
        for column in answers.T:
            means = class_means(known, column, choices)
            within = (known - means[column]).T @ (known - means[column]) / len(known)
            floor = caution * np.trace(within) / max(1, len(within)) + _NOTHING
            weights = np.linalg.solve(within + floor * np.eye(len(within)), means.T)
            self._rules.append((weights, -0.5 * (means.T * weights).sum(axis=0)))

    def answer(self, rows: Floats) -> Ints:
        asked = self._components.of(rows)
        return np.column_stack([(asked @ w + bias).argmax(axis=1) for w, bias in self._rules])

    def picture(self, rows: Floats, pictures: Floats) -> Floats:
        """By ridge regression: what `rows` would be, if the examples were `pictures`."""
        known, mean = self._known, pictures.mean(axis=0)
        variances = (known**2).sum(axis=0)
        shares = self._components.of(rows) / (variances + 1e-4 * variances.max(initial=0)) @ known.T
        return np.asarray(mean + np.tensordot(shares.astype(np.float32), pictures - mean, 1))


def class_means(rows: Floats, classes: Ints, choices: int) -> Floats:
    """A class with no row is at 0."""
    members = (classes == np.arange(choices)[:, None]).astype(rows.dtype)
    return np.asarray(members @ rows / members.sum(axis=1, keepdims=True).clip(1))
