"""Find an embedding model's files: in a folder, in the Hugging Face cache, or by downloading them there."""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.system.classes import dataclass
from cuecard.system.config import DEFAULT_MODEL
from cuecard.system.patterns import regex

# Smallest first. Hub exports keep these under `onnx/`; hand-made folders often have them at the top.
_WEIGHTS = tuple(
    f"{folder}{name}.onnx" for name in ("model_quantized", "model_int8", "model") for folder in ("onnx/", "")
)
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_HUB_NAME = regex(r"\w[\w.-]*/\w[\w.-]*")

# The thresholds were measured with these bytes, so the default does not follow the hub's `main`.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_PINNED = {  # each file's size and SHA-256
    _TOKENIZER: (711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    _WEIGHTS[0]: (22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
}
_PINNED_IDENTITY = "22972370-2778410232-False"


@dataclass(frozen=True, slots=True)
class ModelFiles:
    weights: Path
    tokenizer: Path
    pooling: Path
    identity: str = ""  # what the embedder must find its own to be, if the model is pinned


def locate(model: str) -> ModelFiles | None:
    """The model's files, or None if it has yet to be downloaded. Never touches the network."""
    if not _HUB_NAME.fullmatch(model):
        folder = Path(os.path.expanduser(model))
        if not folder.is_absolute() or (files := _files_in(folder)) is None:
            raise CuecardError(
                f"the model {model} is neither a hub name (owner/name) nor the full path of a folder with "
                f"{_TOKENIZER} and model.onnx. Correct the `model` setting"
            )
        return files
    # The cache's layout is documented, and reading it spares every start the hub client's import.
    repository = _hub_cache() / f"models--{model.replace('/', '--')}"
    if model == DEFAULT_MODEL:
        return _pinned_files(repository / "snapshots")
    try:
        return _files_in(repository / "snapshots" / (repository / "refs/main").read_text("ascii").strip())
    except (OSError, ValueError):
        return None


def needs_download(model: str) -> bool:
    return _HUB_NAME.fullmatch(model) is not None and locate(model) is None


def download(model: str, *, again: bool = False) -> ModelFiles:
    """Fetch the model into the Hugging Face cache. A download cut short leaves nothing that `locate` sees."""
    from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # a failure is reported once, below

    revision = _REVISION if model == DEFAULT_MODEL else None

    def fetch(name: str) -> bool:
        try:
            # This asks once, where the download would retry an unreachable hub for half a minute.
            get_hf_file_metadata(hf_hub_url(model, name, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT)
        except errors.HfHubHTTPError as error:
            # A mirror answers with a bare 404, where the hub itself also says what is missing.
            if isinstance(error, errors.RepositoryNotFoundError) or error.response.status_code != 404:
                raise
            return False
        for force in (again, True):  # the first try may give a damaged copy from the cache
            path = Path(hf_hub_download(model, name, revision=revision, cache_dir=_hub_cache(), force_download=force))
            if not revision or hashlib.sha256(path.read_bytes()).hexdigest() == _PINNED[name][1]:
                return True
            for copy in {path.resolve(), path}:
                copy.unlink()
        raise CuecardError(f"{name} arrived with the wrong checksum")

    try:
        if revision:
            if not all(map(fetch, _PINNED)):
                raise CuecardError(f"the hub or its mirror lacks revision {revision}")
        elif fetch(_TOKENIZER):
            fetch(_POOLING)
            any(fetch(name) for name in _WEIGHTS)
    except errors.RepositoryNotFoundError as error:
        raise CuecardError(
            f"the hub has no model {model} that you may read. Correct the `model` setting, or log in to the hub"
        ) from error
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:160].rstrip(".")
        raise CuecardError(
            f"the model {model} could not be downloaded ({cause}). Check the network, then run `cuecard model pull`"
        ) from error
    files = locate(model)
    if files is None:
        raise CuecardError(f"the model {model} lacks ONNX weights or {_TOKENIZER}. Set `model` to one that has both")
    return files


def _pinned_files(snapshots: Path) -> ModelFiles | None:
    """Find the default model in any cached snapshot, as commits may share files. Sizes pick it; loading proves it."""
    for folder in (snapshots / _REVISION, *sorted(snapshots.glob("*"))):
        with suppress(OSError):
            if all((folder / name).stat().st_size == size for name, (size, _) in _PINNED.items()):
                return ModelFiles(folder / _WEIGHTS[0], folder / _TOKENIZER, folder / _POOLING, _PINNED_IDENTITY)
    return None


def _files_in(folder: Path) -> ModelFiles | None:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        return None
    return ModelFiles(weights, folder / _TOKENIZER, folder / _POOLING)


def _hub_cache() -> Path:
    home = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(os.path.expandvars(os.path.expanduser(named or os.path.join(home, "hub"))))
