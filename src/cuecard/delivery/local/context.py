"""The local context for one agent in one session."""

import logging
from collections.abc import Iterable
from pathlib import Path

from cuecard.delivery.local import options, sources
from cuecard.delivery.local.placeholders import PLACEHOLDER, Resolver, Source, Variables
from cuecard.delivery.local.sources import Template
from cuecard.errors import CuecardError
from cuecard.notes import hidden
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.config import Table
from cuecard.system.project import Project

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Reader:
    """Whose local context is wanted."""

    folder: Path
    session: str  # empty if the host names none
    agent: str
    afresh: bool = False  # the session was emptied, so it counts as a new one


@dataclass(frozen=True, slots=True)
class LocalContext:
    general: str = ""
    for_agent: str = ""
    problems: tuple[str, ...] = ()  # for the user, never for the model


def gather(reader: Reader, variables: Variables, most_bytes: int, tables: Iterable[Table] = ()) -> LocalContext:
    """Read and resolve the local context. A fault in the user's files or options is listed as a problem, not raised."""
    try:
        project = Project.around(reader.folder)
        resolver = Resolver(project, options.load(project.root, tables), variables)
    except CuecardError as error:
        return LocalContext(problems=logged([str(error)]))
    general = _resolved(resolver, reader, "")
    for_agent = _resolved(resolver, reader, reader.agent) if reader.agent else []
    share = _share([len(each.text.encode()) for each in (*general, *for_agent)], most_bytes)
    for each in (*general, *for_agent):
        if (size := len(each.text.encode())) > share:
            resolver.report(
                f"{each.source.name}: is cut short, as only {share:,} of its {size:,} bytes fit. Shorten it."
            )
    texts = ("\n\n".join(_cut(each, share) for each in templates) for templates in (general, for_agent))
    return LocalContext(next(texts), next(texts), logged(resolver.problems))


def logged(problems: Iterable[str]) -> tuple[str, ...]:
    """Log the problems and return them. Not every host can show them, and `doctor` reads the log."""
    problems = tuple(problems)
    for problem in problems:
        _logger.warning("%s", problem)
    return problems


def _resolved(resolver: Resolver, reader: Reader, agent: str) -> list[Template]:
    key = (resolver.project.root, reader.session, agent)
    pinned = [] if reader.afresh else sources.get(*key)
    try:
        templates = pinned or _read(resolver, reader.folder.resolve(), agent)
        texts = [resolver.resolved(hidden.visible(each.text).strip(), each.source) for each in templates]
    except CuecardError as error:
        resolver.report(error)
        return []
    # What was withheld is read again, as the user may have corrected it.
    if reader.session and not pinned and None not in texts and (templates or (reader.afresh and sources.get(*key))):
        sources.put(*key, templates)
    return [Template(each.source, text) for each, text in zip(templates, texts, strict=True) if text]


def _read(resolver: Resolver, folder: Path, agent: str) -> list[Template]:
    found = sources.files_for(resolver.project, folder, resolver.options, agent)
    paths = {sources.read(path, resolver.report): path for path in found}
    return [
        Template(Source(resolver.shown(path), bool(PLACEHOLDER.search(text)) and git.may_be_tracked(path)), text)
        for text, path in paths.items()
        if text
    ]


def _share(sizes: list[int], room: int) -> int:
    """The most that one file may take, when the shorter ones leave what they do not need to the longer."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes, default=0)


def _cut(template: Template, room: int) -> str:
    data = template.text.encode()
    if len(data) <= room:
        return template.text
    rest = f"\n[Cut short. Read the rest in {template.source.name}]"
    start = data[: max(room - len(rest.encode()), 0)].decode(errors="ignore")
    whole_lines = start.rpartition("\n")[0]
    return (whole_lines if 2 * len(whole_lines) > len(start) else start) + rest
