"""Command patterns: `git push --force*` against the commands of an action, whatever the order of their options."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from cuecard.shell import options
from cuecard.shell.action import Command, program_name
from cuecard.shell.globs import MAX_LENGTH, expand_braces, is_wild, name_matches
from cuecard.shell.options import ASSIGNMENT, Arguments, Operand, Option
from cuecard.shell.words import at_home
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_MAX_WORDS = 24
_PHRASE = regex(r"(?:^| )\*\S.* .*\S\*(?: |$)")

# Where operands are a list, in which the one that a pattern names may stand anywhere.
_LISTS = options.word_set(
    "rm rmdir cp mv ln cat touch chmod chown chgrp kill killall pkill make tee truncate shred dd curl wget ssh scp"
    " rsync psql mysql sqlite3 redis-cli"
)
_LIST_SUBCOMMANDS = options.word_set("add install i uninstall remove rm push pull checkout restore reset branch")
# Programs for which `--help` is sure to do nothing else.
_HELPFUL = options.word_set("git gh docker kubectl helm terraform tofu npm pnpm yarn pip uv cargo alembic aws gcloud")
_ALIASES = {("npm", "i"): "install", ("pnpm", "i"): "install"}


@dataclass(frozen=True, slots=True)
class _Part:
    """One command of a pattern."""

    wanted: Arguments
    piped: bool
    as_text: str  # set if stars enclose a phrase, as in `psql *DROP TABLE*`, which may lie inside one argument


def fault_in(pattern: str) -> str:
    """Why a command pattern is unusable, or ""."""
    try:
        _compile(pattern)
    except ValueError as error:
        return str(error)
    return ""


def matching(pattern: str, commands: Sequence[Command], exempt: Sequence[str] = ()) -> Iterator[Command]:
    """The commands that match `pattern` and that no exemption covers. For `a | b`, the `b`."""
    exemptions = [parts[-1] for each in exempt for parts in _spellings(each)]
    for parts in _spellings(pattern):
        reached, last = 0, None
        for command in commands:
            if parts[reached].piped and not command.piped and all(outer is not last for outer in command.wrappers()):
                reached = 0  # that pipeline is over
            part = parts[reached]
            if (command.piped or not part.piped) and _is_caught(part, command, exemptions):
                reached, last = (reached + 1) % len(parts), command
                if not reached:
                    yield command


def filled_in(pattern: str, commands: Sequence[Command], exempt: Sequence[str]) -> list[Command]:
    """The commands, with real names in place of marks wherever the pattern could tell the difference."""
    parts = [part for each in (pattern, *exempt) for spelling in _spellings(each) for part in spelling]
    return [each for command in commands for each in _examples(command, parts)]


def _examples(command: Command, parts: Sequence[_Part]) -> list[Command]:
    """Samples of the commands that a marked command stands for: one for each way the parts' words can fit it."""
    if (lists := command.lists) is None:
        return [command]
    marked = [at for at, word in enumerate(command.words) if lists.mark_in(word)]
    given = _read(command.words)
    near = [part for part in parts if marked[0] == 0 or _may_match(part, given)]
    texts = {
        text for part in near for text in (*part.wanted.texts, *(flag.value for flag in part.wanted.options)) if text
    }
    texts |= {part.wanted.program for part in near if marked[0] == 0}
    texts.discard("*")
    if not texts and not any(part.as_text for part in near):
        return [command]
    examples: dict[tuple[bool, ...], Command] = {}
    for filled in lists.filled("\0".join(command.words[at].replace("\0", "") for at in marked)):
        names = filled.split("\0")
        fits = tuple(_is_word(text, name) for text in texts for name in names)
        if fits not in examples or any(part.as_text for part in near):
            words = dict(zip(marked, names, strict=True))
            example = replace(command, words=tuple(words.get(at, word) for at, word in enumerate(command.words)))
            examples.setdefault((*fits, *(_matches_as_text(part, example) for part in near if part.as_text)), example)
    return list(examples.values()) or [command]  # it runs with an empty list too


def _may_match(part: _Part, given: Arguments) -> bool:
    """Whether a command could match `part`, whatever its operands and values turn out to be."""
    if part.as_text:
        return "*" in part.wanted.program or name_matches(part.wanted.program, given.program)
    return name_matches(part.wanted.program, given.program) and all(
        any(_is_option(flag._replace(value=None), option, given) for option in given.options)
        for flag in part.wanted.options
    )


def _spellings(pattern: str) -> list[list[_Part]]:
    try:
        return _compile(pattern)
    except ValueError:
        return []


@lru_cache(maxsize=4096)
def _compile(pattern: str) -> list[list[_Part]]:
    if len(pattern) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH} characters; shorten it with *")
    # As a web page or a word processor leaves it. Either makes a dash of one hyphen or two.
    pattern = re.sub(r"(?<!\S)[–—](?=\w)", "{-,--}", pattern.replace("\xa0", " "))
    if (spellings := expand_braces(pattern.strip())) is None:
        raise ValueError("its braces have too many spellings; use * or several patterns")
    # Claude Code's permission rules end a prefix with `:*`.
    spellings += [spelling[:-2] for spelling in spellings if spelling.endswith(":*")]
    if not any(spellings):
        raise ValueError("it is empty; name a program, as in git push --force*")
    return [_parts(spelling) for spelling in spellings]


def _parts(pattern: str) -> list[_Part]:
    lexer = shlex.shlex(pattern, posix=True, punctuation_chars="|&;")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        raise ValueError("a quote or backslash is left open; close it") from None
    if len(tokens) > _MAX_WORDS:
        raise ValueError(f"it has more than {_MAX_WORDS} words; keep those that matter")
    if {">", ">>", "<"} & set(tokens):
        raise ValueError("redirects are not matched; guard the file with read or write")
    parts, start, piped = [], 0, False
    for at, token in enumerate([*tokens, ";"]):
        if token in ("|", "&&", "||", ";"):
            if not (words := tokens[start:at]):
                raise ValueError("a command is missing; name a program, as in git push --force*")
            # A bare flag is that flag of any program.
            words = ["*", *words] if words[0].startswith("-") else words
            if ASSIGNMENT.match(words[0]):
                raise ValueError("variables are not matched; start with the program")
            text = " ".join(words)
            parts.append(_Part(_read(tuple(words)), piped, text if _PHRASE.search(text) else ""))
            start, piped = at + 1, token == "|"
    return parts


@lru_cache(maxsize=1024)
def _read(words: tuple[str, ...]) -> Arguments:
    found = options.read(program_name(words[0]), words[1:])
    if found.operands and (alias := _ALIASES.get((found.program, found.operands[0].text))):
        found.operands[0] = found.operands[0]._replace(text=alias)
    if found.scope == "git push" and (found.has("--mirror") or any(t[:1] == "+" and t != "+*" for t in found.texts)):
        found.options.append(Option("--force", None))
    return found


def _is_caught(part: _Part, command: Command, exemptions: Sequence[_Part]) -> bool:
    if not part.as_text and not name_matches(part.wanted.program, command.program):
        return False
    given = _read(command.words).completed(flag.name.rstrip("*") for flag in part.wanted.options)
    if not (_matches(part, given) or _matches_as_text(part, command)):
        return False
    if given.program in _HELPFUL and given.has("--help") and not part.wanted.has("--help"):
        return False
    forms = [flag._replace(name=f"{name}*") for flag in part.wanted.options for name in given.spellings(flag.name)]
    for exemption in exemptions:
        if not (_matches(exemption, given, others=exemptions) or _matches_as_text(exemption, command)):
            # `pytest`, except `uv run pytest`
            if any(
                _matches(exemption, _read(outer.words))
                for outer in command.wrappers()
                if outer.program == exemption.wanted.program
            ):
                return False
            continue
        # An exempt form of a forbidden option excuses only itself; any other exemption excuses the command.
        excused = [
            option
            for option in given.options
            if any(_is_option(flag, option, given) for flag in exemption.wanted.options)
            and any(_is_option(flag, option, given) for flag in forms)
        ]
        given = replace(given, options=[option for option in given.options if option not in excused])
        if not excused or not _matches(part, given):
            return False
    return True


def _matches_as_text(part: _Part, command: Command) -> bool:
    return bool(part.as_text) and name_matches(part.as_text, " ".join([command.program, *command.words[1:]]))


def _matches(part: _Part, given: Arguments, *, others: Sequence[_Part] = ()) -> bool:
    """Whether a command matches `part`. With `others`, one of them must name each item in a list of operands."""
    wanted = part.wanted
    if not name_matches(wanted.program, given.program):
        return False
    if not all(any(_is_option(flag, option, given) for option in given.options) for flag in wanted.options):
        return False
    # In `deploy --env prod`, the last word may be an operand or the option's value.
    values = {
        flag.following
        for flag in wanted.options
        if flag.following
        and any(_is_option(flag._replace(value=flag.following), each, given) for each in given.options if each.attached)
    }
    texts = [operand.text for operand in wanted.operands if not (operand.doubtful and operand.text in values)]
    fixed = 0 if given.program in _LISTS else 1 if texts[:1] and texts[0] in _LIST_SUBCOMMANDS else len(texts)
    if not _operands_match(texts, given.operands, fixed):
        return False
    if not others or not texts[fixed:]:
        return True
    # Exempting `rm -rf build` does not exempt `rm -rf build src`.
    named = [text for other in others if other is part or _matches(other, given) for text in other.wanted.texts]
    return all(any(_is_word(text, each) for text in named) for each in given.texts)


def _operands_match(wanted: Sequence[str], given: Sequence[Operand], fixed: int) -> bool:
    """Whether the wanted operands occur in order, the first `fixed` with only options' values between them."""
    reached = {0}
    for index, text in enumerate(wanted):
        anywhere = text == "*" or index >= fixed or (index > 0 and "/" in text)
        for at in range(min(reached), len(given)):
            if at in reached and (anywhere or given[at].doubtful):
                reached.add(at + 1)
        if text != "*":
            reached = {at + 1 for at in reached if at < len(given) and _is_word(text, given[at].text)}
        if not reached:
            return False
    return True


def _is_option(flag: Option, option: Option, given: Arguments) -> bool:
    if not any(name_matches(flag.name, name) for name in given.spellings(option.name)):
        return False
    if flag.value is None:
        return option.value != "false"
    value = option.following if option.value is None else option.value
    return value is not None and name_matches(flag.value, value)


def _is_word(pattern: str, word: str) -> bool:
    pattern = at_home(pattern.replace("$HOME", "~"))
    if "/" not in word and "/" not in pattern:
        return name_matches(pattern, word)
    # `./build/` is `build`, and `build/../src` is not `build/*`.
    plain = os.path.normpath(word) if word and "://" not in word else word
    return name_matches(pattern if "://" in pattern or not pattern else os.path.normpath(pattern), plain) or (
        is_wild(pattern) and ".." not in word and name_matches(pattern, word)
    )
