"""Whether typed text reads like a standing instruction or a lasting correction.

Each sentence scores the sum of its wording's weights, and the best few add that of their meaning. The weights are
fitted by `benchmarks/standing.py`. Those for meaning fit one model only, so with any other wording alone decides.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from cuecard.index.embedder import READABLE, Array, Embedder
from cuecard.index.query import STOP_WORDS
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

FILE = Path(__file__).with_name("standing.json")

_SENTENCE_END = regex(r"(?<=\S[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|\n")
_TOKEN = regex(r"\w+(?:[./-]\w+)*|[?:,;]")
_SHORT_WORDS = 25  # a prompt of no more is also judged whole: "Tabs. Always."
_MOST_SENTENCES, _MOST_CHARACTERS, _MOST_STEPS = 24, 400, 4
_MOST_EMBEDDED = 2  # each takes about 2 ms, unless it is the whole prompt, which the search has embedded
_PARTICULAR = frozenset({"the", "this", "that", "these", "those", "it"})
_ENDING = regex(r"(?:ing|ed|ly|ss|s)?$")
_GRAMMAR = STOP_WORDS | {"?", ":", ",", ";", "dont", "always", "never", "every", "stop", "use", "keep", "lets", "im"}
# Ways to say one thing share a weight, so that a rare one gains from the examples of the others.
_SIGNS = {
    name: regex(rf"\b(?:{pattern})\b")
    for name, pattern in {
        "lasting": r"from (?:now|here on|today|this point)|(?:going|moving) forwards?|(?:in|for) (?:the |all )?future"
        r"|next time|hence\w+|hereafter|onwards?|permanent\w*|long (?:run|term)|(?:starting|as of) (?:today|now)",
        "universal": r"always|never|ever|whenever|(?:every|each|any) ?(?:single )?time|at all times"
        r"|no exceptions?|without exception|under no|no matter|across the board|throughout|period|full stop",
        "wide": r"(?:goes|applies) (?:for|to)|(?:all|any|every) (?:of )?(?:our|your|my|new|task)|(?:every|any)where",
        "usual": r"in general|general(?:ly)?|usually|normally|typically|as a rule|by default|as usual|habit|tend to",
        "norm": r"rules?|conventions?|policy|standard\w*|style|practice|principle|guidelines?|norm|idiom\w*|the way",
        "banned": r"banned|forbidden|prohibited|verboten|taboo|(?:not|isnt|arent) (?:allowed|permitted|ok|acceptable)"
        r"|unacceptable|off.limits|no-no|no-go|frowned|mandatory|compulsory|non-negotiable|not optional",
        "here": r"(?:this|our|my) (?:repo\w*|code ?base|project|team|company|org|shop|house|monorepo|app)s?",
        "we": r"we (?:dont|do not|never|always|only|use|prefer|avoid|keep|write)",
        "repeated": r"(?:told|tell|telling|asked|remind\w+) (?:you|u)|many (?:more )?times|(?:\w+th|third|second|3rd"
        r"|last) time|(?:you|u) (?:keep|always|never|constantly|still)|repeat\w*|(?:over|through|about) this"
        r"|(?:every|each) (?:single )?(?:session|chat|conversation)",
        "cease": r"(?:stop|quit|cease|avoid|refrain from) \w+ing|no more|enough with|stop with",
        "taste": r"prefer\w*|rather|favou?r|hate|dislike|loathe|detest|cant stand|a fan|peeve|annoy\w+",
        "keep": r"(?<!\bi )(?<!dont )(?<!cant )remember|memori[sz]e"
        r"|(?:to|your|in) (?:memory|notes|mind)|for (?:later|the record)|lesson|takeaway",
        "once": r"for (?:now|today|the moment)|this (?:time|once|one|case|pr|task|run|file|function|test|page)|yet"
        r"|(?<!starting )today|tonight|temporar\w+|right now|just now|yesterday",
        "symptom": r"(?:fail|crash|hang|freez|break|broke|bug|stuck|slow)\w*|errors?|times? out|wrong|missing",
        "asking": r"^(?:what|whats|why|how|where|which|who|is|are|does|do (?:we|you|i)|did|should)",
    }.items()
}


@dataclass(frozen=True, slots=True)
class Weights:
    """A sentence counts if its sum is over zero."""

    wording: Mapping[str, float]  # by feature
    alone: float  # added where wording alone decides
    hopeless: float  # a sentence whose wording has no more than this is not embedded
    model: str  # the identity of the embedder that the rest is for
    patterns: Array  # directions among token vectors, in thousandths: by turns one that speaks for, and one against
    base: float  # added with the meaning


@cache
def fitted() -> Weights:
    stored = json.loads(FILE.read_bytes())
    return Weights(**stored | {"patterns": np.loadtxt(stored["patterns"], np.float32)})


def is_standing(text: str, embedder: Embedder | None, weights: Weights | None = None) -> bool:
    weights = weights or fitted()
    scored = [(sum(weights.wording.get(name, 0) for name in names), sentence) for sentence, names in measured(text)]
    for score, sentence in sorted(scored, reverse=True)[:_MOST_EMBEDDED]:
        if embedder is None or score <= weights.hopeless:
            return score + weights.alone > 0
        is_fitted = embedder.identity == weights.model
        rest = weights.base + meaning(embedder.tokens(sentence), weights.patterns) if is_fitted else weights.alone
        if score + rest > 0 and embedder.fluency(sentence) >= READABLE:
            return True
    return False


def meaning(tokens: Array, patterns: Array) -> float:
    """Each pattern counts at the token that fits it best. The tokens' mean is taken out, as it is mostly the topic."""
    fits = ((tokens - tokens.mean(axis=0)) @ patterns.T).max(axis=0)
    return float(fits[::2].sum() - fits[1::2].sum()) / 1000


def measured(text: str) -> list[tuple[str, list[str]]]:
    """The sentences that are judged, each with the names of its features."""
    sentences = [each.strip()[:_MOST_CHARACTERS] for each in _SENTENCE_END.split(text) if any(map(str.isalpha, each))]
    if len(sentences) > _MOST_SENTENCES:
        sentences = sentences[: _MOST_SENTENCES // 2] + sentences[-_MOST_SENTENCES // 2 :]
    # Each further sentence is a further chance to score by accident.
    crowd = [f"#among {count}" for count in (2, 4, 8) if len(sentences) >= count]
    found = [(each, [*_features(each), *crowd]) for each in sentences]
    if len(sentences) > 1 and len((whole := " ".join(sentences)).split()) <= _SHORT_WORDS:
        found.append((whole, _features(whole)))
    return found


def _features(sentence: str) -> list[str]:
    """Its words, their pairs, its signs, and runs of shapes: "fixtures go in" is like "helpers live in"."""
    words = _TOKEN.findall(re.sub("['’]", "", sentence.lower()))
    shapes = ["^", *(word if word in _GRAMMAR else "*" + _ENDING.findall(word)[0] for word in words), "$"]
    runs = (*pairwise(["^", *words, "$"]), *pairwise(shapes), *zip(shapes, shapes[1:], shapes[2:], strict=False))
    signs = (f"#{name}" for name, pattern in _SIGNS.items() if pattern.search(" ".join(words)))
    # A task points at particular things, where a rule speaks of kinds.
    counts = {
        "words": len(words) // 5,
        "particulars": sum(word in _PARTICULAR for word in words),
        "plurals": shapes.count("*s"),
        "numbers": sum(map(str.isdigit, words)),
    }
    steps = (f"#{name} {step}" for name, count in counts.items() for step in range(1, min(count, _MOST_STEPS) + 1))
    return list(dict.fromkeys((*words, *map(" ".join, runs), *signs, *steps)))
