"""ONNX Runtime sessions that run where they were asked to, or not at all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from roadveil_models.errors import SetupError

_ERRORS_ONLY = 3


class Session:
    """One network with one input.

    `provider` is an execution provider's name, in any case, with or without `ExecutionProvider`.
    """

    def __init__(
        self,
        path: Path,
        provider: str = "cpu",
        provider_options: Mapping[str, str] | None = None,
        threads: int = 1,
    ) -> None:
        name = _full_name(provider)
        onnxruntime.disable_telemetry_events()  # In case it was loaded before this package.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _ERRORS_ONLY
        # A spinning thread takes a core from the encoder.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A memory plan is kept for every input shape, and a folder of photos has thousands.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(),
                options,
                providers=[(name, dict(provider_options or {}))],
                enable_fallback=False,
            )
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise SetupError(f"{path}: cannot be loaded on {name}: {error}") from error
        if name not in self._session.get_providers():
            raise SetupError(f"{name} did not load; check its drivers and libraries")
        self._path = path
        self._input = self._session.get_inputs()[0].name

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            outputs = list(self._session.run(None, {self._input: batch}))
        except Exception as error:
            raise SetupError(f"{self._path}: the network failed: {error}") from error
        # Every comparison with NaN is false, which would read as "nothing to mask".
        if not all(np.isfinite(output).all() for output in outputs):
            raise SetupError(f"{self._path}: the network gave NaN or infinity; try provider 'cpu'")
        return outputs


def _full_name(provider: str) -> str:
    # Azure's provider calls web endpoints and runs no network of ours.
    names = set(onnxruntime.get_available_providers()) - {"AzureExecutionProvider"}
    available = {name.lower().removesuffix("executionprovider"): name for name in names}
    name: str | None = available.get(provider.lower().removesuffix("executionprovider"))
    if name is None:
        raise SetupError(
            f"provider {provider!r} is not in this build of ONNX Runtime, which has: "
            f"{', '.join(sorted(available))}. Replace onnxruntime with a build that has it"
        )
    return name
