"""`qualify`: the standard's test of the lab's tool itself (GB/T 44464, B.2.4)."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from roadveil import __version__
from roadveil.batch import Progress
from roadveil_verifier.hashes import of_files, of_named
from roadveil_verifier.measuring import map_shots
from roadveil_verifier.models import load_models
from roadveil_verifier.profiles import read_profile
from roadveil_verifier.qualification.criteria import Test, tests
from roadveil_verifier.qualification.trials import Trial, reference_sources, run_trial
from roadveil_verifier.report import files
from roadveil_verifier.report.document import Verdict
from roadveil_verifier.verification import PathLike, as_paths


class Qualification(BaseModel, frozen=True):
    """What `qualification.json` holds."""

    version: int = 1
    verdict: Verdict
    roadveil: str
    tests: list[Test]
    labels: dict[str, str]
    models: dict[str, str]
    """Both are SHA-256, by file."""


def qualify(
    references: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    threads: int | None = None,
    on_progress: Progress | None = None,
) -> Qualification:
    """Each reference is a folder with `labels.json` and `images/`. It may label just one class."""
    folders, limits = as_paths(references), read_profile().limits
    sets = [reference_sources(folder) for folder in folders]
    files.prepare_folder(Path(output))
    models, trials = load_models(), []
    for sources, kinds in sets:
        work = partial(run_trial, kinds=kinds, models=models, limits=limits)
        results = map_shots(work, sources, limits, False, threads, on_progress)
        trials += [result for result in results if isinstance(result, Trial)]
    done = list(tests(trials, limits))
    statuses = {test.status for test in done}
    qualification = Qualification(
        verdict="fail"
        if "fail" in statuses
        else "incomplete"
        if "incomplete" in statuses
        else "pass",
        roadveil=__version__,
        tests=done,
        labels=of_files([folder / "labels.json" for folder in folders]),
        models=of_named(models.files),
    )
    files.write_text(Path(output, "qualification.json"), qualification.model_dump_json(indent=1))
    return qualification
