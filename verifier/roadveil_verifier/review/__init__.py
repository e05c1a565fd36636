"""What goes to a person, and what comes back."""

PICTURE_FOLDER = "review-pictures"
"""In the report's folder. It is never taken for footage."""
