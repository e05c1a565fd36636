"""The accuracy that may not fall, on real labelled pictures and dashcam clips."""

import pytest

from benchmarks.accuracy import measure_folder
from roadveil import Settings

# Per set: the most misses, and where the set can tell, the highest false rate. Processors round
# INT8 sums differently, so each has a few objects of slack.
BASELINE = {
    "wider": (22, 0.10),
    "romania_dashcam": (4, None),
    "easypr_cn": (1, None),
    "openalpr_eu": (1, None),
    "open_images": (None, 0.15),
}


@pytest.mark.parametrize("name", BASELINE)
def test_accuracy_baseline(real_data, name):
    most_misses, highest_false_rate = BASELINE[name]
    [(_, _, rates)] = measure_folder(real_data / "test" / name, Settings())
    if most_misses is not None:
        assert rates.detection.total - rates.detection.count <= most_misses
    if highest_false_rate is not None:
        assert rates.false.value <= highest_false_rate
    assert rates.median_mask_ratio <= 2.5
