"""Whether the instruction files that hosts load whole are within their budget."""

from collections.abc import Callable, Iterator
from pathlib import Path

from cuecard.results import Problem
from cuecard.system.project import Project
from cuecard.upkeep import startup
from cuecard.upkeep.startup import InstructionFile
from cuecard.upkeep.startup.generated import why_generated

Movable = Callable[[], set[Path]]  # the files from which `cuecard split` would move something


def budget_faults(files: list[InstructionFile], limit: int, movable: Movable) -> Iterator[Problem]:
    """The stubs over the limit. That is an error only while `split` could still make one smaller."""
    stubs = [file for file in files if file.kind != "import" and not file.conditional]
    for stub in stubs:
        parts = startup.with_imports(stub, files)
        if (tokens := sum(part.tokens for part in parts)) <= limit:
            continue
        if any(part in stubs and part.tokens > limit for part in parts[1:]) and stub.tokens <= limit:
            continue  # a CLAUDE.md that imports AGENTS.md, which has the fault
        imports = " with its imports" if len(parts) > 1 else ""
        size = f"is about {tokens:,} tokens{imports}, and `stub_tokens` is {limit:,}"
        if any(part.path in movable() for part in parts):
            yield Problem(stub.path, None, f"{size}. Run `cuecard split`", "budget", "error")
        elif made := next(_generated(parts), ""):
            yield Problem(stub.path, None, f"{size}. {made}", "budget")
        else:
            why = "`cuecard split` keeps all of it, as it does safety rules and tagged blocks"
            why += ". Shorten it by hand, or raise the setting"
            yield Problem(stub.path, None, f"{size}. {why}", "budget")


def _generated(parts: list[InstructionFile]) -> Iterator[str]:
    root = Project.around(parts[0].folder).root
    for part in sorted(parts, key=lambda part: -part.tokens):
        if why := why_generated(part.path, part.text, root):
            yield f"`cuecard split` leaves {part.path.name} alone, as {why}"
