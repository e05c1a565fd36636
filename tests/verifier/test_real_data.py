"""The verifier's accuracy that may not fall, on real labelled pictures."""

import pytest

from benchmarks.labelling import DISTORTIONS, measure_labels
from roadveil_verifier import qualify
from roadveil_verifier.models import Models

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
        real_data / "test" / name, DISTORTIONS["plain"], Models()
    )
    assert most_missed is None or found.total - found.count <= most_missed
    assert least_precision is None or precision.value >= least_precision


def test_known_masks_are_measured(real_data, tmp_path):
    sets = [real_data / "test" / name for name in ("wider", "easypr_cn")]
    tests = [
        test for test in qualify(sets, tmp_path).tests if test.name.endswith("reviewed labels")
    ]
    assert [test.status for test in tests] == ["pass"] * 6
