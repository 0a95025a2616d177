"""Recognise the commands that build, test, lint or manage packages. Only their output is known to be harmless."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from cuecard.memory.records import PEOPLE
from cuecard.shell import commands as patterns
from cuecard.shell import options
from cuecard.shell.action import Action, Command
from cuecard.shell.options import table, word_set
from cuecard.system.patterns import regex


class Task(Enum):
    BUILD = auto()
    CHECK = auto()  # tests and linters
    PACKAGES = auto()


_PROGRAMS = {
    Task.BUILD: word_set(
        "cc gcc g++ c++ clang clang++ rustc javac kotlinc scalac swiftc ghc cmake ninja meson msbuild webpack rollup"
        " esbuild tsup sphinx-build configure"
    ),
    Task.CHECK: word_set(
        "pytest py.test unittest tox nox jest vitest mocha ava karma rspec phpunit pest ctest bats ruff flake8 pylint"
        " mypy pyright black isort eslint biome oxlint stylelint tsc vue-tsc rubocop phpstan psalm golangci-lint"
        " staticcheck shellcheck hadolint markdownlint yamllint pre-commit lint-imports ktlint swiftlint clang-tidy"
    ),
}
# Every operand of these is the name of a task. Of the next, only the first.
TASK_RUNNERS = word_set("make gmake just task rake gradle gradlew mvn mvnw sbt turbo")
TOOLS = word_set(
    "npm pnpm yarn bun deno cargo go dotnet swift mix zig stack cabal bazel nx ng next vite astro playwright flutter"
    " dart composer poetry pdm hatch uv docker podman rails manage.py artisan mkdocs"
)
_TASK_NAMES = {
    Task.CHECK: word_set("test tests t e2e lint check typecheck type tsc vet clippy verify analyze fmt format nextest"),
    Task.BUILD: word_set("build all compile bundle assemble package clean install"),
}
_PACKAGING = table({
    "npm, pnpm, yarn, bun": "install i ci add remove uninstall update upgrade outdated audit ls list dedupe rebuild",
    "pip, pipx, conda, mamba, micromamba, gem, brew": "install uninstall remove update upgrade list check",
    "uv, poetry, pdm, pipenv, bundle, composer": "install add remove sync lock update require pip",
    "apt, apt-get, dnf, yum, apk": "install add remove update upgrade",
    "cargo, go, dotnet, mix": "add remove update fetch install generate-lockfile get mod restore deps.get",
})  # fmt: skip
_SHOWS_DATA = regex(r"(?i)secret|passw|token|cred|env|config|print|show|dump|export|list|data|users")
# Anything can be checked, so such a task is known to be about code only if the rest of its name says so.
_CHECKS_DATA = regex(
    r"(?:check|verify|analyze)(?:[-_:]|(?=[A-Z]))"
    r"(?!(?i:all|ci|code|deps|docs|fmt|format|imports|links|lint|lock|style|syntax|test|ts|js|py|type))"
    rf"|[\w:-]+(?i:{PEOPLE})"
)
_BUILT_FILE = regex(r".+\.(?:o|a|so|dll|exe|jar)")
_SILENT = word_set("cd pushd popd true : exit sleep mkdir touch rm cp mv ln chmod source . unset apply_patch")
_FILTERS = {"head": 0, "tail": 0, "cat": 0, "sort": 0, "uniq": 0, "wc": 0, "tee": 9, "grep": 1, "egrep": 1}  # operands
_EXPANDS = regex(r"\$(?!\?)|`")


def arguments(command: Command) -> options.Arguments:
    """Parse a command's options and operands. `python manage.py test` is read as `manage.py test`."""
    if command.program in ("python", "php") and command.words[1:2] in (("manage.py",), ("artisan",)):
        command = Command(command.words[1:])
    return options.read(command.program, command.words[1:])


def innermost(action: Action) -> list[Command]:
    """The action's commands, without wrappers such as `sudo` and shells that were given their script."""
    wrappers = {id(command.wrapper) for command in action.commands}
    return [
        command
        for command in action.commands
        if id(command) not in wrappers
        and not (command.program in ("sh", "bash", "zsh") and command.words[1:2] in (("-c",), ("-lc",)))
    ]


def task_of(command: Command) -> Task | None:
    given = arguments(command)
    program = given.program
    for task, programs in _PROGRAMS.items():
        if program in programs:
            return task
    if program in ("node", "prettier") and given.has("--test", "--check", "--write"):
        return Task.CHECK
    names = [text for text in given.texts if "=" not in text and not text.isdigit() and not text.startswith("+")]
    if program in TASK_RUNNERS:
        tasks = {_named(name) for name in names}
        if None in tasks or given.has("-p", "--print-data-base", "-n", "--evaluate", "--dump", "-X", "--debug"):
            return None
        return Task.CHECK if Task.CHECK in tasks else Task.BUILD
    first, second, *_ = (*names, "", "")
    if first in _PACKAGING.get(program, ()) or (program == "yarn" and not first):
        return Task.PACKAGES
    if program not in TOOLS:
        return None
    runs_script = first in ("run", "run-script", "task") and program in ("npm", "pnpm", "yarn", "bun", "deno")
    return _named(second if runs_script or first == "compose" else first)


def is_named(command: Command, kept: Sequence[str]) -> bool:
    """Whether one of the user's patterns names the command, or a wrapper round it."""
    named = any(any(patterns.matching(pattern, [command])) for pattern in kept)
    return named or (command.wrapper is not None and is_named(command.wrapper, kept))


def has_harmless_output(line: str, action: Action, kept: Sequence[str]) -> bool:
    """Whether a line's output may be kept. It cannot be split by command, so each that prints must be harmless."""
    printing = [command for command in innermost(action) if not adds_nothing(command, line)]
    return bool(printing) and not action.cut_short and all(is_harmless(each, kept) for each in printing)


def is_harmless(command: Command, kept: Sequence[str]) -> bool:
    """Whether a command's output may be kept."""
    runs_tasks = command.program in (*TASK_RUNNERS, "npm", "pnpm", "yarn", "bun", "deno", "composer")
    checks_data = runs_tasks and any(map(_CHECKS_DATA.match, arguments(command).texts))
    return (task_of(command) is not None and not checks_data) or is_named(command, kept)


def _named(name: str) -> Task | None:
    """The task that a name such as `test:unit` or `assembleDebug` begins with. None if the name says it shows data."""
    if _BUILT_FILE.fullmatch(name):
        return Task.BUILD
    first = re.split(r"[-_:]|(?=[A-Z])", name.rpartition(":")[2] if name.startswith(":") else name)[0]
    known = (task for task, names in _TASK_NAMES.items() if first in names)
    return None if _SHOWS_DATA.search(name) else next(known, None)


def adds_nothing(command: Command, line: str) -> bool:
    program, given = command.words[0], arguments(command)  # `./export` is no builtin
    if program in ("echo", "printf"):
        return not _EXPANDS.search(line)
    if program == "export":
        return bool(given.operands)
    if program == "set":
        return bool(given.options) and not given.has("-x", "-v") and set(given.texts) <= {"pipefail"}
    if program in _FILTERS:
        return command.piped and len(given.operands) <= _FILTERS[program] and not given.has("-r", "-R", "-e", "-f")
    return program in _SILENT or command.program == "activate"
