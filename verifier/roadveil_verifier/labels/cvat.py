"""CVAT's XML, "for images" and "for video"."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from roadveil_models.coco import kind_named
from roadveil_verifier import shapes
from roadveil_verifier.documents import blaming
from roadveil_verifier.labels.objects import Label, LabelSet, PictureLabels
from roadveil_verifier.labels.xml_files import numbers

_MAX_FRAMES = 2_000_000


def read(root: Element, path: Path, _name: str, labels: LabelSet) -> None:
    for image in root.iterfind("image"):
        name = image.get("name", "").replace("\\", "/")
        with blaming(f"{path}: image {name}"):
            found = [x for shape in image for x in _label(shape, shape.get("label", ""), labels)]
            width, height = numbers(image, "width", "height")
        labels.pictures.append(PictureLabels(name, found, size_wh=(width, height)))
    if root.find("track") is not None:
        with blaming(path):
            labels.pictures += _video(root, labels)


def _video(root: Element, labels: LabelSet) -> list[PictureLabels]:
    """A track holds a shape for every frame that it is in; the task says which frames were seen."""
    by_frame: dict[int, list[Label]] = defaultdict(list)
    for track in root.iterfind("track"):
        for shape in track:
            if shape.get("outside") != "1":
                found = _label(shape, track.get("label", ""), labels, track=track.get("id"))
                by_frame[int(numbers(shape, "frame")[0])] += found
    first, last = (int(root.findtext(f"meta//{end}_frame") or 0) for end in ("start", "stop"))
    step = re.search(r"step=(\d+)", root.findtext("meta//frame_filter") or "")
    seen = range(first, last + 1, int(step[1]) if step else 1)
    if len(seen) > _MAX_FRAMES:
        raise ValueError(f"declares more than {_MAX_FRAMES:,} frames")
    size = root.find("meta//original_size")
    width, height = (0, 0) if size is None else numbers(size, "width", "height")
    source = root.findtext("meta//source") or ""
    return [
        PictureLabels(source, by_frame[frame], frame, size_wh=(width, height) if width else None)
        for frame in sorted({*seen, *by_frame})
    ]


def _label(element: Element, name: str, labels: LabelSet, **attributes: Any) -> list[Label]:
    if element.tag == "tag" or not name:
        return []
    if kind_named(name) is None:
        labels.other_classes[name] += 1
        return []
    attributes |= {part.get("name", ""): part.text for part in element.iterfind("attribute")}
    return labels.label(name, _shape(element), attributes)


def _shape(element: Element) -> shapes.Shape:
    degrees = float(element.get("rotation") or 0)
    if element.tag == "box":
        return shapes.rectangle(numbers(element, "xtl", "ytl", "xbr", "ybr"), degrees)
    if element.tag == "ellipse":
        x, y, across, down = numbers(element, "cx", "cy", "rx", "ry")
        return shapes.ellipse([x - across, y - down, x + across, y + down], degrees)
    if element.tag == "polygon":
        return shapes.polygon(re.split("[,;]", element.get("points", "")))
    if element.tag == "mask":
        left, top, width, height = numbers(element, "left", "top", "width", "height")
        return shapes.rectangle([left, top, left + width, top + height])
    raise ValueError(f"a <{element.tag}> has no area; draw a box, ellipse or polygon")
