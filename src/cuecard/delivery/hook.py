"""One run of a hook, as the projects that answer it see it."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field, replace

from cuecard.delivery import late, wording
from cuecard.delivery.holdings import Receipt
from cuecard.delivery.ledger import Ledger
from cuecard.delivery.queries import Recipient
from cuecard.delivery.start import OPENED
from cuecard.errors import CuecardError
from cuecard.events import AfterTool, BeforeTool, Caller, Event, Prompt, Start, takes_text
from cuecard.system.classes import dataclass

_logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Hook:
    began: float
    deadline: float
    variables: Mapping[str, str]  # of its process, since the daemon's are those of whichever program started it
    process: int = 0  # which will say whether the host got the answer. With none, the answer counts at once
    is_retry: bool = False  # a daemon that has died may have recorded an answer for it
    has_model: bool = True  # only a daemon keeps the model loaded
    room: int = wording.HOOK_BYTES  # what is left of the bytes that the host passes on
    ledgers: list[Ledger] = field(default_factory=list)  # those that wait to hear whether the host got the answer

    def recipient(self, caller: Caller) -> Recipient:
        to = Recipient(caller.context_id, caller.audience, began=self.began, deadline=self.deadline)
        folder, started_in = (each if os.path.isdir(each) else "" for each in (caller.folder, caller.started_in))
        return replace(to, folder=folder, started_in=started_in)

    def said(self, text: str, ledger: Ledger) -> None:
        """Take note of text that this ledger has recorded for the host."""
        if text:
            self.room = max(self.room - wording.size(text) - 1, 0)
            if ledger not in self.ledgers:
                self.ledgers.append(ledger)

    def settle(self, *, received: bool) -> None:
        """Tell the ledgers whether the host got the answer."""
        for ledger in self.ledgers:
            with suppress(CuecardError):
                ledger.settle(self.process, received=received)

    @staticmethod
    def with_task(ledger: Ledger, caller: Caller, event: Event) -> list[Event]:
        """The event, and a subagent's task as its prompt if it has had none."""
        with suppress(CuecardError):
            may_need = (
                caller.context_id.agent and takes_text(event) and isinstance(event, Start | BeforeTool | AfterTool)
            )
            if may_need and not ledger.has_prompt(caller.context_id) and (task := caller.task()):
                return [event, Prompt(task)] if isinstance(event, Start) else [Prompt(task), event]
        return [event]

    def follow(self, ledger: Ledger, caller: Caller, event: Event, *, is_visit: bool) -> tuple[list[Event], Receipt]:
        """Bring the ledger into line with the conversation.

        Returns the earlier events whose answers it turns out to lack, and the receipt for what is delivered now.
        """
        conversation = caller.conversation() if takes_text(event) else None
        receipt = Receipt(self.process, conversation.position if conversation else 0)
        if not takes_text(event):
            return [], receipt
        is_emptied = isinstance(event, Start) and event.cause != "start"
        try:
            if self.is_retry and ledger not in self.ledgers:
                ledger.settle(self.process, received=False)
            rewound = ledger.follow(
                caller.context_id,
                None if is_emptied else conversation,
                between_turns=isinstance(event, Start | Prompt),
                may_inherit=isinstance(event, Start) or bool(conversation and conversation.is_exact),
            )
            if caller.is_told_late and not is_visit:
                return late.overdue(ledger, caller, event), receipt
            if isinstance(event, Prompt) and (lost := ledger.lost_start(caller.context_id, OPENED)):
                return [lost], receipt
        except CuecardError as error:  # delivering will meet it too, but only after the guards are checked
            _logger.warning("%s", error)
            return [], receipt
        if rewound and conversation and conversation.prompt and isinstance(event, BeforeTool | AfterTool):
            return [Prompt(conversation.prompt, is_repeat=True)], receipt
        return [], receipt
