"""Tell a command's options from its operands, and know the programs that run another, such as `sudo`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from itertools import dropwhile
from typing import NamedTuple

from cuecard.shell.action import CMDLET
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

ASSIGNMENT = regex(r"([A-Za-z_]\w*)(\+?)=")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def table(rows: dict[str, str]) -> dict[str, frozenset[str]]:
    """Map each name to its set of words, from rows of `"name, other name": "word word"`."""
    return {name: word_set(words) for names, words in rows.items() for name in names.split(", ")}


# Options that take a value. Git's own options come before its subcommand, and the subcommand's after it.
_VALUED = table({
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git commit, git tag, git merge, git stash, git notes": "-m --message -F --file --author --date",
    "git log, git show, git diff, git reflog": "-S -G -n -L --grep --author --since --until --output",
    "git format-patch": "-o --output-directory --output -v --reroll-count --subject-prefix --to --cc --base --suffix"
    " --start-number --in-reply-to --add-header --signature --range-diff --interdiff",
    "git archive": "-o --output --format --prefix --remote --add-file",
    "git blame, git annotate": "-L -S --date --since --ignore-rev --ignore-revs-file",
    "git grep": "-e -f -A -B -C -m",
    "git push": "-o --push-option --repo",
    "git checkout": "-b -B --orphan",
    "git restore": "-s --source",
    "git clean": "-e --exclude",
    "git apply": "-p -C --directory --exclude --include",
    "docker, podman": "-H --host --context --config --log-level",
    "kubectl, oc, helm": "-n --namespace --context --kube-context --kubeconfig --cluster -l --selector -o --output",
    "npm, pnpm, yarn": "--prefix -C --dir --cwd --filter -F --workspace --registry --loglevel",
    "gh": "-R --repo --title --body --search",
    "aws, gcloud, az": "--profile --region --project --output --query --endpoint-url",
    "alembic": "-c --config -n --name -x -m --message",
    "make": "-C --directory -f --file -I",
    "python": "-c -m -W -X",
    "node": "-e --eval -p --print -r --require",
    "perl, ruby": "-e -E -I -M",
    "grep, egrep, fgrep, zgrep": "-e --regexp -f --file -A -B -C -m -d --include --exclude --exclude-dir"
    " --max-count --context --after-context --before-context",
    "rg, ag, ack": "-e --regexp -f --file -A -B -C -m -g --glob --iglob -t --type -T --type-not -r --replace -M -j"
    " --max-count --context --after-context --before-context --max-depth --color --sort",
    "sed, gsed": "-e --expression -f --file -l",
    "awk, gawk, mawk": "-F -v -f --file -i -e",
    "jq, yq": "-f --from-file --indent",
    "head, tail": "-n -c --lines --bytes",
    "cut": "-d -f -c -b",
    "sort": "-o --output -k -t -T -S",
    "cp, mv, ln": "-t --target-directory -S --suffix",
    "install": "-t --target-directory -m --mode -o --owner -g --group",
    "rsync": "-e --rsh --exclude --include --exclude-from --filter -f",
    "scp": "-i -P -o -F -J",
    "touch": "-r --reference -d --date -t",
    "truncate, shred": "-s --size -r --reference -n",
    "mkdir": "-m --mode",
    "patch": "-p -i --input -o --output -d --directory",
    "curl": "-o --output -T --upload-file -d --data --data-binary -H --header -X --request -u -A -F --form",
    "wget": "-O --output-document",
    "tar": "-f --file -C --directory --exclude --strip-components",
    "unzip": "-d -x -P",
    "zip": "-P --password -b -n -t",
    "sh, bash, zsh, dash, ksh, ash, fish": "-o -O --rcfile --init-file",
    "su": "-c --command -s --shell",
    "script": "-c --command -O -I -B -T -E",
    "nix-shell": "--run --command -A -I",
    "tmux": "-L -S -f -s -t -n -c -e -x -y -F -N",
    "screen": "-S -c -p -t",
    "sudo, doas": "-u --user -g --group -h -p -C -D --chdir -R -T -U",
    "env": "-u --unset -C --chdir -S --split-string",
    "time": "-f --format -o --output",
    "nice, ionice": "-n --adjustment -c",
    "timeout": "-s --signal -k --kill-after",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "watch": "-n --interval",
    "flock": "-w --timeout -E",
    "xargs": "-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file",
    "uv, uvx": "--with --with-requirements --with-editable --from -p --python --project --directory --package"
    " --extra --group --only-group --env-file --index",
    "npx, bunx, pipx": "-p --package -c --call --spec",
    "poetry, pdm, pipenv, hatch, pixi": "-C --directory -e --environment",
    "conda, mamba, micromamba": "-n --name -p --prefix --cwd",
    "dotenv": "-e -f",
    "read": "-p -d -t -n -N -u -a",
    "mapfile, readarray": "-d -n -O -s -u -C -c",
})  # fmt: skip

# Options that never take a value. After an option in neither table, the next word may be its value or an operand.
_SWITCHES = word_set("--verbose --quiet --silent --debug --force --yes --global --dry-run -q -y")
_NEVER_VALUES = word_set("run exec help")

# Spellings of one option, the usual one first.
_SYNONYMS = table({
    "git push": "--force=-f --delete=-d --dry-run=-n --set-upstream=-u",
    "git commit": "--no-verify=-n --all=-a --message=-m",
    "git add": "--force=-f --all=-A --update=-u --dry-run=-n",
    "git clean, git rm, git mv": "--force=-f --dry-run=-n",
    "git checkout, git switch, git worktree": "--force=-f",
    "git branch, git tag": "--force=-f --delete=-d",
    "git restore": "--staged=-S --worktree=-W",
    "git rebase": "--interactive=-i",
    "rm, cp": "--recursive=-r=-R --force=-f",
    "mv, ln": "--force=-f",
    "chmod, chown, chgrp": "--recursive=-R",
    "sed, gsed": "--in-place=-i",
    "npm, pnpm": "--global=-g --force=-f --save-dev=-D",
    "kubectl, oc, helm": "--namespace=-n --all-namespaces=-A",
    "curl": "--insecure=-k --request=-X",
})  # fmt: skip

# Programs whose long options have one dash.
_UNCLUSTERED = word_set("find terraform tofu go java gcc clang openssl ffmpeg xcodebuild")
# Programs that take the start of a long option for the whole.
_ABBREVIATING = word_set("git rm cp mv ln chmod chown chgrp sed gsed grep tar wget psql")
_OPTION = regex(r"--?[^\s=-][^\s=]*(?:=|\Z)|-[A-Za-z]")


class Option(NamedTuple):
    name: str
    value: str | None
    following: str | None = None  # the next word, if that may be its value
    attached: bool = False


class Operand(NamedTuple):
    text: str
    doubtful: bool  # it may be the value of the option before it


@dataclass(slots=True)
class Arguments:
    program: str
    options: list[Option] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)
    after_dashes: int | None = None  # how many operands came before `--`

    @property
    def texts(self) -> list[str]:
        return [operand.text for operand in self.operands]

    @property
    def scope(self) -> str:
        """The program with what would be its subcommand."""
        return f"{self.program} {self.operands[0].text}" if self.operands else self.program

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def values(self, *names: str) -> list[str]:
        return [option.value for option in self.options if option.name in names and option.value is not None]

    def completed(self, wanted: Iterable[str] = ()) -> "Arguments":
        """A copy with abbreviated long options written out, as far as they are built in or `wanted`."""
        if self.program not in _ABBREVIATING:
            return self
        groups = _SYNONYMS.get(self.scope) or _SYNONYMS.get(self.program, frozenset())
        known = sorted({*wanted, *(name for group in groups for name in group.split("="))})

        def whole(name: str) -> str:
            if not name.startswith("--") or name in known or name in _SWITCHES:
                return name
            # `--force` is not short for `--force-with-lease`.
            return next((each for each in known if each.startswith(name) and each[len(name)] != "-"), name)

        return replace(self, options=[option._replace(name=whole(option.name)) for option in self.options])

    def spellings(self, name: str) -> Iterable[str]:
        groups = _SYNONYMS.get(self.scope) or _SYNONYMS.get(self.program, frozenset())
        return next((names for group in groups if name in (names := group.split("="))), [name])


def read(program: str, words: Sequence[str], *, leading: bool = False) -> Arguments:
    """Sort out the words after a program. With `leading`, options end at the first operand, as in `sudo -E cmd -x`."""
    found = Arguments(program)
    valued = _VALUED.get(program, frozenset())
    doubtful, at = False, 0
    while at < len(words):
        word, at = words[at], at + 1
        if found.after_dashes is not None or (leading and found.operands):
            found.operands.append(Operand(word, False))
        elif word == "--":
            found.after_dashes = len(found.operands)
        elif _OPTION.match(word):
            *switches, (name, value) = _options_in(word, program, valued)
            found.options += [Option(*switch) for switch in switches]
            following = words[at] if at < len(words) else None
            doubtful = False
            if value is None and name in valued:
                found.options.append(Option(name, following))
                at += 1
                continue
            if value is None and name not in _SWITCHES and not name.startswith("--no-"):
                doubtful = program != "git" or bool(found.operands)
            found.options.append(Option(name, value, following if doubtful else None, value is not None))
        else:
            # `cargo +nightly publish`
            found.operands.append(Operand(word, (doubtful and word not in _NEVER_VALUES) or word.startswith("+")))
            doubtful = False
            if program == "git" and len(found.operands) == 1:
                valued = _VALUED.get(found.scope, frozenset())
    return found.completed()


def _options_in(word: str, program: str, valued: frozenset[str]) -> list[tuple[str, str | None]]:
    name, equals, value = word.partition("=")
    if CMDLET.fullmatch(program):
        return [(word.partition(":")[0].lower(), None)]
    if word.startswith("--") or program in _UNCLUSTERED:
        return [(name, value if equals else None)]
    options: list[tuple[str, str | None]] = []
    digits = len(word.rstrip("0123456789"))
    for at, letter in enumerate(word[1:], 2):
        if at < len(word) and (f"-{letter}" in valued or word[at] in "=." or (letter.isalpha() and at >= digits)):
            return [*options, (f"-{letter}", word[at:].removeprefix("="))]
        if not letter.isalnum():
            return [(name, value if equals else None)]
        if at < 64 or (f"-{letter}", None) not in options:
            options.append((f"-{letter}", None))
    return options


# How many operands of its own come before the command.
_PREFIXES = dict.fromkeys(
    word_set(
        "sudo doas env command builtin exec time nice ionice nohup setsid stdbuf caffeinate unbuffer busybox"
        " npx bunx uvx cross-env xvfb-run"
    ),
    0,
) | {"timeout": 1, "gtimeout": 1, "flock": 1, "taskset": 1}

# The subcommands that run a command.
_RUNNERS = table({
    "uv, poetry, pdm, pipenv, pipx, hatch, pixi, rye, conda, mamba, micromamba, dotenv": "run",
    "npm, pnpm, yarn, bun": "exec dlx x",
    "bundle": "exec",
})  # fmt: skip
_PACKAGE_RUNNERS = frozenset({"npx", "bunx", "uvx", "pipx", "npm", "pnpm", "yarn", "bun"})
_FOLDER_OPTIONS = table({"env": "-C --chdir", "sudo": "-D --chdir", "uv, uvx": "--directory"})


class Wrapped(NamedTuple):
    words: Sequence[str]
    folders: Sequence[str] = ()  # to change to first


def unwrap(program: str, words: Sequence[str]) -> Wrapped | None:
    """The command that `program` runs when given `words`, if it is a wrapper."""
    if program == "python":
        own = read(program, words[: words.index("-m")], leading=True) if "-m" in words else None
        return Wrapped(words[words.index("-m") + 1 :]) if own and not own.operands and not own.has("-c") else None
    if program not in _PREFIXES and program not in _RUNNERS:
        return None
    own = read(program, words, leading=True)
    if program in _RUNNERS:
        texts = own.texts[1:] if own.texts[:1] == ["tool"] else own.texts
        if not texts or texts[0] not in _RUNNERS[program]:
            return None
        before, own = own, read(program, texts[1:], leading=True)
        own.options += before.options
    if (program == "command" and own.has("-v", "-V")) or (program == "sudo" and own.has("-l", "--list")):
        return None  # these only look the command up
    inner = own.texts[_PREFIXES.get(program, 0) :]
    if scripts := own.values("-S", "--split-string", "--call") or (own.values("-c") if program == "npx" else []):
        inner = ["sh", "-c", " ".join([*scripts, *inner])]
    elif program == "flock" and inner[:1] == ["-c"]:
        inner = ["sh", *inner]
    inner = list(dropwhile(lambda word: word == "-" or ASSIGNMENT.match(word), inner))
    if inner and program in _PACKAGE_RUNNERS:
        inner[0] = re.sub(r"(?<=\w)(@|==).*", "", inner[0])  # prisma@latest
        if inner[1:2] == ["--"]:
            del inner[1]
    return Wrapped(inner, own.values(*_FOLDER_OPTIONS.get(program, ())))
