"""Read a query's last word as the start of a word, so that `obsid` finds Obsidian. Only searches do: no hook does."""

from collections.abc import Iterable
from dataclasses import replace

from cuecard.index import query as queries
from cuecard.index import terms
from cuecard.index.query import STOP_WORDS, Query
from cuecard.index.searchable import Searchable
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_LONGEST_QUERY = 200  # characters; a longer one was pasted
_MOST_COMPLETIONS = 32
_COMMONNESS = 1.5  # the power of how common a completion is, by which it is weighed
_LAST_WORD = regex(r"[^\W_]+\Z")
# Terms are stems, and `migrati` is already past that of `migration`. These let the stemmer see the word whole.
_ENDINGS = "ational izations ations ements ability ibility iveness fulness ously ally ence ance ible able ities ings"
_TAILS = [ending[at:] for ending in f"{_ENDINGS} ically ators izers ives ism ent ant ed".split() for at in range(8)]


@dataclass(frozen=True, slots=True)
class Completed:
    query: Query  # with the words that the last one may become, in its place
    leads: bool  # its hits come before those of the text as it stands


def completed(index: Searchable, text: str, *, is_typing: bool) -> Completed | None:
    """The other reading of a text, if it has one. Unless it is still being typed, a word that a note has is whole."""
    last = _LAST_WORD.search(text) if len(text) <= _LONGEST_QUERY else None
    if last is None or not (analysed := terms.analyse(last[0])):
        return None
    (stem, word), corpus, embedder = analysed[0], index.corpus, index.embedder
    if len(word) < 2 or terms.is_unspaced(word):
        return None
    is_whole = word in STOP_WORDS or bool(corpus.counts([stem]))
    if not is_typing and (is_whole or len(word) < 3 or not word.isalpha()):
        return None
    longer = {*corpus.starting_with(word), *terms.stems([word + tail for tail in _TAILS])} - {stem}
    if not (weights := _weights(corpus.counts(_plain(longer)))):
        return None
    # Half a word means nothing to the model, so only the words before it are embedded.
    rest = queries.parse(text[: last.start()], corpus, embedder)
    rest = queries.parse("", corpus, embedder) if rest.only_stop_words else rest
    words = dict.fromkeys(weights, f"{word}…") | rest.words
    query = replace(rest, text=queries.gist(text), weights=weights | rest.weights, words=words, only_stop_words=False)
    may_be_whole = not is_typing and embedder is not None and embedder.pieces(word) == 1
    return Completed(query, leads=not (is_whole or may_be_whole))


def _plain(found: Iterable[str]) -> list[str]:
    return [term for term in found if not terms.is_compound(term)]


def _weights(counts: dict[str, int]) -> dict[str, float]:
    """The commonest terms. Here a rare one is the less likely to be meant, which outweighs what its rarity scores."""
    kept = sorted(counts, key=lambda term: (-counts[term], term))[:_MOST_COMPLETIONS]
    return {term: (counts[term] / counts[kept[0]]) ** _COMMONNESS for term in kept}
