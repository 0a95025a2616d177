"""Guess the patterns that name a moment: a word of its prompt, its command, or its files. The narrowest come first."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from cuecard.delivery.moments import Moment
from cuecard.delivery.queries import Queries
from cuecard.delivery.steers import Key, Trigger
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.index.query import STOP_WORDS
from cuecard.index.terms import is_unspaced, terms
from cuecard.memory import commands, tasks
from cuecard.system import redaction
from cuecard.system.patterns import regex

_WORD = regex(r"[^\W_][\w-]{1,39}")
_CODE = regex(r"(?=.{3}).*[\d_].*")  # a status, an error's code or an identifier
_SUBCOMMAND = regex(r"[a-z][a-z:-]{0,29}")
_MOST = 2  # of one kind
_MOST_COMPARED = 24  # words, by meaning


def guessed(index: Index, entry: Entry, moment: Moment, asked: Queries, *, is_wanted: bool) -> list[Trigger]:
    if moment.is_start:
        return [Trigger("always", "true")] if is_wanted else []
    found = [Trigger("keywords", word) for word in _words(index, entry, moment.prompt, is_wanted)]
    found += [Trigger("commands", each) for each in list(dict.fromkeys(_commands(asked)))[:_MOST]]
    key: Key = "paths" if is_wanted or asked.action.writes else "reads"
    return found + [Trigger(key, each) for each in list(dict.fromkeys(_paths(moment)))[:_MOST]]


def typed(pattern: str, moment: Moment) -> list[Trigger]:
    """What the user's own pattern could be at this moment."""
    keys: dict[Key, object] = {"keywords": moment.prompt, "commands": moment.command}
    keys["paths"] = moment.reads or moment.edits or moment.command
    return [Trigger(key, pattern) for key, is_possible in keys.items() if is_possible]


def says(entry: Entry, word: str) -> bool:
    own = entry.content
    return set(terms(word)) <= set(terms(" ".join((own.title, own.description, *own.tags, own.body))))


def _words(index: Index, entry: Entry, prompt: str, is_wanted: bool) -> list[str]:
    """The prompt's most telling words. A cue is best one that the note has too, and a mute one that it has not."""
    own = entry.content
    named, said = set(terms(" ".join((own.title, own.description, *own.tags)))), set(terms(own.body))
    runs = (word.lower().strip("-_") for word in _WORD.findall(prompt.replace(redaction.MASK, " ")))
    words = dict.fromkeys(word for run in runs for word in (terms(run) if is_unspaced(run) else [run]))

    def rank(word: str) -> tuple[bool, bool, bool, int]:
        stems = set(terms(word))
        elsewhere = min(len(index.corpus.holders(stem)) for stem in stems)
        is_plain = not _CODE.fullmatch(word)
        return (stems <= named | said) != is_wanted, is_plain == is_wanted, (stems <= named) != is_wanted, elsewhere

    usable = (w for w in words if len(w) > 1 + w.isdigit() and w not in STOP_WORDS and terms(w))
    ranked = sorted(usable, key=lambda word: (*rank(word), -len(word)))
    if not is_wanted:
        return ranked[:1]
    if embedder := index.embedder:  # of words that are otherwise equal, the one nearest to the note's subject
        subject = embedder.query(f"{own.title}. {own.description or own.body[:300]}").astype(float)
        nearness = {word: float(subject @ embedder.query(word)) for word in ranked[:_MOST_COMPARED]}
        ranked.sort(key=lambda word: (*rank(word), -nearness.get(word, -1)))
    # The runner-up may be any word, such as "make", so it must name the note. A code names a case better than any word.
    titled = set(terms(" ".join((own.title, *own.tags))))
    second = (word for word in ranked[1:_MOST] if set(terms(word)) <= titled or _CODE.fullmatch(word))
    return list(dict.fromkeys((*ranked[:1], *second, *list(filter(_CODE.fullmatch, ranked))[:1])))


def _commands(asked: Queries) -> Iterator[str]:
    yield from (name for name in commands.names(asked.action) if " " in name)
    for command in tasks.innermost(asked.action):
        if command.program != "cd" and not command.piped:
            yield " ".join((command.program, *takewhile(_SUBCOMMAND.fullmatch, command.words[1:3])))


def _paths(moment: Moment) -> Iterator[str]:
    for name in (moment.edits or moment.reads)[:1]:
        path = PurePosixPath(re.sub(r"[*?\[\]{}\\,]", "?", name))  # a `?` fits each of them, and needs no escape
        if path.parent.name:
            yield f"{path.parent}/*{path.suffix}" if path.suffix else str(path)
        else:
            yield path.name
        if path.suffix:
            yield f"*{path.suffix}"
