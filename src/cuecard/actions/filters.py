"""The files that a search names in its filters, as in `grep -r --include=.env`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from cuecard.actions.action import locate
from cuecard.actions.globs import MAX_SPELLINGS, expand_braces


def named(filters: Iterable[str], searched: Sequence[str | Path], folder: Path) -> list[str]:
    """Each filter as a path, wildcards and all, so that it fits a pattern which it repeats; then as a path with `**`,
    which guards take for every file that it fits.

    A name that starts with `*` picks a kind of file and names none, so it is not looked for.
    """
    globs = globs_in(text for text in filters if text[:1] != "!")
    places = [locate(str(name), folder) for name in searched if "\0" not in str(name)] or [folder]
    places = [place for place in places if not os.path.isfile(place)]
    # Ripgrep starts a filter that has a slash from its working folder.
    starts = [(start, names) for names in globs for start in places]
    starts += [(folder, names) for names in globs if len(names) > 1 and names[0] != "**"]
    paths = [start.joinpath(*(name for name in names if name != "**")) for start, names in starts]
    paths += [start.joinpath("**", *names) for start, names in starts if not names[-1].startswith("*")]
    return list(dict.fromkeys(map(str, paths)))


def globs_in(filters: Iterable[str]) -> list[list[str]]:
    """Each spelling of each filter, name by name. Braces with too many spellings stand for any file."""
    usable = (text for text in filters if text.isprintable())
    spellings = (spelling for text in usable for spelling in expand_braces(text, MAX_SPELLINGS // 50) or ["?*"])
    split = ([name for name in text.split("/") if name not in ("", ".")] for text in spellings)
    return [names for names in split if names]
