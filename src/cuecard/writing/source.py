"""A note's text for editing. Positions count `\\n` line ends; every byte outside a splice stays as it was."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.files import Decoded, decode, printable
from cuecard.notes import frontmatter
from cuecard.writing.differences import Splice as Splice
from cuecard.writing.differences import narrowed

_LINE_END = re.compile(r"\r\r\n|\r\n?")
_TRAILING_JUNK = "\x1a\0"


class Source:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        self._stored = stored = decode(data)
        if not stored.exact:
            if stored.encoding != "utf-8":
                raise CuecardError(f"{path}: is damaged {stored.encoding}, so it is not edited. Save it as UTF-8.")
            self._stored = Decoded(data[len(stored.mark) :].decode("utf-8", "surrogateescape"), "utf-8", stored.mark)
        raw = self._stored.text
        self._skipped = len(raw) - len(raw.lstrip("\ufeff"))
        raw = raw[self._skipped :].rstrip(_TRAILING_JUNK)
        self._breaks: list[int] = []  # where each line end that is not `\n` stands in `text`
        self._extra = [0]  # how many characters the text has lost before each
        for match in _LINE_END.finditer(raw):
            self._breaks.append(match.start() - self._extra[-1])
            self._extra.append(self._extra[-1] + len(match[0]) - 1)
        plain = _LINE_END.sub("\n", raw)
        # A stray byte stands as one character that parsers accept, and for a person as the one that it likely means.
        self.text, self.readable = re.sub("[\udc80-\udcff]", "\ufffd", plain), printable(plain)
        first = _LINE_END.search(raw)
        self._newline = first[0] if first and 2 * len(self._breaks) >= self.text.count("\n") else "\n"
        self._is_uniform = stored.exact and self.text.replace("\n", self._newline) == raw
        self.front = frontmatter.parse(self.text)

    @property
    def body(self) -> str:
        return self.text[self.front.end :]

    def spliced(self, splices: Iterable[Splice]) -> "Source":
        raw, parts, at = self._stored.text, [], 0
        if not self._is_uniform:  # text that is only written again would lose its own line ends and stray bytes
            splices = [part for splice in splices for part in narrowed(self.readable, splice)]
        for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
            parts += [raw[at : self._raw(splice.start)], splice.text.replace("\n", self._newline)]
            at = self._raw(splice.end)
        if not parts:
            return self
        text = _joined([*parts, raw[at:]])
        try:
            if self._stored.encoding == "utf-8":
                return Source(self.path, self._stored.mark + text.encode("utf-8", "surrogateescape"))
            return Source(self.path, self._stored.encode(text))
        except UnicodeEncodeError as error:
            raise CuecardError(
                f"{self.path}: is saved as Windows-1252, which has no {error.object[error.start]!r}. "
                "Save the file as UTF-8, or leave that character out."
            ) from error

    def _raw(self, position: int) -> int:
        return self._skipped + position + self._extra[bisect_left(self._breaks, position)]


def _joined(parts: list[str]) -> str:
    """A lone CR that comes to stand before another line end gets an LF, or the two would read as one."""
    kept = [part for part in parts if part]
    for at in reversed(range(len(kept) - 1)):
        if kept[at + 1].startswith(("\n", "\r\n")):
            bare = kept[at].rstrip("\r")
            kept[at] = bare + "\r\n" * (len(kept[at]) - len(bare))
    return "".join(kept)


def lines_of(text: str) -> str:
    """Text from a caller, with `\\n` line ends and no blank lines around it."""
    return re.sub(r"\A(?:[^\S\n]*\n)+", "", _LINE_END.sub("\n", text).replace("\0", "")).rstrip()
