"""How the templates write numbers, times and snippets."""

import re
from collections.abc import Callable
from datetime import datetime

from markupsafe import Markup, escape

from cuecard.index.query import STOP_WORDS
from cuecard.index.terms import terms
from cuecard.system.phrases import counted, shortened

_MARKUP = (
    (re.compile(r"""\[[^\[\]]+\]: \S*[/.#]\S*(?: (?:'[^']*'?|"[^"]*"?))?"""), ""),  # a link's definition
    (re.compile(r"<(https?://[^\s<>]*)>"), r"\1"),
    (re.compile(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]"), r"\1"),
    (re.compile(r"!?\[([^\[\]]*)\]\([^()]*(?:\)|$)"), r"\1"),
    (re.compile(r"```+\w*|`|\*\*|(?<!\S)#{1,6} |^[-*>] (?:\[.\] )?|\|?(?: ?:?-{3,}:? ?\|)+"), ""),
)


def figure(number: float) -> str:
    return f"{round(number):,}".replace("-", "−")


def moment(iso: str, form: str = "%d %b %Y, %H:%M") -> Markup:
    """In this machine's time zone, which is its user's."""
    try:
        local = datetime.fromisoformat(iso).astimezone()
    except (ValueError, OverflowError, OSError):
        return escape(iso)
    return Markup('<time datetime="{}">{}</time>').format(iso, local.strftime(form))


def unmarked(snippet: str) -> str:
    """A snippet starts and stops anywhere, so it cannot be parsed: the commonest markup is just dropped."""
    for pattern, kept in _MARKUP:
        snippet = pattern.sub(kept, snippet)
    return snippet.strip()


def highlighted(text: str, query: str) -> Markup:
    """With a mark on each word that search takes for one of the query's."""
    wanted = set(terms(" ".join(word for word in query[:500].split() if word.lower() not in STOP_WORDS)))
    return Markup().join(
        Markup("<mark>{}</mark>").format(part) if wanted and wanted.intersection(terms(part)) else escape(part)
        for part in re.split(r"(\w+)", text)
    )


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def repeats(text: str, title: str) -> bool:
    """A short note is often its own title and description."""
    return text.strip().rstrip(".") == title.rstrip(".")


def with_code(message: str) -> Markup:
    """Messages are written for a terminal, with commands in backticks."""
    parts = re.split(r"`([^`\n]+)`", message)
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


FILTERS: dict[str, Callable[..., object]] = {
    each.__name__: each
    for each in (figure, counted, shortened, moment, unmarked, highlighted, sentence, repeats, with_code)
}
