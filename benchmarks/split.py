"""`cuecard split --yes` on real projects: is anything lost, how much smaller is the start, and what still arrives."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import uuid
from collections import Counter, defaultdict
from contextlib import closing
from itertools import product
from pathlib import Path
from statistics import mean, median

from common import arguments, rows, scratch, table

from cuecard import Knowledge
from cuecard.delivery.overview import knowledge_map
from cuecard.upkeep import startup
from cuecard.workspace import WITHOUT_MODEL, Workspace

OWN_PROMPTS = Path(__file__).with_name("prompts") / "tasks.jsonl"
SENTENCES = OWN_PROMPTS.with_name("safety.jsonl")
PLANTED_IN = ("jannskiee__floe/CLAUDE.md.txt", "doobidoo__mcp-memory-service/CLAUDE.md.txt")
SYMLINKED = ("homeassistant-ai__ha-mcp", "pydantic__pydantic-ai")  # upstream, CLAUDE.md is a link to AGENTS.md
HOST_OF = {"CLAUDE.md": "claude-code", "AGENTS.md": "opencode", "GEMINI.md": "gemini"}
DESCRIPTION = (
    "The service is made of a router, a few handlers and a small queue. ",
    "Each handler has a module of its own, named after its route. ",
    "The list view is sorted by date, and shows twenty entries a page. ",
    "Helpers for dates and for text are in the common folder. ",
    "The settings page reads its labels from the same table as the menu. ",
)
LARGE = 16_000
SESSIONS = 5
LINK_TARGET = re.compile(r"(?<=\]\()[^()\s]*")


def rebuild(source, root):
    for path in source.rglob("*.txt"):
        target = root / re.sub(r"(^|/)dot-", r"\1.", path.relative_to(source).as_posix()).removesuffix(".txt")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(path.read_bytes())
    if source.name in SYMLINKED:
        (root / "CLAUDE.md").symlink_to("AGENTS.md")
    for command in ("init -q", "add -A", "-c user.name=b -c user.email=b@example.invalid commit -q -m Start"):
        subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)


def cuecard(root, *words):
    command = [sys.executable, "-m", "cuecard", *words]
    return subprocess.run(command, cwd=root, check=True, capture_output=True, encoding="utf-8").stdout


def snapshot(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts)
    return {path: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes() for path in paths}


def lines_in(files):
    """Counted apart from the product's own proof. Only where a link leads may differ."""
    texts = (data.decode() for data in files.values() if isinstance(data, bytes))
    return Counter(LINK_TARGET.sub("", line) for text in texts for line in text.splitlines() if line.strip())


def is_bundle(vault):
    okf = shutil.which("okf", path=str(Path(sys.executable).parent))
    return subprocess.run([okf, "validate", vault], capture_output=True).returncode == 0


def loaded(root, name):
    return "\n".join(file.sent for file in startup.loaded_by(HOST_OF[name], root, nested=False).files)


def map_of(root):
    with closing(Workspace(root, os.environ, lone_vault=False)) as workspace, workspace.current(WITHOUT_MODEL) as view:
        return knowledge_map(view.index, root)


def size(text):
    return len(text.encode())


def ask(root, name, original, tasks, scores):

    stub = (root / name).read_text(encoding="utf-8")
    for task in tasks:
        task.setdefault("expect", [original[start:end].decode() for start, end in task.get("expect_bytes", ())])

    def holds(text, task):
        return all(LINK_TARGET.sub("", fact) in LINK_TARGET.sub("", text) for fact in task["expect"])

    with Knowledge.open(root) as knowledge:
        knowledge.index()
        for task in (task for task in tasks if task["expect"]):
            context = knowledge.context(task["prompt"])
            pointed = "".join(knowledge.note(each.id).body for each in context.pointers)
            scores["stub"].append(holds(stub, task))
            scores["delivered"].append(holds(stub + context.text, task))
            scores["pointed"].append(holds(stub + context.text + pointed, task))
            scores["safety"] += [scores["delivered"][-1]] * (task["kind"] == "safety")
        for kind, pool in (("mixed", tasks), ("needy", [task for task in tasks if task["expect"]])):
            shares = []
            for seed in range(SESSIONS):
                session, told = uuid.uuid4().hex, stub
                for task in random.Random(seed).sample(pool, min(len(pool), 10)):
                    told += knowledge.context(task["prompt"], session).text
                    scores[f"{kind} delivered"] += [holds(told, task)] * bool(task["expect"])
                shares.append(size(told) / len(original))
            scores[f"{kind} share"].append(mean(shares))


def measure(source, root, task_sets, scores, starts):
    rebuild(source, root)
    before = snapshot(root)
    at_start = {
        name: size(loaded(root, name)) for name in HOST_OF if (root / name).is_file() and not (root / name).is_symlink()
    }
    plan = json.loads(cuecard(root, "split", "--yes", "--json"))["plan"]
    notes = [note for file in plan["files"] for note in file.get("notes", ())]
    if not notes:
        return source.name, 0, "", "", "left alone", "yes" if snapshot(root) == before else "NO"
    lost = (lines_in(before) - lines_in(snapshot(root))).total()
    valid = is_bundle(root / "knowledge")
    for set_name, by_file in task_sets.items():
        for (project, name), tasks in by_file.items():
            if project == source.name and any(file["path"] == name for file in plan["files"]):
                ask(root, name, before[root / name], tasks, scores[set_name])
    for name, bytes_before in at_start.items():
        if bytes_before > LARGE:
            after = size(loaded(root, name)) + size(map_of(root))
            starts.append((f"{source.name}: {name}", bytes_before, after, 100 * (1 - after / bytes_before)))
    cuecard(root, "split", "--undo", "--yes")
    weak = sum(note.get("rewrite", False) for note in notes)
    return source.name, len(notes), weak, lost, "yes" if valid else "NO", "yes" if snapshot(root) == before else "NO"


def fates(text, sentences, root, lead):
    """Plant each sentence after `lead`, in a paragraph before one of the file's headings, and say what split does."""
    parts = re.split(r"(?m)^(?=#{2,3} \w)", text)
    for number, sentence in enumerate(sentences):
        parts[1 + number * (len(parts) - 1) // len(sentences)] += f"\n{lead}{sentence}\n\n"
    root.mkdir()
    (root / "CLAUDE.md").write_text("".join(parts), encoding="utf-8")
    (outcome,) = json.loads(cuecard(root, "split", "--yes", "--json"))["outcomes"]
    stub = (root / "CLAUDE.md").read_text(encoding="utf-8")
    paused = [command for commands in outcome.get("paused", {}).values() for command in commands]
    return [
        "stub" if each in stub else "pause" if any(f"`{c}" in each for c in paused) else "moved" for each in sentences
    ]


def safety(data, folder):
    groups = defaultdict(list)
    for row in rows(SENTENCES):
        groups[row["set"], "safety rules" if row["safety"] else "look-alikes"].append(row["text"])
    for before, ((name, kind), sentences) in product((0, 2, 5), groups.items()):
        found = Counter()
        for file in PLANTED_IN:
            text = (data / "files/instructions" / file).read_text(encoding="utf-8")
            for half in (sentences[::2], sentences[1::2]):
                found.update(fates(text, half, folder / uuid.uuid4().hex, "".join(DESCRIPTION[:before])))
        shares = (100.0 * found[fate] / found.total() for fate in ("stub", "pause", "moved"))
        yield name, kind, before, found.total(), *shares


def main():
    parser = arguments(__doc__)
    parser.add_argument("--safety", action="store_true", help="measure only what becomes of planted safety rules")
    given = parser.parse_args()
    with scratch(given.home) as folder:
        header = ("Set", "Kind", "Sentences before it", "Planted", "In the stub, %", "Paused, %", "Moved, %")
        table(header, safety(given.data, folder.resolve()))
    if given.safety:
        return
    task_sets = {"tasks": defaultdict(list), "second set": defaultdict(list)}
    for by_file, path in zip(task_sets.values(), (given.data / "retrieval/tasks/dev.jsonl", OWN_PROMPTS), strict=True):
        for task in rows(path):
            by_file[task["project"], task["file"]].append(task)
    scores, starts = {name: defaultdict(list) for name in task_sets}, []
    with scratch(given.home) as folder:
        sources = sorted((given.data / "files/instructions").iterdir())
        table(
            ("Project", "Notes", "Marked for rewriting", "Lines lost", "Valid OKF", "Undo exact"),
            (measure(source, folder.resolve() / source.name, task_sets, scores, starts) for source in sources),
        )
    middle = ("Median", "", "", median(line[-1] for line in starts))
    table(("Start-up context", "Bytes before", "After, with the map", "Down, %"), [*starts, middle])

    def percents(own, *keys):
        return [100.0 * mean(own[key]) for key in keys]

    table(
        ("Set", "Prompts", "In the stub, %", "Or delivered, %", "Or pointed to, %", "Safety prompts"),
        (
            (
                name,
                len(own["stub"]),
                *percents(own, "stub", "delivered", "pointed"),
                f"{sum(own['safety'])} of {len(own['safety'])}",
            )
            for name, own in scores.items()
        ),
    )
    table(
        ("Set", "Ten prompts", "Stub and deliveries, % of the file", "Each file", "Delivered, %"),
        (
            (
                name,
                label,
                *percents(own, f"{kind} share"),
                ", ".join(f"{100 * each:.0f}" for each in own[f"{kind} share"]),
                *percents(own, f"{kind} delivered"),
            )
            for name, own in scores.items()
            for kind, label in (("mixed", "of any kind"), ("needy", "that all need a fact"))
        ),
    )


if __name__ == "__main__":
    main()
