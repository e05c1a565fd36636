"""Measurements: arrays in, frozen results out."""
