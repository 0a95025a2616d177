"""An observation is a text, kept once. Each time that it happens is a sighting, with a session and a time."""

import hashlib

from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

PROMPT, ANSWER, SUMMARY, TODO = "prompt", "answer", "summary", "todo"
COMMAND, EDIT, FAILURE, FIX = "command", "edit", "failure", "fix"
CAPTURED = (PROMPT, ANSWER, SUMMARY, TODO, COMMAND, EDIT, FAILURE, FIX)  # a caller may name any other source

# Who speaks, by the sources under which capture and chat libraries record a conversation's turns.
USER, AGENT = 1, 2
ROLES = {PROMPT: USER, "user": USER, "human": USER, ANSWER: AGENT, "assistant": AGENT, "agent": AGENT, "ai": AGENT}

# Whether an observation may be delivered unasked. All can be read on request.
FIT, HARMFUL, WITHDRAWN = "fit", "harmful", "withdrawn"
PRIVATE = "private"  # the agent's words about private data that it read
UNSCREENED = ""  # stored by 0.1.0, which kept any output and took any steps for a fix

_ID = regex(r"obs-[0-9a-f]{12}")


@dataclass(frozen=True, slots=True)
class Draft:
    """An observation to store. Its text is already masked."""

    source: str
    text: str
    files: tuple[str, ...] = ()
    gist: str = ""  # what makes another a repeat of it, if not the whole text
    causes: tuple[str, ...] = ()  # of a failure or a fix: its error, in a form that can be compared
    parts: tuple[str, ...] = ()  # what it quotes: of a fix, steps by their ids; of the agent's words, the files read
    known_id: str = ""  # of one that was stored before
    verdict: str = FIT
    checkout: str = ""  # of an edit: the work tree in which it was seen to be made

    @property
    def command(self) -> str:
        """The command line on the first line of a command, a failure or a fix."""
        return self.text.partition("\n")[0].partition(": ")[2]

    @property
    def id(self) -> str:
        same = " ".join((self.source, *(self.gist or self.text).split()))
        return self.known_id or f"obs-{hashlib.sha256(same.encode()).hexdigest()[:12]}"


@dataclass(frozen=True, slots=True)
class Sighting:
    at: float
    session: str = ""
    host: str = ""
    branch: str = ""
    key: str = ""  # what settles it: a failure's command, or a to-do's name. Empty once it is settled
    untold: bool = False  # a failure whose fix could not be delivered at the time


def role_of(source: str) -> int:
    """USER or AGENT. Zero for what is no turn of a conversation between those two."""
    return ROLES.get(source.lower(), 0)


def is_id(name: str) -> bool:
    return _ID.fullmatch(name) is not None
