"""`qualify_panel`: each member alone on unmasked reference pictures, and then all together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadveil.batch import Progress
from roadveil.media.pictures import read_bgr
from roadveil.overlap import map_ahead
from roadveil_models.boxes import Detections, Flags, Floats, Kind, intersections, iou
from roadveil_models.coco import LabelledPicture, read_coco_folder
from roadveil_models.errors import InputError, SetupError
from roadveil_models.labeller import is_second_box
from roadveil_models.yuv import Yuv
from roadveil_verifier.blind.members import close_look
from roadveil_verifier.blind.panel import Panel
from roadveil_verifier.blind.places import logits_at, pool, search_scale
from roadveil_verifier.blind.standing import RECORD_NAME, Figures, KindRecord, PanelRecord
from roadveil_verifier.documents import blaming
from roadveil_verifier.labels.objects import Label
from roadveil_verifier.labels.placing import qualifies
from roadveil_verifier.measuring import worker_count
from roadveil_verifier.metrics.overlap import SAME_OBJECT_IOU
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.models import load_models
from roadveil_verifier.profiles import Limits, read_profile
from roadveil_verifier.report import files
from roadveil_verifier.shapes import rectangle
from roadveil_verifier.verification import PathLike

_FUSED = ""


@dataclass(frozen=True)
class _Reference:
    picture: LabelledPicture
    for_detection: set[Kind]
    for_false: set[Kind]


@dataclass(frozen=True)
class _Tally:
    """One detector's answers for one kind, in logits: from 0 they count."""

    objects: Floats
    """The best answer on each qualifying object."""
    detections: Floats
    is_false: Flags

    def figures(self, least: float = 0) -> Figures:
        counted = self.detections >= least
        return Figures(
            objects=len(self.objects),
            found=int((self.objects >= least).sum()),
            detections=int(counted.sum()),
            false=int(self.is_false[counted].sum()),
        )


def qualify_panel(
    references: Sequence[PathLike],
    output: PathLike,
    *,
    detection_only: Sequence[PathLike] = (),
    false_only: Sequence[PathLike] = (),
    panel: PathLike | None = None,
    threads: int | None = None,
    on_progress: Progress | None = None,
) -> PanelRecord:
    """Measure our members and those in the folder `panel`, and write `output/panel.json`.

    Each reference is a COCO folder that labels every object of its kinds. Those in
    `detection_only` may leave some out; those in `false_only` may count some that nobody can read.
    """
    uses = [(references, True, True), (detection_only, True, False), (false_only, False, True)]
    sets = [(Path(folder), found, false) for folders, found, false in uses for folder in folders]
    pictures = [picture for each in sets for picture in _read(*each)]
    if not pictures:
        raise InputError("no reference picture is named")
    seated = load_models(Path(panel) if panel else None).panel
    if seated.missing:
        raise SetupError(seated.missing[0].detail)
    files.prepare_folder(Path(output))
    limits, workers, answers = read_profile().limits, worker_count(threads), []

    def work(reference: _Reference) -> dict[str, Detections]:
        with blaming(reference.picture.path):
            return _answers(seated, Yuv.from_bgr(read_bgr(reference.picture.path)), limits)

    with map_ahead(work, pictures, workers, workers) as results:
        for reference, result in zip(pictures, results, strict=True):
            answers.append(result)
            if on_progress:
                on_progress(reference.picture.path.name, len(answers) / len(pictures))
    kinds = {}
    for kind in sorted(set().union(*(picture.for_detection for picture in pictures))):
        names = [member.name for member in seated.members if kind in member.kinds]
        tallies = {
            name: _tally(pictures, [each[name] for each in answers], kind, limits)
            for name in [*names, _FUSED]
        }
        kinds[kind.label] = _record(tallies.pop(_FUSED), tallies)
    record = PanelRecord(
        references=[folder.resolve().name for folder, _, _ in sets],
        fingerprints={member.name: member.fingerprint for member in seated.members},
        kinds=kinds,
    )
    files.write_text(Path(output) / RECORD_NAME, record.model_dump_json(indent=1) + "\n")
    return record


def _read(folder: Path, for_detection: bool, for_false: bool) -> list[_Reference]:
    pictures = read_coco_folder(folder)
    kinds = {Kind(kind) for picture in pictures for kind in picture.kinds[~picture.ignored]}
    uses = (kinds if for_detection else set(), kinds if for_false else set())
    return [_Reference(picture, *uses) for picture in pictures]


def _answers(panel: Panel, picture: Yuv, limits: Limits) -> dict[str, Detections]:
    """Scores are logits. A member looks only at its own proposals, so its misses are its own."""
    proposals = [member.propose(picture, search_scale(picture, limits)) for member in panel.members]
    answers = {}
    for member, own in zip(panel.members, proposals, strict=True):
        places = pool([[own]], limits)
        margins = member.margins(close_look(picture, places), logits_at(places, own))
        answers[member.name] = Detections(places.xyxy, places.kinds, margins)
    places = pool(panel.groups(proposals), limits)
    together = panel.fused(panel.margins(picture, places, proposals), places.kinds)
    answers[_FUSED] = Detections(places.xyxy, places.kinds, together)
    return {name: found[~is_second_box(found)] for name, found in answers.items()}


def _tally(
    references: Sequence[_Reference], answers: Sequence[Detections], kind: Kind, limits: Limits
) -> _Tally:
    objects, detections, is_false = [], [], []
    for reference, found in zip(references, answers, strict=True):
        labels, found = reference.picture, found[found.kinds == kind]
        if kind in reference.for_detection:
            boxes = labels.xyxy[(labels.kinds == kind) & labels.qualifies]
            boxes = boxes[[qualifies(Label(kind, rectangle(box)), limits) for box in boxes]]
            scores = np.where(iou(boxes, found.xyxy) >= SAME_OBJECT_IOU, found.scores, -np.inf)
            objects += scores.max(axis=1, initial=-np.inf).tolist()
        if kind in reference.for_false:
            touched = intersections(found.xyxy, labels.xyxy[labels.kinds == kind])
            detections += found.scores.tolist()
            is_false += (touched.sum(axis=1) == 0).tolist()
    return _Tally(np.array(objects), np.array(detections), np.array(is_false, bool))


def _record(together: _Tally, tallies: Mapping[str, _Tally]) -> KindRecord:
    members = {name: tally.figures() for name, tally in tallies.items()}
    best = max(members, key=lambda name: (members[name].qualifies, members[name].found))
    at_each = (together.figures(least) for least in np.unique(together.detections))
    allowed = [
        each for each in at_each if (each.false_rate or 0) <= (members[best].false_rate or 0)
    ]
    missed = {name: tally.objects < 0 for name, tally in tallies.items()}
    return KindRecord(
        members=members,
        best=best,
        fused=max(allowed, key=lambda f: (f.found, -f.false), default=together.figures(np.inf)),
        shared_misses={
            name: {
                other: Rate(int((own & theirs).sum()), int((own | theirs).sum())).value
                for other, theirs in missed.items()
                if other != name
            }
            for name, own in missed.items()
        },
    )
