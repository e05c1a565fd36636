"""A maker's command, applied to the things that a score is measured on."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import cv2
import numpy as np

from roadveil.media.pictures import read_bgr
from roadveil_models.boxes import Pixels
from roadveil_models.errors import InputError
from roadveil_models.yuv import resize
from roadveil_verifier.capability.command import Command, CommandFailed, Usage
from roadveil_verifier.capability.costs import workloads
from roadveil_verifier.capability.results import Cost
from roadveil_verifier.capability.tiles import Tile, is_bare, part
from roadveil_verifier.inputs.sources import MediaFile, Source

_SHEET_WH = (1920, 1080)
_IDLE_WH = (160, 90)
_COPIES, _RUNS = 4, 2


class Maker:
    """`folder` is for temporary files, which show faces."""

    def __init__(self, command: Command, folder: Path) -> None:
        self._command, self._folder = command, folder
        self.failures: list[str] = []
        """Why a part of the score could not be measured."""

    def anonymize(self, sources: Sequence[Source]) -> list[Source]:
        """Each source with what the command made of a copy of its original."""
        job, copies = self._job(), []
        for number, source in enumerate(sources):
            assert source.original
            copies.append(job / "in" / f"{number:05}{source.original.path.suffix}")
            source.original.read(lambda path: shutil.copyfile(path, copies[-1]))
        made, _ = self._command.run(copies, job / "out")
        if not any(made):
            raise CommandFailed("the command wrote no picture or video where it was told to")
        pairs = zip(sources, made, strict=True)
        return [replace(s, anonymized=MediaFile(p, s.name) if p else None) for s, p in pairs]

    def hide(self, tracks: Sequence[Sequence[Tile]]) -> list[list[Pixels | None]]:
        """Many tiles go into one picture, since most programs are slow to start."""
        tiles = [tile for track in tracks for tile in track]
        cell_wh = np.max([tile.size_wh for tile in tiles], axis=0)
        corners = np.argwhere(np.ones(np.maximum(1, _SHEET_WH // cell_wh))) * cell_wh
        groups = [tiles[n : n + len(corners)] for n in range(0, len(tiles), len(corners))]

        def cells(sheet: Pixels, group: list[Tile]) -> Iterator[tuple[Tile, Pixels]]:
            for tile, corner in zip(group, corners, strict=False):
                yield tile, part(sheet, (*corner, *(corner + tile.size_wh)))

        def sheet_of(group: list[Tile]) -> Pixels:
            sheet = np.full((*_SHEET_WH[::-1], 3), 128, np.uint8)
            for tile, cell in cells(sheet, group):
                cell[:] = tile.bgr
            return sheet

        try:
            sheets = (resize(read_bgr(p), _SHEET_WH) for p in self._run(map(sheet_of, groups))[0])
            hidden = [
                None if is_bare(tile, cell, tolerance=0) else cell.copy()
                for sheet, group in zip(sheets, groups, strict=True)
                for tile, cell in cells(sheet, group)
            ]
        except (CommandFailed, InputError) as error:
            self.failures.append(str(error))
            hidden = [None] * len(tiles)
        each = iter(hidden)
        return [[next(each) for _ in track] for track in tracks]

    def costs(self) -> list[Cost]:
        """With its detector and its files, but without the time that it takes to start."""
        pictures = [bgr for bgr, _ in workloads()]
        copies = _COPIES if self._command.takes_folders else 1

        def least(bgr: Pixels) -> Usage:
            usages = (self._run([bgr] * copies)[1][0] for _ in range(_RUNS))
            return min(usages, key=lambda usage: usage.seconds)

        try:
            idle, *usages = map(least, [resize(pictures[0], _IDLE_WH), *pictures])
        except CommandFailed as error:
            self.failures.append(str(error))
            return []
        return [
            Cost(
                pixels=bgr.shape[0] * bgr.shape[1],
                time_ms=max(0, usage.seconds - idle.seconds) * 1000 / copies,
                cpu_ms=max(0, usage.cpu_seconds - idle.cpu_seconds) * 1000 / copies,
                memory_mb=usage.memory_bytes / 1e6,
            )
            for bgr, usage in zip(pictures, usages, strict=True)
        ]

    def _run(self, pictures: Iterable[Pixels]) -> tuple[list[Path], list[Usage]]:
        job, inputs = self._job(), []
        for number, bgr in enumerate(pictures):
            inputs.append(job / "in" / f"{number:05}.png")
            cv2.imencode(".png", bgr)[1].tofile(inputs[-1])
        made, usages = self._command.run(inputs, job / "out")
        shutil.rmtree(job / "in")
        if not all(made):
            raise CommandFailed("the command wrote nothing for a PNG picture")
        return list(filter(None, made)), usages

    def _job(self) -> Path:
        job = Path(mkdtemp(dir=self._folder))
        (job / "in").mkdir()
        return job
