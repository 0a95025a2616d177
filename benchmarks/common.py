"""What the benchmarks share: reading the data sets, and scratch vaults in a scratch home."""

import argparse
import gzip
import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from cuecard import Knowledge, hosts


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/ and files/")
    parser.add_argument("--home", type=Path, help="keep CUECARD_HOME here, so that a second run embeds nothing")
    return parser


@contextmanager
def scratch(home):
    """A temporary folder, with default settings and none of the user's own state."""
    # The hosts' variables would lead `init` past the scratch home, to the user's real settings.
    for name in {"APPDATA", *hosts.variables(), *(name for name in os.environ if name.startswith("CUECARD_"))}:
        os.environ.pop(name, None)
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    with tempfile.TemporaryDirectory() as folder:
        # The hosts' folders there hold instructions, skills and memory, which would be delivered.
        os.environ["HOME"] = os.environ["USERPROFILE"] = folder
        os.environ["CUECARD_HOME"] = str(home.absolute() if home else Path(folder, "home"))
        yield Path(folder)


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def note_id(corpus_id):
    return corpus_id.removesuffix(".md")


def write_corpus(data, name, folder, file="corpus.jsonl.gz"):
    """One file a record, with its text and nothing added."""
    for row in rows(data / "retrieval" / name / file):
        path = folder / f"{note_id(row['id'])}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(row["text"].encode())
    return folder


def questions(data, name):
    """The answerable ones, with `relevant` as note ids."""
    asked = rows(data / "retrieval" / name / "queries.jsonl.gz")
    return [row | {"relevant": set(map(note_id, row["relevant"]))} for row in asked if row["relevant"]]


@contextmanager
def embedded(vault):
    with Knowledge.open(vault=vault) as knowledge:
        if notices := knowledge.index():
            raise SystemExit(notices[0])
        yield knowledge


def table(header, lines):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for line in lines:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in line)
        print("| " + " | ".join(cells) + " |", flush=True)
