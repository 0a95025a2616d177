"""Notice that the user wants something remembered, in what they typed and not in what they pasted."""

import re

from cuecard.delivery import wording
from cuecard.delivery.ledger import Delivery
from cuecard.results import Context

_REQUEST = wording.wrapped(
    "The user may want something remembered. If so, save it in their words with knowledge_save: "
    'type "memory", and scope "local", or "user" if it holds in every project.'
)

_PHRASE = re.compile(
    r"(?<![\w./-])(?:remember that|remind me|save this|write this down|don['’]?t forget|keep in mind|make a note"
    r"|take note|note to self|(?<!\bthe )(?<!\ba )(?<!\bany )(?<!\bevery )note that)(?![\w/-])",
    re.IGNORECASE,
)
_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”", re.DOTALL)
# Quoted, indented, a comment, a diff, a shell prompt, or a line with a time, a level or a place in a file.
_PASTED_LINE = re.compile(
    r"^(?:[>#$+|<\[]|//|/\*|--| \*| {4}|\t|\d{4}-\d\d|\d\d:\d\d|\S{1,200}:\d+:"
    r"|(?:\w+ )?(?:DEBUG|INFO|WARN|WARNING|ERROR)\b|\w{0,40}(?i:error|warning|exception|hint):).*|\s(?:#|//) .*",
    re.MULTILINE,
)
_PASTE_LINES = 12  # of a longer prompt, only the opening and closing lines are taken to be typed


def request_for(prompt: str) -> Delivery:
    """A line that asks the agent to save a memory, if the prompt seems to want that."""
    if not is_asked(prompt):
        return Delivery(Context())
    summary, headline = "asked the agent to save a memory", "The agent is asked to save a memory."
    return Delivery(Context(_REQUEST), summary=summary, headline=headline)


def is_asked(prompt: str) -> bool:
    lines = [line for line in _CODE.sub(" ", prompt).splitlines() if line.strip()]
    typed = lines if len(lines) <= _PASTE_LINES else lines[:3] + lines[-3:]
    # The whole too, which is the slower to search, since cutting code out may have brought two words together.
    return all(_PHRASE.search(" ".join(text.split())) for text in (_PASTED_LINE.sub("", "\n".join(typed)), prompt))
