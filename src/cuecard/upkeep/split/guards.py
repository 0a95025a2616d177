"""The rules that a guard could enforce."""

import re
from collections.abc import Iterable

from cuecard.shell import commands, paths
from cuecard.upkeep.split import prose
from cuecard.upkeep.split.cues import PATH, PROGRAMS
from cuecard.upkeep.split.document import Document
from cuecard.upkeep.split.plan import Guard

_NEVER = r"\b(?:never|do not|don['’]t|must not)\b,? (?:ever |manually |directly |hand-)?"
_ITEMS = r"((?:`[^`\n]{2,80}`(?:,? or |, | ?/ ?)?)+)"
_FORBIDDEN = {
    "command": re.compile(
        rf"(?:{_NEVER}(?:run |use |execute |call )?|(?:禁止|严禁|不要)(?:使用|运行|执行)? ?){_ITEMS}", re.I
    ),
    "write": re.compile(
        rf"(?:{_NEVER}(?:edit|modify|change|touch|write to|overwrite|delete)(?: or \w+)? "
        rf"(?:the |any )?(?:(?:\w+ )?(?:files?|anything|code) (?:in|under) )?"
        rf"|(?:禁止|严禁|不要)(?:手动)?(?:修改|编辑) ?){_ITEMS}",
        re.IGNORECASE,
    ),
    "read": re.compile(rf"{_NEVER}(?:read|open|cat)(?: or \w+)? (?:the |any )?(?:files? (?:in|under) )?{_ITEMS}", re.I),
}
_QUALIFIED = re.compile(r"\b(?:unless|without|except|until|when|if|while|before|after)\b", re.IGNORECASE)


def offered(document: Document, lines: Iterable[int]) -> list[Guard]:
    """Propose a guard for each rule among these lines that forbids a command or a path outright."""
    wanted, found = set(lines), dict[tuple[str, str], Guard]()
    for piece in (piece for unit in document.units for piece in unit.pieces):
        if piece.kind == "CodeBlock" or piece.lines.start not in wanted:
            continue
        for sentence in prose.sentences(document.words(piece)):
            for kind in ("command", "write", "read") if not _QUALIFIED.search(sentence) else ():
                for match in _FORBIDDEN[kind].finditer(sentence):
                    for code in prose.CODE.finditer(match[1]):
                        if pattern := _guarded_command(code[2]) if kind == "command" else _guarded_path(code[2]):
                            guard = Guard(rule=sentence, kind=kind, pattern=pattern, accept=False)
                            found.setdefault((kind, pattern), guard)
    return list(found.values())


def _guarded_command(code: str) -> str:
    code = re.sub(r"<[^<>]*>", "*", code.strip())
    code = "git commit --no-verify" if code == "--no-verify" else code
    program, _, rest = code.partition(" ")
    is_command = program in PROGRAMS or (re.fullmatch(r"[a-z][\w-]+", program) and re.search(r"(?:^| )--?\w", rest))
    return code if is_command and not commands.fault_in(code) else ""


def _guarded_path(code: str) -> str:
    match = PATH.fullmatch(code.strip())
    pattern = match[1] + ("**" if match[1].endswith("/") else "") if match else ""
    return pattern if pattern and not paths.fault_in(pattern) else ""
