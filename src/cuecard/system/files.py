"""Reading text as people save it, and writing files so that a crash leaves the old bytes or the new."""

import hashlib
import os
import re
import secrets
import stat
import sys
import time
from codecs import BOM_UTF8
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.system.classes import dataclass

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_IN_USE_SECONDS = 2
# Latin-1 takes the five bytes that Windows-1252 lacks, so every file decodes and encodes again to the same bytes.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}
HAS_NULS = "holds zero bytes, so it is not read: it is not text, or is UTF-16 with no byte order mark. Save it as UTF-8"


@dataclass(frozen=True, slots=True)
class Decoded:
    """A file's text with its line ends intact, and how it was stored."""

    text: str
    encoding: str
    mark: bytes  # the byte order mark

    @property
    def is_guess(self) -> bool:
        return not self.encoding.startswith("utf")

    @property
    def is_garbled(self) -> bool:
        """Whether the guess is plainly wrong: the file is mostly UTF-8, or has a run that no Western word has."""
        if not self.is_guess:
            return False
        stored = self.text.encode(self.encoding)
        beyond_ascii = re.sub(r"[\0-\x7f]+", "", stored.decode("utf-8", "replace"))
        return 2 * beyond_ascii.count("\ufffd") <= len(beyond_ascii) or bool(re.search(rb"[\x80-\xff]{6}", stored))

    @property
    def notice(self) -> str:
        """The warning for a file that was not UTF-8. Empty for one that was."""
        if self.is_garbled:
            return "is not UTF-8 throughout, so characters beyond ASCII are garbled. Save it as UTF-8"
        return "" if self.encoding == "utf-8" else f"is not UTF-8, and was read as {self.encoding}. Save it as UTF-8"

    def encode(self, text: str, path: Path) -> bytes:
        """Encode new text for the file at `path` with the old text's encoding and byte order mark."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise CuecardError(
                f"{path}: is saved as {self.encoding.title()}, which has no {error.object[error.start]!r}. "
                "Save the file as UTF-8, or leave that character out."
            ) from error


def decode(data: bytes) -> Decoded:
    """Decode UTF-8, or UTF-16 or UTF-32 with a byte order mark, or else Windows-1252."""
    with suppress(UnicodeDecodeError):  # nearly every file, which is spared the slow import below
        return Decoded(data.decode("utf-8-sig"), "utf-8", BOM_UTF8 if data.startswith(BOM_UTF8) else b"")
    from bs4.dammit import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=_ENCODINGS)
    return Decoded(read.unicode_markup or "", str(read.original_encoding), data[: len(data) - len(read.markup)])


def decode_text(data: bytes, path: Path) -> Decoded:
    """Decode a file as `decode` does, but refuse one that is not text."""
    decoded = decode(data)
    if "\0" in decoded.text.rstrip("\x1a\0"):
        raise CuecardError(f"{path}: {HAS_NULS}.")
    return decoded


def plain_lines(text: str) -> str:
    """Change line ends to `\\n`, and drop the marks that old editors leave at either end of a text."""
    return re.sub(r"\r\r\n|\r\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a\0"))


def line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def printable(text: str) -> str:
    """Text that UTF-8 can carry: stray bytes of a file name or argument are read as Windows-1252."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.translate(_STRAY_BYTES).encode("utf-8", "replace").decode("utf-8")
    return text


@lru_cache(maxsize=1024)
def path_of(*parts: str | Path) -> Path:
    """`Path(*parts)`, made once. Every call looks at the same few files, and parsing their paths costs more."""
    return Path(*parts)


def is_inside(path: Path, root: Path) -> bool:
    """Whether a path really leads inside the project. `.git` does not count: git runs what some of its files say."""
    return _lies_in(os.path.realpath(path), root)


@lru_cache(maxsize=256)
def _lies_in(real: str, root: Path) -> bool:
    return (path := Path(real)).is_relative_to(root) and ".git" not in map(str.lower, path.relative_to(root).parts)


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def revision_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def replace(source: str | Path, target: Path) -> None:
    """Rename over `target`, retrying on Windows, which refuses while an indexer, scanner or daemon has a file open."""
    give_up = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return os.replace(source, target)
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > give_up:
                raise
            time.sleep(0.01)


def exchange(one: str | Path, other: Path) -> bool:
    """Swap two files' names in one step. False, with nothing done, where the system or the file system cannot."""
    if sys.platform == "linux":
        import ctypes

        sys.audit("os.rename", one, other, -1, -1)
        if swap := getattr(ctypes.CDLL(None), "renameat2", None):
            return not swap(_AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other), _RENAME_EXCHANGE)
    return False


def write_atomically(path: Path, data: bytes) -> None:
    """Replace or create a file in one step, keeping its permissions. A symlink stays one."""
    path = Path(os.path.realpath(path))
    temporary = path.with_name(f".cuecard-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                temporary.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
