"""Describe a note in its own words: a sentence of its own, then what else it holds.

A description that only names things, or had little to go on, is marked as worth rewriting.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from cuecard.index.terms import terms
from cuecard.system.phrases import shortened
from cuecard.upkeep.split import prose, topics
from cuecard.upkeep.split.document import Document, Piece
from cuecard.upkeep.split.groups import Cut
from cuecard.upkeep.split.topics import Topic

_CHARACTERS = 190
_MOST_LISTED = 6
_PROSE = ("Paragraph", "BlockQuote")
_NO_LEAD = re.compile(
    r"this (?:file|document) provides|^(?:see|for example|e\.g|source|this is|that|it|they|also|then)\b|://|^[\[|]",
    re.I,
)
_DANGLES = re.compile(r"\b(?:the following|below|above|(?:this|these) \w+$|(?:to|with|by|are|is|for|use|run|must)$)")
_OCCASION = re.compile(r"(?:if|when|before|after) [^,]*$", re.IGNORECASE)
_UP_TO_URL = re.compile(r"^.{0,80}?://\S+ ")
_LANGUAGE = re.compile(r"(?:```|~~~)[`~ ]*([\w+#]*)")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z]{2,20}(?:[._][A-Za-z]{2,20}){1,3}|(?:[A-Z][a-z]{1,15}){2,4})\b")
_SHELL = re.compile(r"(?:ba|z|power)?sh|shell|console")


def describe(document: Document, cut: Cut, title: str) -> tuple[str, bool]:
    """Return a note's description, and whether it is good enough to need no rewriting."""
    return _Describer(document, cut, title).description()


class _Describer:
    def __init__(self, document: Document, cut: Cut, title: str) -> None:
        self._document, self._cut, self._known = document, cut, set(terms(title))
        self._pieces = [piece for unit in cut.units for piece in unit.pieces]
        self._fences = [piece for piece in self._pieces if not document.is_prose(piece)]
        self._topics = topics.by_section(document, cut.units)
        self._limit = _CHARACTERS * 2 // 3 if prose.is_unspaced(title) else _CHARACTERS

    def description(self) -> tuple[str, bool]:
        if lead := self._lead():
            text = self._after(lead)
            return text, len(text) > self._limit // 5 and (text != lead or self._cut.size < 1200)
        if text := self._by_shape():
            return text, True
        if (fact := self._fact()) and (text := self._after(fact)) != fact:  # alone, it would pass for the whole
            return text, True
        return self._for_want_of_better(), False

    def _lead(self) -> str:
        """The first sentence, if it can stand alone and speaks for the whole note."""
        units = self._cut.units
        first, openers = units[0], [piece for unit in units for piece in unit.pieces[:1]]
        if not first.pieces or first.section not in units[-1].section.path or first.kinds[0] not in _PROSE:
            return ""
        labels = topics.bold_labels(self._document, openers)
        if len(labels) > 2 and topics.bold_labels(self._document, openers[:1]):
            return ""  # it is one of several equals
        sentences = (each for piece in openers[:2] if piece.kind in _PROSE for each in self._sentences(piece))
        return self._standing_alone(next(sentences, ""), self._limit)

    def _fact(self) -> str:
        """A sentence from near the start that says enough, for a note with no lead sentence."""
        pieces = [piece for unit in self._cut.units for piece in unit.outermost][:4]
        firsts = (next(self._sentences(piece), "") for piece in pieces if piece.kind in (*_PROSE, "Item"))
        found = (self._standing_alone(each, self._limit * 2 // 3) for each in firsts if not each.endswith((":", "：")))
        return next((each for each in found if len(each.split()) >= 6 or prose.is_unspaced(each)), "")

    def _sentences(self, piece: Piece) -> Iterator[str]:
        text = _UP_TO_URL.sub("", self._document.words(piece)) if self._document.is_prose(piece) else ""
        return (each for each in prose.sentences(text) if not _NO_LEAD.search(each))

    def _standing_alone(self, sentence: str, limit: int) -> str:
        is_label, sentence = sentence.endswith((":", "：")), topics.VERDICT.sub("", sentence).strip(":： ")
        if len(sentence) > limit * 2 // 3:
            sentence = prose.ASIDE.sub("", sentence)
        if len(sentence) > limit:
            sentence = re.split(r" [—–] |; |: |, (?:so|which) |，", sentence)[0]
        sentence = re.sub(r",? (?:as follows|like this|such as|including|for example|e\.g\.)$", "", sentence)
        is_telling = len(set(terms(prose.ASIDE.sub("", sentence))) - self._known) >= (5 if is_label else 3)
        if not is_telling or len(sentence) > limit or _DANGLES.search(sentence):
            return ""
        return _sentence(f"What to do {_lowered(sentence)}" if is_label and _OCCASION.match(sentence) else sentence)

    def _after(self, sentence: str) -> str:
        """Extend a sentence with as many of the note's other topics as fit."""
        for frame, kinds in (("Also covers ", ("name", "term")), ("Also how to ", ("task",)), ("", ("clause",))):
            chosen = self._chosen(kinds, sentence, len(frame))
            if len(chosen) > 1 or any(topic.kind in ("term", "clause") for topic in chosen):
                return f"{sentence}{' ' if not prose.is_unspaced(sentence) else ''}{self._worded(frame, chosen, kinds)}"
        return sentence

    def _by_shape(self) -> str:
        """Describe a note that is plainly a folder tree, a table, a how-to, a list of rules or a reference."""
        every = [topic for own in self._topics for topic in own if set(terms(topic.text)) - self._known]
        fences = self._fences
        is_tree = self._mostly([each for each in fences if topics.TREE_ENTRY.search(self._document.safe(each))])
        is_script = self._mostly([each for each in fences if _SHELL.fullmatch(self._language(each))])

        def share(kind: str) -> float:
            return sum(topic.kind == kind for topic in every) / max(len(every), 1)

        for applies, frame, kinds, least in (
            (is_tree, "Where things are: ", ("term",), 3),
            (columns := self._columns(), f"A table of {columns}: ", ("name", "term", "task"), 2),
            (share("task") >= (0.25 if is_script else 0.5), "How to ", ("task",), 2),
            (is_script, "Commands for ", ("name",), 2),
            (share("clause") >= 0.4, "", ("clause",), 2),
            (share("term") >= 0.6 and len(self._chosen(("name",), "", 0)) < 4, "Explains ", ("term",), 3),
        ):
            if applies and len(chosen := self._chosen(kinds, "", len(frame))) >= least:
                return self._worded(frame, chosen, kinds)
        return ""

    def _for_want_of_better(self) -> str:
        fences = self._fences
        language = next(filter(None, map(self._language, fences)), "")
        example = f"A code example ({language})" if language else "A code example"
        frame = f"{example} for " if self._mostly(fences) else "Covers "
        kinds = ("name", "term", "task")
        if len(chosen := self._chosen(kinds, "", len(frame))) > 1:
            return self._worded(frame, chosen, kinds)
        words = " ".join(self._document.words(piece) for piece in self._pieces if self._document.is_prose(piece))
        if self._mostly(fences) or not words:
            used = Counter(_IDENTIFIER.findall(re.sub(r"://\S+", "", "\n".join(map(self._document.safe, fences)))))
            names = prose.listed([f"`{name}`" for name, _ in used.most_common(4)])
            return f"{example}{' that uses ' if names else ''}{names}." if fences else "Has no text to describe."
        return shortened(_UP_TO_URL.sub("", words), self._limit)

    def _chosen(self, kinds: tuple[str, ...], said: str, taken: int) -> list[Topic]:
        """Choose the topics that fit, from each section in turn so that all are covered. Return them in order."""
        lists = [[topic for topic in own if topic.kind in kinds] for own in self._topics]
        known, room = self._known | set(terms(said)), self._limit - len(said) - taken
        chosen: list[Topic] = []
        for topic in (topic for turn in zip_longest(*lists) for topic in turn if topic):
            words = set(terms(topic.text))
            is_new = len(words - known) > (len(words) // 3 if topic.kind == "clause" else 0)
            if is_new and len(topic.text) + 2 <= room and len(chosen) < _MOST_LISTED:
                chosen.append(topic)
                known |= words
                room -= len(topic.text) + 2
        return list(dict.fromkeys(topic for own in lists for topic in own if topic in chosen))

    def _worded(self, frame: str, chosen: list[Topic], kinds: tuple[str, ...]) -> str:
        texts = [_lowered(topic.text) if topic.kind == "task" else topic.text for topic in chosen]
        if prose.is_unspaced("".join(texts)):
            return f"{'、'.join(texts)}。"
        if not frame:
            return " ".join(map(_sentence, texts))
        is_sample = sum(topic.kind in kinds for own in self._topics for topic in own) > len(chosen) + 3
        if any(", " in text for text in texts):
            return f"{frame}{'; '.join(texts)}{'; and more' if is_sample else ''}."
        return f"{frame}{', '.join(texts)} and more." if is_sample else f"{frame}{prose.listed(texts)}."

    def _columns(self) -> str:
        """The column names of the table that is most of the note. Empty without one."""
        rows = [piece for piece in self._pieces if piece.kind == "TableRow"]
        if not self._mostly(rows) or len({row.leads for row in rows}) > 1 or len(self._topics) > 1:
            return ""
        head = prose.cells(prose.masked(self._document.lines[rows[0].leads[-1].start]))
        columns = prose.listed([cell if cell.isupper() else cell.lower() for cell in head if cell])
        return columns if len(columns) <= 50 else ""

    def _mostly(self, pieces: list[Piece]) -> bool:
        return 5 * sum(self._document.size(piece.lines) for piece in pieces) > 3 * self._cut.size

    def _language(self, fence: Piece) -> str:
        match = _LANGUAGE.search(self._document.safe(fence))
        return match[1] if match else ""


def _sentence(text: str) -> str:
    stop = "" if text.endswith((".", "!", "?", "。")) else "。" if prose.is_unspaced(text) else "."
    return prose.capitalised(text) + stop


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:] if text[1:2].islower() else text
