"""What runs in the test lab."""
