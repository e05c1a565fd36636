"""`verify`: from a maker's anonymized footage to a verdict and its report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from roadveil.batch import Progress
from roadveil_models.errors import InputError, SetupError
from roadveil_verifier.capability.rating import rate
from roadveil_verifier.capability.results import Subject
from roadveil_verifier.capability.sample import Sample
from roadveil_verifier.capability.testbed import Testbed
from roadveil_verifier.ground_truth.exhibits import Gallery
from roadveil_verifier.hashes import hashes
from roadveil_verifier.inputs.remarks import UNJUDGED
from roadveil_verifier.inputs.sources import take_inventory
from roadveil_verifier.labels import read_labels
from roadveil_verifier.measuring import measure, worker_count
from roadveil_verifier.models import load_models
from roadveil_verifier.profiles import DEFAULT_PROFILE, read_profile
from roadveil_verifier.profiles.scoring import read_scoring
from roadveil_verifier.record import Record
from roadveil_verifier.regions import read_regions
from roadveil_verifier.report import files
from roadveil_verifier.report.building import build_report
from roadveil_verifier.report.document import Language, Report
from roadveil_verifier.report.pdf import check_pdf
from roadveil_verifier.report.words import Words
from roadveil_verifier.review.decisions import read_decisions
from roadveil_verifier.review.listing import write_review

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Verification:
    report: Report
    automatic_labels: Path | None
    """Where they were written for review, if any were made."""
    review_list: Path
    """Filled in, it is `decisions` for the next run."""


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
    if not paths:
        raise SetupError("no input is named")
    return paths


def check_choice(name: str, given: str, allowed: Sequence[str]) -> None:
    if given not in allowed:
        raise SetupError(f"{name} {given!r} is not one of: {', '.join(allowed)}")


def verify(
    anonymized: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    original: PathLike | None = None,
    labels: PathLike | None = None,
    masks: PathLike | None = None,
    profile: PathLike = DEFAULT_PROFILE,
    blind: bool = False,
    panel: PathLike | None = None,
    decisions: PathLike | None = None,
    record: Record | None = None,
    language: Language = "en",
    every_frame: bool = False,
    pdf: bool = False,
    threads: int | None = None,
    on_progress: Progress | None = None,
) -> Verification:
    """Judge pictures, videos or folders, and write the report into `output`.

    The objects come from `labels`, or else from the lab's detector on `original`, or else from the
    blind search, which `blind` adds to either. `panel` is a folder of further detectors for it.
    `masks` is the maker's region file, and `decisions` a review list that a person filled in.
    A file that cannot be read or paired is named in `report.remarks` and stands in the way of a
    pass. Raises `RoadveilError` if nothing at all can be judged.
    """
    check_choice("language", language, get_args(Language))
    folder, region_file = Path(output), Path(masks) if masks else None
    rules, scoring = read_profile(os.fspath(profile)), read_scoring(os.fspath(profile))
    blind = blind or bool(panel) or rules.method == "blind" or not (original or labels)
    decision_file = Path(decisions) if decisions else None
    decided = read_decisions(decision_file) if decision_file else {}
    label_set = read_labels(Path(labels)) if labels else None
    label_files = label_set.files if label_set else []
    inventory = take_inventory(
        as_paths(anonymized),
        Path(original) if original else None,
        label_set,
        read_regions(region_file) if region_file else None,
        folder,
    )
    if pdf:
        check_pdf(language)
    files.prepare_folder(folder, [*label_files, *filter(None, [region_file, decision_file])])

    models = load_models(Path(panel) if panel else None)
    digests = hashes(
        inventory.sources, label_files, region_file, decision_file, models.files, rules
    )
    gallery, sample, record = Gallery(digests.data_id, rules), Sample(), record or Record()
    measured = measure(
        inventory, models, rules.limits, gallery, sample, blind, every_frame, threads, on_progress
    )
    if not measured.judged:
        first = min(measured.remarks, key=lambda remark: remark.code not in UNJUDGED)
        raise InputError(f"nothing could be judged. {Words('en').remark(first)}")
    score = None
    if sample.offered:
        pair = Testbed(sample, scoring, worker_count(threads)).pair(inventory.sources)
        subject = Subject("pair", record.method_class)
        score = rate(subject, pair.measures, pair.sample, "public", scoring)
    report = build_report(measured, models, digests, rules, record, decided, language, score)
    automatic = [each.automatic_labels for each in measured.judged if each.automatic_labels]
    labels_file = files.write_labels(automatic, folder) if automatic else None
    files.write_report(report, gallery.exhibits, folder, pdf)
    return Verification(report, labels_file, write_review(report, gallery, folder))
