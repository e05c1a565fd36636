"""Annex C: attempts to get faces and plates back from what a method made of them."""
