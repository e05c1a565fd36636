"""The main path: sources → shots → judged, with decoding and judging side by side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from roadveil.batch import Progress
from roadveil.overlap import map_ahead, prefetch
from roadveil.settings import usable_cores
from roadveil_verifier.capability.sample import Sample
from roadveil_verifier.ground_truth.exhibits import Gallery
from roadveil_verifier.ground_truth.judge import judge
from roadveil_verifier.ground_truth.results import Judged
from roadveil_verifier.inputs.reading import shots_of
from roadveil_verifier.inputs.remarks import Remark
from roadveil_verifier.inputs.shots import Clip, Item, Shot
from roadveil_verifier.inputs.sources import Inventory, Source
from roadveil_verifier.models import Models
from roadveil_verifier.profiles import Limits
from roadveil_verifier.report.building import Measured

Result = TypeVar("Result")

_MAX_DEFAULT_THREADS = 8
"""Each needs some 150 MB, and one thread of decoding cannot feed more."""


def worker_count(asked: int | None) -> int:
    return asked or min(usable_cores(), _MAX_DEFAULT_THREADS)


def map_shots(
    work: Callable[[Shot], Result],
    sources: Sequence[Source],
    limits: Limits,
    every_frame: bool,
    threads: int | None,
    on_progress: Progress | None,
) -> Iterator[Result | Clip | Remark]:
    """What `work` makes of each shot, in order, among the clips and remarks."""

    def items() -> Iterator[tuple[Item, float]]:
        for number, source in enumerate(sources):
            for item in shots_of(source, limits, every_frame):
                yield (
                    item,
                    (number + (item.progress if isinstance(item, Shot) else 0)) / len(sources),
                )

    def done(step: tuple[Item, float]) -> tuple[Result | Clip | Remark, str | None, float]:
        item, share = step
        return (work(item), item.place.source, share) if isinstance(item, Shot) else (item, None, 0)

    threads = worker_count(threads)
    with prefetch(items(), 2) as ready, map_ahead(done, ready, threads, threads + 1) as results:
        for result, name, share in results:
            if on_progress and name is not None:
                on_progress(name, share)
            yield result


def measure(
    inventory: Inventory,
    models: Models,
    limits: Limits,
    gallery: Gallery,
    sample: Sample,
    blind: bool,
    every_frame: bool = False,
    threads: int | None = None,
    on_progress: Progress | None = None,
) -> Measured:
    measured = Measured(
        every_frame, blind, remarks=list(inventory.remarks), cameras=inventory.cameras
    )
    seen: set[bytes] = set()

    def work(shot: Shot) -> Judged | Remark:
        return judge(shot, models, limits, gallery, blind, sample)

    for result in map_shots(work, inventory.sources, limits, every_frame, threads, on_progress):
        if isinstance(result, Remark):
            measured.remarks.append(result)
        elif isinstance(result, Clip):
            measured.clips.append(result)
        elif result.digest in seen:
            measured.remarks.append(Remark("duplicate", result.place.source))
            measured.judged.append(replace(result, in_sample=False))
        else:
            seen.update([result.digest] if result.digest else [])
            measured.judged.append(result)
    measured.drawn = gallery.drawn
    return measured
