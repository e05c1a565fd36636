"""Pascal VOC as labelImg, roLabelImg and CVAT write it: one XML file for each picture."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

from roadveil_verifier import shapes
from roadveil_verifier.documents import blaming
from roadveil_verifier.labels.objects import LabelSet, PictureLabels
from roadveil_verifier.labels.xml_files import numbers


def read(root: Element, path: Path, name: str, labels: LabelSet) -> None:
    """The file's own name says which picture it is for: `<filename>` goes stale on renaming."""
    found = []
    with blaming(path):
        for element in root.iterfind("object"):
            attributes = {part.tag: (part.text or "").strip() for part in element}
            for attribute in element.iterfind("attributes/attribute"):
                attributes[attribute.findtext("name", "")] = attribute.findtext("value", "")
            if attributes.get("difficult", "").lower() in ("1", "true"):
                attributes["qualifies"] = "false"
            shape = _shape(element, float(attributes.get("rotation") or 0))
            found += labels.label(attributes.get("name", ""), shape, attributes)
        width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    labels.omits_empty = True
    labels.pictures.append(
        PictureLabels(name, found, size_wh=(width, height) if width and height else None)
    )


def _shape(element: Element, degrees: float) -> shapes.Shape:
    if (turned := element.find("robndbox")) is not None:
        x, y, width, height, radians = numbers(turned, "cx", "cy", "w", "h", "angle")
        box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        return shapes.rectangle(box, math.degrees(radians))
    if (outline := element.find("polygon")) is not None:
        return shapes.polygon([float(p.text or "") for p in outline.iter() if p.tag[0] in "xy"])
    if (upright := element.find("bndbox")) is not None:
        return shapes.rectangle(numbers(upright, "xmin", "ymin", "xmax", "ymax"), degrees)
    raise ValueError("an <object> has no <bndbox>, <robndbox> or <polygon>")
