"""From the paths that a lab names to pairs of pictures that show the same moment."""
