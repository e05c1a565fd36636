"""The indicators that compare pixels, against SciPy and scikit-image."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance
from skimage import measure, metrics

from roadveil_verifier.metrics.levels import change
from tests.footage import scene


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(0.5, 6), st.integers(0, 60))
def test_they_agree_with_the_libraries(seed, sigma, noise):
    rng = np.random.default_rng(seed)
    before = np.ascontiguousarray(scene()[40 : 60 + seed % 90, 100:201])
    blurred = cv2.GaussianBlur(before, (0, 0), sigma) + rng.normal(0, noise, before.shape)
    after = blurred.clip(0, 255).astype(np.uint8)
    x, y = before.ravel() * 1.0, after.ravel() * 1.0
    shares = [np.bincount(p.ravel(), minlength=256) / p.size + 1e-6 for p in (before, after)]
    greys = [cv2.cvtColor(p, cv2.COLOR_BGR2GRAY) for p in (before, after)]
    entropies = [measure.shannon_entropy(p) for p in (before, after, x * 256 + y)]
    expected = {
        "mse": metrics.mean_squared_error(before, after),
        "mae": distance.cityblock(x, y) / len(x),
        "psnr": metrics.peak_signal_noise_ratio(before, after),
        "kl_divergence": stats.entropy(*shares, base=2),
        "euclidean_distance": distance.euclidean(x, y) / np.linalg.norm(x),
        "cosine_distance": distance.cosine(x, y),
        "cdf_distance": stats.ks_2samp(x, y, method="asymp").statistic,
        "mutual_information": entropies[0] + entropies[1] - entropies[2],
        "covariance": np.cov(x, y, ddof=0)[0, 1],
        "correlation": stats.pearsonr(x, y).statistic,
    }
    got = change([(before, after)])
    assert {name: getattr(got, name) for name in expected} == pytest.approx(expected)
    ssim = metrics.structural_similarity(*greys, gaussian_weights=True, use_sample_covariance=False)
    assert got.ssim == pytest.approx(ssim, abs=1e-4)
    steps = measure.shannon_entropy(np.diff(after.astype(int), axis=1) % 256)
    summary = y.mean(), np.median(y), y.std(), y.var(), y.max(), y.min(), entropies[1], steps
    assert tuple(vars(got.after).values()) == pytest.approx(summary)


def test_several_pictures_are_one_row_of_numbers():
    before, after = scene(), scene(None)
    whole, parts = (
        change([(before, after)]),
        change([(before[:7], after[:7]), (before[7:], after[7:])]),
    )
    assert vars(parts.before) == pytest.approx(vars(whole.before))
    assert (parts.mse, parts.correlation) == pytest.approx((whole.mse, whole.correlation))


def test_flat_and_unchanged_pictures():
    black, tiny = np.zeros_like(scene()), np.zeros((1, 1, 3), np.uint8)
    same, blanked = change([(tiny, tiny)]), change([(scene(), black)])
    assert (same.psnr, same.ssim, same.correlation, same.cosine_distance) == (None, None, 1, 0)
    assert (blanked.correlation, blanked.cosine_distance) == (0, 1)
    assert blanked.mutual_information == pytest.approx(0, abs=1e-9)


def test_annex_as_entropies():
    """Nine different ages become three classes of three."""
    ages = np.array([29, 22, 27, 43, 52, 47, 30, 36, 32], np.uint8).repeat(3).reshape(1, 9, 3)
    got = change([(ages, np.minimum(ages // 10 * 10, 40))])
    assert (round(got.before.entropy, 2), round(got.after.entropy, 2)) == (3.17, 1.58)
