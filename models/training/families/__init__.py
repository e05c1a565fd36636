"""The panel's networks, one for each architecture family. The first two start from ImageNet."""

from collections.abc import Callable

from training.families import attention, dense, grouped, inception, mobile
from training.families.backbone import Backbone

FAMILIES: dict[str, Callable[[bool], Backbone]] = {
    "mobile": mobile.backbone,
    "grouped": grouped.backbone,
    "attention": attention.backbone,
    "dense": dense.backbone,
    "inception": inception.backbone,
}
"""Each takes whether to start from ImageNet, if it can. Hits are put to the first two."""
HARMED_BY_INT8 = {"mobile"}
