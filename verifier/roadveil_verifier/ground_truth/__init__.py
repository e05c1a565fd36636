"""Judging anonymized pictures against the objects that are known to be in them."""
