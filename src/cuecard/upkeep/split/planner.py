"""Read the instruction files and propose a split. Nothing here writes."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, groupby

from cuecard.delivery.wording import BYTES_PER_TOKEN
from cuecard.edits.filenames import slug
from cuecard.index import embedder
from cuecard.notes import prose
from cuecard.shell import checks, paths
from cuecard.system import transaction, veto
from cuecard.system.config import NO_MODEL
from cuecard.system.files import revision_of
from cuecard.system.patterns import regex
from cuecard.system.phrases import shortened
from cuecard.system.project import Project
from cuecard.upkeep.split import dependents, groups, guards, offers, plan, renderer, repository, sources, stub
from cuecard.upkeep.split.document import Document
from cuecard.upkeep.split.groups import Cut
from cuecard.upkeep.split.labels import POINTER_HEADING, Labeller
from cuecard.upkeep.split.renderer import stub_lines
from cuecard.upkeep.split.sources import Instructions
from cuecard.upkeep.split.stub import LITTLE_BYTES, Choice
from cuecard.upkeep.split.vaults import Vaults
from cuecard.upkeep.startup.splits import POINTER_WORDS, shortenings
from cuecard.workspace import FOR_PEOPLE

LEAN_TOKENS = 1000  # the knowledge map and the pointer would cost most of what a split of this saves

_STUB_SHARE = 0.16
_LEAST_STUB_BYTES = 2000
_POINTER_BYTES = 250
_LEAST_SAVING_BYTES = 1600  # more than the map and the pointer
_MEMORY_LINK = regex(r"\]\([^()\s:]+\.md\)")
_TELLING_LINE = regex(r"(?!\s*```).*\w")  # unlike a fence's or a table's frame, which new text has too
_FRAME_LINE = regex(r"^[ |:-]+$|^ *```.*", re.MULTILINE)
_HEADING_LINE = regex(r"^#+ (.*)", re.MULTILINE)
_GROUPING_FOLDERS = frozenset({"src", "lib", "packages", "apps", "crates"})


@dataclass(frozen=True, slots=True)
class Request:
    user: bool = False
    local: bool = False
    memory: bool = False
    metadata_only: bool = False
    may_move: Callable[[str, list[plan.Dependent]], bool] = lambda _part, _dependents: False


def propose(project: Project, request: Request) -> plan.Plan:
    transaction.finish_interrupted(project.root)
    return _Planner(project, request).proposal()


class _Planner:
    def __init__(self, project: Project, request: Request) -> None:
        self._project, self._request = project, request
        self._vaults = Vaults.of(project)
        self._vault = self._vaults.mounts["project"].root
        self._sources = sources.find(
            project, self._vault, user=request.user, local=request.local, memory=request.memory
        )
        self._documents = {file: read for file in self._sources.found if (read := self._sources.read(file.path))}
        self._names: dict[tuple[plan.Home, str], tuple[object, ...]] = {}  # those given out, with what each is for
        self._plan = plan.Plan(format=plan.FORMAT)
        self._listing = cache(lambda: repository.files(project))

    def proposal(self) -> plan.Plan:
        if self._request.metadata_only:
            for file, document in self._documents.items():
                fields = renderer.memory_type(document) if file.is_memory else renderer.missing(document)
                self._add_keys(document, file.scope, fields)
        else:
            self._split_files()
            self._offer_checks()
        for document in filter(None, map(self._sources.read, self._sources.memories)):
            self._add_keys(document, "local", renderer.memory_type(document))
        self._plan.left_alone = self._sources.left_alone
        return self._plan

    def _offer_checks(self) -> None:
        """Offer each check once, for the files of this project, whether or not they are split."""
        known, hidden = cache(self._vaults.checks), veto.unreadable(file.path for file in self._documents)
        for file, document in self._documents.items():
            if file.scope == "user" or file.is_memory or file.path in hidden:
                continue
            for rule, fields in offers.offered(document, offers.Folder(self._project.root, file.below, self._listing)):
                (check,), shown = checks.parse([fields])[0], self._sources.shown(file.path)
                is_new = all(each.check != fields for each in self._plan.checks)
                if is_new and (check.kind, check.pattern) not in known():
                    self._plan.checks.append(plan.Check(file=shown, rule=rule, check=fields, accept=False))

    def _add_keys(self, document: Document, scope: plan.Home, fields: dict[str, str | list[str]]) -> None:
        if fields:
            self._file(document, scope).frontmatter = fields
        else:
            self._sources.leave(document.source.path, "it needs no more frontmatter")

    def _file(self, document: Document, scope: plan.Home) -> plan.File:
        path, data = document.source.path, document.source.data
        self._plan.files.append(plan.File(path=self._sources.shown(path), revision=revision_of(data), scope=scope))
        return self._plan.files[-1]

    def _split_files(self) -> None:
        families = defaultdict(list)
        for file in self._documents:
            families[file.family].append(file)
        fat = [members for members in families.values() if not self._is_lean(members)]
        if not fat:
            return
        loader = embedder.loader(self._vaults.settings.model or NO_MODEL)
        loader.start()
        documents = {file: self._documents[file] for members in fat for file in members}
        self._needs = dependents.find(self._sources, documents, self._listing(), self._vault)
        self._model = loader.wait(FOR_PEOPLE.model, FOR_PEOPLE.download)
        self._plan.by_wording_alone = self._model is None
        for members in fat:
            self._split_family(members)

    def _is_lean(self, members: list[Instructions]) -> bool:
        documents = [self._documents[file] for file in members]
        tokens = sum(len(each.text.encode()) for each in documents) // BYTES_PER_TOKEN
        limit = min(LEAN_TOKENS, self._vaults.settings.stub_tokens)
        if tokens > limit or any(POINTER_WORDS in each.text for each in documents):
            return False
        for file in members:
            beside = " with what loads beside it" if len(members) > 1 else ""
            self._sources.leave(file.path, f"it is lean already, at about {tokens:,} tokens{beside}")
        return True

    def _split_family(self, members: list[Instructions]) -> None:
        documents = [self._documents[file] for file in members]
        is_again = any(POINTER_WORDS in each.text for each in documents)
        size = sum(len(each.text.encode()) for each in documents)
        most = self._vaults.settings.stub_tokens * BYTES_PER_TOKEN - _POINTER_BYTES * len(members)
        fixed = {self._documents[file]: self._fixed(file, is_again=is_again) for file in members}
        settled = sum(document.size(lines) for document, lines in fixed.items()) if is_again else 0
        allowance = min(max(settled + int(_STUB_SHARE * (size - settled)), _LEAST_STUB_BYTES), most)
        choices = stub.choose(fixed, allowance, most, self._model)
        savings = [each.document.size(set(range(len(each.document.lines))) - each.why.keys()) for each in choices]
        is_worth_it = is_again or sum(savings) >= _LEAST_SAVING_BYTES or size > most
        for file, choice, saving in zip(members, choices, savings, strict=True):
            moves = any(not choice.holds(unit) for unit in choice.document.units)
            if is_worth_it and moves and saving >= LITTLE_BYTES * (1 if is_again else 2):
                self._split_file(file, choice)
            elif is_again:
                self._sources.leave(file.path, "nothing worth a note has been added since the last split")
            else:
                mostly = "".join(f" (mostly: {why})" for why, _ in Counter(choice.why.values()).most_common(1))
                self._sources.leave(file.path, f"nearly all of it has to stay{mostly}, so a split saves too little")

    def _fixed(self, file: Instructions, *, is_again: bool) -> dict[int, str]:
        """The lines that cannot move, and why."""
        document = self._documents[file]
        fixed = dict.fromkeys(range(document.first), "frontmatter") | dict.fromkeys(file.imports, "import")
        for lines in document.sealed:
            opening = shortened(prose.masked(document.lines[lines.start].strip()), 60)
            fixed |= {line: f"the block that opens with {opening}" for line in lines if line not in fixed}
        if file.is_memory:
            listed = (at for at, line in enumerate(document.lines) if _MEMORY_LINK.search(line))
            fixed |= dict.fromkeys(listed, "Claude Code's list of memories")
        needs = sorted((need for need in self._needs if need.file == file), key=lambda need: need.part)
        for part, group in groupby(needs, key=lambda need: need.part):
            same, shown = list(group), self._sources.shown(file.path)
            named = [plan.Dependent(place=need.place, on=shown, part=prose.masked(part)) for need in same]
            if part and self._request.may_move(part, named):
                for each in named:
                    each.stays = False
            else:
                fixed |= {line: f"{same[0].place} depends on it" for need in same for line in need.lines}
            self._plan.dependents += named
        if is_again and (POINTER_WORDS in document.text or len(document.text) <= LEAN_TOKENS * BYTES_PER_TOKEN):
            fixed |= dict.fromkeys(self._older_lines(document), "kept by an earlier split")
        return fixed

    def _older_lines(self, document: Document) -> Iterator[int]:
        """Yield the lines that the last split left in the file, by its record here or else by git's."""
        path = document.source.path
        earlier = shortenings(self._project, path)
        pointers = [at for at, line in enumerate(document.lines) if POINTER_WORDS in line]
        if not earlier:  # there is no telling what is new, except that it follows the pointer
            yield from range(pointers[-1] + 1 if pointers else len(document.lines))
            return
        older = Counter(line for line in Document(path, earlier[-1].after).lines if _TELLING_LINE.match(line))
        for at, line in enumerate(document.lines):
            older[line] -= 1
            if older[line] >= 0 or at in pointers:
                yield at

    def _split_file(self, file: Instructions, choice: Choice) -> None:
        document, planned = choice.document, self._file(choice.document, file.scope)
        cuts = groups.cut(document, lambda unit: not choice.holds(unit), choice.may_repeat)
        labeller = Labeller(document, cuts)
        folder_cue = re.sub(r"[*?\[\]{},]", "?", file.below) + "/**"
        context = file.below.rpartition("/")[2] if file.is_main else prose.masked(document.title)
        folders = self._folders(file, cuts, labeller)
        for cut, folder, lines in zip(cuts, folders, _claims(choice, cuts), strict=True):
            subject = labeller.subject(cut)
            label = labeller.label(cut, subject, context)
            stems = [slug("overview" if slug(subject) == folder else subject), slug(subject if folder else label.title)]
            planned.notes.append(
                plan.Note(
                    name=self._name(file.scope, folder, stems, (file.path.parent, planned.revision, *lines)),
                    lines=plan.written(lines),
                    title=label.title,
                    description=label.description,
                    rewrite=label.rewrite,
                    type="project" if file.is_memory else label.type,
                    tags=label.tags,
                    paths=[folder_cue] if file.below and not paths.fault_in(folder_cue) else [],
                )
            )
        planned.keep = list(_kept(choice))
        planned.quotes = [plan.Quote(line=each.piece.lines.start + 1, text=each.text) for each in choice.quoted]
        warned = dict.fromkeys(each for finding in choice.findings for each in finding.commands)
        planned.pauses = [plan.Pause(line=line + 1, command=command) for line, command in warned]
        planned.guards = guards.offered(document, (at for at, why in choice.why.items() if why == stub.SAFETY_RULE))

    def _folders(self, file: Instructions, cuts: list[Cut], labeller: Labeller) -> list[str]:
        """A folder for each nested file, and for each import or main section that makes several notes."""
        if file.below:
            parts = [part for part in file.below.split("/") if part not in _GROUPING_FOLDERS] or [file.below]
            names = [slug(" ".join(parts[-2:]))] * len(cuts)
        elif not file.is_main:
            title = prose.masked(self._documents[file].title).split(" — ")[0]
            names = [slug(title) if len(cuts) > 1 else ""] * len(cuts)
        else:
            mains = [slug(found[0]) if (found := labeller.headings(cut.sections[0])) else "" for cut in cuts]
            counts = Counter(mains)
            names = [name if counts[name] > 1 else "" for name in mains]
        # A pattern such as `build/` in .gitignore would keep the notes out of the commit.
        root = self._vaults.mounts[file.scope].root
        ignored = repository.ignored(self._project, {root / name / "index.md" for name in (*names, "")})
        is_hidden = {path.parent.name for path in ignored if root / "index.md" not in ignored} | {"site-packages"}
        return [f"{name}-notes" if name in is_hidden else name for name in names]

    def _name(self, scope: plan.Home, folder: str, stems: list[str], text: tuple[object, ...]) -> str:
        """Choose the first free name for a note. Two files with the same bytes share their notes."""
        root = self._vaults.mounts[scope].root
        names = (f"{folder}/{stem}".lstrip("/") for stem in chain(stems, (f"{stems[0]}-{n}" for n in count(2))))
        free = (name for name in names if not os.path.lexists(root / f"{name}.md"))
        return next(name for name in free if self._names.setdefault((scope, name), text) == text)


def _claims(choice: Choice, cuts: list[Cut]) -> list[list[int]]:
    """Each note's lines: its units, and the headings that it is the first to stand under."""
    document = choice.document
    every = range(len(document.lines))
    in_stub = stub_lines(document, [*choice.why, *document.top.heading], every)
    claims = [[line for unit in cut.units for line in unit.lines] for cut in cuts]
    owners = {line: at for at, lines in enumerate(claims) for line in lines}
    for section in document.sections:
        own = [owners[unit.lines.start] for unit in section.units if unit.lines.start in owners]
        below = own or [owners[line] for line in section.lines if line in owners]
        is_titular = section is document.top or section.title == POINTER_HEADING
        if not is_titular and (own or section.heading.start not in in_stub):
            above = (owners[line] for line in range(section.heading.start, -1, -1) if line in owners)
            claims[below[0] if below else next(above, 0)] += section.heading
    return [sorted(lines) for lines in claims]


def _kept(choice: Choice) -> Iterator[plan.Kept]:
    document = choice.document
    for run in plan.runs(choice.why):
        for why, group in groupby(run, key=choice.why.__getitem__):
            lines = list(group)
            text = _HEADING_LINE.sub(r"\1:", _FRAME_LINE.sub("", document.shown(lines[:20])))
            text = prose.plain(prose.masked(text), ticks=True)
            yield plan.Kept(lines=plan.written(lines), why=why, text=shortened(text, 80))
