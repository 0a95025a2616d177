"""Deliver the instruction files that hold where the agent works, and that its host does not load.

A short one comes whole, and so does a stub, since `split` left in it what is always needed. A longer one gives its
safety rules at once, and the rest by occasion and by topic, as its notes would after a split.
"""

import math
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from pathlib import Path

import numpy as np

from cuecard.delivery import host_loading, rules, topic
from cuecard.delivery.candidate import Candidate
from cuecard.delivery.copies import IMPORTS
from cuecard.delivery.host_files import HostFile, Loader, Place
from cuecard.delivery.ledger import AlreadyDelivered
from cuecard.delivery.policy import Policy
from cuecard.delivery.queries import Queries, Recipient
from cuecard.delivery.reasons import Reason, Why
from cuecard.delivery.verdicts import Judge
from cuecard.delivery.view import View
from cuecard.index import parts
from cuecard.index.drift import dead_rules
from cuecard.index.entry import Entry
from cuecard.index.folders import Folder
from cuecard.index.passages import LABEL, Passage, is_heading
from cuecard.index.rules import orders
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.phrases import BYTES_PER_TOKEN, size
from cuecard.system.text_cache import text_cache

_MOST_FILES = 200  # of one call
_EMBEDDING_SECONDS = 1  # that the first call under a folder waits for its file
_SIGNPOST_BYTES = 300
_MOST_PASSAGES = 1500  # that are searched for safety rules
_SURE = 1e6  # a worth above any that is scored


@dataclass(frozen=True, slots=True)
class Due:
    whole: list[Candidate] = field(default_factory=list)
    found: list[Candidate] = field(default_factory=list)
    confidence: float = 0

    def __bool__(self) -> bool:
        return bool(self.whole or self.found)


def surveyed(view: View, asked: Queries, to: Recipient, *, afresh: bool = False) -> Recipient:
    """The recipient with the files that hold for this event. Those that its host lacks are read."""
    if view.survey is None:
        return to
    if afresh:
        view.survey.forget()
    place = place_of(view, to)
    files = view.survey.files(place, _folders(view, asked, to))
    if not place.host:
        files = [each for each in files if not _is_note(view, each)]
    if to.is_visitor:
        files = [each for each in files if each.is_loaded or not each.is_private]
    touched = _files(asked)
    if loader := _loader(view, to, files):
        files = _as_called_for(view, loader, asked, to, files)
    _read(view, [each for each in files if not each.is_loaded], min(to.deadline - time.time() - 1, _EMBEDDING_SECONDS))
    return replace(to, host_files=[each if _is_in_context(each, touched) else replace(each, sent="") for each in files])


def note_loading(view: View, asked: Queries, to: Recipient) -> None:
    """Record the files that this event makes the host load. `to` has been surveyed."""
    if loader := _loader(view, to, to.host_files):
        files = host_loading.expected(loader, asked, to.host_files, _files(asked))
        host_loading.record(view, to, (each.path for each in files))


def place_of(view: View, to: Recipient) -> Place:
    root = view.project.root
    start = Path(os.path.realpath(to.started_in or to.folder or root))
    is_inside = start.is_relative_to(root) or root.is_relative_to(start)
    return Place(to.audience.host, to.audience.edition, start if is_inside else Path(root.anchor), to.audience.reported)


def note_reported(view: View, path: str, to: Recipient) -> None:
    """Go by the host's own word on what it has loaded, where that is more than its rules foretell."""
    real = Path(os.path.realpath(path.replace("\0", "")))
    known = surveyed(view, Queries(), to).host_files
    if not any(each.path == real and each.is_loaded and not each.is_later for each in known):
        look_for(view, str(real))
        host_loading.record(view, replace(to, receipt=replace(to.receipt, position=None)), [real])


def look_for(view: View, name: str) -> None:
    """Read the instruction file that has this path, if there is one."""
    path = Path(os.path.realpath(view.project.root / os.path.expanduser(printable(name[:1000]).replace("\0", ""))))
    if view.survey and os.path.isfile(path):
        files = view.survey.files(Place("", "", view.project.root), [path.parent])
        _read(view, [each for each in files if each.path == path], 0)


def due(view: View, asked: Queries, to: Recipient, policy: Policy) -> Due:
    if all(each.is_loaded for each in to.host_files):
        return Due()
    touched, whole, offered, confidence = _files(asked), list[Candidate](), list[Candidate](), 0.0
    # A start may be about to empty the context.
    given = view.ledger.given(to.context_id) if to.context_id and not asked.is_start else AlreadyDelivered()
    with view.instructions.lock:
        for file, entry in _lacking(view, to):
            is_spent = given.has(entry.revision, 0, len(entry.content.body))
            if is_spent or file.path in touched or not (own := _own_passages(entry, to.host_files)):
                continue
            # What holds everywhere comes with the start or a prompt, so that no tool call spends time on it.
            is_opening = not (asked.is_tool and file.folder == view.project.root)
            if reason := _as_a_whole(view, file, entry, touched, policy):
                if size(entry.content.body) > policy.sizes.small_vault:  # what has no room now comes with the next
                    offered += _with_passages(entry, own if is_opening or Why.PATH in reason else (), reason, given)
                elif is_opening or Why.PATH in reason:
                    whole.append(Candidate(entry, "text", reason, on_topic=True))
            elif not ((cues := file.cues(entry.content.fields)) and (cues.paths or cues.always)):
                found, sureness = _by_occasion(view, file, entry, asked, to, policy)
                grave = _safety_rules(entry, policy.sizes.small_vault) if is_opening and not file.layout else ()
                offered += _with_passages(entry, grave, Why.SAFETY(), given, found)
                confidence = max(confidence, sureness)
    return Due(whole, offered, confidence)


def missed(view: View, entry: Entry, asked: Queries, to: Recipient, given: AlreadyDelivered, policy: Policy) -> Reason:
    """Why an event brings nothing of this file."""
    file = next((each for each in to.host_files if str(each.path) == entry.path), None)
    if file is None:
        return Why.NOT_THERE(folder=f"{entry.folder.partition('/.')[0]}/")
    if not entry.content.body.strip():
        return Why.UNREAD_FILE(fault=next((each.message for each in entry.content.faults), "has no text"))
    if not _own_passages(entry, to.host_files):
        return Why.NOTHING_OF_ITS_OWN()
    if (cues := file.cues(entry.content.fields)) and cues.always and dead_rules.gone_paths(entry, file.folder):
        return Why.DEAD()
    if cues and cues.paths:
        return Why.HAS_CUES(cues=", ".join(cues.paths))
    if given.has(entry.revision, 0, len(entry.content.body)):
        return Why.ALREADY_GIVEN()
    if reason := _as_a_whole(view, file, entry, (), policy):
        return Why.WITH_START() + reason
    with view.instructions.lock:
        return rules.missed(replace(view, index=view.instructions), entry, asked, given, policy.rules)


def _files(asked: Queries) -> Sequence[Path]:
    return (*asked.action.writes, *asked.action.reads)[:_MOST_FILES]


def _folders(view: View, asked: Queries, to: Recipient) -> Iterator[Path]:
    """The folders that the agent is in, and those of what the event reads, writes or runs a command on."""
    if to.folder:
        yield Path(os.path.realpath(to.folder))
    yield from (path.parent for path in _files(asked))
    places = {view.project.root / place for each in asked.occasions if each.kind == "command" for place in each.places}
    yield from sorted(place if os.path.isdir(place) else place.parent for place in places if os.path.exists(place))


def _loader(view: View, to: Recipient, files: Sequence[HostFile]) -> Loader | None:
    """The host, if it holds any of the files back and does not itself show which it has loaded."""
    if view.survey is None or not any(each.is_later for each in files):
        return None
    loader = view.survey.loader(to.audience.host)
    return None if loader.shows_loaded and not to.is_subagent else loader


def _as_called_for(view: View, loader: Loader, asked: Queries, to: Recipient, files: list[HostFile]) -> list[HostFile]:
    """The files, of which those that the host holds back count as lacking if this event needs them in vain."""
    touched = _files(asked)
    expected = host_loading.expected(loader, asked, files, touched) if to.context_id else []
    _read(view, expected, 0)
    lacking = host_loading.passed_over(loader, asked, files, touched)
    lacking += [each for each in expected if loader.loads_once and host_loading.was_loaded(view, to, each)]
    return [replace(each, sent="", is_loaded=False, is_later=False) if each in lacking else each for each in files]


def _read(view: View, files: Sequence[HostFile], seconds: float) -> None:
    """Bring these files into the index, but for those that are notes already."""
    index, (projects, users) = view.instructions, view.instructions.mounts
    if files := [each for each in files if not _is_note(view, each)]:
        is_users = {each.path: each.is_private and not each.path.is_relative_to(projects.root) for each in files}
        index.hold(projects, (path for path, own in is_users.items() if not own))
        index.hold(users, (path for path, own in is_users.items() if own))
        view.prepare(index, math.inf)
        index.embed(until=time.monotonic() + seconds)


def _is_note(view: View, file: HostFile) -> bool:
    return bool(view.index.names.at(file.reached_as) or view.index.names.at(file.path))


def _is_in_context(file: HostFile, touched: Sequence[Path]) -> bool:
    """Whether the host has sent the file, or is about to. One that it holds back may never come, unlike a copy."""
    return not (file.is_later and touched) or file.fits(touched)


def _lacking(view: View, to: Recipient) -> Iterator[tuple[HostFile, Entry]]:
    pairs = ((each, view.instructions.names.at(each.path)) for each in to.host_files if not each.is_loaded)
    return ((file, entry) for file, entry in pairs if entry and not _is_note(view, file))


@text_cache(lambda entry: len(entry.content.body))
def _texts(entry: Entry) -> dict[Passage, str]:
    texts = {each: entry.text(each) for each in entry.analysis.passages if each != LABEL}
    return {each: text for each, text in texts.items() if not (is_heading(text) or IMPORTS.fullmatch(text))}


def _own_passages(entry: Entry, others: Sequence[HostFile]) -> list[Passage]:
    """The passages that say something, and do not just import another instruction file or send the reader to one."""
    texts = _texts(entry)
    names = {each.reached_as.name for each in others if str(each.path) != entry.path}
    return [] if is_signpost(entry.content.body, names) else list(texts)


def is_signpost(text: str, names: set[str]) -> bool:
    """Whether a file's text does no more than import other files, or send the reader to one of these names."""
    said = "\n".join(
        line for line in text.splitlines() if line.strip() and not (is_heading(line) or IMPORTS.fullmatch(line))
    )
    return not said or (size(text) < _SIGNPOST_BYTES and _only_names(said, names))


def _only_names(text: str, names: set[str]) -> bool:
    return all(any(name in sentence for name in names) for sentence in re.split(r"(?<=[.!?])\s+|\n", text.strip()))


def _as_a_whole(view: View, file: HostFile, entry: Entry, touched: Sequence[Path], policy: Policy) -> Reason:
    """Why all of the file is due. Empty if it is not."""
    folder = _under(view, file) or "the whole project"
    if cues := file.cues(entry.content.fields):
        if fitting := file.fitting(cues, touched):
            return Why.PATH(path=printable(fitting[0].relative_to(file.folder).as_posix()), pattern=fitting[1])
        return Why.ALWAYS() if cues.always and not dead_rules.gone_paths(entry, file.folder) else Reason()
    if file.layout:
        return Reason()
    if size(entry.content.body) <= policy.sizes.small_vault:
        return Why.INSTRUCTIONS(folder=folder)
    return Why.STUB(folder=folder) if _is_stub(view, file, entry) else Reason()


def _is_stub(view: View, file: HostFile, entry: Entry) -> bool:
    """Whether a split left this file. An import that is longer than a stub may be is one that it left alone."""
    is_import = parts.stubs(view.index.relations.parts.origins, view.project.root).get(file.path)
    is_long = size(entry.content.body) > view.settings.stub_tokens * BYTES_PER_TOKEN
    return is_import is not None and not (is_import and is_long)


def _with_passages(
    entry: Entry, sure: Sequence[Passage], why: Reason, given: AlreadyDelivered, found: Sequence[Candidate] = ()
) -> Sequence[Candidate]:
    """What was found of a file, after those of the `sure` passages that the context lacks."""
    if not (left := [each for each in sure if not given.has(entry.revision, each.start, each.end)]):
        return found
    chosen = [each for each in found if each.verdict == "text"]
    passages = (*((_SURE - at, each) for at, each in enumerate(left)), *(p for each in chosen for p in each.passages))
    return [Candidate(entry, "text", sum((each.reason for each in chosen), why), passages, is_rule=True)]


def _by_occasion(
    view: View, file: HostFile, entry: Entry, asked: Queries, to: Recipient, policy: Policy
) -> tuple[list[Candidate], float]:
    """What the event calls for of a long file, and how sure the prompt's match is.

    The file is scored alone, so that no answer depends on which others have been read.
    """
    index, judge = view.instructions, None
    if asked.prompt is not None:
        [alone] = index.corpus.parts([np.arange(len(index.numbered)) == entry.number])
        folder = Folder(index, [entry.mount], alone)
        judge = Judge(folder, topic.score(folder, *asked.searched(asked.prompt), policy), policy)
    own = replace(asked, occasions=[each for each in asked.occasions if each.is_under(_under(view, file))])
    searched = [judge.judge(entry)] if judge else []
    found = rules.among(searched, replace(view, index=index), own, to.context_id, policy.rules, entry)
    return found, judge.confidence if judge else 0


@text_cache(lambda entry: len(entry.content.body))
def _safety_rules(entry: Entry, room: int) -> list[Passage]:
    """The passages that are worded or marked as safety rules, the gravest first, as far as they fit in `room` bytes."""
    weighed = []
    for passage in entry.analysis.passages[:_MOST_PASSAGES]:
        text = "\n".join(entry.content.body[start:end] for start, end in (*passage.leads, (passage.start, passage.end)))
        if passage != LABEL and not text.lstrip().startswith(("```", "~~~", "#")):
            is_marked = any(map(orders.heads_safety_rules, passage.headings[-1:])) or orders.shouts(text)
            weight = 2 * orders.is_grave(text) + is_marked + (orders.forbids(text) and orders.stakes(text) > 0)
            weighed += [(weight, passage)] if weight else []
    kept = []
    for _, passage in sorted(weighed, key=lambda pair: (-pair[0], pair[1].end - pair[1].start)):
        if passage.end - passage.start <= room:
            kept.append(passage)
            room -= passage.end - passage.start
    return kept


def _under(view: View, file: HostFile) -> str:
    """Its folder from the project's top, with a closing slash. Empty for the top itself."""
    root = view.project.root
    return "" if file.folder == root else f"{printable(file.folder.relative_to(root).as_posix())}/"
