"""Verifying with no original: a panel of detectors, and what shows in and around masks."""
