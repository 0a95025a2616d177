"""What a passage's wording and form say of it, and the paths, languages and commands that it names."""

import re
from collections.abc import Iterable
from itertools import pairwise

from cuecard.index import parts
from cuecard.index.entry import Entry
from cuecard.index.passages import Passage, heading_path
from cuecard.index.rules import abroad, languages, purposes
from cuecard.index.terms import terms
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

# These are evidence for a fitted scorer, so none of them has to be right by itself.
_WORDING = {
    "binding_words": r"\b(?:never|must|always|do not|don['’]t|mandatory|required|avoid|prefer)\b"
    f"|{abroad.FORBIDS.pattern}|{abroad.OBLIGES.pattern}",
    "advises": r"\b(?:should|instead of|rather than)\b",
    "imperative": r"(?:^|[.:!;—,] )[\W\d]{0,12}(?:add|call|check|create|define|document|ensure|follow|format|handle"
    r"|import|include|keep|leave|make|name|pass|place|put|read|remove|return|run|set|start|test|treat|update|use|verify"
    r"|wrap|write) ",
    "for_every_change": r"\b(?:before|after|prior to)\W+(?:\w+\W+){0,3}(?:commit|push|PR\b|pull request|finish|submit"
    r"|merg|chang|edit|modif|done|complet)|\bpre-(?:commit|pr|merge|push)\b"
    r"|\b(?:once|when|of) (?:\w+ ){0,2}(?:done|finished)\b"
    r"|\b(?:every|each|all|any)\W+(?:\w+\W+)?(?:PRs?|pull requests?|changes?|commits?)\b",
    "when_changing": r"\b(?:when|whenever|if)\W+(?:\w+\W+){0,2}"
    r"(?:add|chang|edit|writ|modif|touch|creat|updat|work|fix)",
    "about_changelog": r"\bchange ?(?:log|set)s?\b|\bnews fragment",
    "about_bug_fixes": r"\b(?:regression|bug ?fix|failing test)",
    "about_linting": r"\b(?:format|fmt|lint)",
    "says_run": r"\brun\b",
}
SIGNS = (*_WORDING, "release_step", "gives_check", "links_to_page", "fence", "table_row", "list_item")

_PATTERNS = {name: regex(pattern, re.IGNORECASE | re.MULTILINE) for name, pattern in _WORDING.items()}
_RELEASING = regex(r"\b(?:releas|publish|deploy|hotfix)", re.IGNORECASE)
_CHECKING = regex(r"test|lint|check|\b(?:fmt|format|build|compile|rspec|clippy|ruff|mypy|tsc|vet)\b")
_CODE_SPAN = regex(r"`([^`\n]+)`")
_PATH = regex(r"(?<![\w/:.-])(?:\.{1,2}/)*((?:[\w.@-]+/)+[\w.-]*|[\w-]+\.[a-z]{1,5}\b)")
_ENDING = regex(r"(?<=[`*])\.[a-z]{1,7}(?=`)")  # of a kind of file
_PLAIN_WORD = regex(r"\w[\w:-]*")
_ITEM = regex(r"\s*(?:[-*+]|\d+[.)]) ")
_SNIPPET = regex(r"\w\w[.(_:]+\w|\w{4}\(|[a-z][A-Z]")
STEP = regex(r"\s*\d+[.)] ")
_FOLDER = regex(r"(?<![\w/:.-])((?:[\w.@-]+/)+)(?![\w.])")
_IN_FOLDER = regex(rf"(?:\S+ ){{0,2}}\W*(?:in|under|inside|within) \W?{_FOLDER.pattern}", re.IGNORECASE)
_REFERS_BACK = regex(
    r"[\W\d]{0,12}(?:(?:(?:if|when) )?(?:this|that|these|those)|they|otherwise|then|however|but|(?:\w+ )?(?:it|them)"
    r"|(?:if|when|where) (?:\w+ ){1,5}(?:unavoidable|impossible|not possible)|if (?:so|not|you (?:really )?must))\b",
    re.IGNORECASE,
)
_CONDITION = regex(r"\W*(?:when|whenever|if|before|after)\b", re.IGNORECASE)
_OPEN_CONDITION = regex(r"\w \W*(?:when|whenever|if|unless)\b[^.,]*$", re.IGNORECASE)  # "Run it when you change:"
_MOMENTS = {
    "start": regex(
        r"(?:^|[.:] )\W*before (?:you )?(?:coding\b|(?:chang|edit|modif|writ|touch|mak|start)\w* (?:or \w+ )?"
        r"(?:\w+ ){0,2}(?:code|changes?|task|work)\b)",
        re.IGNORECASE | re.MULTILINE,
    ),
    "finish": regex(
        r"\bbefore (?:you |(?:every|each|any|the|your) )?(?:finish|final (?:response|answer|reply)|hand(?:ing )?-?off"
        r"|commit|submit|(?:mark|report|declar|consider|call)\w* (?:\w+ ){1,5}(?:done|complete|ready|finished))"
        r"|\bafter (?:every|each|any|making) (?:code )?(?:change|edit)",
        re.IGNORECASE,
    ),
}
_CHECKS = {
    "test": regex(r"(?:py|vi)?tests?(?:[:_-]\S+)?|rspec|jest|nextest|phpunit|ctest|tox"),
    "lint": regex(r"(?:es|golangci-)?lint(?:[:_-]\S+)?|check|fmt|format|clippy|ruff|rubocop|vet|pre-commit"),
}
_FENCED = regex(r"^[ \t]*(```|~~~).*\n((?s:.*?))(?:^[ \t]*\1|\Z)", re.MULTILINE)
_SHUNNED = regex(
    r"(?:(?:\b(?:never|not|avoid)|n['’]t)\W{1,3}(?:use|using|run|running|call)|, (?:not|never)|\binstead of"
    r"|\brather than) (?:(?:bare|plain|raw) )?(?:`([^`\n]+)`|([a-z][\w-]+)(?=[.,;)]|$| (?:or|for|directly)\b))",
    re.IGNORECASE | re.MULTILINE,
)
_BETWEEN_NAMES = regex(", | and | & |、")
_FENCES = ("```", "~~~")
_OPENING_WORDS = 3


@dataclass(frozen=True, slots=True)
class Traits:
    signs: frozenset[str]  # those of `SIGNS` that it shows
    paths: frozenset[str]  # that it or its headings name
    commands: frozenset[str]  # pairs of neighbouring words in its code
    heading_terms: frozenset[str]  # of the nearest one
    code_terms: frozenset[str]
    snippets: frozenset[str]  # its code spans that no ordinary word could be mistaken for
    languages: frozenset[str]  # that it names, or the nearest heading that names any
    is_bound_to_language: bool  # a heading or its first words say which language it is for
    headed_folders: frozenset[str]  # that a heading names, or that the line which introduces it opens with
    is_step: bool
    refers_back: bool
    announces: bool  # what follows it
    completes_lead: bool  # it is one of the listed cases in which an order holds
    has_condition: bool  # it opens by saying when it applies
    purposes: frozenset[str]  # that it speaks of
    headed_purposes: frozenset[str]  # that the nearest heading which names any does
    moments: frozenset[str]  # "start" or "finish", if it is a step that every change to code has then
    checks: frozenset[str]  # "test" or "lint", if it has such a command
    shunned: frozenset[str]  # the commands that it says not to use

    @property
    def is_rule(self) -> bool:
        """Whether it is worded as an order."""
        return not self.signs.isdisjoint(("binding_words", "imperative"))


def of(entry: Entry, passage: Passage) -> Traits:
    content, own = entry.content, entry.text(passage)
    leads = [content.body[start:end] for start, end in passage.leads]
    headings = _headings(entry, passage)
    text, place = "\n".join((*leads, own)), "\n".join(headings)
    is_fence = any(each.lstrip().startswith(_FENCES) for each in (*leads, own))
    code = own.splitlines() if is_fence else _CODE_SPAN.findall(own)
    signs = {name: bool(pattern.search(f"{headings[-1]}\n{text}")) for name, pattern in _PATTERNS.items()}
    is_routine = signs["for_every_change"] or signs["when_changing"] or _PATTERNS["about_changelog"].search(place)
    signs |= {
        "for_every_change": signs["for_every_change"] or "checklist" in headings[-1].lower(),
        "release_step": bool(_RELEASING.search(place)) and not is_routine,
        "gives_check": any(" " in each.strip() and is_check(each) for each in code),
        "links_to_page": ".md" in own,
        "fence": is_fence,
        "table_row": own.lstrip().startswith("|"),
        "list_item": bool(_ITEM.match(own)),
    }
    headed = next(filter(None, map(languages.named_in, reversed(headings))), set())
    opening = set() if is_fence else languages.named_in(" ".join(_CODE_SPAN.sub("", text).split()[:_OPENING_WORDS]))
    return Traits(
        frozenset(name for name, shows in signs.items() if shows),
        frozenset((*(path.rstrip("./") for path in _PATH.findall(f"{place}\n{text}")), *_ENDING.findall(text))) - {""},
        frozenset(pair for line in code for pair in word_pairs(line)),
        frozenset(terms(headings[-1])),
        frozenset(terms(" ".join(code))),
        frozenset(() if is_fence else (each.removesuffix(")") for each in code if _SNIPPET.search(each))),
        frozenset(headed | languages.named_in(text)),
        bool((headed | opening) - languages.EMBEDDED),
        frozenset((*_FOLDER.findall(place), *(found[1] for each in leads if (found := _IN_FOLDER.match(each))))),
        bool(STEP.match(own)),
        bool(_REFERS_BACK.match(own)),
        own.rstrip("*").endswith(":"),
        bool(signs["list_item"] and leads and _OPEN_CONDITION.search(leads[-1]) and _is_order(leads[-1])),
        bool(_CONDITION.match(own)),
        purposes.of_passage(text),
        next(filter(None, map(purposes.of_heading, reversed(headings))), frozenset()),
        frozenset(name for name, says in _MOMENTS.items() if "`" in own and says.search(f"{headings[-1]}\n{text}")),
        checks_in(code if is_fence else code_of(own)),
        frozenset(quoted or bare for quoted, bare in _SHUNNED.findall(own)),
    )


def code_of(text: str) -> list[str]:
    """The code spans of Markdown, and the lines of its fences."""
    return [*_CODE_SPAN.findall(text), *(line for _, code in _FENCED.findall(text) for line in code.splitlines())]


def checks_in(commands: Iterable[str]) -> frozenset[str]:
    """Whether any of these command lines is a "test", and whether any is a "lint"."""
    lines = (words for line in commands if len(words := line.partition("#")[0].split("&&")[-1].split()) > 1)
    given = {word for words in lines if words[0][-1] != ":" for word in words[:4]}
    return frozenset(name for name, pattern in _CHECKS.items() if any(map(pattern.fullmatch, given)))


def _is_order(text: str) -> bool:
    return any(_PATTERNS[name].search(text) for name in ("binding_words", "imperative"))


def _headings(entry: Entry, passage: Passage) -> tuple[str, ...]:
    """The title and headings above a passage. A split's title may list several sections, and only its own counts."""
    title = entry.content.title
    path = heading_path(title, passage)
    parent, _, subject = title.rpartition(": ")
    names = _BETWEEN_NAMES.split(subject)
    is_joined = parts.is_part(entry) and path and len(names) > 1 and any(name in path[0] for name in names)
    return (parent if is_joined else title, *path)


def is_check(command: str) -> bool:
    """Whether a command line tests, lints, formats or builds."""
    return any(_CHECKING.search(word) for word in command.split()[:4] if "/" not in word.removeprefix("./"))


def word_pairs(command: str) -> list[str]:
    """Each two plain words of a command line that follow each other, options aside: `cargo test`, `run lint`."""
    return [" ".join(pair) for pair in pairwise(filter(_PLAIN_WORD.fullmatch, command.split()))]
