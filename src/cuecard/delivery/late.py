"""Make up for the events at which a host takes no text, with the next one that does."""

import logging

from cuecard.delivery import mentions
from cuecard.delivery.ledger import Delivery, Ledger
from cuecard.delivery.start import OPENED
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import AfterTool, BeforeTool, Caller, Compacting, Event, Prompt, Start
from cuecard.index.query import gist
from cuecard.memory.observation import PROMPT
from cuecard.results import Context
from cuecard.system.phrases import ends_of

_logger = logging.getLogger(__name__)


def put_off(view: View, caller: Caller, event: Prompt | Compacting) -> None:
    """Record that a prompt is still to be answered, or that the context is being emptied."""
    try:
        if isinstance(event, Compacting):
            reason = "The host takes no text now, so the context is opened again with the next event."
            view.ledger.deliver(caller.context_id, "compact", "", lambda _: Delivery(Context(reason=reason)))
            return
        prompt = mentions.with_files(
            Prompt(ends_of(event.text), attached=event.attached), caller.folder, view.project.root
        )
        typed = " ".join((prompt.text, *(f'@"{name}"' for name in prompt.files)))
        view.ledger.hold_prompt(
            caller.context_id, prompt, gist(view.capture.clean(typed)) if view.keeps(PROMPT) else ""
        )
    except CuecardError as error:
        _logger.warning("%s", error)


def overdue(ledger: Ledger, caller: Caller, event: Event) -> list[Event]:
    """The start that this context has not had, and the prompt that has not been answered."""
    if not isinstance(event, Prompt | BeforeTool | AfterTool):
        return []
    given = ledger.given(caller.context_id)
    # A subagent's start is reported, though perhaps under another id than its calls.
    lacks_start = not given.has(OPENED, 0, 0) and (given.since > 0 or not caller.context_id.agent)
    start = Start("start", is_late=True) if lacks_start else None
    return list(filter(None, (start, ledger.take_prompt(caller.context_id))))
