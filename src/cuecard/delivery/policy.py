"""The numbers of delivery that are set by hand. Fitted ones are in `weights.json`, and the user's in the settings."""

from collections.abc import Mapping
from dataclasses import field

from cuecard.system.classes import dataclass


@dataclass(frozen=True, slots=True)
class Scoring:
    levels: tuple[float, float, float] = (0.6, 0.4, 0)  # of a passage's, its chunk's and its note's cosine
    coverage_as_meaning: float = 0.6  # for text that the model cannot read
    rare_words_as_meaning: float = 1.2  # likewise
    rare_word_scale: int = 2  # this many words that no other passage has score a half
    least_passages: int = 20  # added to a vault's size, so that no word of a tiny one is very rare
    vault_notes: tuple[int, int] = (1, 400)  # a vault's size counts only within these ranges
    vault_passages: tuple[int, int] = (200, 6600)
    small_talk_chance: float = 0.25  # the cosine with small talk that most prompts with a subject stay under
    short_prompt_terms: int = 3  # up to this many, a prompt is read together with the one before
    previous_prompt: float = 0.3  # the most that it adds, as a share of the evidence
    tag_strength: float = 0.21  # what a tag adds when there are only keywords
    tags_per_note: int = 32
    common_tag_share: int = 4  # a tag on more than one note in this many says nothing
    common_tag_notes: int = 3
    retired_share: float = 0.85
    # If a reference page is within so much of the bar, so many passages get their own vectors. One after the other.
    closer_looks: tuple[tuple[float, int], ...] = ((0.25, 4), (0.18, 16))
    exact_holders: int = 3  # an identifier in more passages than this points at none of them


@dataclass(frozen=True, slots=True)
class Bars:
    pointer: float = 0.8  # of the bar
    near_miss: float = 0.6  # of the bar: the ledger keeps every candidate that reaches this
    split_note: float = 0.85  # of the bar, for text that was always on until it was split: a miss there is a loss
    text_rival: float = 0.85  # of the best note's evidence
    pointer_rival: float = 0.72
    split_rival: float = 0.5  # of the best among the notes split from one file
    passage_rival: float = 0.3  # of the best passage's score
    keywords: float = 0.7  # for a pointer, without a vector
    clear_margin: float = 0.12  # over the bar by this much, the prompt is on the note's topic
    sure_margin: float = 0.35  # and by this much, it may have the whole budget
    confidence_curve: float = 1.5
    candidates: int = 16
    passages: int = 48  # of one note; more than any budget holds


@dataclass(frozen=True, slots=True)
class PassageOrder:
    """What is added to a passage's score when passages compete for room."""

    exact_match: float = 0.3
    rule_wording: float = 0.06  # a rule missed does more harm than a description missed
    per_log_length: float = -0.06
    least_length: int = 30
    label: float = -0.3  # for the passage that is only a note's title and description
    inherited: float = -1.0  # for those of a correction that is given in another note's place
    team: float = -10  # more than any local passage can lose


@dataclass(frozen=True, slots=True)
class Sizes:
    """Limits on the size of a delivery and its parts. In bytes, unless a comment says otherwise."""

    least_allowance: int = 1500  # for a match that barely clears the bar
    short_note: int = 1500  # up to this a note goes whole, and up to twice this if the prompt is on its topic
    excerpt_share: float = 0.12  # of a long note, on one prompt: past that, the agent is better off loading it
    pointers: int = 3  # for notes that a search found
    pointer: int = 150
    cued_pointers_share: int = 3  # one part in this many of the budget is kept for them, at most
    found_pointers_share: int = 4
    closest: int = 5  # notes that are reported as withheld, however far they are
    reference_share: int = 4  # one part in this many of a prompt's budget, and of a session's, at most
    reference_pages: int = 2
    small_vault: int = 2000  # up to this, a project's uncued notes are all given at the start
    least_observation: int = 160  # characters, under which one is not worth cutting to fit
    least_turn: int = 200  # the same for a turn of a conversation
    least_worth: float = 0.04  # of the best turn's, under which one is left out though there is room
    least_in_recap: int = 70


@dataclass(frozen=True, slots=True)
class Rules:
    """How likely it must be that a passage is needed, as the logarithm of that chance."""

    bars: Mapping[str, float] = field(
        default_factory=lambda: {"prompt": -5.7, "intent": -3.0, "read": -4.1, "edit": -3.5, "command": -4.0}
    )
    per_log_bytes: float = 0.7  # the longer the file that the notes replace, the more a task can carry and still save
    usual_bytes: int = 20_000
    least_bytes: int = 10_000
    most_bytes: int = 60_000
    free_share: float = 0.15  # of a rulebook; once a context holds more, the bar for a prompt rises
    per_share_held: float = 3.0
    whole_section: int = 1000  # up to these bytes, the section that fits a prompt best comes whole
    purpose_bytes: int = 1200  # of the passages that are sure for a commit, a branch and the like
    step_bytes: int = 600  # of those that are sure as steps before a change to code, and of those after it
    likeliest_bytes: int = 1500  # of an unsplit instruction file, that a read or an edit brings whatever the bar
    worth_a_call: float = 0.55  # a tool call brings rules only if the new ones together are this far over the bar
    near_misses: int = 5  # of one rulebook, on a tool call
    near_margin: float = 1.0


@dataclass(frozen=True, slots=True)
class Recall:
    """The numbers for recalling observations. Their bar is higher than notes', as nobody chose to write them down."""

    bar: float = 0.48
    bar_per_log: float = 0.03
    few: int = 100  # observations, past which the bar rises
    coverage: float = 0.25
    coverage_alone: float = 0.7  # without the model, nearly every word must be there
    least_terms_alone: int = 3
    routine_cost: float = 0.08  # a command or an edit says less than what was said about it
    rival: float = 0.85  # of the best one's evidence
    sure: float = 0.8  # evidence past which the best one pushes no more aside
    already_said: float = 0.8  # the share of an observation's words that are in the prompt or the delivery
    least_terms: int = 3  # of an answer that is recalled for a file
    candidates: int = 12
    fixes: int = 2
    untold_failures: int = 3
    files: int = 5  # of one call
    memories: int = 2  # that name a call's file or command


@dataclass(frozen=True, slots=True)
class Conversations:
    """The numbers for recalling how a conversation ended."""

    bar: float = 0.44
    bar_per_log: float = 0.022  # of the number of turns, as for `Recall`
    coverage: float = 0.6
    half_terms: float = 2.5  # of a prompt with this many particulars, coverage counts half: a few are easily shared
    full_terms: int = 6
    per_log_terms: float = 0.15  # what a prompt with fewer loses, since "run the tests" is like many an old one
    unknown: float = 0.2  # what a prompt loses if the store has none of its words, and so it is about something else
    well_read: int = 300  # observations, from which that counts in full
    in_period: float = 0.15
    rule: float = 0.15  # how far a stretch may fall short if it states a rule, which holds for other tasks too
    rival: float = 0.45  # how far behind the best one another may be, as a share of the doubt about the best
    beside: float = 0.25  # and how far, if it is of the same session
    behind: float = 3.0  # the share of its room that it loses, by that distance
    least_share: float = 0.3
    amending: float = 0.45  # the least likeness to the best one, for a later one that may amend it
    amending_share: float = 0.6  # of the bar, which such a one must reach
    ahead: float = 0.6  # of the best one's evidence, from which it is put first
    kinship: float = 2.0  # how much that cosine counts beside its evidence, in choosing among them
    clear_margin: float = 0.12  # within this of the bar, a match may not use the second half of a session's budget
    recap_terms: int = 6  # up to this many beside its time, a question about the past asks for all that was done
    recap_tasks: int = 10


@dataclass(frozen=True, slots=True)
class Policy:
    scoring: Scoring = field(default_factory=Scoring)
    bars: Bars = field(default_factory=Bars)
    order: PassageOrder = field(default_factory=PassageOrder)
    sizes: Sizes = field(default_factory=Sizes)
    rules: Rules = field(default_factory=Rules)
    recall: Recall = field(default_factory=Recall)
    conversations: Conversations = field(default_factory=Conversations)


POLICY = Policy()
