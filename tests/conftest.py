import os
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import settings

# As the command does, and before numpy loads: the pool's idle threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from roadveil_models.detector import Detector

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption(
        "--forbid-skips", action="store_true", help="fail a test that skips for a missing program"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    may_skip = "real_data" in item.fixturenames and not SHARED_DATA.is_dir()
    if report.skipped and item.config.getoption("--forbid-skips") and not may_skip:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def real_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the labelled data is not beside this checkout, in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture
def seeded_noise(monkeypatch):
    """For a test whose limit the system's randomness would cross now and then."""
    monkeypatch.setattr("roadveil.methods.noise.os", SimpleNamespace(urandom=Random(0).randbytes))
