"""Running the tool on a reference set, and setting each answer beside the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

import numpy as np

from roadveil.media.clips import through_jpeg
from roadveil_models.boxes import Kind, Pixels
from roadveil_models.errors import InputError
from roadveil_verifier.ground_truth.judge import judge
from roadveil_verifier.ground_truth.results import Judged
from roadveil_verifier.inputs.remarks import NotJudged, Remark
from roadveil_verifier.inputs.shots import Shot
from roadveil_verifier.inputs.sources import Source, take_inventory
from roadveil_verifier.labels import read_labels
from roadveil_verifier.labels.objects import Label, PictureLabels
from roadveil_verifier.labels.placing import placed
from roadveil_verifier.metrics.overlap import matches
from roadveil_verifier.models import Models
from roadveil_verifier.profiles import Limits
from roadveil_verifier.qualification.known_masks import STYLES, paint_some
from roadveil_verifier.report.words import Words

_JPEG_QUALITY = 85


@dataclass(frozen=True)
class Trial:
    """One reference picture. Only the kinds that its set labels are in it."""

    truth: list[Label]
    """Each has its true `coverage`."""
    automatic: list[Label]
    matched: dict[int, int]
    """Rows of `truth` to rows of `automatic`."""
    runs: dict[str, Judged] = field(default_factory=dict)


def reference_sources(folder: Path) -> tuple[list[Source], set[Kind]]:
    """`images/` and `labels.json`; and `anonymized/`, if the labels hold its true coverage."""
    labels = read_labels(folder / "labels.json")
    masked = folder / ("anonymized" if (folder / "anonymized").is_dir() else "images")
    inventory = take_inventory([masked], folder / "images", labels, None, None)
    for remark in inventory.remarks:
        if remark.code not in ("skipped", "other_class"):
            raise InputError(f"{folder}: {Words('en').remark(remark)}")
    if any(source.is_video or not source.anonymized for source in inventory.sources):
        raise InputError(f"{folder}: a reference set holds pictures, each plain and anonymized")
    own = masked.name == "anonymized"
    sources = inventory.sources if own else [replace(s, anonymized=None) for s in inventory.sources]
    return sources, {label.kind for picture in labels.pictures for label in picture.labels}


def run_trial(shot: Shot, kinds: set[Kind], models: Models, limits: Limits) -> Trial:
    assert shot.original
    assert shot.labels
    original = shot.original()
    try:
        truth = placed(shot.labels, (original.shape[1], original.shape[0]))
    except NotJudged as cause:
        raise InputError(
            Words("en").remark(Remark(cause.code, shot.place.source, None, cause.detail))
        ) from None
    if shot.anonymized:
        anonymized = shot.anonymized()
        if any(label.attributes.coverage is None for label in truth):
            raise InputError(f"{shot.place.source}: with anonymized/, every label needs 'coverage'")
    else:
        anonymized, truth = _with_known_masks(original, truth, Random(shot.place.source))
    plain = replace(shot, anonymized=lambda: anonymized, original=lambda: original)
    plain = replace(plain, labels=PictureLabels(shot.place.source, truth))
    shots = {
        "reviewed labels": plain,
        "reviewed labels, no original": replace(plain, original=None),
        "automatic labels": replace(plain, labels=None),
    }
    runs = dict(_judged(shots, kinds, models, limits))
    made = runs["automatic labels"].automatic_labels
    automatic = [label for label in (made.labels if made else []) if label.kind in kinds]
    return Trial(truth, automatic, match_labels(truth, automatic), runs)


def match_labels(truth: Sequence[Label], found: Sequence[Label]) -> dict[int, int]:
    """One to one, by kind and overlap."""
    same_kind = np.equal.outer([label.kind for label in truth], [label.kind for label in found])
    return matches([label.shape for label in truth], [label.shape for label in found], same_kind)


def _with_known_masks(bgr: Pixels, truth: list[Label], rng: Random) -> tuple[Pixels, list[Label]]:
    masked, shares = paint_some(bgr, [label.shape for label in truth], rng, list(STYLES.values()))
    known = [
        replace(label, attributes=label.attributes.model_copy(update={"coverage": share}))
        for label, share in zip(truth, shares, strict=True)
    ]
    return through_jpeg(masked, _JPEG_QUALITY), known


def _judged(
    shots: dict[str, Shot], kinds: set[Kind], models: Models, limits: Limits
) -> Iterator[tuple[str, Judged]]:
    for name, shot in shots.items():
        judged = judge(shot, models, limits, None, blind=False)
        if isinstance(judged, Remark):
            raise InputError(Words("en").remark(judged))
        yield name, replace(judged, objects=[each for each in judged.objects if each.kind in kinds])
