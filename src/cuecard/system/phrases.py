"""How long a text is, and how a count, a long text and a path are put in a message."""

from pathlib import Path

BYTES_PER_TOKEN = 4


def size(text: str) -> int:
    return len(text.encode())


def tokens(text: str) -> int:
    return -(-size(text) // BYTES_PER_TOKEN)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' if number != 1 else ''}"


def shortened(text: str, limit: int) -> str:
    """Put text on one line and cut it to `limit`, at a word unless that loses most of it, as in unspaced scripts."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    head = text[:limit]
    return (head.rsplit(" ", 1)[0] if " " in head[limit // 2 :] else head) + "…"


def ends_of(text: str, length: int = 32_000) -> str:
    """So many characters from each end of a long text. By default that is more than a host shows its model."""
    return f"{text[:length]}\n{text[-length:]}" if len(text) > 2 * length else text


def path_from(folder: Path, path: Path, outside: str = "") -> str:
    """The path relative to the folder. If it is not in there, `outside` or else the whole path."""
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else outside or str(path)
