"""Erase the private questions that hold something forgotten."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from cuecard.delivery import corrections
from cuecard.delivery.corrections import Correction
from cuecard.delivery.moments import Moment
from cuecard.memory.fact import Fact


def forget(folder: Path, fact: Fact, erased: Iterable[str], is_stored: Callable[[str], bool]) -> None:
    """Erase each question that holds the fact, or was made from one of the `erased` prompts, commands or edits.

    Its private cue or mute stays, unless the pattern is a part of the fact. A question whose whole text
    `is_stored` in an observation that stays does not go for a word that it shares with the fact.
    """
    said, texts = _spaced(fact.text), [_spaced(each) for each in erased if each.strip()]

    def holds(moment: Moment) -> bool:
        own = [_spaced(each) for each in (moment.command, *moment.added.split("\n")) if each.strip()]
        is_made_from = _spaced(moment.prompt) in texts or any(own and all(e in text for e in own) for text in texts)
        text = moment.text
        is_marked = fact.is_marked_in(text) and not is_stored(text)
        return is_made_from or said in _spaced(text) or fact.is_quoted_in(text) or is_marked

    def without(each: Correction) -> Correction:
        is_held = bool(each.moment and holds(each.moment))
        pattern = each.trigger.pattern if each.trigger else ""
        is_spared = bool(each.moment and not is_held and pattern.lower() in each.moment.text.lower())
        if pattern and not is_spared and (fact.is_marked_in(pattern) or (is_held and _spaced(pattern) in said)):
            each = replace(each, trigger=None)
        return replace(each, moment=None) if is_held else each

    if (folder / corrections.FILE_NAME).exists():
        corrections.change(folder, lambda old: map(without, old))


def _spaced(text: str) -> str:
    """Lower case, with a space round each word, so that one text is in another only by whole words."""
    return f" {' '.join(text.lower().split())} "
