"""The errors that Roadveil shows to people. Anything else that is raised is a bug."""


class RoadveilError(Exception):
    """Something the user can put right. The message names the cause and, if known, the remedy."""


class InputError(RoadveilError):
    """One input cannot be used. A batch names it and goes on to the next."""


class SetupError(RoadveilError):
    """A setting, model or encoder cannot be used, so no input could succeed."""
