"""What a tool call shows the model that capture does not keep, and so must not keep through what repeats it."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from cuecard.events import AfterTool, ToolCall, Unreported
from cuecard.memory import commands, failures, privacy, private_reads, records
from cuecard.memory.unkept import Unkept
from cuecard.shell import paths
from cuecard.shell.action import locate
from cuecard.system.classes import dataclass
from cuecard.system.config import Settings
from cuecard.system.files import decode
from cuecard.system.patterns import regex

_SHOWS_NO_DATA = regex(r"(?i)(?:google_)?web_?search|task")  # what is public, or a subagent whose own calls are seen
_SOURCE_FILE = regex(
    r"(?i)\.(?:pyi?|[cm]?[jt]sx?|rs|go|[ch](?:pp|c)?|java|kt|cs|rb|php|swift|exs?|css|mdx?|rst|html|png|jpe?g|pdf)$"
    r"|^(?:null|stdin|package\.json|pyproject\.toml|Cargo\.toml|Makefile)$"
)
_FETCHES = regex(r"(?i)fetch|docs")
_FILE_BYTES = 64_000
_MOST_FILES = 20


@dataclass(frozen=True, slots=True)
class Exposure:
    root: Path
    settings: Settings

    def watches(self, call: ToolCall) -> bool:
        """Whether a call may show the model something that is not kept."""
        return self._is_confidential(call) or bool(self._foreign_reads(call))

    def note_call(self, call: ToolCall, seen: Unkept) -> None:
        """Tell the session what follows from a call alone, and from the files that it reads."""
        private = [path for path in self._private_reads(call) if not _is_env(path)]
        foreign = self._foreign_reads(call)
        if self.is_excluded(call):
            seen.touch_skipped()
        reads_data = not self._is_ordinary(call) and private_reads.reads_data(call, call.action())
        reads_data = reads_data or any(map(private_reads.is_personal_paper, foreign))
        if reads_data or any(privacy.is_secret_file(path) or records.is_of_people(path) for path in private):
            seen.touch_private()
        # Hosts do not pass on what a read showed.
        for path in dict.fromkeys((*private, *foreign)) if call.reads else ():
            seen.hold(text := _start_of(path), only_values=path not in private)
            if private_reads.shows_data(text, is_page=False):
                seen.touch_private()

    def note_output(self, event: AfterTool, seen: Unkept) -> bool:
        """Tell the session what it must not repeat of a call's output. Returns False if all of it is harmless."""
        call, output = event.call, event.result
        quotes = privacy.quotes(output, self.private(Path(call.folder)))
        if not (quotes or self.watches(call)):
            seen.allow(output)
            return False
        self.note_call(call, seen)
        private = self._private_reads(call)
        if not (private and all(map(_is_env, private)) and self._is_ordinary(call)):
            failed = (
                failures.has_failed(failures.lines_of(output), call.command) if event.failed is None else event.failed
            )
            is_page = bool(call.arguments and _FETCHES.search(call.tool))
            is_schema = private_reads.asks_structure(call, call.action())
            is_titles = private_reads.lists_titles(call.action())
            if shows_data := private_reads.shows_data(
                output, is_page=is_page, is_schema=is_schema, is_titles=is_titles
            ):
                seen.touch_private()
            is_suspect = shows_data or quotes or (not is_schema and self._may_show_data(call))
            hold = seen.hold if is_suspect else seen.hold_stray_values
            # The plain words of a failure are advice, and those of a log tell what was found.
            hold(output, only_values=failed or not (quotes or self._is_confidential(call)))
        return True

    def note_unreported(self, result: Unreported, seen: Unkept) -> None:
        """Like `note_output`. Where the host's record does not give the call, the output counts as private."""
        text = result.text or ""
        if result.call:
            self.note_output(AfterTool(result.call, result=text, failed=result.failed), seen)
            return
        if private_reads.shows_data(text, is_page=False):
            seen.touch_private()
        seen.hold(text, only_values=bool(result.failed))

    def is_excluded(self, call: ToolCall) -> bool:
        """Whether a call touches one of `skip_paths`."""
        if not self.settings.skip_paths:
            return False
        action = call.action()
        words = [word for command in action.commands for word in command.words][:200]
        return any(map(self.skipped(Path(call.folder)), (".", *map(str, (*action.reads, *action.writes)), *words)))

    def skipped(self, folder: Path) -> Callable[[str], bool]:
        patterns = [paths.PathPattern(pattern, self.root) for pattern in self.settings.skip_paths]
        return lambda name: "\0" not in name and any(each.matches(locate(name, folder)) for each in patterns)

    def private(self, folder: Path) -> Callable[[str], bool]:
        is_skipped = self.skipped(folder)
        return lambda name: privacy.is_secret_file(name) or records.is_data_file(name) or is_skipped(name)

    def _may_show_data(self, call: ToolCall) -> bool:
        files = (*self._private_reads(call), *(path for path in self._foreign_reads(call) if path.suffix != ".log"))
        by_words = any(test(call, call.action()) for test in (private_reads.reads_data, private_reads.may_show_data))
        return bool(files) or by_words or self.is_excluded(call)

    def _is_confidential(self, call: ToolCall) -> bool:
        return not self._is_ordinary(call) or bool(self._private_reads(call)) or self.is_excluded(call)

    def _is_ordinary(self, call: ToolCall) -> bool:
        if call.arguments:
            return is_among(call.tool, self.settings.keep_tools) or bool(_SHOWS_NO_DATA.fullmatch(call.tool))
        action, kept = call.action(), self.settings.keep_commands
        return not call.command or commands.is_ours(action) or commands.shows_no_data(call.command, action, kept)

    def _private_reads(self, call: ToolCall) -> list[Path]:
        is_private = self.private(Path(call.folder))
        return [path for path in call.action().reads[:_MOST_FILES] if is_private(str(path))]

    def _foreign_reads(self, call: ToolCall) -> list[Path]:
        """The files outside the project that are no source or documentation: settings, logs and mounted secrets."""
        reads = call.action().reads[:_MOST_FILES]
        data = (path for path in reads if not _SOURCE_FILE.search(path.name) or private_reads.is_personal_paper(path))
        outside = (
            path for path in data if not any(e.is_relative_to(self.root) for e in paths.spellings(path, self.root))
        )
        return [path for path in outside if not os.path.isdir(path)]


def is_among(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def _start_of(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return decode(file.read(_FILE_BYTES)).text
    return ""


def _is_env(path: Path) -> bool:
    """Such a file's secrets are masked by their names, and its other values are ordinary words."""
    return ".env" in path.name
