"""What is said of an object besides its box: how much is painted, and what still shows."""

from enum import IntEnum


class Trait(IntEnum):
    """The value is the channel in the inspector's output. Each runs from 0 to 1."""

    PAINTED = 0
    """The share of the object's box that is painted, however lightly."""
    EYES = 1
    NOSE = 2
    MOUTH = 3
    SKIN = 4
    CHARACTERS = 5


FEATURES = [trait for trait in Trait if trait != Trait.PAINTED]
"""What must not show in or around a mask."""
