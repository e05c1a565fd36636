"""The errors that Roadveil shows to people. Anything else that is raised is a bug."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class RoadveilError(Exception):
    """Something the user can put right. The message names the cause and, if known, the remedy."""


class InputError(RoadveilError):
    """One input cannot be used. A batch names it and goes on to the next."""


class SetupError(RoadveilError):
    """A setting, model or encoder cannot be used, so no input could succeed."""


def first_fault(error: "ValidationError") -> str:
    """Where a document is wrong, and how."""
    first = error.errors()[0]
    place, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
