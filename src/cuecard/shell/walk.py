"""What a line of shell would run, read and write, found by following it without running anything."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from functools import cache, partial
from pathlib import Path

from cuecard.shell import (
    effects,
    filters,
    options,
    powershell_syntax,
    repository,
    scripts,
    searches,
    syntax,
    terminals,
    words,
)
from cuecard.shell.action import Action, Command, program_name
from cuecard.shell.disk import UncheckedError
from cuecard.shell.find import PRINT, Find
from cuecard.shell.options import ASSIGNMENT, unwrap
from cuecard.shell.selections import Lists
from cuecard.shell.syntax import TOO_DEEP, TOO_LONG, Step, Text, Variable, Word, literal
from cuecard.shell.touched import UNKNOWN, Made, Touched
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_MAX_WORK = 120_000  # two or three for each word followed
_MAX_DEPTH = 48
_WORK_FOR_ROUNDS = 4000  # after so much, the remaining rounds of a loop are followed as one
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
_SCRIPT_FOLLOWS = regex(r"(?i)//?[ck]|--?c(?:o(?:m(?:m(?:a(?:nd?)?)?)?)?)?")  # Git Bash needs `//c` for `/c`
_KEEP_TEXT = options.word_set("cat tee chmod git patch ls wc head tail grep shellcheck")
_PATCHES = (".patch", ".diff")
_COUNTS = regex(r"wc(?: -[a-zL]+)*")
_PIPE = "/dev/fd/"  # `<(...)` is this, followed by what it prints

# What a command prints, or None if unknown. Lazy, since few commands look at their input.
Output = Callable[[], str | None]
Parse = Callable[[str], syntax.Script]


def of_command(text: str, folder: Path, parse: Parse = syntax.parse, *, variables: Mapping[str, str] = {}) -> Action:
    """The action of a command line. Never raises: huge or deeply nested text gives a part, and why that is not all."""
    walk = _Walk()
    files = Touched(Path(os.path.abspath(folder)), walk.spend, walk.lists)
    shell = _Shell(files, {"HOME": os.path.expanduser("~"), **variables})
    action = walk.action(lambda: walk.script(parse(text), shell, _typed), shell)
    walk.lists.open()
    return action


@dataclass(slots=True)
class _Shell:
    files: Touched
    variables: dict[str, str]
    previous: list[Touched] = field(default_factory=list)  # for `cd -` and `popd`
    assigned: Mapping[str, str] = field(default_factory=dict)  # for the current command alone

    def child(self, *folders: str) -> "_Shell":
        self.files.spend(len(self.variables) // 256)
        return _Shell(self.files.within(*folders), dict(self.variables))


@dataclass(frozen=True, slots=True)
class _Contents:
    """An output that is the text of these files."""

    names: Sequence[str]
    files: Touched
    text: Output

    def __call__(self) -> str | None:
        return self.text()


@dataclass(frozen=True, slots=True)
class _Saved:
    """A script on disk, and the shell of its own in which it would be followed."""

    path: str
    text: str
    shell: _Shell


def _unknown() -> None:
    return None


def _typed() -> None:
    """The call's own input. Some hosts let the agent type into it later, and run no hook for that."""


class _Walk:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.aside: list[Command] = []
        self.cut_short = ""
        self.lists = Lists(self.spend)
        self._work = 0
        self._depth = 0
        self._aliases: set[str] = set()  # of git, that are being followed
        self._saved: list[_Saved] = []

    def action(self, follow: Callable[[], object], shell: _Shell, within: tuple[str, ...] = ()) -> Action:
        """Follow a line, or the last of the scripts that it is `within`, and then those that this runs from disk."""
        self.commands, self.aside, self.cut_short, self._saved, self._depth = [], [], "", [], 0
        files, saved = shell.files, list[_Saved]()
        try:
            follow()
            due = scripts.uncommitted({each.path for each in self._saved} - {*within}, self.spend)
            saved = [each for each in self._saved if each.path in due]
        except UncheckedError as error:
            self.cut_short = str(error)
        except RecursionError:
            self.cut_short = TOO_DEEP
        selections = tuple(files.selections.values())
        folders = tuple(each.folder for each in (*shell.previous, shell.files) if each.folder)
        own = Action(tuple(self.commands), tuple(files.reads), tuple(files.writes), self.cut_short, selections, folders)
        aside = [Action(tuple(self.aside))] if self.aside else []
        for each in saved:
            parse = powershell_syntax.parse if each.path.endswith(".ps1") else syntax.parse
            run = partial(self._script, each.text, each.shell, _unknown, parse)
            inner = self.action(run, each.shell, (*within, each.path))
            whole = Action.joined((inner, *(part for part in inner.aside if not part.script)))
            aside += [replace(whole, aside=(), script=each.path), *(part for part in inner.aside if part.script)]
        return replace(own, aside=tuple(aside))

    def script(self, script: syntax.Script, shell: _Shell, stdin: Output) -> Output:
        self.cut_short = self.cut_short or script.cut_short
        return self.steps(script.steps, shell, stdin)

    def steps(self, steps: list[Step], shell: _Shell, stdin: Output) -> Output:
        if self._depth >= _MAX_DEPTH:
            self.cut_short = TOO_DEEP
            return _unknown
        self._depth += 1
        outputs: list[Output] = []
        for step in steps:
            outputs.append(self._step(step, shell, outputs.pop() if step.piped and outputs else stdin))
        self._depth -= 1
        return self._joined(outputs)

    def _joined(self, outputs: Sequence[Output]) -> Output:
        return cache(lambda: self._paid("".join(output() or "" for output in outputs)) or None)

    def _step(self, step: Step, shell: _Shell, stdin: Output) -> Output:
        self.spend(1)
        files, written = shell.files, list[tuple[str, bool]]()
        counts = step.body is None and bool(step.redirects and _COUNTS.fullmatch(" ".join(map(literal, step.words))))
        for redirect in step.redirects:
            stdin = self._redirect(redirect, shell, written, counts=counts) or stdin
        output = self._output(step, shell, stdin)
        for name, appends in written:
            _make(files, name, output, appends=appends)
        return output

    def _output(self, step: Step, shell: _Shell, stdin: Output) -> Output:
        if step.body is None:
            return self._simple(step, shell, stdin)
        if not step.variable:
            return self.steps(step.body, shell.child() if step.subshell else shell, stdin)
        values = [name for word in self._arguments(step.words, shell) for name in shell.files.names(word)]
        outputs = []
        for value in self._rounds(values or [f"${step.variable}"]):
            shell.variables[step.variable] = value
            outputs.append(self.steps(step.body, shell, stdin))
        return self._joined(outputs)

    def _rounds(self, values: Sequence[str]) -> Iterator[str]:
        """The values for a loop's rounds: one by one while the work allows, and then marks for the rest."""
        for at, value in enumerate(values):
            if self._work > _WORK_FOR_ROUNDS:
                self.spend(len(values) // 8)
                # A flag or several words may change what a command does, so those get a round of their own.
                plain = {each: each.split() == [each] and each[0] not in "-$" for each in values[at:]}
                yield from (each for each in plain if not plain[each])
                yield from map(self.lists.looped, self.lists.collapsed([each for each in plain if plain[each]]))
                return
            yield self.lists.looped(value)

    def _redirect(
        self, redirect: syntax.Redirect, shell: _Shell, written: list[tuple[str, bool]], *, counts: bool
    ) -> Output | None:
        """Record a redirect's file, and return the input that it supplies. `written` gets a file for the output."""
        operator, files = redirect.operator, shell.files
        if operator.startswith("<<"):
            text = self._text(redirect.word, shell)
            return (lambda: self._document(text, shell)) if redirect.unexpanded else (lambda: text)
        names = self._arguments([redirect.word], shell)
        if operator.endswith("&"):
            names = [name for name in names if not name.rstrip("-").isdigit()]
        if ">" in operator:
            files.write(names)
            written += [(name, ">>" in operator) for name in names[:1]]
            return None
        files.read(name for name in names if not (counts and files.is_listed(name)))
        return self._contents(names, files)

    def _document(self, text: str, shell: _Shell) -> str:
        word, cut_short = syntax.parse_document(text)
        if cut_short:
            raise UncheckedError(cut_short)
        return self._text(word, shell)

    def _simple(self, step: Step, shell: _Shell, stdin: Output) -> Output:
        assigned: dict[str, str] = {}
        count = 0
        for first, *rest in step.words:
            if not (isinstance(first, Text) and not first.quoted and (match := ASSIGNMENT.match(first.text))):
                break
            value = words.at_home(self._text([Text(first.text[match.end() :], False), *rest], shell))
            assigned[match[1]] = self._paid(f"{shell.variables.get(match[1], '')} {value}" if match[2] else value)
            count += 1
        arguments = self._arguments(step.words[count:], shell)
        cmdlet = self._command(self._arguments(step.written, shell), step.piped, None) if step.written else None
        if not arguments:
            shell.variables.update(assigned)
            return _unknown
        if assigned and program_name(arguments[0]) in _SHELLS:
            shell = shell.child()
            shell.variables.update(assigned)
        shell.assigned = assigned
        return self._run(arguments, shell, stdin, step.piped, cmdlet)

    def _command(self, line: Sequence[str], piped: bool, wrapper: Command | None) -> Command:
        self.spend(len(line))
        lists = self.lists if any(map(self.lists.mark_in, line)) else None
        self.commands.append(Command(tuple(line), piped, wrapper, lists))
        return self.commands[-1]

    def _run(
        self, line: Sequence[str], shell: _Shell, stdin: Output, piped: bool = False, command: Command | None = None
    ) -> Output:
        for _ in range(_MAX_DEPTH):
            if not line:
                return _unknown
            command = self._command(line, piped, command)
            if "/" in line[0] and not line[0].startswith("/"):
                shell.files.read(line[:1], existing=True)
            if "/" in line[0]:
                self._script_file(line, shell.child(), is_program=True)
            program = program_name(line[0])
            inner = unwrap(program, line[1:])
            if program in terminals.PROGRAMS and not (inner and inner.words):
                self._terminal(terminals.opened(program, line[1:]), shell.child(), stdin)
            if not inner:
                return self._program(program, line[1:], shell, stdin)
            line, shell = inner.words, shell.child(*inner.folders) if inner.folders else shell
        self.cut_short = TOO_DEEP
        return _unknown

    def _program(self, program: str, given: Sequence[str], shell: _Shell, stdin: Output) -> Output:
        if program in _SHELLS:
            return self._shell(program, given, shell.child(), stdin)
        if program.lower() in ("pwsh", "powershell", "cmd"):
            return self._windows_shell(program.lower(), given, shell.child(), stdin)
        if program == "eval":
            return self._script(" ".join(given), shell, stdin)
        if program == "watch":
            return self._script(" ".join(options.read(program, given, leading=True).texts), shell.child(), stdin)
        if program == "find":
            return self._find(Find(given, shell.files), shell)
        if program == "git":
            self._git_alias(given, shell, stdin)
        if program == "xargs":
            return self._xargs(given, shell, stdin)
        if program in ("source", "."):
            self._source(given, shell, stdin)
        elif program in ("cd", "pushd", "popd"):
            _change_folder(program, options.read(program, given).texts, shell)
        elif program in ("export", "declare", "local", "readonly", "typeset"):
            shell.variables.update((m[1], word[m.end() :]) for word in given if (m := ASSIGNMENT.match(word)))
        elif program in ("unset", "read", "mapfile", "readarray"):
            names = options.read(program, given).texts or ["REPLY" if program == "read" else "MAPFILE"]
            lines = [] if program == "unset" else filters.lines(stdin() or "")
            for name in names:
                shell.variables.pop(name, None)
            if lines:
                self.spend(len(lines) // 8)
                values = self._fields(lines, len(names), shell) if program == "read" else [self._array(lines)]
                shell.variables.update(zip(names, values, strict=False))
        else:
            effects.record(program, given, lambda: self._paid(stdin() or ""), shell.files)
            for path in () if program in _KEEP_TEXT else shell.files.made_among(given):
                shell.files.made.pop(path, None)  # it may have been changed
        files = shell.files
        if program == "cat" and list(given) not in ([], ["-"]):
            return self._contents(given, files)
        if program == "tee":
            for name in (own := options.read(program, given)).texts:
                _make(files, name, stdin, appends=own.has("-a", "--append"))
        if program in ("cat", "tee"):
            return stdin
        printed = partial(self._printed, program, given, files, stdin)
        return printed if program in ("printf", "tr") else lambda: _ended(printed())

    def _fields(self, lines: Sequence[str], count: int, shell: _Shell) -> list[str]:
        """The values that `read` gives its variables, each standing for those of every line."""
        if len(values := self.lists.collapsed(lines)) > 1:
            values = self.lists.collapsed([os.path.join(shell.files.folder or "", line) for line in lines])
        line, separators = self.lists.looped(values[0]), shell.assigned.get("IFS", shell.variables.get("IFS", " \t"))
        if count == 1 or line[0] == "$":
            return [line]
        self.spend(count * (1 + len(line) // 512))
        return [self.lists.changed(line, partial(filters.field, at, count, separators)) for at in range(count)]

    def _array(self, lines: Sequence[str]) -> str:
        """The value of an array, whose items are parted by blanks. So a mark stands for those that hold one."""
        plain, blank = ([line for line in lines if (line.split() == [line]) == wanted] for wanted in (True, False))
        return " ".join([*plain, *self.lists.collapsed(blank, always=True)])

    def _git_alias(self, given: Sequence[str], shell: _Shell, stdin: Output) -> None:
        """Follow what the subcommand stands for, if git's settings or `-c` define it."""
        own = options.read("git", given, leading=True)
        name, *rest = own.texts or [""]
        files, key = shell.files.within(*own.values("-C")), f"alias.{name}="
        inline = [each.removeprefix(key) for each in own.values("-c") if each.startswith(key)]
        if name in self._aliases or not (text := inline[-1] if inline else repository.alias(name, files)):
            return
        if text[0] == "!":  # a shell command, which git runs at the top
            files, text = replace(files, folder=files.folder and (git.checkout(files.folder) or files.folder)), text[1:]
        else:
            text = f"git {text}"
        variables = shell.variables | {str(at): word for at, word in enumerate(rest, 1)} | {"@": " ".join(rest)}
        self._aliases.add(name)
        with self._put_aside():
            self._script(f"{text} {shlex.join(rest)}", _Shell(files, variables), stdin)
        self._aliases.remove(name)

    def _shell(self, program: str, given: Sequence[str], shell: _Shell, stdin: Output) -> Output:
        own = options.read(program, given, leading=True)
        if own.has("-n"):  # only checks the syntax
            shell.files.read([] if own.has("-c") else own.texts[:1])
        elif own.has("-c") and own.texts:
            shell.variables.update({str(at): word for at, word in enumerate(own.texts[1:])})
            shell.variables["@"] = " ".join(own.texts[2:])
            return self._script(own.texts[0], shell, stdin)
        elif not own.has("--version", "--help"):
            self._source([] if own.has("-s") else own.texts, shell, stdin)
        return _unknown

    def _windows_shell(self, program: str, given: Sequence[str], shell: _Shell, stdin: Output) -> Output:
        parse = powershell_syntax.parse_cmd if program == "cmd" else powershell_syntax.parse
        for at, word in enumerate(given):
            if _SCRIPT_FOLLOWS.fullmatch(word):
                rest = given[at + 1 :]
                return self._script(stdin() or "" if list(rest) == ["-"] else " ".join(rest), shell, stdin, parse)
        if program == "powershell" and given and not given[0].startswith("-"):  # its operands are a command
            return self._script(" ".join(given), shell, stdin, parse)
        shell.files.read(given, existing=True)
        self._saved_script([word for word in given if word.endswith(".ps1")], shell)
        return _unknown if given else self._script(self._input(stdin), shell, _unknown, parse)

    def _input(self, stdin: Output) -> str:
        """The script that a shell reads from its input."""
        if stdin is _typed:
            self.cut_short = "it opens a shell, and what is typed there is not seen; run each command as its own call"
        return stdin() or ""

    def _source(self, names: Sequence[str], shell: _Shell, stdin: Output) -> None:
        if not names or names[0] in ("-", "/dev/stdin"):
            for path in stdin.files.paths(stdin.names) if isinstance(stdin, _Contents) else ():
                self._saved_script([path], shell)
            self._script(self._input(stdin), shell, _unknown)
        elif names[0].startswith(_PIPE):
            self._script(names[0].removeprefix(_PIPE), shell, stdin)
        else:
            shell.files.read(names[:1])
            self._command(names, False, None)
            self._script_file(names, shell)

    def _saved_script(self, line: Sequence[str], shell: _Shell, *, is_program: bool = False) -> None:
        """Take note of a script on disk. Git is asked about all of them at once, when the line has been followed."""
        for path in shell.files.paths(line[:1])[:1]:
            made = shell.files.made.get(path)
            text = "" if made and not made.keeps_saved else scripts.text_of(path)
            if text and not (is_program and scripts.OTHER_LANGUAGE.match(text) and not path.endswith(".ps1")):
                self.spend(len(shell.variables) // 256 + len(text) // 4096)
                files = Touched(shell.files.folder, self.spend, self.lists, made=dict(shell.files.made))
                self._saved.append(_Saved(path, text, _Shell(files, shell.variables | _parameters(line))))

    def _script_file(self, line: Sequence[str], shell: _Shell, *, is_program: bool = False) -> None:
        """Follow a shell script that is on disk, or that an earlier part of the line has written."""
        self._saved_script(line, shell, is_program=is_program)
        made = shell.files.made
        path = "".join(shell.files.made_among(line[:1]))
        if not (path and (text := shell.files.text_made(path))) or (is_program and scripts.OTHER_LANGUAGE.match(text)):
            return
        shell.variables.update(_parameters(line))
        output, made[path] = made[path], Made(None, _unknown, False)  # it may run itself
        with self._put_aside():
            self._script(text, shell, _unknown)
        if path not in made or made[path].appended is _unknown:
            made[path] = output

    def _terminal(self, opened: terminals.Opened, shell: _Shell, stdin: Output) -> None:
        if opened.reads_input:
            self._source([], shell, stdin)
        elif opened.is_waited_for:
            self._script(opened.script, shell, stdin)
        else:
            with self._put_aside():
                self._script(opened.script, shell, _unknown)

    @contextmanager
    def _put_aside(self) -> Iterator[None]:
        start = len(self.commands)
        yield
        self.aside += self.commands[start:]
        del self.commands[start:]

    def _script(self, text: str, shell: _Shell, stdin: Output, parse: Parse = syntax.parse) -> Output:
        self.spend(len(text) // 64)
        return self.script(parse(text), shell, stdin)

    def _find(self, find: Find, shell: _Shell) -> Output:
        find.record_deletions()
        outputs = [self._run_on(line, "{}", find.found(action), shell) for action, line in find.commands.items()]
        return self._joined([lambda: _ended("\n".join(find.found(PRINT))), *outputs])

    def _xargs(self, given: Sequence[str], shell: _Shell, stdin: Output) -> Output:
        own = options.read("xargs", given, leading=True)
        marks = own.values("-I") or (["{}"] if own.has("-i", "--replace") else [])
        shell.files.read(listed := own.values("-a", "--arg-file"))
        text = (self._contents(listed, shell.files) if listed else stdin)() or ""
        self.spend(len(text) // 64)
        items = filters.xargs_items(own, text, by_line=bool(marks))
        if not (items or marks):  # or the program would seem to be given no file, and to work on the whole folder
            items = [UNKNOWN]
        return self._run_on(own.texts if marks else [*own.texts, "\0"], marks[0] if marks else "\0", items, shell)

    def _run_on(self, line: Sequence[str], mark: str, items: Sequence[str], shell: _Shell) -> Output:
        """Run `line` with the items in place of `mark`."""
        if self._depth >= _MAX_DEPTH:
            self.cut_short = TOO_DEEP
            return _unknown
        self._depth += 1
        outputs = []
        if mark and items and any(mark in word and word != mark for word in line):
            for item in self._rounds(items):
                self.spend(len(item) * sum(word.count(mark) for word in line) // 256)
                outputs.append(self._run([word.replace(mark, item) for word in line], shell.child(), _unknown))
        else:
            self.spend(len(items) * line.count(mark))
            filled = [each for word in line for each in (items if word == mark else [word])]
            outputs.append(self._run(filled, shell.child(), _unknown))
        self._depth -= 1
        return self._joined(outputs if items else [])

    def _printed(self, program: str, given: Sequence[str], files: Touched, stdin: Output) -> str | None:
        if program == "echo":
            flags = given[0] if given and re.fullmatch("-[neE]+", given[0]) else ""
            text = " ".join(given[bool(flags) :]) + "\n"
            return syntax.unescape(text) if "e" in flags else text
        if program == "printf" and given:
            return self._printf(syntax.unescape(given[0]), given[1:])
        if program in ("sort", "uniq") and all(word[:1] == "-" for word in given):
            return stdin()
        if program in ("grep", "egrep", "fgrep") and (passes := searches.line_filter(program, given, files)):
            lines = filters.lines(stdin() or "")
            self.spend(len(lines) // 8)
            return "\n".join(each for line in lines for each in files.filtered(line, passes)) or None
        if program in ("cut", "awk", "tr"):
            return filters.printed(options.read(program, given), lambda: self._paid(stdin() or ""), self.lists)
        if program == "dirname" and len(given) == 1 and given[0][:1] != "$":
            return self.lists.changed(given[0], lambda name: os.path.dirname(name.rstrip("/")) or ".")
        if program == "basename" and 0 < len(given) < 3 and given[0][:1] not in "$-":
            ending = "".join(given[1:])
            return self.lists.changed(given[0], lambda name: os.path.basename(name.rstrip("/")).removesuffix(ending))
        if program == "which":
            return " ".join(given)
        if program == "ls":
            return "\n".join(_ls(options.read(program, given), files)) or None
        if program in ("head", "tail") and not options.read(program, given).texts:
            return stdin()  # any of the lines may be among those
        if program == "pwd" and files.folder:
            return str(files.folder)
        if program == "git" and list(given) == ["rev-parse", "--show-toplevel"] and files.folder:
            return next((str(f) for f in (files.folder, *files.folder.parents) if os.path.exists(f / ".git")), None)
        return "\n".join(effects.listed(program, given, files)) or None

    def _printf(self, template: str, values: Sequence[str]) -> str:
        first, *rest = re.split("%[sb]", template)
        printed = []
        for start in range(0, max(1, len(values)), len(rest)) if rest else [0]:
            filled = [*values[start : start + len(rest)], *[""] * len(rest)]
            printed.append(self._paid(first + "".join(value + text for value, text in zip(filled, rest, strict=False))))
        return "".join(printed)

    def _contents(self, names: Sequence[str], files: Touched) -> Output:
        """The text of patches and of files that the line has written, or else of a list of files. It is read lazily."""
        now = replace(files, made={path: files.made[path] for path in files.made_among(names)})
        paths = list(dict.fromkeys((*files.paths(name for name in names if name.endswith(_PATCHES)), *now.made)))
        piped = "".join(f"{name.removeprefix(_PIPE)}\n" for name in names if name.startswith(_PIPE))

        def text() -> str | None:
            return piped + ("".join(now.texts(paths)) or _ended("\n".join(files.listed_in(names))) or "") or None

        return _Contents(names, files, text)

    def _arguments(self, given: Sequence[Word], shell: _Shell) -> list[str]:
        found: list[str] = []
        for word in given:
            pieces: list[Text | None] = []
            for part in word:
                value = self._value(part, shell)
                if isinstance(part, Text) and not part.quoted:
                    value = words.with_ranges_marked(value, self.lists)
                pieces += [Text(value, part.quoted)] if isinstance(part, Text) or part.quoted else words.split(value)
            expanded = words.arguments(pieces)
            self.spend(len(expanded))
            found += expanded
        return found

    def _text(self, word: Word, shell: _Shell) -> str:
        return "".join(self._value(part, shell) for part in word)

    def _value(self, part: Text | Variable | syntax.Substitution, shell: _Shell) -> str:
        """The text of one part of a word. An unknown value starts with `$`, so that it is not taken for a path."""
        if isinstance(part, Text):
            return self._paid(part.text)
        if isinstance(part, Variable):
            if part.name == "PWD" and shell.files.folder:
                return str(shell.files.folder)
            value = shell.variables.get(part.name, part.default)
            if value and part.trim and value[0] != "$":
                self.spend(len(value) ** 2 // 4096)
                value = self.lists.changed(value, partial(words.trimmed, *part.trim))
            return f"${part.name}" if value is None else self._paid(value)
        printed = self.steps(part.steps, shell.child(), _unknown)()
        return UNKNOWN if printed is None else printed.rstrip("\n")

    def _paid(self, text: str) -> str:
        self.spend(len(text) // 512)
        return text

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise UncheckedError(TOO_LONG)


def _ended(text: str | None) -> str | None:
    """Lines as a program prints them, with a line break after the last, so that the next output does not run on."""
    return text.removesuffix("\n") + "\n" if text else None


def _make(files: Touched, name: str, output: Output, *, appends: bool) -> None:
    """Remember what is written to a file, in case the line goes on to run or apply it."""
    for path in files.paths([name])[:1]:
        before = files.made.get(path) if appends else None
        files.made[path] = Made(before, output, before.keeps_saved if before else appends)


def _parameters(line: Sequence[str]) -> dict[str, str]:
    """The variables that a script gets from the words that run it."""
    return {str(at): word for at, word in enumerate(line)} | {"@": " ".join(line[1:]), "BASH_SOURCE": line[0]}


def _ls(given: options.Arguments, files: Touched) -> Iterator[str]:
    """The names that `ls` prints: what a lone folder holds, or else its operands."""
    named = [name for word in given.texts or ["."] for name in files.names(word)]
    folder = "".join(files.paths(named)) if len(named) == 1 and not given.has("-d", "--directory") else ""
    if not os.path.isdir(folder):
        yield from named
    elif not given.has("-l"):
        hidden = given.has("-a", "-A", "--all", "--almost-all")
        yield from files.lists.gathered(lambda: (n for n in files.disk.entries(folder) if hidden or n[0] != "."))


def _change_folder(program: str, names: list[str], shell: _Shell) -> None:
    here = shell.files
    if program == "popd" or names == ["-"]:
        shell.files = shell.previous.pop() if shell.previous else here.within("$OLDPWD")
    else:
        shell.files = here.within(names[0] if names else shell.variables.get("HOME", "$HOME"))
        shell.previous.append(here)
