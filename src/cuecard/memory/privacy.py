"""What is taken out of captured text before it is stored, and which files' content is never captured."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from cuecard.memory import made_up, personal_numbers, random_strings, records, secret_files
from cuecard.memory.secret_files import is_secret_file as is_secret_file
from cuecard.system import redaction
from cuecard.system.files import printable
from cuecard.system.patterns import regex

_COLOUR = regex(r"\x1b\[[0-9;]*[mK]|\0")
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<= -[a-zP]))"  # also after an escape, or an option such as `-p`
_VARIABLE = regex(r"[a-z]\w*_[a-z]+|(?i:\w*(?:password|token|key|secret)\d)")
_MOST_REMEMBERED = 100
_LONGEST_PASSWORD = 64
_OPEN_SPAN = regex(r"(?is)(?<!`)<private>(?!\[masked\]</private>|\W{0,3}</private>).*")
# How grep and diffs say which file a line is from.
_QUOTED_FILE = regex(r"^(?:(?:\+\+\+ b/|--- a/|==> )(\S{1,300})|([^\s:]{1,300}):)", re.MULTILINE)


def quotes(output: str, is_barred: Callable[[str], bool]) -> bool:
    """Whether output shows lines of a barred file, as grep and diffs do without the command naming it."""
    return any(map(is_barred, quoted_names(output)))


def quoted_names(output: str) -> list[str]:
    return [*dict.fromkeys(whole or prefix for whole, prefix in _QUOTED_FILE.findall(output))]


def masked(text: str, root: Path, folder: Path, files: Iterable[Path] = ()) -> str:
    """Mask secrets, private spans (closed or not), random strings, personal numbers and rows of CSV.

    The secret values in `files` and in the project's `.env` files are masked wherever they stand.
    """
    # Known values first: a rule that took the first word of a passphrase would leave the rest unrecognisable.
    text = _replaced(_COLOUR.sub("", printable(text)), secret_files.values(root, folder, files))
    found = redaction.mask(text, guess=True)
    text = _OPEN_SPAN.sub(f"<private>{redaction.MASK}</private>", found.text)
    seen = _passwords_seen(root)
    distinctive = (each for each in found.values if _is_distinctive(each) and not _VARIABLE.fullmatch(each))
    seen.extend(each for each in distinctive if each not in seen)
    text = _replaced(text, dict.fromkeys(seen.copy(), redaction.MASK))
    return made_up.masked(random_strings.masked(personal_numbers.masked(records.without_rows(text)), root))


def passwords_in(prompt: str) -> list[str]:
    """The short secrets that masking takes out of a prompt, but not those that are ordinary words in it too."""
    found = redaction.mask(prompt, guess=True)
    secrets = (value for kind, value in zip(found.kinds, found.values, strict=True) if kind != "private text")
    own = (each for each in secrets if len(each) <= _LONGEST_PASSWORD and not _VARIABLE.fullmatch(each))
    return [
        each for each in own if not secret_files.is_stock(each) and (_is_distinctive(each) or each not in found.text)
    ]


def _replaced(text: str, stand_ins: dict[str, str]) -> str:
    """Replace values by their stand-ins, longest first. A word or number is left where it is part of a longer one."""
    for value in sorted((each for each in stand_ins if each in text), key=len, reverse=True):
        pattern = re.escape(value) if _is_distinctive(value) else rf"{_WORD_START}{re.escape(value)}(?![A-Za-z0-9])"
        text = stand_ins[value].join(re.split(pattern, text))
    return text


@lru_cache(maxsize=32)
def _passwords_seen(_root: Path) -> deque[str]:
    """The project's recent passwords, in memory only. One from a prompt comes back unmarked in commands and answers."""
    return deque(maxlen=_MOST_REMEMBERED)


def _is_distinctive(value: str) -> bool:
    return 7 <= len(value) <= 200 and re.fullmatch(r"(?=.*[A-Za-z])(?=.*\d)\S+", value) is not None
