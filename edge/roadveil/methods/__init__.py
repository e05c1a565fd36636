"""Masking methods, by name."""

from functools import partial

from roadveil.methods import blur, colours, noise, swap
from roadveil.methods.background import replace_background
from roadveil.methods.fill import fill
from roadveil.methods.method import Method, box_by_box
from roadveil.methods.pixelate import pixelate
from roadveil_models.boxes import Kind

METHODS: dict[str, Method] = {
    "fill": Method("generalization", ("B-3-5", "B-4-5"), box_by_box(fill), 1, has_levels=False),
    "pixelate": Method("generalization", ("B-3-1", "B-4-1"), box_by_box(pixelate), 5),
    "gaussian-blur": Method("generalization", ("B-3-2", "B-4-2"), box_by_box(blur.gaussian), 5),
    "box-blur": Method("generalization", ("B-3-3", "B-4-3"), box_by_box(blur.box), 5),
    "mean-blur": Method("generalization", ("B-3-4", "B-4-4"), box_by_box(blur.mean), 5),
    "channel-shuffle": Method(
        "substitution",
        ("D-2-1",),
        box_by_box(colours.shuffle),
        None,
        is_invertible=True,
        has_levels=False,
    ),
    "color-offset": Method(
        "substitution", ("D-2-2", "D-3-1"), box_by_box(colours.offset), None, is_invertible=True
    ),
    "face-swap": Method(
        "substitution",
        ("D-2-3", "D-3-3"),
        partial(swap.Swapper, Kind.FACE),
        1,
        has_levels=False,
        replaces="face",
    ),
    "plate-swap": Method(
        "substitution", (), partial(swap.Swapper, Kind.PLATE), 1, has_levels=False, replaces="plate"
    ),
    "replace-background": Method(
        "substitution", ("D-3-2",), replace_background, 1, replaces="background"
    ),
    "laplace": Method(
        "perturbation", ("A-1-5",), box_by_box(noise.on_pixels), 3, epsilons=noise.PIXEL_EPSILONS
    ),
    "laplace-pixelate": Method(
        "perturbation", ("A-1-9",), box_by_box(noise.on_cells), 3, epsilons=noise.CELL_EPSILONS
    ),
}
