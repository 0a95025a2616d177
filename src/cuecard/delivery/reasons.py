"""Why something was delivered or withheld. A reason is a series of causes, and is put into words only for people."""

from collections.abc import Mapping, Set
from dataclasses import field
from enum import Enum

from cuecard.index.terms import terms
from cuecard.system.classes import dataclass
from cuecard.system.redaction import MASK


class Why(Enum):
    """A cause of a decision, with its wording. A wording that starts with a comma or a space continues the last."""

    # Cues
    ALWAYS = "marked always"
    SMALL_VAULT = "the project has so few notes that all are given at the start"
    INSTRUCTIONS = "a short instruction file for {folder}, which this host does not load"
    STUB = "what `split` left of an instruction file for {folder}, which this host does not load"
    SAFETY = "the safety rules of an instruction file that this host does not load"
    WITH_START = "it comes with the start or a prompt, as "
    KEYWORD = "the prompt has the keyword {keyword}"
    COMMAND = "the command fits {pattern}"
    PATH = "{path} fits {pattern}"
    NAMED_BY_MEMORY = "a memory that names {name}"
    REQUIRED = "required by {note}"
    HAS_CUES = "its cues are {cues}"
    PAUSES = "it pauses {patterns}"
    OWN_CUE = "cued"
    CORRECTED = " {when}, by your correction {correction}"
    # Rules
    RULE_OVER = "for {occasion}: {margin:.1f} over the bar"
    RULE_UNDER = "for {occasion}: {margin:.1f} under the bar"
    FEATURES = " ({features})"
    RULE_SURE = "for {occasion}, whatever its score: "
    RULE_OUT = "for {occasion}: ruled out, as "
    SLIGHT = ", which is too little for a delivery by itself"
    ONLY_UNDER = "its rules hold only under {folder}"
    NO_RULEBOOK = (
        "it is not searched for rules: it is reference, is cued, guarded or retired, or its vault is too large"
    )
    # Why a passage is sure
    EXACT_NAME = "it has a name that the prompt has"
    ITS_PURPOSE = "it is about that"
    WARNS = "it warns of that command"
    WAY_TO_TEST = "it is the way to test"
    WAY_TO_LINT = "it is the way to lint"
    FIRST_STEP = "it is a step before changing code"
    LIKELIEST = "it is among the likeliest of an instruction file that has no stub"
    LAST_STEP = "it is a step before finishing"
    # Why it is ruled out
    IN_STUB = "the instruction file still says it"
    NO_TEXT = "it has only headings, labels or links to them"
    ELSEWHERE = "it is written for another language or folder"
    RELEASE_STEP = "it is a step of a release"
    NOT_SOFTWARE = "it is not about software"
    DESCRIBES = "it only describes, and not this file"
    AFTER_EDITS = "it is a step that follows an edit"
    UNRELATED = "it does not speak of that"
    CROWDED = "other passages are more about that"
    EVERYDAY = "the prompt is not about the project"
    DOCUMENTATION = "it is a mounted page that does not read as rules"
    # Evidence
    NO_SUBJECT = "the prompt has no subject"
    EVIDENCE = "evidence {evidence:.2f}"
    LIFTED = ", with {lift:.2f} from the previous prompt"
    OVER_BAR = ", over this vault's bar of {bar:.2f}"
    UNDER_BAR = ", under this vault's bar of {bar:.2f}"
    BEHIND = ", well behind the best note's {best:.2f}"
    NEAR_BAR = ", but enough for a pointer"
    SPLIT = "split from an instruction file whose best note has {best:.2f}"
    NAMED = 'keyword only; exact match: the name "{name}"'
    STRONG_KEYWORDS = "keyword only, strength {strength:.2f}: enough for a pointer"
    WEAK_KEYWORDS = "keyword only, strength {strength:.2f}: too weak for a pointer"
    EXACT = "exact match: {quoted}"
    WORDS = "words: {quoted}"
    TAG = "tag: {tag}"
    SUPERSEDES = "supersedes {note}, which has "
    OUTRANKED = "many notes fit better"
    TEAM = "{quoted}"
    ORIGIN = "{origin}"
    # Skills
    SKILL_OVER = ", over the bar of {bar:.2f} for a skill"
    SKILL_UNDER = ", under the bar of {bar:.2f} for a skill"
    SKILL_BEHIND = ", but behind the best skill's {best:.2f}"
    SKILL_KEYWORDS = "keyword only"
    SKILL_NOT_FOR = 'it says that it is not for "{limit}"'
    SKILL_MANUAL = "only the user may invoke it, or the host's settings turn it off"
    SKILL_INVOKED = "the prompt invokes it, and the host gives it"
    SKILL_ASKED_FOR = "the prompt invokes it, and this host does not have it"
    SKILL_HELD = "already named, invoked or read in this context"
    SKILL_UNCALLED = "nothing here calls for it: a skill is named for a prompt, a plan, or a file that fits its `paths`"
    # Whatever the evidence
    SUPERSEDED = "superseded by {note}"
    HANDOFF = "a handoff is given only at the start of a session"
    UNFIT = "{fault}"
    MUTED = "muted"
    OTHER_AGENTS = "only for the agents {agents}"
    HOST_LOADS = "{host} loads this file by itself"
    A_HOST_LOADS = "a host loads this file by itself. Name one to see what that one gets"
    HOST_HAS_TEXT = "{host} loads the same text by itself, from {file}"
    NOT_THERE = "it holds only under {folder}"
    NOTHING_OF_ITS_OWN = "it only leads to other instruction files"
    UNREAD_FILE = "it {fault}"
    DEAD = "it is always on in another editor, but names only paths that are gone"
    READ_GUARD = "{note} forbids reading it"
    OTHER_PROJECT = "not this project's own"
    COPY = "a copy of {note}"
    # The budget and the ledger
    ALREADY_GIVEN = "already in this context"
    ALREADY_NAMED = "already named in this context"
    NO_ROOM = "no room in the budget"
    ALLOWANCE_SPENT = "no room in the {tokens} tokens that a doubtful match is allowed"
    MOST_NOTES = "`max_notes` is reached"
    SESSION_SPENT = "the session budget is spent"
    NO_ROOM_FOR_POINTER = "no room for another pointer"
    ONLY_COUNTED = "counted but not named"
    # Observations
    SAME_ERROR = "the same error was fixed before"
    ABOUT_FILE = "about {name}"
    IN_PERIOD = "from {period}"
    MAY_AMEND = ", and later than the best match, on its subject"
    CLOSE_RIVAL = ", close to the best match's {best:.2f}"
    OVER_RECALL_BAR = ", over the bar of {bar:.2f}"

    @property
    def label(self) -> str:
        """The cause's name in the ledger."""
        return self.name.lower()

    def __call__(self, *quoted: str, **values: object) -> "Reason":
        """A reason with this one cause. `quoted` are words of the prompt."""
        return Reason((Cause(self, values, quoted),))


@dataclass(frozen=True, slots=True)
class Cause:
    why: Why
    values: Mapping[str, object] = field(default_factory=dict)
    quoted: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reason:
    causes: tuple[Cause, ...] = ()

    def __add__(self, other: "Reason") -> "Reason":
        return Reason((*self.causes, *other.causes))

    def __bool__(self) -> bool:
        return bool(self.causes)

    def __contains__(self, why: Why) -> bool:
        return any(cause.why is why for cause in self.causes)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(cause.why.label for cause in self.causes)

    def words(self, stored: Set[str] | None = None) -> str:
        """Put the reason into words. Given `stored`, the terms of the prompt as kept, other quoted words are masked."""
        text = ""
        for cause in self.causes:
            quoted = (word if _may_quote(cause.why, word, stored) else MASK for word in cause.quoted)
            part = cause.why.value.format(quoted=", ".join(dict.fromkeys(quoted)), **cause.values)
            runs_on = not text or text.endswith(" ") or cause.why.value[0] in ", "
            text += part if runs_on else f"; {part}"
        return text


def _may_quote(why: Why, word: str, stored: Set[str] | None) -> bool:
    if stored is None:
        return True
    if why is Why.TEAM:  # the server's own sentence, about a prompt that was masked before it was sent
        return bool(stored)
    return stored >= set(terms(word.split()[0]))  # a respelled word has a remark after it
