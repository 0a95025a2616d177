"""Measure how each passage of a rulebook fits an occasion."""

import math
import os
import re

import numpy as np

from cuecard.delivery.occasions import Occasion
from cuecard.delivery.reasons import Why
from cuecard.delivery.weights import Measures
from cuecard.index import rank, smalltalk
from cuecard.index.corpus import CHUNK, PASSAGE
from cuecard.index.embedder import Array, Embedder
from cuecard.index.query import content_terms
from cuecard.index.rank import Signals
from cuecard.index.rules import everyday, languages, traits
from cuecard.index.rules.rulebook import Rulebook
from cuecard.system.patterns import regex

Barred = dict[Why, Array]  # the passages that cannot be meant for an occasion, by the cause

_MOST_TERMS = 64
_RARE_HOLDERS = 3
_MEANING_SCALE = 5  # so that a cosine spreads as the other features do
_LEAST_COSINE, _PLAIN_COSINE = 0.12, 0.55
_SMALL_TALK_CHANCE = 0.25
_NAMES_CLOSELY = 0.6
_EVERYDAY_MARGIN = 0.14
_COMMITTING = regex(r"(?:git|jj) (?:commit|push|describe|checkout -b|switch -c)\b|(?:gh pr|glab mr) create\b")
_OF_RELEASES = regex(
    r"\b(?:releas|publish|deploy|hotfix|ship|prod(?:uction)?\b|urgent|versioning|version (?:bump|number|v?\d)"
    r"|(?:bump|raise|new|next|cut) (?:the |our |a )?(?:\w+ )?version|tag (?:the|this|it|a|v?\d))",
    re.IGNORECASE,
)
_RELEASING = regex(r"(?:\S+ ){0,3}(?:release|publish|deploy)\b|git tag \w|npm version \w|twine upload")


def measure(book: Rulebook, occasion: Occasion, embedder: Embedder | None) -> tuple[Measures, Barred]:
    """The features that depend on the occasion, and which passages it rules out."""
    match occasion.kind:
        case "prompt":
            signals = Signals.of(book.corpus, embedder, occasion.text)
            measures = _of_words(book, signals, embedder)
            barred = _far_from(book, occasion.text, measures)
            barred[Why.UNRELATED] |= ~book.is_part
            return measures, {Why.EVERYDAY: _is_everyday(signals, measures, embedder), **barred}
        case "intent":
            # Nobody typed it, so an exact name alone brings nothing, and neither does a likeness alone.
            signals = Signals.of(book.corpus, embedder, occasion.text)
            measures = {**_of_words(book, signals, embedder), "exact_name": np.zeros(len(book), bool)}
            return measures, _far_from(book, occasion.text, measures) | {Why.UNRELATED: measures["coverage"] == 0}
        case "command":
            return _of_command(book, occasion.text)
        case "purpose":
            return _of_purpose(book, occasion.text)
    measures, barred = _of_file(book, occasion.path)
    if occasion.kind == "read":
        return measures, barred | {Why.AFTER_EDITS: book.follows_edits & (measures["names_path"] == 0)}
    return {**measures, **(_of_added(book, occasion.text) if occasion.text else {})}, barred


def _of_words(book: Rulebook, signals: Signals, embedder: Embedder | None) -> Measures:
    query, fused = signals.query, signals.fused(rank.FOR_PASSAGES)
    meaning = _MEANING_SCALE * signals.similarity((1, 0, 0))
    words, exact = signals.bm25[PASSAGE] / _rarest(book), np.zeros(len(book), bool)
    for term in query.identifiers:
        exact[holders if len(holders := book.corpus.holders(term)) <= _RARE_HOLDERS else []] = True
    likeness = smalltalk.likeness(query, embedder, _SMALL_TALK_CHANCE) if embedder else 0
    return {
        "meaning": meaning,
        "closest_in_meaning": np.maximum(1 - (meaning.max() - meaning), 0) * (meaning > 0),
        "rank": -np.log1p(np.argsort(np.argsort(-fused, kind="stable"))),
        "best_in_section": book.best_in_section(fused),
        "most_shared_words": words / (words.max() + 0.5),
        "coverage": signals.keywords.coverage * query.substance,
        "exact_name": exact,
        "on_a_topic": np.full(len(book), min(meaning.max(), 2)),
        "prompt_length": np.full(len(book), math.log1p(len(query.weights)) - 2),
        "small_talk": np.full(len(book), _MEANING_SCALE * likeness),
    }


def _far_from(book: Rulebook, text: str, measures: Measures) -> Barred:
    """The passages that the words cannot be about. "Fix the bug" is like a hotfix's steps, and asks for no release."""
    meaning, unnamed = book.best_in_section(measures["meaning"]) / _MEANING_SCALE, ~measures["exact_name"]
    is_early = book.standing["release_step"] & (meaning < _PLAIN_COSINE) & (not _OF_RELEASES.search(text))
    return {
        Why.RELEASE_STEP: is_early & unnamed,
        Why.UNRELATED: (meaning < _LEAST_COSINE) & (measures["coverage"] == 0) & unnamed,
    }


def _is_everyday(signals: Signals, measures: Measures, embedder: Embedder | None) -> Array:
    """Whether the prompt fits everyday life about as well as any passage. One shared word is then a coincidence."""
    likeness = everyday.likeness(signals.query, embedder) if embedder else None
    fit = measures["meaning"].max() / _MEANING_SCALE + measures["coverage"].max() / 4
    is_everyday: Array = ~measures["exact_name"] & (likeness is not None and bool(fit < likeness + _EVERYDAY_MARGIN))
    return is_everyday


def _of_file(book: Rulebook, path: str) -> tuple[Measures, Barred]:
    language, role, like = languages.of_file(path), languages.role_of(path) if path else "code", book.kinds
    is_code, named = role in ("code", "test"), _naming(book, path)
    about = {"prose": "markdown documentation docs", "test": f"{language} test"}.get(role, language)
    words, section_words = _shared_words(book, f"{re.sub(r'[/_.-]', ' ', path.rpartition('.')[0] or path)} {about}")
    in_language = book.marked(book.by_language, [language])
    is_own = in_language & book.is_bound_to_language
    is_for_another = (book.is_bound_to_language & ~in_language) | book.is_bound_to_folder
    is_headed = book.marked(book.by_heading_term, content_terms(" ".join(path.split("/")[:-1])))
    is_about_it = book.best_in_section(named) + is_headed + is_own / 2
    fit_to_test = (like["running"] + is_about_it) * book.runs_tests * ~(is_for_another & (named == 0))
    measures = {
        "names_path": named,
        "section_names_path": book.best_in_section(named),
        "names_other_path": book.names_real_path & (named == 0),
        "path_words": _damped(words, 1),
        "path_words_in_section": _damped(section_words, 1),
        "in_language": in_language,
        "written_for_language": is_own,
        "in_other_language": book.has_language & ~in_language,
        "code_file": np.full(len(book), is_code),
        "style_for_code": like["style"] * is_code,
        "tests_for_code": like["tests"] * is_code,
        "check_for_code": (like["running"] + book.standing["gives_check"]) / 2 * is_code,
        "the_way_to_test": _best(fit_to_test * (is_about_it > 0) * is_code),
        "tests_for_test": like["tests"] * (role == "test"),
        "writing_for_prose": like["prose"] * (role == "prose"),
    }
    return measures, {
        Why.RELEASE_STEP: book.standing["release_step"],
        Why.NOT_SOFTWARE: book.is_not_software,
        Why.DESCRIBES: book.only_describes & (named < _NAMES_CLOSELY),
        Why.ELSEWHERE: is_for_another & (named == 0) if path else book.is_bound_to_language | book.is_bound_to_folder,
    }


def _best(values: Array) -> Array:
    best: Array = (values == values.max()) & (values > 0)
    return best


def _naming(book: Rulebook, path: str) -> Array:
    """How closely each passage names the path: a file or a deep folder counts most, and less the more name it."""
    parts, named = path.split("/")[-12:], np.zeros(len(book))
    named[book.by_path.get(os.path.splitext(path)[1], [])] = 0.5
    for first in range(len(parts)):
        for last in range(first + 1, len(parts) + 1):
            if rows := book.by_path.get("/".join(parts[first:last])):
                closeness = 1 if last == len(parts) else min(0.4 * (last - first), 1)
                named[rows] = np.maximum(named[rows], closeness / len(rows) ** 0.25)
    return named


def _of_added(book: Rulebook, added: str) -> Measures:
    words, _ = _shared_words(book, added)
    counts = book.corpus.counts(content_terms(added))
    rare = (term for term, count in counts.items() if count <= _RARE_HOLDERS and len(term) > 3)
    quotes = book.marked(book.by_snippet, (snippet for snippet in book.by_snippet if snippet in added))
    return {
        "added_words": _damped(words, 2),
        "names_added_code": book.marked(book.by_code_term, rare),
        "rules_on_added_code": quotes & book.standing["binding_words"],
    }


def _of_command(book: Rulebook, command: str) -> tuple[Measures, Barred]:
    """A command with a known purpose may bring the rules of that kind. Any other brings only those that quote it."""
    is_commit = _COMMITTING.match(command)  # whose message says nothing of the rules for it
    words, section_words = _shared_words(book, is_commit[0] if is_commit else command)
    quotes = book.marked(book.by_command, traits.word_pairs(command))
    purposes = (("etiquette", _COMMITTING.match), ("releasing", _RELEASING.match), ("running", traits.is_check))
    kind = next((kind for kind, fits in purposes if fits(command)), None)
    program, *given = command.split() or [""]
    shunned = (each for each in book.by_shunned if each.split()[:1] == [program] and {*each.split()[1:]} <= {*given})
    warns = book.marked(book.by_shunned, shunned)
    measures = {
        "warns_of_command": warns,
        "command_words": _damped(words, 1),
        "command_words_in_section": _damped(section_words, 1),
        "quotes_command": quotes,
        "like_command": book.kinds[kind] if kind else np.zeros(len(book)),
    }
    if kind is None:
        return measures, {Why.UNRELATED: ~(quotes | warns)}
    is_for_another = book.is_bound_to_language & ~book.marked(book.by_language, languages.named_in(command))
    return measures, {
        Why.RELEASE_STEP: book.standing["release_step"] & (kind != "releasing"),
        Why.UNRELATED: ~(quotes | warns) & (section_words == 0),
        Why.ELSEWHERE: ~(quotes | warns) & is_for_another,
    }


def _of_purpose(book: Rulebook, name: str) -> tuple[Measures, Barred]:
    """How far each passage is about the purpose. Under a shared heading, one that speaks only of another is not."""
    says, is_headed = book.marked(book.by_purpose, [name]), book.marked(book.by_headed_purpose, [name])
    has_other = book.marked(book.by_headed_purpose, book.by_headed_purpose.keys() - {name})
    says &= is_headed | ~has_other | book.is_rule | book.sets_condition
    is_headed |= book.best_in_section(says & book.sets_condition)
    is_about = says | (is_headed & ~(has_other & book.marked(book.by_purpose, book.by_purpose)))
    is_release = name in ("a release", "a deployment")
    like = book.kinds["releasing" if is_release else "etiquette"]
    fit = says + 1.25 * is_headed + like / 2 + book.is_rule / 4
    return {"purpose": fit}, {
        Why.UNRELATED: ~is_about,
        Why.RELEASE_STEP: book.standing["release_step"] & (not is_release),
        Why.NOT_SOFTWARE: book.is_not_software & ~says,
    }


def _shared_words(book: Rulebook, text: str) -> tuple[Array, Array]:
    """BM25 for the text's rarest terms, in each passage and in its chunk. One word that no other has scores about 1."""
    counts = book.corpus.counts(content_terms(text))
    bm25 = book.corpus.keywords(dict.fromkeys(sorted(counts, key=counts.__getitem__)[:_MOST_TERMS], 1.0)).bm25
    return bm25[PASSAGE] / _rarest(book), bm25[CHUNK] / _rarest(book)


def _rarest(book: Rulebook) -> float:
    return math.log(len(book) + 20)


def _damped(values: Array, half: float) -> Array:
    damped: Array = values / (values + half)
    return damped
