"""Masking methods, by name."""

from collections.abc import Callable

from roadveil.canvas import Canvas
from roadveil.masks import Mask
from roadveil.methods.fill import fill

Method = Callable[[Canvas, Mask, int], None]
"""Paints one mask in place, at a level from 1 to 5."""

METHODS: dict[str, Method] = {
    "fill": fill,
}
