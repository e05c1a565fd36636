"""The demo: make a clip, anonymize it, show the two side by side, and verify the result."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from roadveil.atomic import replacing
from roadveil.batch import Progress, anonymize
from roadveil.media.clips import read_clip, write_clip
from roadveil.results import BatchResult
from roadveil_models.errors import InputError, SetupError
from roadveil_verifier.record import Record
from roadveil_verifier.street import FRAMES, RATE, street_frame
from roadveil_verifier.verification import Verification, verify

_SHOWN_FRAMES = (FRAMES // 5, FRAMES * 4 // 5)


@dataclass(frozen=True)
class Demo:
    """The files that the demo made."""

    original: Path
    anonymized: Path
    masks: Path
    comparison: Path
    report: Path
    result: BatchResult
    verification: Verification


def run_demo(folder: Path, on_progress: Progress | None = None) -> Demo:
    """Write the demo's files into `folder`, replacing those of an earlier demo."""
    names = "demo-original.mp4", "demo-anonymized.mp4", "demo-masks.jsonl", "demo-comparison.jpg"
    original, anonymized, masks, comparison = (folder / name for name in names)
    if folder.is_file():
        raise SetupError(f"{folder}: is a file, and the demo needs a folder")
    write_clip(original, (street_frame(number)[0] for number in range(FRAMES)), RATE)
    result = anonymize(original, anonymized, masks=masks, on_progress=on_progress)
    if result.failed:
        raise InputError(f"{original}: {result.failed[original]}")
    pairs = zip(
        read_clip(original, _SHOWN_FRAMES), read_clip(anonymized, _SHOWN_FRAMES), strict=True
    )
    sheet = np.vstack([np.hstack(pair) for pair in pairs])
    with replacing(comparison) as partial:
        Image.fromarray(sheet[..., ::-1]).reduce(2).save(partial, "JPEG", quality=90)
    reports = folder / "demo-report"
    verification = verify(
        anonymized,
        reports,
        original=original,
        masks=masks,
        record=Record(number="DEMO", vehicle="A drawn street"),
        every_frame=True,
        on_progress=on_progress,
    )
    report = reports / "report.html"
    return Demo(original, anonymized, masks, comparison, report, result, verification)
