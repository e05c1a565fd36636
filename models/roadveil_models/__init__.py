"""Boxes, labels, ONNX sessions and detectors: what both halves of Roadveil stand on."""

import os

# ONNX Runtime's official builds report to their maker over HTTPS unless this is set before they
# load. Nothing may leave a vehicle unasked.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
