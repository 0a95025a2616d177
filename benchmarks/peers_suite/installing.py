"""Put the peers, the runtimes they need and their model in one folder. What is there already is left alone."""

import os
import shutil
import subprocess

from huggingface_hub import hf_hub_download

from cuecard.index import model
from cuecard.system.config import Settings

VERSIONS = {"qmd": "2.8.3", "mempalace": "3.11.0", "basic-memory": "0.24.1"}
MINILM = "models/fast-all-MiniLM-L6-v2"  # the name that basic-memory looks for

# conda-forge's Python can load SQLite extensions, without which basic-memory has no vectors.
_RUNTIMES = ("nodejs=22", "python=3.12", "uv")
_MODEL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "vocab.txt")
_PINS = {"mempalace": ["tokenizers<1"]}  # its chromadb cannot embed with a newer one


def install(folder, names):
    runtime = folder / "runtime"
    if not (runtime / "bin/uv").exists():
        create = ["micromamba", "create", "-qy", "-r", folder / "mamba", "-p", runtime, "-c", "conda-forge"]
        subprocess.run([*create, *_RUNTIMES], check=True)
    for name in names:
        done = folder / "programs" / name / f"installed-{VERSIONS[name]}"
        if not done.exists():
            for command in _commands(name, done.parent, runtime):
                subprocess.run(command, check=True, env=os.environ | {"PATH": f"{runtime}/bin:{os.environ['PATH']}"})
            done.touch()
    (folder / MINILM).mkdir(parents=True, exist_ok=True)
    for name in (*_MODEL_FILES, "onnx/model.onnx"):
        if not (target := folder / MINILM / name.removeprefix("onnx/")).exists():
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), target)


def own_model():
    """The folder of cuecard's default model, which an empty home with no network could not fetch."""
    name = Settings().model
    return (model.locate(name) or model.download(name)).tokenizer.parent


def _commands(name, target, runtime):
    if name == "qmd":
        return [["npm", "install", "--prefix", target, f"@tobilu/qmd@{VERSIONS[name]}"]]
    wanted = [f"{name}=={VERSIONS[name]}", *_PINS.get(name, [])]
    return [
        ["uv", "venv", "-q", "--allow-existing", "-p", runtime / "bin/python", target],
        ["uv", "pip", "install", "-q", "-p", target, *wanted],
    ]
