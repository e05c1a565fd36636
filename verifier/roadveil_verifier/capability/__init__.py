"""T/CSAC 007: how well a masking method does, in four dimensions."""
