"""Search each mounted folder by itself, and give it only the room that those before it leave.

So the project's own notes get the same verdicts and the same room, however many pages are mounted beside them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import field, replace

from cuecard.delivery import topic, wording
from cuecard.delivery.candidate import Candidate
from cuecard.delivery.instructions import Due
from cuecard.delivery.ledger import AlreadyDelivered, Delivery
from cuecard.delivery.packer import Packer
from cuecard.delivery.policy import Policy
from cuecard.delivery.queries import Recipient
from cuecard.delivery.reasons import Why
from cuecard.delivery.verdicts import Judge
from cuecard.delivery.view import View
from cuecard.index import folders
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.index.relations import Relations
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.project import Mount

_SPENT = "spent on "  # before a folder's path, where a note's revision would stand. Its spans count tokens


@dataclass(frozen=True, slots=True)
class Searched:
    """What one event finds in one folder."""

    mount: Mount
    judge: Judge | None  # if a prompt was searched for
    found: list[Candidate]
    cued: list[Candidate] = field(default_factory=list)

    @property
    def account(self) -> str:
        return _SPENT + printable(str(self.mount.root))


def search(index: Index, prompt: str, previous: str, policy: Policy) -> tuple[Judge | None, list[Searched]]:
    """The judge of the project's and the user's own notes, if there are any, and what each other folder has."""
    every, judges = folders.of(index), list[Judge]()
    for at, folder in enumerate(every):
        scores = (topic.of_pages if folder.is_reference else topic.score)(folder, prompt, previous, policy, every[:at])
        judges.append(Judge(folder, scores, policy, judges[-1] if judges else None))
    added = [
        Searched(one.mounts[0], judge, judge.candidates())
        for one, judge in zip(every, judges, strict=True)
        if one.is_added
    ]
    return judges[0] if len(added) < len(every) else None, added


def with_found(index: Index, added: Sequence[Searched], candidates: Iterable[Candidate]) -> list[Searched]:
    """The folders with these candidates in place of what the search found, and any others that have some."""
    by_mount = {each.mount: replace(each, found=[]) for each in added}
    for each in candidates:
        if (mount := each.entry.mount).is_added:
            by_mount.setdefault(mount, Searched(mount, None, [])).found.append(each)
    if len(by_mount) > max(len(added), 1):  # no search has put them in order
        return [by_mount[each.mounts[0]] for each in folders.of(index) if each.mounts[0] in by_mount]
    return list(by_mount.values())


def without_page_keywords(cued: Iterable[Candidate], added: Sequence[Searched]) -> list[Candidate]:
    """Leave to its own folder each mounted note that a keyword cues, as site generators use `keywords` too."""
    first = []
    for each in cued:
        if each.entry.mount.is_added and Why.KEYWORD in each.reason:
            next(one for one in added if each.entry.mount == one.mount).cued.append(each)
        else:
            first.append(each)
    return first


def without_spending(given: AlreadyDelivered, accounts: Iterable[str] | None = None) -> AlreadyDelivered:
    """What a context holds, with the tokens of these folders, or of all mounted ones, not counted as spent."""
    accounts = [name for name in given.spans if name.startswith(_SPENT)] if accounts is None else accounts
    return replace(given, tokens=max(given.tokens - sum(_spent(given, name) for name in accounts), 0))


def _spent(given: AlreadyDelivered, account: str) -> int:
    return sum(end - start for start, end in given.spans.get(account, ()))


@dataclass(slots=True)
class Leftovers:
    """Adds to an event's `notes` in the room that they leave. `before` and `after` are as for a `Packer`."""

    view: View
    to: Recipient
    given: AlreadyDelivered
    policy: Policy
    notes: Delivery
    before: str = ""
    after: str = ""
    withheld: dict[Entry, Candidate] = field(default_factory=dict)

    def add_folders(self, added: Sequence[Searched], quotable: Set[str] | None) -> None:
        sizes = self.policy.sizes
        for at, each in enumerate(added):
            settings, so_far = self.view.settings, self.notes.context
            given = without_spending(self.given, (later.account for later in added[at + 1 :]))
            given.tokens += so_far.tokens
            limits = {"max_notes": max(settings.max_notes - len(so_far.notes), 0)}
            if each.mount.is_reference:
                pages = [other.account for other in added if other.mount.is_reference]
                now = sum(end - start for name, (start, end) in self.notes.spans if name in pages)
                earlier = sum(_spent(self.given, name) for name in pages)
                share = wording.tokens(self._said) + settings.max_tokens // sizes.reference_share - now
                session_share = given.tokens + settings.session_tokens // sizes.reference_share - now - earlier
                limits["max_tokens"] = min(settings.max_tokens, share)
                limits["session_tokens"] = min(settings.session_tokens, session_share)
                limits["max_notes"] = min(limits["max_notes"], sizes.reference_pages)
            packer = self._packer(given, wording.PAGES if each.mount.is_reference else wording.NOTES, limits)
            more = packer.notes(each.cued, each.found, each.judge.confidence if each.judge else 0, quotable)
            spent = ((each.account, (0, more.context.tokens)),) if more.context.text else ()
            self._add(packer, replace(more, spans=(*more.spans, *spent)))

    def add_instructions(self, due: Due, quotable: Set[str] | None) -> None:
        """Add instruction files. They stand in for what a host would load, so they have room of their own."""
        if due:
            settings, so_far = self.view.settings, wording.tokens(self._said)
            limits = {"max_notes": 1 << 30, "max_tokens": so_far + max(settings.stub_tokens, settings.max_tokens)}
            packer = self._packer(self.given, wording.INSTRUCTIONS, limits, self.view.instructions.relations)
            self._add(packer, packer.notes(due.whole, due.found, due.confidence, quotable))

    def add_whole(self, due: Sequence[Candidate]) -> None:
        """Add these notes, however many they are."""
        if due:
            packer = self._packer(self.given, wording.ALL_NOTES, {"max_notes": 1 << 30})
            self._add(packer, packer.notes(due, (), 0, None))

    @property
    def _said(self) -> str:
        return "\n".join(filter(None, (self.notes.context.text, self.after)))

    def _packer(
        self,
        given: AlreadyDelivered,
        headings: tuple[str, str],
        limits: dict[str, int],
        relations: Relations | None = None,
    ) -> Packer:
        spans = defaultdict(list, given.spans)
        for revision, span in self.notes.spans:
            spans[revision] = [*spans[revision], span]
        view = replace(self.view, settings=replace(self.view.settings, **limits))  # type: ignore[arg-type]
        pointers = max(self.policy.sizes.pointers - len(self.notes.context.pointers), 1)
        policy = replace(self.policy, sizes=replace(self.policy.sizes, pointers=pointers))
        return Packer(view, self.to, replace(given, spans=spans), policy, relations, self.before, self._said, headings)

    def _add(self, packer: Packer, more: Delivery) -> None:
        self.withheld |= packer.withheld
        told = {each.id for each in (*self.notes.context.notes, *self.notes.context.pointers)}
        withheld = tuple(each for each in more.context.withheld if each.id not in told)
        self.notes = Delivery.joined(self.notes, replace(more, context=replace(more.context, withheld=withheld)))
