"""Where a model comes from: a file, a folder, or a hub. Its hash is checked before it is opened."""

from pathlib import Path

from roadveil_models.errors import SetupError
from roadveil_models.session import file_sha256

_HUB = "hf:"
_FOLDER_WEIGHTS = "model.safetensors"
_FOLDER_FILES = [_FOLDER_WEIGHTS, "*.json", "merges.txt"]


def fetch(source: str, sha256: str | None) -> Path:
    """The file or folder on this machine. A folder's hash is that of its `model.safetensors`."""
    if source.startswith(_HUB) and not sha256:
        raise SetupError(f"{source}: give --sha256; the hub shows it on the page of the weights")
    path = _download(source.removeprefix(_HUB)) if source.startswith(_HUB) else Path(source)
    found = file_sha256(path / _FOLDER_WEIGHTS if path.is_dir() else path)
    if sha256 and found != sha256.strip().lower():
        raise SetupError(f"{source}: its SHA-256 is {found}, not {sha256}")
    return path


def _download(name: str) -> Path:
    """`HF_ENDPOINT` names a mirror, and `HF_TOKEN` opens a private model."""
    try:
        import huggingface_hub.constants
    except ImportError as error:
        raise SetupError("a hub needs the 'verifier' extra; or download the file") from error
    parts = name.split("/")
    repository, file = "/".join(parts[:2]), "/".join(parts[2:])
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        if file:
            return Path(huggingface_hub.hf_hub_download(repository, file))
        return Path(huggingface_hub.snapshot_download(repository, allow_patterns=_FOLDER_FILES))
    except Exception as error:  # The hub's and the HTTP client's errors share no narrower base.
        cause = str(error).strip().partition("\n")[0]
        raise SetupError(f"{_HUB}{name}: cannot be downloaded ({cause})") from error
