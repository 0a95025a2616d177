"""Whether the instruction files that hosts load whole are within their budget."""

from collections.abc import Callable, Iterator
from pathlib import Path

from cuecard import startup
from cuecard.check.fault import Fault
from cuecard.project import Project
from cuecard.startup import InstructionFile
from cuecard.startup.generated import why_generated

Movable = Callable[[], set[Path]]  # the files from which `cuecard split` would move something


def budget_faults(files: list[InstructionFile], limit: int, movable: Movable) -> Iterator[Fault]:
    """Safety wins over size: a stub is at fault only while `split` could still make it smaller."""
    stubs = [file for file in files if file.kind != "import" and not file.conditional]
    for stub in stubs:
        parts = startup.with_imports(stub, files)
        if (tokens := sum(part.tokens for part in parts)) <= limit:
            continue
        if any(part in stubs and part.tokens > limit for part in parts[1:]) and stub.tokens <= limit:
            continue  # a CLAUDE.md that imports AGENTS.md, which has the fault
        size = f"is about {tokens:,} tokens{' with its imports' * (len(parts) > 1)}, and `stub_tokens` is {limit:,}"
        if any(part.path in movable() for part in parts):
            yield Fault(stub.path, None, "budget", "error", f"{size}. Run `cuecard split`")
        elif made := next(_generated(parts), ""):
            yield Fault(stub.path, None, "budget", "warning", f"{size}. {made}")
        else:
            why = "`cuecard split` keeps all of it, as it does safety rules and tagged blocks"
            why += ". Shorten it by hand, or raise the setting"
            yield Fault(stub.path, None, "budget", "warning", f"{size}. {why}")


def _generated(parts: list[InstructionFile]) -> Iterator[str]:
    root = Project.around(parts[0].folder).root
    for part in sorted(parts, key=lambda part: -part.tokens):
        if why := why_generated(part.path, part.text, root):
            yield f"`cuecard split` leaves {part.path.name} alone, as {why}"
