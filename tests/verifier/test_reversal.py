"""The reversal tests succeed where they should, and only there."""

from functools import cache

import numpy as np
import pytest

from roadveil import Settings
from roadveil.media.pictures import read_bgr
from roadveil.methods import METHODS
from roadveil_models.boxes import Kind
from roadveil_verifier.capability import tiles
from roadveil_verifier.capability.footage import read_people
from roadveil_verifier.capability.own_method import OwnMethod
from roadveil_verifier.capability.reversal import attempts, lineups, testing
from roadveil_verifier.capability.reversal.trial import Trial
from roadveil_verifier.profiles.scoring import read_scoring

SCORING = read_scoring("gbt44464")


@cache
def generated(kind):
    make = lineups.of_generated_faces if kind == "face" else lineups.of_rendered_plates
    return testing.Tester(make(tiles.our_mask), SCORING)


def outcomes(tester, method, level=5, **chosen):
    tested = tester.test(OwnMethod(Settings(method=method, level=level, **chosen)).hide)
    return {outcome.test: outcome for outcome in tested.outcomes}


def accuracy(attempt, trial):
    guesses = attempt(trial)
    return (guesses.answers == trial.lineup.answers[guesses.rows]).mean()


def test_what_each_test_is_for():
    plates, faces = generated("plate"), generated("face")
    offset = outcomes(plates, "color-offset")["inverse"]
    assert offset.accuracy > 0.9
    assert offset.psnr is None or offset.psnr > 45

    blur = outcomes(plates, "gaussian-blur", 1)
    assert blur["inverse"].accuracy > 0.75 > 0.35 > blur["frames"].accuracy
    assert blur["learned"].accuracy > 0.8
    assert blur["learned"].chance == 1 / 34

    mosaic = outcomes(faces, "pixelate", 2)
    assert min(mosaic[test].accuracy for test in ("dictionary", "learned")) > 0.85
    assert mosaic["statistics"].reverses

    noise = Trial(plates.lineup, OwnMethod(Settings(method="laplace", level=1)).hide)
    assert accuracy(attempts.frames, noise) > 0.75 > 0.3 > accuracy(attempts.inverse, noise)


def test_a_test_that_fails_on_the_weak_setting_does_not_count():
    found = outcomes(generated("plate"), "fill")
    assert [test for test, outcome in found.items() if not outcome.counts] == ["statistics"]
    assert max(outcome.advantage for outcome in found.values()) == 0


def test_a_pair_is_never_taught_its_own_targets():
    faces = generated("face").lineup.targets[:40]
    trial = Trial(lineups.of_pair(faces, lambda _: []), lambda tracks: [[t.bgr] for [t] in tracks])
    asked = []
    for lesson, places in trial.lessons():
        assert len(lesson) == 30
        assert not set(lesson.rows) & set(places)
        asked += list(places)
    assert asked == list(range(40))


def test_frames_of_one_object_are_one_candidate():
    faces = generated("plate").lineup.targets[:6]
    assert len(lineups.distinct(faces * 3)) == len(lineups.distinct(faces)) > 3


@pytest.fixture(scope="module")
def orl(real_data, detector):
    return read_people(real_data / "identities/orl", detector)


def test_mcphersons_result(orl, real_data):
    """They report 96% for 16-pixel mosaics of these pictures, which are 112 pixels high."""
    assert {tile.size_wh for person in orl for tile in person} == {(92, 112)}
    tester = testing.Tester(lineups.of_identities(orl, tiles.whole), SCORING)
    learned = outcomes(tester, "pixelate", 2, whole_frame=True)["learned"]
    assert (learned.asked, learned.chance) == (80, 0.025)
    assert learned.accuracy >= 0.9
    assert {o.accuracy for o in outcomes(tester, "fill", whole_frame=True).values()} == {0.025}


def test_the_registry_tells_the_truth_about_each_level(orl, real_data, seeded_noise):
    """The level that is said to withstand does, and the one below it does not.

    Noise is weakest against a second view of one picture, and the others against ORL.
    """
    portraits = sorted(real_data.glob("identities/lfw/*/0.webp"))[:40]
    box = np.array([78.0, 62, 172, 188])
    faces = [tiles.cut_tile(read_bgr(path), Kind.FACE, box) for path in portraits]
    views = testing.Tester(lineups.of_single_faces(faces, "footage", tiles.our_mask), SCORING)
    people = testing.Tester(lineups.of_identities(orl, tiles.our_mask), SCORING)
    for name, method in METHODS.items():
        if name in ("plate-swap", "replace-background"):  # They fill faces.
            continue
        lowest, tester = method.withstands_from or 6, views if method.epsilons else people
        for level in {lowest - 1, lowest} & set(range(1, 6)):
            found = outcomes(tester, name, level).values()
            is_reversed = any(outcome.reverses for outcome in found)
            assert is_reversed != method.withstands(level), (name, level)
