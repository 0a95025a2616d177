"""nDCG@10 of `Knowledge.search`, beside each of its two signals alone."""

import math
import os
from statistics import mean

from common import arguments, embedded, questions, scratch, table, write_corpus

from cuecard import Knowledge
from cuecard.index import rank
from cuecard.workspace import FOR_PEOPLE, Workspace


def ndcg(asked, search):
    def gain(places):
        return sum(1 / math.log2(place + 2) for place in places)

    def score(row):
        found = search(row["text"])[:10]
        ideal = gain(range(min(len(row["relevant"]), 10)))
        return gain(place for place, note in enumerate(found) if note in row["relevant"]) / ideal

    return 100 * mean(map(score, asked))


def through_the_api(knowledge):
    return lambda text: [hit.id for hit in knowledge.search(text)]


def keywords_only(vault, asked):
    os.environ["CUECARD_MODEL"] = "none"
    try:
        with Knowledge.open(vault=vault) as knowledge:
            return ndcg(asked, through_the_api(knowledge))
    finally:
        del os.environ["CUECARD_MODEL"]


def model_only(vault, asked):
    """The product has no such mode, so this baseline alone reaches inside: a note is its best passage's cosine."""
    workspace = Workspace(vault, os.environ, lone_vault=True)
    workspace.configure().index.refresh()
    workspace.configure().index.embed_all(None)
    with workspace.current(FOR_PEOPLE) as view:

        def search(text):
            scores = rank.by_note(view.index.corpus, rank.Signals.measure(view.index, text).similarity((1, 0, 0)))
            return [entry.content.id for entry in rank.best_first(view.index, scores, scores > -1, 10)]

        result = ndcg(asked, search)
    workspace.close()
    return result


def measure(data, name, folder, file):
    vault, asked = write_corpus(data, name, folder, file), questions(data, name)
    with embedded(vault) as knowledge:
        notes, fused = len(knowledge.notes()), ndcg(asked, through_the_api(knowledge))
    return notes, len(asked), keywords_only(vault, asked), model_only(vault, asked), fused


def main():
    parser = arguments(__doc__)
    parser.add_argument("--full", action="store_true", help="also all 2,757 AWS pages, which take long to embed")
    given = parser.parse_args()
    sets = [("awsdocs", "corpus.jsonl.gz"), ("mtrag-cloud", "corpus.jsonl.gz")]
    sets += [("awsdocs", "corpus_full.jsonl.gz")] * given.full
    with scratch(given.home) as folder:
        table(
            ("Set", "Notes", "Questions", "BM25 only", "MiniLM only", "cuecard"),
            ((name, *measure(given.data, name, folder / f"{name}-{file}", file)) for name, file in sets),
        )


if __name__ == "__main__":
    main()
