"""Pairing files by name, whatever their extension and whichever folder a name starts from."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from roadveil.media.formats import PICTURE_FORMATS, VIDEO_FORMATS

_EXTENSIONS = {*PICTURE_FORMATS, *VIDEO_FORMATS, ".txt", ".xml", ".json"}
_MAKERS_ENDINGS = ("_anonymized", "_anonymised", "_anon", "_masked", "_blurred", "_脱敏")


@dataclass(frozen=True)
class Name:
    relative: str
    """With forward slashes."""
    above: tuple[str, ...] = ()
    """The folders above that, if known. They only settle which of several fits best."""

    @property
    def parts(self) -> tuple[str, ...]:
        return PurePosixPath(self.relative).parts


def match_names(left: Sequence[Name], right: Sequence[Name]) -> dict[int, int]:
    """Row to row, where one name ends with the other and each is the other's one best fit."""
    by_stem = defaultdict(list)
    for row, name in enumerate(right):
        key = _key(name)
        by_stem[key[-1]].append((row, key))
    fits: dict[tuple[int, int], tuple[int, bool]] = {}
    for row, name in enumerate(left):
        key = _key(name)
        for other, other_key in by_stem[key[-1]]:
            shared = next(
                (
                    n
                    for n, (a, b) in enumerate(zip(key[::-1], other_key[::-1], strict=False))
                    if a != b
                ),
                min(len(key), len(other_key)),
            )
            if shared >= min(len(name.parts), len(right[other].parts)):
                fits[row, other] = shared, name.parts[-1:] == right[other].parts[-1:]
    best = [_sole_best(fits, side) for side in (0, 1)]
    return dict(best[0] & best[1])


def renamed_like(pairs: Sequence[tuple[Name, Name]]) -> Callable[[Name], str | None]:
    """What a name of the pairs' right side would be on their left; None if it lies outside."""
    starts: Counter[tuple[tuple[str, ...], tuple[str, ...]]] = Counter()
    for left, right in pairs:
        shared = min(len(left.parts), len(right.parts))
        starts[left.parts[:-shared], right.parts[:-shared]] += 1

    def rename(name: Name) -> str | None:
        for (left_start, right_start), _ in starts.most_common():
            if name.parts[: len(right_start)] == right_start:
                return "/".join([*left_start, *name.parts[len(right_start) :]])
        return None

    return rename


def _sole_best(fits: dict[tuple[int, int], tuple[int, bool]], side: int) -> set[tuple[int, int]]:
    rivals = defaultdict(list)
    for pair in sorted(fits, key=fits.__getitem__, reverse=True):
        rivals[pair[side]].append(pair)
    return {own[0] for own in rivals.values() if len(own) == 1 or fits[own[0]] > fits[own[1]]}


def _key(name: Name) -> list[str]:
    *folders, file = (
        unicodedata.normalize("NFC", part).casefold()
        for part in (*name.above, *(name.parts or [""]))
    )
    stem = PurePosixPath(file)
    while stem.suffix in _EXTENSIONS:
        stem = stem.with_suffix("")
    ending = next((ending for ending in _MAKERS_ENDINGS if stem.name.endswith(ending)), "")
    return [*folders, stem.name.removesuffix(ending)]
