"""XML from strangers: entities are refused, so a small file cannot swell or read another."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from roadveil_verifier.documents import blaming, read_text


def read_xml(path: Path) -> Element:
    with blaming(path):
        try:
            element: Element = fromstring(read_text(path))
        except ParseError as error:
            raise ValueError(f"not XML ({error})") from error
    return element


def numbers(element: Element, *names: str) -> list[float]:
    """The values of the attributes, or else of the children, with these names."""
    texts = [element.get(name) or element.findtext(name) for name in names]
    if not all(texts):
        raise ValueError(f"a <{element.tag}> lacks one of {', '.join(names)}")
    return [float(text or "") for text in texts]
