"""Find the files that a prompt attaches. No host runs a tool hook for them."""

import os
from dataclasses import replace
from itertools import islice
from pathlib import Path

from cuecard.events import Prompt
from cuecard.system.patterns import regex

_MENTION = regex(r"""(?<![\w\\])@(?:"([^"\n]{1,1000})"|((?:\\ |\S){1,1000}))""")
_AFTER_NAME = regex(r"""(?:#L?[\d-]+L?\d*|(?::\d+)+(?:-\d+)?|'s)?[.,;:!?)\]}"'`]*$""")  # lines, punctuation
_MOST_TRIED = 200
_MOST_FILES = 20


def with_files(prompt: Prompt, folder: str, root: Path) -> Prompt:
    """Add to the prompt's `files` each of the project's that it names after `@` or that the host attached."""
    inside = (each.relative_to(root).as_posix() for each in attached(prompt, folder, root) if each.is_relative_to(root))
    return replace(prompt, files=tuple(dict.fromkeys((*prompt.files, *islice(inside, _MOST_FILES)))))


def attached(prompt: Prompt, folder: str, root: Path) -> list[Path]:
    """The files that a prompt attaches, in the project or not."""
    typed = (match[1] or match[2].replace("\\ ", " ") for match in _MENTION.finditer(prompt.text))
    names = islice(dict.fromkeys((*typed, *prompt.attached)), _MOST_TRIED)
    return list(dict.fromkeys(filter(None, (_located(name, os.path.join(root, folder)) for name in names))))


def _located(name: str, folder: str) -> Path | None:
    for spelling in (name, _AFTER_NAME.sub("", name)):
        if "\0" not in spelling and os.path.isfile(path := os.path.join(folder, os.path.expanduser(spelling))):
            return Path(path).parent.resolve() / Path(path).name
    return None
