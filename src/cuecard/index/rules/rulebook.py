"""The passages of one vault as possible rules, with what is known of each before any event."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from cuecard.index import parts
from cuecard.index.corpus import Corpus
from cuecard.index.embedder import READABLE, Array, Embedder
from cuecard.index.entry import Entry, analyse
from cuecard.index.passages import LABEL, is_apparatus, is_heading
from cuecard.index.rules import kinds, traits
from cuecard.index.rules.traits import Traits
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex
from cuecard.system.project import Mount

Rows = Mapping[str, list[int]]  # the passages that have each key

_USUAL_RULES = 50  # passages that are worded as rules, in an instruction file
_FEWEST_RULES = 20
_USUAL_BYTES = 200  # of a passage
_WRAPPER_BYTES = 40  # that a passage adds to a delivery, besides its text
_NEIGHBOUR_BYTES = 400
_SECTION_BYTES = 300
_PROCEDURE_BYTES = 500
_MOSTLY = 0.5
_FEW_RULES = 0.4
_LIKE_RULES = 0.7
_TITLE = regex(r"\A# .*")
_BARE_LABEL = regex(r"\*\*(?:\w+\*\*|[^*\n]{1,60}(?::\*\*|\*\*:))")
_CONTENTS = regex(r"(?:[\s*+-]*(?:\d[\d.)]* )?\[[^\]\n]+\]\([^()\s#]*#[^()\s]*\))+")
_LINK_TARGET = regex(r"(?<=\]\()[^()\s]*")


@dataclass(frozen=True, slots=True)
class Stub:
    """What the instruction files that a rulebook's notes were split from still say."""

    has: Array  # which passages. A stub repeats some items of lists that moved
    checks: frozenset[str] = frozenset()  # the kinds that it has a command for


class Rulebook:
    """Every array has one value for each passage. Its statistics are its own, so no other vault changes a score."""

    def __init__(
        self,
        notes: Mapping[Entry, Array | None],
        embedder: Embedder | None,
        exists: Callable[[str], bool],
        passages_in_all: int = 0,
        earlier: "Rulebook | None" = None,
    ) -> None:
        """Take each note with its vectors, if it has any yet. `exists` says whether the project has a path.

        `passages_in_all` counts those of notes that were left out too. An `earlier` rulebook lends what it has read.
        """
        self.notes = list(notes)
        self.passages = [(entry, passage) for entry in notes for passage in entry.analysis.passages]
        self.corpus = Corpus()
        self.corpus.add([entry.analysis.bag for entry in notes])
        self.rows = {entry: self.corpus.passages_of(number) for number, entry in enumerate(notes)}
        self.traits: list[Traits] = [each for entry in notes for each in _traits(entry, earlier)]
        self.is_part = self._each(parts.is_part(entry) for entry, _ in self.passages)
        self._origins = set(filter(None, map(parts.origin, notes)))
        self._stub = dict[str, str](), Stub(np.zeros(len(self), bool))
        self.has_text = self._each(_says_something(own.text(each)) for own, each in self.passages)
        self.kinds = self._kinds(notes, embedder)
        places = [(entry, passage.headings, passage == LABEL) for entry, passage in self.passages]
        opens = self._each(before != place for before, place in pairwise([None, *places]))
        self._sections, self._section_starts = np.cumsum(opens) - 1, np.flatnonzero(opens)

        # What the passages name.
        self.by_path = _rows(each.paths for each in self.traits)
        self.by_command = _rows(each.commands for each in self.traits)
        self.by_heading_term = _rows(each.heading_terms for each in self.traits)
        self.by_code_term = _rows(each.code_terms for each in self.traits)
        self.by_snippet = _rows(each.snippets for each in self.traits)
        self.by_purpose = _rows(each.purposes for each in self.traits)
        self.by_headed_purpose = _rows(each.headed_purposes for each in self.traits)
        self.by_moment = _rows(each.moments for each in self.traits)
        self.by_check = _rows(each.checks for each in self.traits)
        self.by_shunned = _rows(each.shunned for each in self.traits)
        self.by_language = _rows(self._languages())
        self.has_language = self.marked(self.by_language, self.by_language)
        self.is_bound_to_language = self._each(each.is_bound_to_language for each in self.traits)
        # A page that a rule links to is not what the rule is about.
        real = (path for path in self.by_path if not path.endswith(".md") and exists(path))
        self.names_real_path = self.marked(self.by_path, real)
        self.is_bound_to_folder = self._each(any(map(exists, each.headed_folders)) for each in self.traits)

        self.lengths = np.array([each.end - each.start for _, each in self.passages])
        leads = np.array([sum(end - start for start, end in each.leads) for _, each in self.passages])
        self.log_costs = np.log((self.lengths + leads / 2 + _WRAPPER_BYTES) / _USUAL_BYTES)
        self.is_rule = self._each(each.is_rule for each in self.traits)
        self.sets_condition = opens & self._each(each.has_condition for each in self.traits)  # of its section
        self._in_guide = self._guides()
        scale = max(passages_in_all / max(len(self), 1), 1)
        counted = (entry for entry in notes if scale == 1 or self._in_guide[self.rows[entry].start])
        self.bytes = sum(len(entry.content.body) for entry in counted)
        self.standing = self._standing(opens, scale)

        # What decides whether a passage can be meant for an occasion, whatever its score.
        by_section = np.array([self._mean_in_section(share) for share in self.kinds.values()])
        is_other = by_section.argmax(axis=0) == kinds.KINDS.index("not_software")
        is_plain = ~(
            self.is_rule | self.standing["advises"] | self.standing["when_changing"] | self.standing["gives_check"]
        )
        is_step = self.marked(self.by_moment, self.by_moment)
        self.only_describes = is_plain & ~is_step & (self.kinds["description"] + self.kinds["setting_up"] > _MOSTLY)
        self.is_documentation = self._documentation()
        self.is_not_software = is_other & ~(self.has_language | self.names_real_path | is_step)
        names_tests = self.marked(self.by_command, (pair for pair in self.by_command if "test" in pair))
        self.runs_tests = names_tests & self.standing["gives_check"] & (self.kinds["running"] > 1 / len(self.kinds))
        is_routine = self.standing["for_every_change"] | self.standing["gives_check"]
        self.follows_edits = is_routine & (self.kinds["finishing"] + self.kinds["running"] > _MOSTLY)

    def __len__(self) -> int:
        return len(self.passages)

    def marked(self, rows: Rows, keys: Iterable[str]) -> Array:
        """Which passages are listed under any of these keys."""
        marks = np.zeros(len(self), bool)
        marks[[row for key in keys for row in rows.get(key, ())]] = True
        return marks

    def best_in_section(self, values: Array) -> Array:
        best: Array = np.maximum.reduceat(values, self._section_starts)[self._sections]
        return best

    def section_of(self, row: int, most_bytes: float = math.inf) -> list[int]:
        """The passages of its section, or none if they have more bytes than that."""
        section: list[int] = np.flatnonzero(self._sections == self._sections[row]).tolist()
        return section if self.lengths[section].sum() <= most_bytes else []

    def whole_rule(self, row: int) -> list[int]:
        """The passage with what it needs to make sense, where that is short.

        A very short section stays whole, and so do a procedure and the list of cases in which an order holds.
        """
        own, section = self.traits[row], self.section_of(row)
        if self.lengths[section].sum() <= _SECTION_BYTES:
            return section
        items = [at for at in section if self.passages[at][1].leads == self.passages[row][1].leads]
        items = [at for at in items if own.completes_lead or (own.is_step and self.traits[at].is_step)]
        near = self._leans_on(row, section)
        further = (at + 1 for at in near if self.traits[at].announces and at + 1 in section)
        neighbours = (at for at in (*near, *further) if self.lengths[at] <= _NEIGHBOUR_BYTES)
        return [row, *neighbours, *(items if self.lengths[items].sum() <= _PROCEDURE_BYTES else ())]

    def _leans_on(self, row: int, section: list[int]) -> list[int]:
        """The one before if it refers back or is announced, and the next if it ends in a colon.

        A step or a table's row needs the paragraph that opens its section, and so does a paragraph if that one says
        when the section applies.
        """
        own, first = self.traits[row], self.traits[section[0]]
        is_paragraph, opens = (each.signs.isdisjoint(("list_item", "table_row", "fence")) for each in (own, first))
        is_conditional = is_paragraph and first.has_condition and not own.has_condition
        is_announced = self.traits[row - 1].announces and "list_item" not in own.signs
        wanted = [
            *([row - 1] if own.refers_back or is_announced else []),
            *([row + 1] if own.announces else []),
            *(section[:1] if opens and (own.is_step or "table_row" in own.signs or is_conditional) else []),
        ]
        return [at for at in wanted if at in section]

    def stub(self, root: Path, planned: Mapping[Path, str]) -> Stub:
        """What the project's instruction files say now, or as `planned`."""
        stubs = {origin: planned.get(root / origin) or parts.stub_of(origin, root) for origin in self._origins}
        if stubs != self._stub[0]:
            said = {origin: without_targets(text) for origin, text in stubs.items()}
            has = self._each(is_said(own.text(each), said.get(parts.origin(own), "")) for own, each in self.passages)
            self._stub = stubs, Stub(has, traits.checks_in(traits.code_of("\n".join(stubs.values()))))
        return self._stub[1]

    def _mean_in_section(self, values: Array) -> Array:
        mean: Array = (np.bincount(self._sections, values) / np.bincount(self._sections))[self._sections]
        return mean

    def _each(self, flags: Iterable[bool]) -> Array:
        return np.fromiter(flags, bool, len(self))

    def _kinds(self, notes: Mapping[Entry, Array | None], embedder: Embedder | None) -> dict[str, Array]:
        """How likely each passage is of each kind. Where the model cannot read it, every kind is as likely."""
        shares = np.full((len(self), len(kinds.KINDS)), 1 / len(kinds.KINDS), np.float32)
        for number, (entry, vectors) in enumerate(notes.items()):
            if vectors is not None and embedder is not None:
                fluency = entry.fluency(embedder, vectors)
                self.corpus.set_vectors(number, vectors, fluency)
                is_read = fluency >= READABLE
                shares[self.rows[entry]][is_read] = kinds.shares(vectors[is_read], embedder)
        return dict(zip(kinds.KINDS, shares.T, strict=True))

    def _languages(self) -> list[Iterable[str]]:
        """For each passage, the languages that it or its headings name, or else those of the rest of its section."""
        sections, in_section = self._sections.tolist(), defaultdict[int, set[str]](set)
        for section, own in zip(sections, self.traits, strict=True):
            in_section[section] |= own.languages
        return [own.languages or in_section[section] for section, own in zip(sections, self.traits, strict=True)]

    def _guides(self) -> Array:
        """Which passages are of a note that was split from an instruction file, or is mostly rules."""
        like_rules = 1 - sum(self.kinds[kind] for kind in ("description", "setting_up", "releasing", "not_software"))
        excess = np.array([self.is_rule - _MOSTLY, like_rules - _LIKE_RULES])
        by_note = np.add.reduceat(excess, self.corpus.note_starts, axis=1)
        in_guide: Array = (by_note.min(axis=0) >= 0)[self.corpus.note_of] | self.is_part
        return in_guide

    def _documentation(self) -> Array:
        """Which passages give no orders. In a mounted folder that is mostly description, only its pages of rules do."""
        if not (len(self) and self.notes[0].mount.is_added and self.is_rule.mean() < _FEW_RULES):
            return np.zeros(len(self), bool)
        binding = np.add.reduceat(self.standing["binding_words"] - _FEW_RULES, self.corpus.note_starts)
        is_example = (self.standing["fence"] | self.standing["table_row"]) & ~self.marked(self.by_check, self.by_check)
        is_documentation: Array = is_example | ~(self._in_guide | (binding >= 0)[self.corpus.note_of])
        return is_documentation

    def _standing(self, opens: Array, scale: float) -> dict[str, Array]:
        """The features that do not depend on the event. The vault is `scale` times as large as the rulebook."""
        signs = {name: self._each(name in each.signs for each in self.traits) for name in traits.SIGNS}
        is_rule, in_guide = self.is_rule, self._in_guide

        def total(values: Array) -> Array:
            """How much of this a passage competes with. Pages of description do not count against a note of rules."""
            totals: Array = np.where(in_guide & (scale > 1), values[in_guide].sum(), scale * values.sum())
            return totals

        rare = {kind: self.kinds[kind] for kind in ("running", "finishing", "planning")}
        rare |= {"check": signs["gives_check"], "changelog": signs["about_changelog"], "link": signs["links_to_page"]}
        return {
            **signs,
            **{f"like_{kind}": share for kind, share in self.kinds.items()},
            # The only way to test is needed more often than one way in twenty.
            **{f"rare_{name}": each * np.sqrt(8 / (total(each) + 4)) for name, each in rare.items()},
            "opens_section": opens,
            "among_rules": self._mean_in_section(is_rule),
            "length": self.log_costs,
            "vault_size": np.log(np.maximum(total(is_rule), _FEWEST_RULES) / _USUAL_RULES),
        }


def of_instructions(text: str, embedder: Embedder | None, exists: Callable[[str], bool]) -> Rulebook:
    """The rulebook of an instruction file, before a split. Its title is left out, as its parts would lack it."""
    analysis = analyse(_TITLE.sub("", text).encode(), "1.md")
    entry = Entry(Mount("project", Path(), None), "1.md", "", b"", analysis)
    vectors = np.array([embedder.passage(analysis.meaning(each)) for each in analysis.passages]) if embedder else None
    return Rulebook({entry: vectors}, embedder, exists)


def without_targets(text: str) -> str:
    """The text without where its links lead, which a split adjusts."""
    return _LINK_TARGET.sub("", text)


def is_said(passage: str, text: str) -> bool:
    """Whether a text, given `without_targets`, has every line of the passage."""
    return bool(passage and text) and all(line.strip() in text for line in without_targets(passage).splitlines())


def _says_something(text: str) -> bool:
    is_signpost = is_heading(text) or _BARE_LABEL.fullmatch(text) or _CONTENTS.fullmatch(text)
    return bool(text) and not (is_signpost or is_apparatus(text))


def _traits(entry: Entry, earlier: Rulebook | None) -> list[Traits]:
    if earlier is not None and entry in earlier.rows:
        return earlier.traits[earlier.rows[entry]]
    return [traits.of(entry, passage) for passage in entry.analysis.passages]


def _rows(keys_by_row: Iterable[Iterable[str]]) -> Rows:
    rows = defaultdict[str, list[int]](list)
    for row, keys in enumerate(keys_by_row):
        for key in keys:
            rows[key].append(row)
    return dict(rows)
