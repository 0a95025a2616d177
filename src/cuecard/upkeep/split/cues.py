"""The files and commands that a note is plainly about."""

import re
from collections import Counter
from collections.abc import Iterator

from cuecard.index.terms import terms
from cuecard.shell import commands, paths
from cuecard.upkeep.split import prose
from cuecard.upkeep.split.document import Document
from cuecard.upkeep.split.groups import Cut

_MAX_CUES = 4
PATH = re.compile(r"(?:\./)?((?:[\w.*-]+/)+[\w.*{},-]*|\*\.\w+|[\w.-]*\w\.[a-z]{1,5}|\.env[\w.*]*)")
_GLOB = re.compile(r"(?<![^\s(])((?:[\w.-]+/)+\*[\w.*/-]*|\*\.[\w.]+)(?![^\s)])")
_SHELL_FENCE = re.compile(r"\s*(?:```|~~~)+\s*(?:(?:ba|z)?sh|shell|console|powershell)\b")
_COMMAND = re.compile(
    r"^[ \t]*(?:\$ )?(?:\w+=\S+ )*(?:(?:uv|poetry|pipenv) run |uvx |npx |sudo |python3? -m )?"
    r"([a-z][\w-]+)((?: [a-z][\w:-]*(?![^\s;]))*)(?=\s|$)",
    re.MULTILINE,
)
# Commands that every task runs, and so say nothing about this one.
_EVERYDAY = re.compile(
    r"(?:cd|ls|cat|echo|printf|export|source|set|cp|mv|rm|mkdir|touch|chmod|grep|rg|find|sed|awk|head|tail|sleep|curl|jq"
    r"|if|then|else|fi|for|do|done|while|case|open|kill|ps|which|bash|sh|node|python3?|import|from|pwd|diff|wc|xargs)\b.*"
    r"|git(?: (?:status|diff|log|add|show|checkout|switch|pull|fetch|branch|clone|init|rev-parse))?|gh(?: api)?"
    r"|npm(?: run)?|pnpm(?: run)?|yarn|uv(?: run)?|make|docker|cargo|go|pip|uvx|npx|build"
)
_SUBCOMMANDS = dict.fromkeys(("git", "make", "cargo", "go", "docker", "kubectl", "terraform", "just", "pip", "helm"), 1)
_SUBCOMMANDS |= dict.fromkeys(("yarn", "uv", "npm", "pnpm", "bun", "docker-compose", "poetry", "dotnet", "rails"), 1)
_SUBCOMMANDS |= {"gh": 2, "aws": 2, "gcloud": 2, "az": 2}
PROGRAMS = frozenset({*_SUBCOMMANDS, "rm", "sudo", "npx", "chmod", "psql", "pytest", "alembic", "prisma", "curl"})


class CueFinder:
    def __init__(self, document: Document, cuts: list[Cut], files: list[str]) -> None:
        self._document, self._files = document, files
        self._notes_running = Counter(command for cut in cuts for command in set(self._commands_in(cut)))

    def paths(self, cut: Cut, below: str) -> list[str]:
        """A note's `paths`: a nested file's folder, else what its headings or first sentence name or it repeats."""
        if below:
            return [pattern for pattern in [re.sub(r"[*?\[\]{},]", "?", below) + "/**"] if not paths.fault_in(pattern)]
        document = self._document
        headings = {line for unit in cut.units for section in unit.section.path for line in section.heading}
        texts = [document.shown(p.lines) for unit in cut.units for p in unit.pieces if p.kind != "CodeBlock"]
        opening = next(iter(prose.sentences(texts[0])), "") if texts and cut.units[0].kinds[0] == "Paragraph" else ""
        named = Counter(_paths_in("\n".join(texts)))
        plain = [
            *_paths_in(document.shown(sorted(headings))),
            *(name for name in _paths_in(opening) if "/" in name or "*" in name),
        ]
        plain += [name for name, count in named.items() if count > 1]
        globs = [name for unit in cut.units for name in _GLOB.findall(unit.section.title)]
        patterns = [*globs, *(self._pattern(name) for name in plain if not name.lower().endswith(".md"))]
        return [each for each in dict.fromkeys(patterns) if each and not paths.fault_in(each)][:_MAX_CUES]

    def commands(self, cut: Cut) -> list[str]:
        """A note's `commands`: those that it shows and at most one other note does."""
        counts = Counter(self._commands_in(cut))
        return [command for command, _ in counts.most_common() if self._notes_running[command] <= 2][:_MAX_CUES]

    def _commands_in(self, cut: Cut) -> Iterator[str]:
        """Yield the commands in a note's shell fences, and those in its prose that its headings name too."""
        subject = {term for unit in cut.units for each in unit.section.path[-2:] for term in terms(each.title)}
        for piece in (piece for unit in cut.units for piece in unit.pieces):
            text = self._document.safe(piece)
            is_script = piece.kind == "CodeBlock" and _SHELL_FENCE.match(text)
            spans = [] if piece.kind == "CodeBlock" else [match[2] for match in prose.CODE.finditer(text)]
            script = re.sub(r"\\\n|<<.*", " ", text, flags=re.DOTALL) if is_script else "\n".join(spans)
            for program, rest in _COMMAND.findall(script):
                words = rest.split()
                command = " ".join(
                    [program, *words[: _SUBCOMMANDS.get(program, 0) + (words[:1] == ["run"] and "npm" in program)]]
                )
                is_its_subject = program in PROGRAMS and not subject.isdisjoint(terms(command))
                if (is_script or is_its_subject) and not _EVERYDAY.fullmatch(command):
                    yield from ([command] if not commands.fault_in(command) else [])

    def _pattern(self, name: str) -> str:
        """Turn a named path into a glob, if it can. People name a folder from anywhere, so a unique ending counts."""
        if "*" in name:
            return name if "/" not in name or name.startswith("*") or self._pattern(name.partition("*")[0]) else ""
        name = name.rstrip("/")
        places = {
            file[: at + len(name)] + ("/**" if len(file) > at + len(name) else "")
            for file in self._files
            if name in file and (at := f"/{file}/".find(f"/{name}/")) >= 0
        }
        exact = {each for each in places if each in (name, f"{name}/**")}
        if len(exact or places) == 1:
            pattern = (exact or places).pop()
            is_everything = pattern.removesuffix("/**") in ("src", "lib", "app")
            return "" if is_everything else pattern
        if not places and "/" in name and not name.startswith("."):
            return name if "." in name.rpartition("/")[2] else f"{name}/**"
        return ""


def _paths_in(text: str) -> list[str]:
    found = (PATH.fullmatch(match[2].strip()) for match in prose.CODE.finditer(prose.masked(text)))
    return [match[1] for match in found if match and ".." not in match[1]]
