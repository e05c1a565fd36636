"""Training, calibration and export of Roadveil's detector. Not part of the wheel."""

import roadveil_models  # noqa: F401  It turns telemetry off before ONNX Runtime loads.
