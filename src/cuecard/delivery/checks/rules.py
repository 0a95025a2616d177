"""The checks that hold in a project, the files that each is about, and the lines that break it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cuecard.delivery.checks.lines import Added
from cuecard.events import Audience
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.notes import submodules
from cuecard.notes.cue_keys import Cues
from cuecard.notes.listings import INDEX, LOG
from cuecard.shell import code_patterns, paths
from cuecard.shell.checks import Check
from cuecard.shell.code_patterns import Source
from cuecard.system.classes import dataclass
from cuecard.system.phrases import shortened

_SHOWN_CHARACTERS = 120


@dataclass(frozen=True, slots=True)
class Rule:
    """One check of one note. Files are named from the project's top."""

    id: str  # the note's
    entry: Entry
    cues: Cues
    check: Check
    root: Path

    @property
    def key(self) -> str:
        return "\n".join((self.id, self.check.kind, self.check.pattern, *self.check.paths))

    @property
    def gist(self) -> str:
        """The note's id, and what it says in a few words."""
        own = self.entry.content
        first = next((line for line in own.body.splitlines() if line.strip() and line[0] != "#"), "")
        about = "" if own.why_withheld else own.description or (first if own.title in self.id else own.title)
        return f"{self.id}: {shortened(about, _SHOWN_CHARACTERS).rstrip('.')}" if about else self.id

    def covers(self, name: str) -> bool:
        """Whether the check is about this file. Without paths of its own it has the note's, or else every file."""
        path, mount = self.root / name, self.entry.mount
        if self.check.paths:
            is_named = self._fits(self.check.paths, name)
        else:
            is_named = not self.cues.paths or self._fits(self.cues.paths, name)
        if not is_named or self._fits(self.check.exempt, name):
            return False
        # A note must be able to spell out what it forbids, and its listings repeat its description.
        is_note = path.suffix in (".md", ".mdc") and path.is_relative_to(mount.root)
        return not (is_note and (str(path) == self.entry.path or path.name in (INDEX, LOG) or not self.check.paths))

    def is_companion(self, name: str) -> bool:
        return self.check.kind == "also_change" and self._fits([self.check.pattern], name)

    def broken_lines(self, source: Source, added: Added) -> list[int]:
        """The positions of the added lines that break an `added` or `syntax` check."""
        pattern = self.check.pattern
        if self.check.kind == "added":
            numbers = list(added)
            found = (numbers[at] for at in code_patterns.lines_matching(pattern, [source.lines[n] for n in numbers]))
            return [n for n in found if not added[n] or _is_about_layout(pattern, source.lines[n])]
        new = [number for number, is_respaced in added.items() if not is_respaced]
        nearest = ((span, bisect_left(new, span.start)) for span in (source.matches(pattern) if new else ()))
        return sorted({new[at] for span, at in nearest if at < len(new) and new[at] in span})

    def _fits(self, patterns: Iterable[str], name: str) -> bool:
        top = submodules.top_for(self.entry.mount, self.root)
        return any(paths.matches_as_written(each, self.root / name, top) for each in patterns)


@dataclass(frozen=True, slots=True)
class Breach:
    """A broken rule. `name` is the file with the `lines`, or one whose change calls for something more."""

    rule: Rule
    name: str
    lines: Sequence[int] = ()  # positions, from 0

    @property
    def fault(self) -> str:
        """What is wrong, in words that follow the place. They never quote the line, which may hold a secret."""
        pattern = f"`{shortened(self.rule.check.pattern, _SHOWN_CHARACTERS)}`"
        match self.rule.check.kind:
            case "also_change":
                return f"changed, but no file that matches {pattern} did"
            case "then_run":
                return f"changed, and {pattern} has not passed since"
        return f"adds {pattern}"


def _is_about_layout(pattern: str, line: str) -> bool:
    """Whether a line matches only by its indent, quotes or last sign. Then laying it out anew can be the breach."""
    return not list(code_patterns.lines_matching(pattern, [re.sub("['\"]", "", line).strip(" \t;,")]))


def holding(index: Index, root: Path, audience: Audience | None = None) -> list[Rule]:
    """The checks of the current notes. Without an audience, those for any agent count."""
    checked = [
        (entry, cues)
        for entry, cues in index.cued.items()
        if cues.checks
        and not (entry.content.excluded or entry.content.ended or entry in index.relations.successors)
        and (audience is None or audience.is_among(cues.agents))
    ]
    checked.sort(key=lambda pair: pair[0].order)
    return [Rule(index.names.id_of(entry), entry, cues, each, root) for entry, cues in checked for each in cues.checks]


def on_lines(rules: Iterable[Rule], name: str, lines: list[str], added: Added) -> Iterator[Breach]:
    """The breaches among the lines that were added to one file."""
    source = Source(name, lines)
    for rule in rules if lines and added else ():
        if rule.check.is_on_lines and rule.covers(name) and (broken := rule.broken_lines(source, added)):
            yield Breach(rule, name, broken)
