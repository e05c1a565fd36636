"""The verifier's accuracy that may not fall, on real labelled pictures."""

import cv2
import numpy as np
import pytest

from benchmarks.blind import measure_blind
from benchmarks.labelling import DISTORTIONS, measure_labels
from benchmarks.planting import LEAKS, SOUND
from roadveil.media.clips import through_jpeg
from roadveil_models.coco import read_coco_folder
from roadveil_verifier import qualify, verify
from roadveil_verifier.models import load_models
from tests.verifier.lab import save

# Per set: the most qualifying objects missed, and where the set can tell, the least precision.
# Processors round INT8 sums differently, so each has some slack.
BASELINE = {
    "wider": (40, 0.77),
    "romania_dashcam": (3, None),
    "easypr_cn": (2, None),
    "openalpr_eu": (1, None),
    "open_images": (None, 0.77),
}


@pytest.mark.parametrize("name", BASELINE)
def test_automatic_labels(real_data, name):
    most_missed, least_precision = BASELINE[name]
    [(_, found, _, precision)] = measure_labels(
        real_data / "test" / name, DISTORTIONS["plain"], load_models()
    )
    assert most_missed is None or found.total - found.count <= most_missed
    assert least_precision is None or precision.value >= least_precision


@pytest.mark.parametrize(("name", "least_found"), [("wider", 0.9), ("romania_dashcam", 0.8)])
def test_planted_leaks_with_no_original(real_data, tmp_path, name, least_found):
    pictures = read_coco_folder(real_data / "test" / name)[:40]
    tallies, strays = measure_blind(pictures, "plain", tmp_path)
    [own] = tallies.values()
    assert own.share(*LEAKS).value >= least_found
    assert own.share(SOUND).value <= 0.04
    assert strays.value <= 0.25
    assert own.counts.total() == pytest.approx(own.true_counts.total(), rel=0.15)


def test_known_masks_are_measured(real_data, tmp_path):
    sets = [real_data / "test" / name for name in ("wider", "easypr_cn")]
    tests = [
        test for test in qualify(sets, tmp_path).tests if test.name.endswith("reviewed labels")
    ]
    assert [test.status for test in tests] == ["pass"] * 6


@pytest.mark.parametrize("change", ["shift", "zoom", "gamma", "coarse JPEG"])
def test_a_change_to_a_whole_photograph_hides_nobody(real_data, tmp_path, change):
    changes = {
        "shift": lambda bgr: np.roll(bgr, 3, axis=1),
        "zoom": lambda bgr: cv2.resize(bgr[8:-8, 8:-8], bgr.shape[1::-1]),
        "gamma": lambda bgr: ((bgr / 255) ** 0.6 * 255).astype(np.uint8),
        "coarse JPEG": lambda bgr: through_jpeg(bgr, 15),
    }
    folder = real_data / "test/wider"
    changed = [
        save(tmp_path / f"{path.stem}.png", changes[change](cv2.imread(str(path))))
        for path in sorted((folder / "images").iterdir())[:6]
    ]
    done = verify(
        changed, tmp_path / "out", original=folder / "images", labels=folder / "labels.json"
    )
    assert done.report.ground_truth.face.detection_rate == 0
