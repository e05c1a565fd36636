"""All but the people is replaced. Their faces, and any plates, are filled as ever."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageOps

from roadveil.canvas import Canvas, Plane
from roadveil.masks import Mask
from roadveil.methods.fill import fill
from roadveil.methods.given import given_picture
from roadveil.methods.method import Choice, Paint, box_by_box
from roadveil_models.scene import Thing, shipped_segmenter

_KEPT_FROM = (0.1, 0.2, 0.3, 0.4, 0.5)
"""By level: the chance of being a person from which a pixel stays."""
_PLAIN_BGR = np.full((1, 1, 3), (150, 160, 150), np.uint8)


def replace_background(choice: Choice) -> Paint:
    segmenter, fill_masks = shipped_segmenter(choice.threads), box_by_box(fill)(choice)
    picture = Image.fromarray(given_picture(choice.picture) if choice.picture else _PLAIN_BGR)
    encoded: dict[object, list[Plane]] = {}

    def paint(canvas: Canvas, masks: Sequence[Mask]) -> None:
        whole, shape = (0, 0, *canvas.size_wh), (canvas.size_wh, canvas.layout, canvas.bits)
        if shape not in encoded:
            encoded.clear()
            covering = np.asarray(ImageOps.fit(picture, canvas.size_wh))
            encoded[shape] = canvas.encode(whole, covering)
        chances = segmenter.chances(canvas.for_detector())[Thing.PERSON]
        for region, new in zip(canvas.regions(whole), encoded[shape], strict=True):
            goes = cv2.resize(chances, region.shape[1::-1]) < _KEPT_FROM[choice.level - 1]
            np.copyto(region, new, where=goes if region.ndim == 2 else goes[..., None])
        canvas.make_opaque(whole)
        fill_masks(canvas, masks)

    return paint
