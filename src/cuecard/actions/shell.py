"""What a line of shell would run, read and write, found by following it without running anything."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cuecard.actions import effects, options, syntax, words
from cuecard.actions.action import Action, Command, program_name
from cuecard.actions.find import Find
from cuecard.actions.syntax import Step, Text, Variable, Word
from cuecard.actions.touched import MAX_PATHS, Touched
from cuecard.actions.wrappers import ASSIGNMENT, unwrap

_MAX_TEXT = 4 << 20
_MAX_WORK = 50_000  # about one for each word followed
_MAX_DEPTH = 48
_MAX_ROUNDS = 64  # of one loop
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})

# What a command prints, or None if unknown. Lazy, since few commands look at their input.
Output = Callable[[], str | None]


def of_command(text: str, folder: Path, parse: Callable[[str], syntax.Script] = syntax.parse) -> Action:
    """Never raises: of broken, huge or deeply nested text, it gives what it could follow."""
    walk = _Walk()
    files = Touched(Path(os.path.abspath(folder)), walk.spend)
    cut_short = len(text) > _MAX_TEXT
    try:
        script = parse(text[:_MAX_TEXT])
        cut_short = cut_short or bool(script.cut_short)
        walk.steps(script.steps, _Shell(files, {"HOME": os.path.expanduser("~")}), _unknown)
    except (_ExhaustedError, RecursionError):
        cut_short = True
    return Action(tuple(walk.commands), tuple(files.reads), tuple(files.writes), cut_short)


class _ExhaustedError(Exception):
    pass


@dataclass(slots=True)
class _Shell:
    files: Touched
    variables: dict[str, str]
    previous: tuple[Touched, ...] = ()  # for `cd -` and `popd`

    def child(self, *folders: str) -> "_Shell":
        self.files.spend(len(self.variables) // 256)
        return _Shell(self.files.within(*folders), dict(self.variables))


def _unknown() -> None:
    return None


class _Walk:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self._work = 0
        self._depth = 0

    def steps(self, steps: list[Step], shell: _Shell, stdin: Output) -> Output:
        if self._depth >= _MAX_DEPTH:
            return _unknown
        self._depth += 1
        outputs: list[Output] = []
        for step in steps:
            outputs.append(self._step(step, shell, outputs.pop() if step.piped and outputs else stdin))
        self._depth -= 1
        return cache(lambda: self._paid("".join(output() or "" for output in outputs)) or None)

    def _step(self, step: Step, shell: _Shell, stdin: Output) -> Output:
        self.spend(1)
        for redirect in step.redirects:
            stdin = self._redirect(redirect, shell) or stdin
        if step.body is None:
            return self._simple(step, shell, stdin)
        if not step.variable:
            return self.steps(step.body, shell.child() if step.subshell else shell, stdin)
        values = [name for word in self._arguments(step.words, shell) for name in shell.files.names(word)]
        # Later rounds are dropped while there is work left for what follows the loop.
        for value in values[:_MAX_ROUNDS] or [f"${step.variable}"]:
            shell.variables[step.variable] = value
            self.steps(step.body, shell, stdin)
            if self._work > _MAX_WORK // 2:
                break
        return _unknown

    def _redirect(self, redirect: syntax.Redirect, shell: _Shell) -> Output | None:
        """Record it, and give the input that it supplies, if any."""
        operator, files = redirect.operator, shell.files
        if operator.startswith("<<"):
            text = self._text(redirect.word, shell)
            if redirect.unexpanded:
                return lambda: self._text(syntax.parse_document(text)[0], shell)
            return lambda: text
        names = self._arguments([redirect.word], shell)
        if operator.endswith("&"):
            names = [name for name in names if not name.rstrip("-").isdigit()]
        if ">" in operator:
            files.write(names)
            return None
        files.read(names)
        return self._contents(names, files)

    def _simple(self, step: Step, shell: _Shell, stdin: Output) -> Output:
        assigned: dict[str, str] = {}
        count = 0
        for first, *rest in step.words:
            if not (isinstance(first, Text) and not first.quoted and (match := ASSIGNMENT.match(first.text))):
                break
            value = words.at_home(self._text([Text(first.text[match.end() :], False), *rest], shell))
            assigned[match[1]] = self._paid(f"{shell.variables.get(match[1], '')} {value}" if match[2] else value)
            count += 1
        if not (arguments := self._arguments(step.words[count:], shell)):
            shell.variables.update(assigned)
            return _unknown
        if assigned and program_name(arguments[0]) in _SHELLS:
            shell = shell.child()
            shell.variables.update(assigned)
        return self._run(arguments, shell, stdin, step.piped)

    def _run(self, line: Sequence[str], shell: _Shell, stdin: Output, piped: bool = False) -> Output:
        command = None
        for _ in range(_MAX_DEPTH):
            if not line:
                break
            self.spend(len(line))
            self.commands.append(command := Command(tuple(line), piped, command))
            if "/" in line[0] and not line[0].startswith("/"):
                shell.files.read(line[:1], existing=True)
            program = program_name(line[0])
            if not (inner := unwrap(program, line[1:])):
                return self._program(program, line[1:], shell, stdin)
            line, shell = inner.words, shell.child(*inner.folders) if inner.folders else shell
        return _unknown

    def _program(self, program: str, given: Sequence[str], shell: _Shell, stdin: Output) -> Output:
        if program in _SHELLS:
            return self._shell(program, given, shell.child(), stdin)
        if program == "eval":
            return self._script(" ".join(given), shell, stdin)
        if program == "watch":
            return self._script(" ".join(options.read(program, given, leading=True).texts), shell.child(), stdin)
        if program == "su":
            return self._script("\n".join(options.read(program, given).values("-c", "--command")), shell.child(), stdin)
        if program == "find":
            return self._find(Find(given, shell.files), shell)
        if program == "xargs":
            self._xargs(given, shell, stdin)
        elif program in ("source", "."):
            self._source(given, shell, stdin)
        elif program in ("cd", "pushd", "popd"):
            _change_folder(program, options.read(program, given).texts, shell)
        elif program in ("export", "declare", "local", "readonly", "typeset"):
            shell.variables.update((m[1], word[m.end() :]) for word in given if (m := ASSIGNMENT.match(word)))
        elif program in ("unset", "read"):
            for name in given:
                shell.variables.pop(name, None)
        else:
            effects.record(program, given, lambda: self._paid(stdin() or ""), shell.files)
        files = shell.files
        return lambda: self._printed(program, given, files, stdin)

    def _shell(self, program: str, given: Sequence[str], shell: _Shell, stdin: Output) -> Output:
        own = options.read(program, given, leading=True)
        if own.has("-n"):  # only checks the syntax
            shell.files.read([] if own.has("-c") else own.texts[:1])
        elif own.has("-c") and own.texts:
            shell.variables.update({str(at): word for at, word in enumerate(own.texts[1:11])})
            shell.variables["@"] = " ".join(own.texts[2:])
            return self._script(own.texts[0], shell, stdin)
        else:
            self._source([] if own.has("-s") else own.texts, shell, stdin)
        return _unknown

    def _source(self, names: Sequence[str], shell: _Shell, stdin: Output) -> None:
        if not names or names[0] in ("-", "/dev/stdin"):
            self._script(stdin() or "", shell, _unknown)
        elif names[0].startswith("/dev/fd/"):  # `<(...)`, followed by what it prints
            self._script(names[0].removeprefix("/dev/fd/"), shell, stdin)
        else:
            shell.files.read(names[:1])
            self.commands.append(Command(tuple(names)))

    def _script(self, text: str, shell: _Shell, stdin: Output) -> Output:
        self.spend(len(text) // 16)
        return self.steps(syntax.parse(text).steps, shell, stdin)

    def _find(self, find: Find, shell: _Shell) -> Output:
        found = cache(find.found)
        if find.deletes:
            shell.files.write(found())
        for line in find.commands:
            self._run_on(line, "{}", found(), shell)
        return lambda: "\n".join(found())

    def _xargs(self, given: Sequence[str], shell: _Shell, stdin: Output) -> None:
        own = options.read("xargs", given, leading=True)
        marks = own.values("-I") or ["{}"] * own.has("-i", "--replace")
        items = (stdin() or "").split(maxsplit=MAX_PATHS)[:MAX_PATHS]
        self._run_on(own.texts if marks else [*own.texts, "\0"], marks[0] if marks else "\0", items, shell)

    def _run_on(self, line: Sequence[str], mark: str, items: Sequence[str], shell: _Shell) -> None:
        """Run `line` with the items in place of `mark`."""
        if self._depth >= _MAX_DEPTH or not mark:
            return
        self._depth += 1
        if items and any(mark in word and word != mark for word in line):
            for item in items[:_MAX_ROUNDS]:
                self.spend(len(item) * sum(word.count(mark) for word in line) // 256)
                self._run([word.replace(mark, item) for word in line], shell.child(), _unknown)
        else:
            self.spend(len(items) * line.count(mark))
            self._run([each for word in line for each in (items if word == mark else [word])], shell.child(), _unknown)
        self._depth -= 1

    def _printed(self, program: str, given: Sequence[str], files: Touched, stdin: Output) -> str | None:
        if program == "echo":
            flags = given[0] if given and re.fullmatch("-[neE]+", given[0]) else ""
            text = " ".join(given[bool(flags) :]) + "\n"
            return syntax.unescape(text) if "e" in flags else text
        if program == "printf" and given:
            return self._printf(syntax.unescape(given[0]), given[1:])
        if program == "tee" or (program == "cat" and list(given) in ([], ["-"])):
            return stdin()
        if program == "cat":
            return self._contents(given, files)()
        if program == "which":
            return " ".join(given)
        if program == "ls":
            return (
                "\n".join(name for word in given if isinstance(word, words.Wild) for name in files.names(word)) or None
            )
        if program == "pwd" and files.folder:
            return str(files.folder)
        if program == "git" and list(given) == ["rev-parse", "--show-toplevel"] and files.folder:
            return next((str(f) for f in (files.folder, *files.folder.parents) if os.path.exists(f / ".git")), None)
        return None

    def _printf(self, template: str, values: Sequence[str]) -> str:
        first, *rest = re.split("%[sb]", template)
        printed = []
        for start in range(0, max(1, len(values)), len(rest)) if rest else [0]:
            filled = [*values[start : start + len(rest)], *[""] * len(rest)]
            printed.append(self._paid(first + "".join(value + text for value, text in zip(filled, rest, strict=False))))
        return "".join(printed)

    def _contents(self, names: Sequence[str], files: Touched) -> Output:
        """Only patches are opened: a guard has no business in other files."""
        patches = [name for name in names if name.endswith((".patch", ".diff"))]
        return lambda: "".join(self._paid(files.text(name)) for name in patches) or None

    def _arguments(self, given: Sequence[Word], shell: _Shell) -> list[str]:
        found: list[str] = []
        for word in given:
            pieces: list[Text | None] = []
            for part in word:
                value = self._value(part, shell)
                pieces += [Text(value, part.quoted)] if isinstance(part, Text) or part.quoted else words.split(value)
            expanded = words.arguments(pieces)
            self.spend(len(expanded))
            found += expanded
        return found

    def _text(self, word: Word, shell: _Shell) -> str:
        return "".join(self._value(part, shell) for part in word)

    def _value(self, part: Text | Variable | syntax.Substitution, shell: _Shell) -> str:
        """An unknown value starts with `$`, which keeps it from being taken for a path."""
        if isinstance(part, Text):
            return self._paid(part.text)
        if isinstance(part, Variable):
            if part.name == "PWD" and shell.files.folder:
                return str(shell.files.folder)
            value = shell.variables.get(part.name, part.default)
            return f"${part.name}" if value is None else self._paid(value)
        printed = self.steps(part.steps, shell.child(), _unknown)()
        return "$(...)" if printed is None else printed.rstrip("\n")

    def _paid(self, text: str) -> str:
        self.spend(len(text) // 512)
        return text

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise _ExhaustedError


def _change_folder(program: str, names: list[str], shell: _Shell) -> None:
    here = shell.files
    if program == "popd" or names == ["-"]:
        shell.files = shell.previous[-1] if shell.previous else here.within("$OLDPWD")
        shell.previous = shell.previous[:-1]
    else:
        shell.files = here.within(names[0] if names else shell.variables.get("HOME", "$HOME"))
        shell.previous = (*shell.previous[-16:], here)
