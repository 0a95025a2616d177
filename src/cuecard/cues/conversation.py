"""What a host's own record shows of a conversation. The ledger is corrected by it."""

import hashlib
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass

_OUR_BLOCK = re.compile(r"<cuecard>.*?(?:</cuecard>|\Z)|<note id=.*?(?:</note>|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Conversation:
    """A position is a byte offset in the transcript. A host that shows the whole conversation at once uses only 0."""

    marks: Set[str] = frozenset()  # of the deliveries that it holds, and the ids of its tool calls
    position: int = 0  # where the transcript ends now
    spoken_at: int = -1  # of the last message
    dropped_at: int = -1  # of the last row that a rewind took out
    prompt: str = ""  # the latest, if the host shows a rewind only after that prompt's hook
    parent: str = ""  # the session that it was forked from

    @property
    def is_exact(self) -> bool:
        """Whether it was shown whole, rather than read from a transcript that may lag."""
        return self.position == self.spoken_at == 0


def marks_in(value: object) -> list[str]:
    """A digest of each block that cuecard wrote, in a text or anywhere in a JSON value."""
    # Gemini CLI stores a hook's text with its angle brackets escaped.
    texts = (text.replace("&lt;", "<").replace("&gt;", ">") for text in _strings(value))
    blocks = (block.encode(errors="replace") for text in texts for block in _OUR_BLOCK.findall(text))
    return [hashlib.sha256(block).hexdigest()[:16] for block in blocks]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
