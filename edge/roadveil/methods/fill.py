"""An opaque colour. It reads no pixel, so nothing under it can be recovered."""

from roadveil.canvas import Box, Canvas, Layout

# A violet that is no skin, road or plate, so that nobody takes a mask for part of the scene.
_COLOUR: dict[Layout, tuple[int, ...]] = {
    "yuv": (96, 168, 140),
    "rgb": (112, 68, 174),
    "bgr": (174, 68, 112),
    "grey": (96,),
}


def fill(canvas: Canvas, box: Box, level: int) -> None:
    """Every level is the same: there is nothing stronger."""
    colour = [value << (canvas.bits - 8) for value in _COLOUR[canvas.layout]]
    for place, region in enumerate(canvas.regions(box)):
        region[:] = colour[place] if region.ndim == 2 else colour
