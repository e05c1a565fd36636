import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadveil.tracking import Tracker
from roadveil_models.boxes import Detections, Kind
from roadveil_models.detector import SURE
from tests.footage import coverage

RATE = 30


def track(frames):
    """Each frame is a list of (left, top, size, score, kind). Fed as the pipeline feeds it."""
    tracker, answers = Tracker(look_ahead_s=0.3), []
    for number in range(len(frames) + 9):
        if number < len(frames):
            rows = np.array(frames[number], float).reshape(-1, 5)
            xyxy = np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:3]])
            tracker.add(number / RATE, Detections(xyxy, rows[:, 4].astype(int), rows[:, 3]))
        if number >= 9:
            answers.append(tracker.objects_at((number - 9) / RATE))
    return answers


def face(left, score=0.9):
    return left, 100, 40, score, Kind.FACE


def covered(objects, left, top, size, _, kind):
    boxes = np.array([seen.xyxy for seen in objects if seen.kind == kind]).reshape(-1, 4)
    return coverage(np.array([left, top, left + size, top + size], float), boxes)


detection = st.tuples(
    st.integers(0, 200),
    st.integers(0, 100),
    st.integers(8, 80),
    st.floats(0.2, 1),
    st.sampled_from(Kind),
)


@given(st.lists(st.lists(detection, max_size=5), max_size=30))
def test_tracking_only_ever_adds_masks(frames):
    for found, objects in zip(frames, track(frames), strict=True):
        assert len({seen.track for seen in objects}) == len(objects)
        for row in found:
            if row[3] >= SURE:
                assert covered(objects, *row) == pytest.approx(1)


@given(st.integers(-15, 15), st.sets(st.integers(3, 16), max_size=8))
def test_steady_motion_is_covered_through_any_gap(speed, missed):
    truth = [face(500 + speed * number) for number in range(20)]
    answers = track([[] if number in missed else [row] for number, row in enumerate(truth)])
    for objects, row in zip(answers, truth, strict=True):
        assert covered(objects, *row) == pytest.approx(1)
        assert [seen.track for seen in objects] == [1]


def test_a_mask_reaches_back_and_on_along_the_path():
    truth = [face(10 * number) for number in range(50)]
    answers = track([[row] if 20 <= number < 30 else [] for number, row in enumerate(truth)])
    shares = [covered(objects, *row) for objects, row in zip(answers, truth, strict=True)]
    assert shares[13:39] == pytest.approx([1] * 26)
    assert not any(answers[:11] + answers[39:])


def test_weak_detections_continue_a_track_but_never_start_one():
    assert not any(track([[face(100, 0.3)]] * 40))
    assert all(track([[face(100, 0.3)]] * 8 + [[face(100)]] + [[face(100, 0.3)]] * 40))


def test_a_lone_sighting_reaches_only_a_few_frames():
    answers = track([[]] * 15 + [[face(100)]] + [[]] * 15)
    assert [number for number, objects in enumerate(answers) if objects] == list(range(12, 19))
