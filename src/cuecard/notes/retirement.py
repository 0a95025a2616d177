"""Whether a record says of itself that it no longer holds, as decision records, proposals and RFCs do.

Only the places where a record states its own status are read: its frontmatter, its title, what stands between that and
the next heading, and a section called Status. So one that supersedes another, or rejects an option, stays current.
"""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from cuecard.notes.frontmatter import Value, flat, listed
from cuecard.notes.links import Link
from cuecard.notes.markdown import Block
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_ENDED = (
    "super[sc]eded|deprecated|rejected|withdrawn|obsoleted?|replaced|retired|abandoned|revoked|historic|dead"
    "|archived|reverted|declined|rescinded|cancell?ed|outdated"
)
_ENDED_TAG = regex(r"#?(super[sc]eded|deprecated|obsolete|archived|outdated)|#?status/(.*)", re.IGNORECASE)
_LIVE = "accepted|approved|adopted|active|proposed|draft|pending|reinstated|final|stable|implemented"
_SPELLINGS = {"superceded": "superseded", "obsoleted": "obsolete"}
_DATE = regex(r"\d{4}-\d\d-\d\d")
_THIS = r"this (?:adr|decision(?: record)?|record|document|guide|note|page|proposal|rfc|pep|kep) "
_ITSELF = rf"{_THIS}(?:is|was|has been) (?:now )?"
# The word opens a clause, and is not an adjective as in "rejected options".
_STATED = regex(
    rf"(?:^|[,;.(|→>—–:] ?| - )(?:[^a-z]*|{_ITSELF})(?:(?P<ended>{_ENDED})|{_LIVE})"
    r"(?=$|[^\w -]| [^a-z]|[ -](?:by|in(?! part)|on|at|as|for|with|since|after|because|due|per|see|and)\b)"
    r"(?![ -]by\W*(?:none|n/?a|nothing|tbd|null|false)?\W*$)(?! by .{0,200}\bpart(?:ial(?:ly)?|ly)?\b)"
)
_DECORATION = regex(r"~~.*?~~|\]\([^()]*\)|</?\w[^<>]*>|[*_`\[\]\"]|:\w+:(?= )")
# What follows such a verb is about the other record.
_OF_ANOTHER = regex(r"\b(?:super[sc]edes|replaces|obsoletes|deprecates|amends|extends)\b(?:(?![.;] \w+ed by ).)*")
_FIELD = regex(r"(?:[^|]+:.*[|·•])?\W*(?:(?:adr|decision|document) )?(?:status|state) ?[:|]+ ?([^|]*)(?:\|| \|.*:.*)?")
# `Deprecated: use X` may be about an API that the note describes, so after the word the note must speak of itself.
_BANNER = regex(
    rf"\W*(?:(?:super[sc]eded|obsoleted|replaced)[ -]by\b|{_ITSELF}|(?:{_ENDED})(?:\W*$|\W+{_THIS}|[\W\d]+see\b))"
)
_BADGE = regex(r"(?i:/badge/(?:status|state|lifecycle)[-/])([A-Za-z]+)[-/]")
_IN_TITLE = regex(rf"[\[(]({_ENDED})(?: by [^\])]*)?[\])]$|^\[({_ENDED})\]", re.IGNORECASE)
_STATUS_HEADING = regex(r"[\W\d]*(?:(?:adr|decision|document|current) )?status(?: history)?\W*")
_HEAD_HEADING = regex(r"\W*(?:metadata|preamble|document (?:information|control))\W*")
_SUCCESSOR = regex(r"(?i:ed[ -]by|super[sc]eded)\W{1,6}?(?:\[\[([^\[\]|#]+)|\[[^\[\]]*\]\(<?([^()<>#:\s]+)[#>)])")
_SUCCESSOR_KEYS = {"superseded-by": "superseded", "supersededby": "superseded"}
_SUCCESSOR_KEYS |= {"replaced-by": "replaced", "obsoleted-by": "obsolete", "obsoleted_by": "obsolete"}
_MAX_LINES, _MAX_LINE = 60, 400


@dataclass(frozen=True, slots=True)
class Ended:
    word: str  # superseded, rejected and so on
    successor: Link | None = None


def ended(fields: dict[str, Value], title: str, body: str, blocks: list[Block]) -> Ended | None:
    if found := _last_word([", ".join(flat(fields.get("status") or fields.get("state", "")))[:_MAX_LINE]]):
        return found
    tags = (_ENDED_TAG.fullmatch(tag[:_MAX_LINE]) for tag in listed(fields, "tags", "tag"))
    if found := _last_word([tag[1] or tag[2] for tag in tags if tag]):
        return found
    for key, word in _SUCCESSOR_KEYS.items():
        if names_a_successor(fields, key):
            return Ended(word)
    if fields.get("deprecated") in ("true", "True", "yes"):
        return Ended("deprecated")
    if match := _IN_TITLE.search(title[:_MAX_LINE]):
        return _last_word([match[1] or match[2]])
    return _last_word(list(islice(_statements(body, blocks), _MAX_LINES)))


def names_a_successor(fields: dict[str, Value], key: str) -> bool:
    """Whether the key really names a successor. Templates leave it empty, or say `none`."""
    return key in fields and _last_word([f"superseded by {' '.join(listed(fields, key))[:_MAX_LINE]}"]) is not None


def _last_word(lines: list[str]) -> Ended | None:
    """The end that the lines state. If all are dated the latest counts; else any end, as `Accepted` is often left."""
    stated = []
    for line in lines:
        matches = list(_STATED.finditer(_OF_ANOTHER.sub("", _plain(line)).strip()))
        if 0 < len(matches) < 4 and "…" not in line and "{" not in line:  # a template offers every status
            word = next((match["ended"] for match in matches if match["ended"]), "")
            stated.append((max(_DATE.findall(_plain(line)), default=""), word, line))
    if all(date for date, _, _ in stated):
        stated = sorted(stated, key=lambda each: each[0])[-1:]
    for _, word, line in reversed(stated):
        if word:
            named = _SUCCESSOR.search(line)
            link = named and (Link("wikilink", named[1].strip()) if named[1] else Link("link", unquote(named[2])))
            return Ended(_SPELLINGS.get(word, word), link)
    return None


def _statements(body: str, blocks: list[Block]) -> Iterator[str]:
    """The lines in which the record may state its status, without their labels."""
    headings = [block for block in blocks if block.kind == "Heading"]
    named = [each for each in headings if _STATUS_HEADING.fullmatch(_plain(each.text).partition(":")[0])]
    if len(named) > 1:
        named = []  # a log of several records
    title = headings[0] if headings and headings[0] not in named else None
    if title and not named and any(each.level <= title.level for each in headings[1:]):
        # Either one of several subjects, each with a status, or a title over sections of its own level.
        title = title if len(re.findall(r"(?im)^[^\w\n]*+status[*_ ]*+[:|]", body)) < 2 and title.level == 1 else None
    place, level = "head", 0  # of the last heading that began another subject
    for block in blocks:
        if block is title:
            continue
        if block.kind == "Heading":
            is_own = not level or block.level <= level
            if is_own and block in named:
                place = "status"
                yield block.text.partition(":")[2][:_MAX_LINE]
            else:
                place = "head" if not level and _HEAD_HEADING.fullmatch(_plain(block.text)) else ""
                level = block.level if is_own and not place else level
        elif place:
            yield from _in_block(block, body[block.start : block.end], in_status_section=place == "status")


def _in_block(block: Block, text: str, *, in_status_section: bool) -> Iterator[str]:
    lines = [line[:_MAX_LINE] for line in text.strip().split("\n", _MAX_LINES)[:_MAX_LINES]]
    if block.kind == "CodeBlock" and not re.search(r"(?m)^ {0,8}(?:PEP|BIP|RFC|[A-Z]{1,2}[IE]P): \d", text):
        return
    if block.kind == "Table" and len(lines) == 3:  # one row under the names of its columns
        names, _, values = (line.strip("| ").split("|") for line in lines)
        yield from (value for name, value in zip(names, values, strict=False) if _plain(name) == "status")
    if block.kind == "Table" and _plain(lines[0]).strip("| ").startswith("status") and len(lines) > 3:
        lines = [line for line in lines[:1] if not re.search(r"(?i)ed by\W*$", line)]  # the rest may list statuses
    is_legend = block.kind in ("List", "Table") and len(lines) > 1 and "[x]" not in text.lower()
    yield from (badge[1] for line in lines for badge in _BADGE.finditer(line))
    for line in lines:
        plain = _plain(line)
        if re.match(r"\W*\[ \]", line):
            continue
        if _FIELD.fullmatch(plain):
            yield re.split(r"(?i)stat(?:us|e)", line, maxsplit=1)[1].lstrip(":|*_ ").rstrip("| ")
        elif in_status_section:
            if not is_legend or _DATE.search(line) or _SUCCESSOR.search(line) or re.search(r"ed by \D{0,8}\d", plain):
                yield re.sub(r"\[[xX]\]", "", line)
        # In lower case it is the middle of a sentence that was wrapped.
        elif _BANNER.match(plain) and not re.match(r"\W*[a-z]", line) and not plain.endswith(":"):
            yield from [line] if block.kind != "List" or re.search(r"ed[ -]by\W*:", plain) else []


def _plain(line: str) -> str:
    return " ".join(_DECORATION.sub("", line).lower().split())
