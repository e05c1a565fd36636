"""From the settings and a frame's objects to its painted masks."""

from collections.abc import Iterable

from roadveil.canvas import Canvas
from roadveil.masks import Mask, mask_object, mask_region
from roadveil.methods import METHODS
from roadveil.methods.method import Choice, Paint
from roadveil.settings import Settings
from roadveil.tracking import Tracked
from roadveil_models.boxes import Kind

_WHOLE_FRAME = "0,0,100%,100%"


class Painter:
    """For one picture, or for one camera's frames in order. Raises `SetupError` if it cannot be."""

    def __init__(self, settings: Settings) -> None:
        self._regions = [_WHOLE_FRAME] if settings.whole_frame else settings.regions
        self._paint = start(settings.method, settings)
        self._paint_plates = settings.plate_method and start(settings.plate_method, settings)

    def paint(self, canvas: Canvas, objects: Iterable[Tracked]) -> list[Mask]:
        size_wh = canvas.size_wh
        masks = [mask_object(o.kind, o.xyxy, o.track, o.score, size_wh) for o in objects]
        painted = [*filter(None, masks), *(mask_region(text, size_wh) for text in self._regions)]
        if self._paint_plates:
            self._paint(canvas, [m for m in painted if m.kind != Kind.PLATE.label])
            self._paint_plates(canvas, [m for m in painted if m.kind == Kind.PLATE.label])
        else:
            self._paint(canvas, painted)
        return painted


def start(name: str, settings: Settings) -> Paint:
    method = METHODS[name]
    picture = getattr(settings, method.replaces) if method.replaces else None
    return method.start(Choice(settings.level, picture, settings.cores))
