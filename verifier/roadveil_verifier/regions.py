"""A maker's region file: what the vehicle says that it masked. It is a claim, not evidence."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import BaseModel, Field, field_validator

from roadveil.masks import FIXED
from roadveil.media.formats import VIDEO_FORMATS
from roadveil_models.boxes import Kind
from roadveil_models.coco import kind_named, read_json
from roadveil_models.errors import InputError
from roadveil_verifier import shapes
from roadveil_verifier.documents import blaming, read_text
from roadveil_verifier.spreadsheets import plain_name, read_table

_ALIASES = {
    "source": "file filename video image 文件 文件名",
    "time": "times timestamp t seconds 时间 时间戳",
    "time_ms": "timems timestampms ms",
    "frame": "frameid frameindex framenumber 帧 帧号",
    "kind": "class category label type 类别 类型",
    "method": "style mode 方法 方式 脱敏方式",
    "shape": "shapetype 形状",
    "box": "xyxy",
    "polygon": "points",
    "x": "left x1 xmin",
    "y": "top y1 ymin",
    "right": "x2 xmax",
    "bottom": "y2 ymax",
    "cx": "centerx centrex 中心x",
    "cy": "centery centrey 中心y",
    "width": "w 宽 宽度",
    "height": "h 高 高度",
    "rx": "a",
    "ry": "b",
    "angle": "rotation angledeg 角度",
    "masks": "regions objects frames",
    "stream": "",
}
_KEYS = {word: key for key, words in _ALIASES.items() for word in [key, *words.split()]}
_ROUND_SHAPES = ("ellipse", "oval", "circle", "椭圆", "圆")
_SWAP = re.compile(r"[ _-]*(swap(ped)?|synthetic|replace(d|ment)?|替换|合成)$|换脸", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)")
_EPOCH_S = 1e8
"""No recording is three years long, so a later time is a date."""


@dataclass(frozen=True)
class Region:
    """One mask. Its kind is None if it is fixed in place, or nobody says."""

    kind: Kind | None
    shape: shapes.Shape
    is_swap: bool = False
    """The maker says that it shows a face or plate that is nobody's."""


_Packed = tuple[Kind | None, bytes, bool]


class _Row(BaseModel, frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True):
    source: str = ""
    stream: int = 0
    frame: int | None = Field(default=None, ge=0)
    time: float | None = None
    time_ms: float | None = None
    kind: str | None = None
    method: str = ""
    shape: str = ""
    box: tuple[float, float, float, float] | None = None
    polygon: list[tuple[float, float]] | list[float] | None = None
    x: float | None = None
    y: float | None = None
    right: float | None = None
    bottom: float | None = None
    cx: float | None = None
    cy: float | None = None
    width: float | None = None
    height: float | None = None
    rx: float | None = None
    ry: float | None = None
    angle: float = 0

    @field_validator("time", mode="before")
    @classmethod
    def _clock_time(cls, value: Any) -> Any:
        clock = _CLOCK.fullmatch(value) if isinstance(value, str) else None
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3]) if clock else value

    def region(self) -> Region:
        if not self.kind:
            raise ValueError("a region has no class")
        kind = kind_named(_SWAP.sub("", self.kind) or self.kind.replace("换", ""))
        if kind is None and self.kind.lower() != FIXED:
            raise ValueError(f"class {self.kind!r} is not face, plate or {FIXED}")
        is_swap = any(map(_SWAP.search, (self.kind, self.method.strip())))
        if self.polygon:
            return Region(kind, shapes.polygon(self.polygon), is_swap)
        is_round = self.shape.lower().startswith(_ROUND_SHAPES) or (self.rx and not self.shape)
        outline = shapes.ellipse if is_round else shapes.rectangle
        return Region(kind, outline(self._box(), self.angle), is_swap)

    def _box(self) -> tuple[float, ...]:
        width = self.width if self.rx is None else 2 * self.rx
        height = self.height if self.ry is None else 2 * self.ry
        if self.box:
            return self.box
        if self.x is not None and self.y is not None:
            if self.right is not None and self.bottom is not None:
                return self.x, self.y, self.right, self.bottom
            if self.width is not None and self.height is not None:
                return self.x, self.y, self.x + self.width, self.y + self.height
        if self.cx is None or self.cy is None or width is None or height is None:
            raise ValueError("a region needs x,y,width,height or x1,y1,x2,y2 or cx,cy,width,height")
        return self.cx - width / 2, self.cy - height / 2, self.cx + width / 2, self.cy + height / 2


@dataclass
class Claims:
    """The regions of one picture or camera stream. They are kept as WKB, which is small."""

    by_frame: dict[int, list[_Packed]] = field(default_factory=dict)
    by_time: dict[float, list[_Packed]] = field(default_factory=dict)
    times: list[float] = field(default_factory=list)

    def at(self, frame: int, time_s: float, step_s: float) -> list[Region]:
        """By the frame's number if the file has numbers, or else by the nearest time."""
        packed = self.by_frame.get(frame, [])
        if self.times:
            after = bisect_left(self.times, time_s)
            nearest = min(self.times[max(after - 1, 0) : after + 1], key=lambda t: abs(t - time_s))
            packed = packed + (self.by_time[nearest] if abs(nearest - time_s) <= step_s / 2 else [])
        return _unpacked(packed)

    def of_picture(self) -> list[Region]:
        """All of them: a picture's time or number only says when it was taken."""
        packed = chain(*self.by_frame.values(), *self.by_time.values())
        return _unpacked(packed)


def _unpacked(packed: Iterable[_Packed]) -> list[Region]:
    return [Region(kind, shapes.unpacked(wkb), is_swap) for kind, wkb, is_swap in packed]


def read_regions(path: Path) -> dict[str, dict[int, Claims]]:
    """By source and stream. A file that names no source has the one source ""."""
    claims: dict[str, dict[int, Claims]] = defaultdict(lambda: defaultdict(Claims))
    for place, document in _documents(path):
        with blaming(f"{path}{place}"):
            for values, is_region in _flattened(document, {}):
                row = _Row.model_validate(values)
                own = claims[row.source.replace("\\", "/")][row.stream]
                time_s = row.time if row.time_ms is None else row.time_ms / 1000
                is_of_video = own.by_time or Path(row.source).suffix.lower() in VIDEO_FORMATS
                if is_region and is_of_video and row.frame is None and time_s is None:
                    raise ValueError("a region in a video needs a time or a frame")
                if row.frame is not None or time_s is None:
                    regions = own.by_frame.setdefault(row.frame or 0, [])
                elif time_s < _EPOCH_S:
                    regions = own.by_time.setdefault(time_s, [])
                else:
                    raise ValueError("times must count from the video's first frame, not a date")
                if is_region and (region := row.region()).shape.area:
                    regions.append((region.kind, region.shape.wkb, region.is_swap))
    if not claims:
        raise InputError(f"{path}: lists no picture, frame or region")
    for own in (own for streams in claims.values() for own in streams.values()):
        own.times = sorted(own.by_time)
    return {source: dict(streams) for source, streams in claims.items()}


def _documents(path: Path) -> Iterator[tuple[str, Any]]:
    """Each row, line or whole document, with the words that say where it is."""
    if path.suffix.lower() == ".json":
        yield "", read_json(path)
    elif path.suffix.lower() in (".csv", ".tsv", ".txt"):
        for place, cells, delimiter in read_table(path, _key, "class"):
            yield place, {key: _cell(key, text, delimiter) for key, text in cells.items()}
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        for number, line in enumerate(read_text(path).split("\n"), 1):
            with blaming(f"{path}: line {number}: not JSON"):
                document = json.loads(line) if line.strip() else []
            yield f": line {number}", document
    else:
        raise InputError(f"{path}: a region file is .jsonl, .json or .csv")


def _cell(key: str, text: str, delimiter: str) -> str:
    """Where semicolons part the cells, a comma is the decimal point."""
    if key == "source":
        return text.strip()
    plain = normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip()
    return plain.replace(",", ".") if delimiter == ";" else plain


def _key(name: str) -> str | None:
    return _KEYS.get(plain_name(name))


def _flattened(document: Any, outer: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], bool]]:
    """Every innermost object with the keys of those around it, and whether it is a region."""
    if isinstance(document, list):
        for part in document:
            yield from _flattened(part, outer)
        return
    if not isinstance(document, dict):
        raise ValueError("a region must be an object with named values")
    values = {key: v for name, v in document.items() if (key := _key(name)) and v not in (None, "")}
    if "masks" in values:
        inner = values.pop("masks")
        yield {**outer, **values}, False
        yield from _flattened(inner, {**outer, **values})
    elif values:
        place = {"source", "stream", "frame", "time", "time_ms"}
        yield {**outer, **values}, bool(values.keys() - place)
    else:
        for time, inner in document.items():  # An object whose keys are the times.
            yield from _flattened({"time": time, "masks": inner}, outer)
