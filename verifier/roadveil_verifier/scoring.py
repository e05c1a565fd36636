"""`score` and `compare`: from footage and a method to T/CSAC 007's score and its report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from roadveil import __version__
from roadveil.batch import Progress
from roadveil.methods import METHODS
from roadveil.methods.method import Family
from roadveil.painting import Painter
from roadveil.settings import Settings
from roadveil_models.detector import Detector
from roadveil_models.errors import InputError, SetupError
from roadveil_models.scene import SEGMENTER
from roadveil_verifier.capability.command import Command
from roadveil_verifier.capability.footage import (
    MOST_SEARCHED,
    draw_sample,
    read_people,
    spread_over,
)
from roadveil_verifier.capability.maker import Maker
from roadveil_verifier.capability.own_method import OwnMethod
from roadveil_verifier.capability.rating import rate
from roadveil_verifier.capability.recommending import Requirement, ranked
from roadveil_verifier.capability.results import Score, Subject
from roadveil_verifier.capability.testbed import Measured, Testbed
from roadveil_verifier.hashes import of_media, of_named
from roadveil_verifier.inputs.remarks import UNJUDGED, Remark
from roadveil_verifier.inputs.sources import Inventory, Source, list_media, take_inventory
from roadveil_verifier.measuring import worker_count
from roadveil_verifier.profiles import DEFAULT_PROFILE
from roadveil_verifier.profiles.scoring import Release, read_scoring
from roadveil_verifier.record import Record
from roadveil_verifier.report import files
from roadveil_verifier.report.document import Language, now
from roadveil_verifier.report.html import render
from roadveil_verifier.report.pdf import check_pdf
from roadveil_verifier.report.score_document import VERDICTS, Comparison, ScoreReport
from roadveil_verifier.report.words import Words
from roadveil_verifier.verification import PathLike, as_paths, check_choice

DEFAULT_TIMEOUT_S = 3600


@dataclass(frozen=True)
class Conditions:
    """What `score` and `compare` share."""

    identities: PathLike | None = None
    """A folder for each person, with several portraits, to try re-identification on."""
    release: Release = "public"
    profile: PathLike = DEFAULT_PROFILE
    record: Record | None = None
    language: Language = "en"
    pdf: bool = False
    threads: int | None = None


def score(
    data: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    settings: Settings | None = None,
    command: str | None = None,
    anonymized: PathLike | None = None,
    family: Family = "generalization",
    timeout_s: float = DEFAULT_TIMEOUT_S,
    conditions: Conditions | None = None,
    on_progress: Progress | None = None,
) -> ScoreReport:
    """Score a masking method on original pictures or video, and write the report into `output`.

    Give one of these: `settings` with one of our methods; a maker's `command`, which has `{input}`
    and `{output}` or `{input_dir}` and `{output_dir}`; or the `anonymized` counterpart of `data`.
    `family` is the class of a method that is not ours. Files that cannot be read or paired are
    named in `remarks`. Raises `RoadveilError` if nothing at all can be scored.
    """
    if sum(given is not None for given in (settings, command, anonymized)) != 1:
        raise SetupError("give one of a method, a command and anonymized data")
    check_choice("class", family, get_args(Family))
    job = _Job(as_paths(data), Path(output), conditions or Conditions(), on_progress)
    failures: list[str] = []
    if settings:
        subject = _subject(settings)
        measured = job.testbed(job.originals()).method(OwnMethod(settings))
    elif anonymized:
        subject, sources = Subject("pair", family), job.pairs(Path(anonymized))
        measured = job.testbed(sources).pair(sources)
    else:
        subject, program = (
            Subject("command", family, command or ""),
            Command(command or "", timeout_s),
        )
        with TemporaryDirectory(prefix="roadveil-") as folder:
            maker = Maker(program, Path(folder))
            sources = job.with_output(maker.anonymize(job.originals()))
            measured, failures = job.testbed(sources).pair(sources, maker), maker.failures
    rated = job.rate(subject, measured)
    report = ScoreReport(
        **job.heading(),
        verdict=VERDICTS[rated.reversal],
        reasons=[] if rated.reversal == "withstood" else [job.words["reversal"][rated.reversal]],
        score=rated,
        command_failures=list(dict.fromkeys(failures)),
    )
    pages = (render("score.html", report, exhibits=shown) for shown in (measured.exhibits, []))
    files.write_pages(report, list(pages), job.output, job.conditions.pdf)
    return report


def compare(
    data: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    requirement: Requirement | None = None,
    methods: Sequence[str] = (),
    conditions: Conditions | None = None,
    on_progress: Progress | None = None,
) -> Comparison:
    """Score `methods`, or all of ours, at every level; recommend one for the requirement."""
    named = [Settings(method=name).method for name in dict.fromkeys(methods or METHODS)]
    candidates = [Settings(method=n, level=level) for n in named for level in METHODS[n].levels]
    job = _Job(as_paths(data), Path(output), conditions or Conditions(), None)
    testbed, requirement, scores = job.testbed(job.originals()), requirement or Requirement(), []
    for done, settings in enumerate(candidates):
        if on_progress:
            on_progress(f"{settings.method} {settings.level}", done / len(candidates))
        scores.append(job.rate(_subject(settings), testbed.method(OwnMethod(settings))))
    scores = ranked(scores, requirement)
    recommended = scores[0].subject if requirement.is_met_by(scores[0]) else None
    report = Comparison(
        **job.heading(), requirement=requirement, recommended=recommended, scores=scores
    )
    files.write_pages(report, [render("comparison.html", report)], job.output, job.conditions.pdf)
    return report


def _subject(settings: Settings) -> Subject:
    if settings.plate_method or settings.regions:
        raise SetupError("a score is of one method on faces and plates: no plate_method or regions")
    Painter(settings)  # A picture that it cannot use is an error now, not after the measuring.
    method, level = METHODS[settings.method], settings.level
    return Subject(
        mode="method",
        family=method.family,
        name=settings.method,
        level=level if method.has_levels else None,
        whole_frame=settings.whole_frame,
        codes=method.codes,
        epsilon=method.epsilons[level - 1] if method.epsilons else None,
        is_invertible=method.is_invertible,
    )


class _Job:
    """The steps that every way of scoring shares. What can be refused is refused first."""

    def __init__(
        self, data: list[Path], output: Path, conditions: Conditions, on_progress: Progress | None
    ) -> None:
        check_choice("language", conditions.language, get_args(Language))
        check_choice("release", conditions.release, get_args(Release))
        self.output, self.conditions, self.words = output, conditions, Words(conditions.language)
        self._data, self._on_progress = data, on_progress
        self._scoring = read_scoring(os.fspath(conditions.profile))
        self._remarks: list[Remark] = []
        self._hashes: dict[str, dict[str, str]] = {}
        if conditions.pdf:
            check_pdf(conditions.language)

    def originals(self) -> list[Source]:
        inventory = Inventory()
        media = list_media(self._data, inventory, self.output)
        return self._chosen([Source(file.name, None, file) for file in media], inventory)

    def pairs(self, anonymized: Path) -> list[Source]:
        if len(self._data) > 1:
            raise SetupError("a pair is one original file or folder, and its anonymized one")
        if self.conditions.identities:
            raise SetupError("identities need a method or a command, to mask them with")
        inventory = take_inventory([anonymized], self._data[0], None, None, self.output)
        return self._chosen(
            [source for source in inventory.sources if source.anonymized], inventory
        )

    def with_output(self, sources: list[Source]) -> list[Source]:
        self._remarks += [
            Remark("no_anonymized", s.name.relative) for s in sources if not s.anonymized
        ]
        return [source for source in sources if source.anonymized]

    def testbed(self, sources: list[Source]) -> Testbed:
        detector, threads = Detector(), worker_count(self.conditions.threads)
        identities = self.conditions.identities
        people = read_people(Path(identities), detector) if identities else []
        sample, remarks = draw_sample(sources, detector, threads, self._on_progress)
        self._remarks += remarks
        if not sample.offered:
            raise InputError(f"nothing could be scored. {Words('en').remark(self._remarks[0])}")
        self._hashes = {
            "original": of_media(source.original for source in sources),
            "anonymized": of_media(source.anonymized for source in sources),
            "models": {"detector": detector.sha256()} | of_named({"segmenter": SEGMENTER}),
        }
        return Testbed(sample, self._scoring, threads, people)

    def rate(self, subject: Subject, measured: Measured) -> Score:
        release = self.conditions.release
        return rate(subject, measured.measures, measured.sample, release, self._scoring)

    def heading(self) -> dict[str, Any]:
        return {
            "roadveil": __version__,
            "created": now(),
            "language": self.conditions.language,
            "record": self.conditions.record or Record(),
            "remarks": self._remarks,
            "hashes": self._hashes,
        }

    def _chosen(self, sources: list[Source], inventory: Inventory) -> list[Source]:
        files.prepare_folder(self.output)
        self._remarks += [remark for remark in inventory.remarks if remark.code in UNJUDGED]
        return spread_over(sources, MOST_SEARCHED)
