"""ONNX Runtime sessions that run where they were asked to, or not at all."""

import hashlib
from collections.abc import Mapping
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from roadveil_models.errors import SetupError

_ERRORS_ONLY = 3
_OPENVINO = "OpenVINOExecutionProvider"
_OPENVINO_PLUG_IN = "onnxruntime_ep_openvino"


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
        onnxruntime.disable_telemetry_events()  # In case it was loaded before this package.
        name, chosen = _full_name(provider), dict(provider_options or {})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _ERRORS_ONLY
        # A spinning thread takes a core from the encoder.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A memory plan is kept for every input shape, and a folder of photos has thousands.
        options.enable_mem_pattern = False
        try:
            built_in = name in onnxruntime.get_available_providers()
            if not built_in:
                device = _openvino_device(chosen.pop("device_type", "CPU"))
                options.add_provider_for_devices([device], chosen)
            providers = [(name, chosen)] if built_in else None
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(), options, providers=providers, enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise SetupError(f"{path.name} cannot be loaded on {name}: {error}") from error
        if name not in self._session.get_providers():
            raise SetupError(f"{name} did not load; check its drivers and libraries")
        self._path = path
        self._input = self._session.get_inputs()[0].name

    @cached_property
    def metadata(self) -> Mapping[str, str]:
        return dict(self._session.get_modelmeta().custom_metadata_map)

    @property
    def input_shape(self) -> list[int | str | None]:
        """An axis that may have any length is not a number."""
        return list(self._session.get_inputs()[0].shape)

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            outputs = list(self._session.run(None, {self._input: batch}))
        except Exception as error:
            raise SetupError(f"{self._path}: the network failed: {error}") from error
        # Every comparison with NaN is false, which would read as "nothing to mask".
        if not all(np.isfinite(output).all() for output in outputs):
            raise SetupError(f"{self._path}: the network gave NaN or infinity; try provider 'cpu'")
        return outputs


def file_sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from error


def _full_name(provider: str) -> str:
    # Azure's provider calls web endpoints and runs no network of ours.
    names = set(onnxruntime.get_available_providers()) - {"AzureExecutionProvider"}
    if find_spec(_OPENVINO_PLUG_IN):
        names.add(_OPENVINO)
    available = {name.lower().removesuffix("executionprovider"): name for name in names}
    name: str | None = available.get(provider.lower().removesuffix("executionprovider"))
    if name is None:
        raise SetupError(
            f"provider {provider!r} is not in this build of ONNX Runtime, which has: "
            f"{', '.join(sorted(available))}. Install the 'openvino' extra for OpenVINO; "
            "for others, replace onnxruntime with a build that has them"
        )
    return name


@cache
def _openvino_devices() -> dict[str, Any]:
    library = import_module(_OPENVINO_PLUG_IN).get_library_path()
    onnxruntime.register_execution_provider_library("roadveil-openvino", library)
    devices = (device for device in onnxruntime.get_ep_devices() if device.ep_name == _OPENVINO)
    return {device.ep_metadata.get("ov_device"): device for device in devices}


def _openvino_device(wanted: str) -> Any:
    devices = _openvino_devices()
    if wanted.upper() not in devices:
        raise SetupError(f"it finds no Intel {wanted}; its devices: {', '.join(devices) or 'none'}")
    return devices[wanted.upper()]
