"""Bringing other makers' detectors into a folder that ONNX Runtime alone can run."""
