"""Masking strings that look generated, unless their place shows them to be an id, a digest or part of a path."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from pathlib import Path

from cuecard.system import git
from cuecard.system.patterns import regex
from cuecard.system.redaction import MASK
from cuecard.system.redaction.values import OTHER_KEYS

_RUN = regex(r"(?<![\w+/-])(?:(?<=\\)[nrt]|(?<=%)[2-3][0-9A-F])?([\w+/-]{12,}(?:={1,2}(?![\w=]))?)", re.ASCII)
_WITH_SYMBOLS = regex(r"""(?<![^\s"'`=:(])[A-Za-z\d!@#$%^&*?~+_-]{12,64}(?=[.,;)]?(?:[\s"'`]|$))""")
_SHORT = regex(r"(?=.*\d)(?=(?:.*[a-z]){2})(?=(?:.*[A-Z]){2})[A-Za-z\d]+")
_HEX = regex(r"(?:0x|[gh])?(?:[0-9a-f]{15,}|[0-9A-F]{15,})")  # `git describe` and Rust put a letter first
_UUID = regex(r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
# The letters that often follow each letter in English words and in names in code.
_FOLLOWERS = (
    "a:bcdfgiklmnprstuvwxy b:aeiloruy c:acehiklortu d:adeiorsu e:acdefglmnprstvwxy f:aefiloru g:aehinrsu h:aeiot "
    "i:abcdefglmnoprstvxz j:eos k:eis l:adeilostuy m:abeilmopsu n:acdefgiknostuv o:abcdfgiklmnoprstuvwx p:aehiloprstuy "
    "q:lu r:acdegiklmnorstuvy s:acehilopqstuy t:acehiloprstuy u:abcefilmnprst v:aeio w:aehior x:ept y:nps z:e"
)
_USUAL_PAIRS = frozenset(
    pair
    for entry in _FOLLOWERS.split()
    for second in entry[2:]
    for pair in ((entry[0], second), (entry[0].upper(), second), (entry[0].upper(), second.upper()))
)
_SAMPLED = 200  # characters of a long string, which are enough to tell
_NEARBY = 100
_LIST_GAP = 24
_SHORT_ID = 7
_GIT_SECONDS = 1
_MOST_ASKED = 500

_WORD = regex(r"ETag|[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])")
_SECRET_WORD = regex(
    r"(?:api|app|access|secret|private)?(?:key|token|secret)s?|pass(?:word|wd|phrase)|cred(?:s|entials?)?|bearer"
)
_DIGEST_WORD = regex(
    r"(?:sha|md|blake)\d*(?:sum|s)?|h1|hash(?:es|ed|\d)?|checksums?|digests?|etag|fingerprint|thumbprint|integrity"
)
# These vouch only for strings as long as the id of a commit or container.
_OBJECT_WORD = regex(
    r"git|gh|commit(?:s|ted)?|revs?|revert(?:s|ed)?|cherry|merged?|rebased?|bisect(?:ed)?|checkout|checked|head|parent|tree|blob"
    r"|branch|tag|diff|pinned|pushed|deployed|broke|regression|introduced|reference|object|build|release"
    r"|docker|podman|container[ds]?|images?|layer|volume|cache"
)
# These are too common to count unless they are among the last words before the string.
_CLOSE_SECRET_WORD = regex(r"pass|pwd?|auth|authorization|login|salt|seed|pat|appid|cookie|licen[cs]e|(?:web)?hook")
_CLOSE_ID_WORD = regex(
    r"(?:[gpu]|[gu]u|o|tx)?ids?|identifier|request|req|tx|trace|traceparent|span|ref|revision|version|public|pubkey"
)
_CLOSE = 2
_POINT_IN_HISTORY = regex(
    r"(?i)(?:\b(?:in|at|since|after|before|between|until|onto|apply) [`(]?"
    r"|\w@|(?:[0-9a-f]{7}|head|main|master)\.\.\.?)$"
)
_TOKEN_OPTION = regex(r"(?: -[tk]| --?(?:\w+-)*(?:licen[cs]e|activation-code))[ =]$")
_OTHER_KEY = regex(rf"(?i)(?:{OTHER_KEYS})[_ -]?keys?|ssh-(?:rsa|ed25519)|ecdsa-sha2-\w+")
_SECRET_IN_URL = regex(r"(?i)://\S*(?:/v\d/$|hooks?[/.]|\bping[/.]|[/_-](?:token|key|secret|invite|reset|verify)s?/$)")


class _Place(Enum):
    SECRET = auto()
    PUBLIC = auto()
    UNKNOWN = auto()


def masked(text: str, root: Path) -> str:
    """Mask the strings that look generated. One that may be a commit's or container's id keeps its short form."""
    text = _WITH_SYMBOLS.sub(lambda found: MASK if _is_generated_password(found[0]) else found[0], text)
    spans = list(_unexplained(text))
    known = _objects(root, [text[start:end] for start, end, _ in spans])
    pieces, position = [], 0
    for start, end, place in spans:
        if (value := text[start:end]) not in known:
            shown = _SHORT_ID if place is _Place.UNKNOWN and _may_be_object(value) else 0
            pieces += [text[position : start + shown], MASK]
            position = end
    return "".join([*pieces, text[position:]])


def found_in(text: str) -> list[str]:
    """The strings in a text that look generated, wherever they stand."""
    return [text[start:end] for start, end in _generated(text)]


def _unexplained(text: str) -> Iterator[tuple[int, int, _Place]]:
    public_ends: dict[int, int] = {}  # by length, where the last hex id ended
    for start, end in _generated(text):
        before, after = text[max(0, start - 3 * _NEARBY) : start], text[end : end + _NEARBY].partition("\n")[0]
        value = text[start:end]
        place = _place(before, value, after)
        if _HEX.fullmatch(value):
            # One label covers a list or a comparison of ids.
            continues = start - public_ends.get(len(value), -_LIST_GAP) < _LIST_GAP and not before.endswith("=")
            if place is _Place.PUBLIC or (place is _Place.UNKNOWN and continues):
                place, public_ends[len(value)] = _Place.PUBLIC, end
        # Most UUIDs and short hex strings are the ids of rows, requests and builds.
        is_usually_id = _UUID.fullmatch(value) or (_HEX.fullmatch(value) and len(value) < 32)
        is_alone = not before.strip() and not text[end : end + _NEARBY].strip()
        if place is _Place.SECRET or (place is _Place.UNKNOWN and (is_alone or not is_usually_id)):
            yield start, end, place


def _generated(text: str) -> Iterator[tuple[int, int]]:
    for run in _RUN.finditer(text):
        yield from _generated_parts(text, *run.span(1))


def _generated_parts(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span of the whole run if it is base64, or else the spans of its parts that look generated."""
    run = text[start:end]
    if len(run) < 16:  # as long as a password manager's, and too short to tell inside a longer name
        yield from [(start, end)] if _SHORT.fullmatch(run) and _oddness(run) >= 0.6 else []
        return
    if _is_base64(run) and not ("/" in run and re.search(r"(?:^/?[a-z]{3,}|/[a-z]{4,})/", run[:60])):
        yield start, end
        return
    for segment in re.finditer(r"[^/]{16,}", run):
        if _is_base64(segment[0]):
            yield start + segment.start(), start + segment.end()
            continue
        for part in re.finditer(rf"{_UUID.pattern}|[^\W_]+", segment[0]):
            if _is_generated_word(part[0]):
                yield start + segment.start() + part.start(), start + segment.start() + part.end()


def _is_generated_word(word: str) -> bool:
    if _UUID.fullmatch(word) or _HEX.fullmatch(word):
        return not word.isdigit() and len(set(word)) > 6
    return _is_base64(word) or (len(word) >= 16 and _oddness(word) >= (0.45 if len(word) >= 20 else 0.6))


def _is_base64(run: str) -> bool:
    sample = run[:_SAMPLED]
    if len(run) < 16 or min(sum(map(str.isupper, sample)), sum(map(str.islower, sample))) < len(sample) / 8:
        return False
    is_grouped = sample.count("-") > len(sample) / 7  # as advisories' ids are
    return not is_grouped and _oddness(sample) >= (0.5 if len(run) >= 20 else 0.6)


def _is_generated_password(word: str) -> bool:
    needed = (r"\w[!@#$%^&*?~]+\w", "[a-z]", "[A-Z]")
    return all(re.search(each, word) for each in needed) and _oddness(word) >= 0.6


def _oddness(word: str) -> float:
    """The share of neighbouring characters that words and numbers seldom have: near 0.7 if random, 0.2 in a name."""
    sample = word[:_SAMPLED]
    if len(set(sample)) < 10:
        return 0
    pairs = [pair for piece in re.split(r"[_/-]", sample) for pair in pairwise(piece)]
    odd = sum(pair not in _USUAL_PAIRS and not (pair[0].isdigit() and pair[1].isdigit()) for pair in pairs)
    return odd / max(len(pairs), 12)


def _place(before: str, value: str, after: str) -> _Place:
    """Tell if a value is secret or public: by a path, then the name assigned to, then its line or the one above."""
    attached = re.split(r"""[\s"'`=,(<?&]""", before)[-1]
    if re.search(r"[/\\]", re.sub(r"\\[nrt]$", "", attached)):
        return _Place.SECRET if _SECRET_IN_URL.search(attached) and after[:1] != "." else _Place.PUBLIC
    is_path = re.match(r"[\w-]*(?:/|\.[a-z][a-z0-9]{0,4}\b(?![\w-]))", after)
    is_symbol = re.match(r"_+[ZR]", attached + value)
    is_integrity = re.match(r"sha\d+-", value)
    is_commit = len(value) == 40 and _may_be_object(value) and _POINT_IN_HISTORY.search(before)
    if is_path or is_symbol or is_integrity or is_commit:
        return _Place.PUBLIC
    *above, line = before[-_NEARBY:].split("\n")
    if _UUID.fullmatch(value) and _TOKEN_OPTION.search(line):
        return _Place.SECRET
    if assigned := re.search(r"""(?<![\w-])([\w-]+)=["']?$""", line):
        return _named_by(assigned[1], value)
    if (place := _named_by(line, value)) is not _Place.UNKNOWN:
        return place
    if described := re.match(r"(?i)\W{1,3}(?:is|as|for)\b[^,.;]*", after):
        return _named_by(described[0], value)
    if re.search(r"\w", line):
        return _Place.UNKNOWN
    # As `git log --oneline` and `sha256sum` print.
    if _HEX.fullmatch(value) and re.match(r"\s+\S" if len(value) == 40 else r" [ *]\S", after):
        return _Place.PUBLIC
    return _named_by(next((each for each in reversed(above) if re.search(r"\w", each)), ""), value)


def _named_by(lead: str, value: str) -> _Place:
    """Tell if the words of `lead` name a secret or an id. A secret's name wins, unless an id's is the last word."""
    lead = _OTHER_KEY.sub(" fingerprint ", lead)
    words = [word for each in reversed(_WORD.findall(lead)) if (word := each.lower()) not in ("is", "was")]
    reach = None if _HEX.fullmatch(value) else _CLOSE
    ids = [
        *filter(_CLOSE_ID_WORD.fullmatch, words[:_CLOSE]),
        *filter(_DIGEST_WORD.fullmatch, words[:reach]),
        *filter(_OBJECT_WORD.fullmatch, words if _may_be_object(value) else ()),
    ]
    if ids and words[0] in ids and not re.search(r"(?i)(?:key|token|secret|password) (?:for|of|to)\b", lead):
        return _Place.PUBLIC
    if any(map(_SECRET_WORD.fullmatch, words)) or any(map(_CLOSE_SECRET_WORD.fullmatch, words[:_CLOSE])):
        return _Place.SECRET
    return _Place.PUBLIC if ids else _Place.UNKNOWN


def _may_be_object(value: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", value) is not None


def _objects(root: Path, values: list[str]) -> set[str]:
    """The values that are the id of an object in the project's repository."""
    ids = list(dict.fromkeys(filter(_may_be_object, values)))[:_MOST_ASKED]
    if not ids or git.checkout(root) is None:
        return set()
    asked = "".join(f"{each}\n" for each in ids).encode()
    answer = git.output(root, "cat-file", "--batch-check=%(objectname)", given=asked, seconds=_GIT_SECONDS)
    return set((answer or b"").decode(errors="replace").splitlines())
