"""Accuracy and speed, beside the floor and the peers. Run by `scripts/bench`."""
