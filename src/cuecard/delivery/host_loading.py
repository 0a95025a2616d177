"""Follow the nested files and path rules that a host loads as its agent works, and tell those that it passes over.

A host loads them for some of its tools only. One that the agent reaches in another way is due from cuecard.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cuecard.delivery.host_files import HostFile, Loader
from cuecard.delivery.ledger import Delivery
from cuecard.delivery.queries import Queries, Recipient
from cuecard.delivery.reasons import Why
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.memory import commands
from cuecard.results import Context, Decision


def passed_over(loader: Loader, asked: Queries, files: Sequence[HostFile], touched: Sequence[Path]) -> list[HostFile]:
    """The files that this call needs and does not make the host load. A search is left to the read after it."""
    call, action = asked.call, asked.action
    if not (call and (call.tool or call.command)) or loader.loads_for(call) is not False:
        return []
    if action.writes or commands.does_work(action) or (not call.intent and any(map(os.path.isfile, touched))):
        return [each for each in files if each.is_later and each.may_pass_on and each.fits(touched)]
    return []


def expected(loader: Loader, asked: Queries, files: Sequence[HostFile], touched: Sequence[Path]) -> list[HostFile]:
    """The files that this call or prompt makes the host load."""
    later = [each for each in files if each.is_later and each.may_pass_on]
    if not (later and touched and loader.loads_for(asked.call)):
        return []
    present = [path for path in touched if path in asked.action.writes or os.path.exists(path)]
    return [each for each in later if any(path.is_relative_to(each.folder) for path in present) and each.fits(present)]


def entry_of(view: View, path: Path) -> Entry | None:
    return view.index.names.at(path) or view.instructions.names.at(path)


def was_loaded(view: View, to: Recipient, file: HostFile) -> bool:
    """Whether the host has loaded the file in this session, but only into another context."""
    if to.context_id is None or (entry := entry_of(view, file.path)) is None:
        return False
    if view.ledger.given(to.context_id).has(entry.revision, 0, len(entry.content.body)):
        return False
    told = (each for record in view.ledger.records(to.context_id.session) for each in record.decisions)
    return any(each.revision == entry.revision and (each.outcome, each.reason) == ("note", _why(to)) for each in told)


def record(view: View, to: Recipient, paths: Iterable[Path]) -> None:
    """Count these files as held by the context, since its host has loaded them."""
    if to.context_id is None or not (entries := list(filter(None, (entry_of(view, path) for path in paths)))):
        return
    with suppress(CuecardError):
        given = view.ledger.given(to.context_id)
        if new := [each for each in entries if not given.has(each.revision, 0, len(each.content.body))]:
            notes = tuple(
                Decision(view.holder(each).names.id_of(each), each.content.title, "note", _why(to), 0, each.revision)
                for each in new
            )
            loaded = Delivery(Context(notes=notes), tuple((e.revision, (0, len(e.content.body))) for e in new))
            view.ledger.deliver(to.context_id, "read", "", lambda _: loaded, receipt=replace(to.receipt, hook=0))


def _why(to: Recipient) -> str:
    return Why.HOST_LOADS(host=to.audience.host).words()
