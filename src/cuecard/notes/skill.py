"""What a SKILL.md says about when it applies."""

import re

from cuecard.notes.frontmatter import Value, flat, listed
from cuecard.notes.note import Content
from cuecard.shell import paths
from cuecard.shell.guards import NO
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

FILE_NAME = "SKILL.md"

_DESCRIPTION_CHARACTERS = 2000  # hosts allow about half of this
_BODY_CHARACTERS = 100_000
_MOST_LIMITS = 40
_MANUAL_KEY = "disable-model-invocation"
_MANUAL_LINE = regex(rf"^ *{_MANUAL_KEY}: *true", re.IGNORECASE | re.MULTILINE)  # in frontmatter that is broken
_NOT_FOR = regex(
    r"\b(?:(?:do not|don['’]t|never|not to|should not|must not)(?: be)? (?:use|trigger|invoke|activate|appl)\w*"
    r"|does(?: not|n['’]t) (?:handle|cover)|not (?:intended )?for|not when|skip (?:when|if|for))\b"
    r":?(?: (?:this skill|it))?(?: (?:for|when|if)\b)?:?",
    re.IGNORECASE,
)
_NOT_FOR_ASIDE = regex(rf"\(([^()]*{_NOT_FOR.pattern}[^()]*)\)", re.IGNORECASE)  # which ends at its bracket
_SENTENCE_END = regex(r"(?<=[.!?])[\"”]?\s+(?=[A-Z])|\s+(?=(?<!NOT )(?:USE FOR|USE WHEN|WHEN:))")
# Under a heading or a bold line, up to the next one.
_NOT_FOR_SECTION = regex(
    r"^(?:#+ +|\*\*)(?:when not to use|do not use (?:for|when|this)|not for\b).*\n(?:(?!#|\*\*).*\n?)*",
    re.IGNORECASE | re.MULTILINE,
)
_ASIDE = regex(r"\([^()]*\)|(?: [—–-] |→|\buse [\w`]+-).*")  # which tends to say what to use instead
_ITEM = regex(r"^ *(?:[-*+]|\d+\.) +(.+)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Skill:
    folder_name: str
    own_name: str  # in its frontmatter, as are the next two. Each may be empty
    description: str
    when_to_use: str
    paths: tuple[str, ...]
    is_manual: bool  # only the user may invoke it
    fields: dict[str, Value]
    purpose: str  # the description and `when_to_use`, without what it is not for
    method: str  # and likewise the body
    limits: tuple[str, ...]  # each thing that it is not for

    @property
    def name(self) -> str:
        return self.own_name or self.folder_name


def read(content: Content, folder_name: str) -> Skill:
    fields, body = content.fields, content.body[:_BODY_CHARACTERS]
    name, when = (" ".join(" ".join(flat(fields.get(key, ""))).split()) for key in ("name", "when_to_use"))
    purpose, limits = list[str](), list[str]()
    for text in (content.description[:_DESCRIPTION_CHARACTERS], when[:_DESCRIPTION_CHARACTERS]):
        outside = _NOT_FOR_ASIDE.sub("", text)
        for sentence in (*_SENTENCE_END.split(outside), *_NOT_FOR_ASIDE.findall(text)):
            wanted, *unwanted = _NOT_FOR.split(sentence, maxsplit=1)
            purpose.append(wanted)
            limits += [each for rest in unwanted for each in re.split(r"[,;] ", _ASIDE.sub("", rest))]
    for section in _NOT_FOR_SECTION.findall(body):
        limits += [_ASIDE.sub("", item[:_DESCRIPTION_CHARACTERS]) for item in _ITEM.findall(section)[:_MOST_LIMITS]]
    unread = not content.description and _MANUAL_LINE.search(content.body[:_DESCRIPTION_CHARACTERS])
    return Skill(
        folder_name,
        name[:100],
        content.description[:_DESCRIPTION_CHARACTERS],
        when[:_DESCRIPTION_CHARACTERS],
        tuple(pattern for pattern in listed(fields, "paths") if not paths.fault_in(pattern)),
        any(word.lower() not in NO for word in listed(fields, _MANUAL_KEY)) or bool(unread),
        fields,
        " ".join(" ".join(purpose).split()),
        _NOT_FOR_SECTION.sub("", body),
        tuple(filter(None, (each.strip(' .*"').removeprefix("or ") for each in limits[:_MOST_LIMITS]))),
    )
