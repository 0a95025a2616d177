"""Kinds of work that projects write rules for, and that a command or a request leaves no doubt about.

What is added before a call reaches the model only with its result, so the commands that lead up to the work count too.
"""

import re

from cuecard.system.classes import dataclass

_GIT = r"git(?: -[cC] \S+| --\S+)*"
_RUNNER = r"(?:make|just|task|mise|rake|npm|pnpm|yarn|bun|cargo|uv|poetry)(?: run)?"
_REQUEST = r"(?:(?-i:[PM]Rs?)|(?:pull|merge)[\s-]requests?)\b"
_ORDER = r"(?:^[\W\d]*|[.,;:] |\b(?:and|then|now|please|you|let's) )"  # where a request's verb stands


@dataclass(frozen=True, slots=True)
class Purpose:
    """Four patterns. An empty one fits nothing."""

    command: str  # that does the work
    request: str  # for it, in a prompt or a to-do
    heading: str  # of a section about it
    passage: str  # about it, under any heading


PURPOSES = {
    "a commit": Purpose(
        rf"{_GIT} (?:commit|add|stage|diff\b.* --(?:staged|cached))|jj (?:commit|describe)",
        rf"{_ORDER}commit(?:$|[.,]| (?:it|this|that|these|them|and|all|everything|what|with|(?:\w+ ){{0,2}}"
        r"(?:changes?|fix|work|files?))\b)|\bcommit message|\b(?:make|create) (?:a|the) commit\b",
        r"(?<!-)\bcommit(?:s|ting)?\b",
        r"\bcommit\s+(?:message|subject|title|bod|format)|\b(?:conventional|focused|atomic|signed|small)\s+commits?\b"
        r"|\b(?:never|not|n['’]t)\W+(?:commit|amend)\b|\b(?:signed-off|co-authored)-by|\bgit (?:commit|add)\b",
    ),
    "a pull request": Purpose(
        rf"{_GIT} push|jj git push|(?:gh pr|glab mr) (?:create|edit|update|ready|merge)",
        rf"\b(?:open|create|raise|submit|make|send|draft|prepare|put up) (?:\w+ ){{0,2}}(?:pr\b|{_REQUEST})"
        rf"|{_ORDER}push(?:$|[.,]| (?:it|this|that|and|(?:\w+ )?(?:branch|changes|commits?))\b)",
        rf"\b{_REQUEST}",
        rf"\b{_REQUEST}[\s_](?:title|description|template|bod)|\b(?:open|creat|submit)\w*\s+(?:\w+\s+){{0,2}}{_REQUEST}"
        r"|\bforce[\s-]push|\bpush(?:ing)?\s+(?:directly\s+)?to\b|\bgh pr create|\bgit push"
        r"|\bgit(?:hub|lab)\s+(?:text|content)",
    ),
    "a comment or an issue": Purpose(
        r"(?:gh|glab) (?:(?:pr|mr|issue) (?:comment|note|review|close)|issue (?:create|edit))",
        rf"{_ORDER}(?:(?:comment on|reply to) (?:\w+ ){{0,2}}(?:pr\b|{_REQUEST}|issue|review)|(?:open|file) an issue)",
        rf"\b(?:{_REQUEST}|review|issue|git(?:hub|lab)) (?:comment|repl|interaction|etiquette)",
        rf"\b(?:{_REQUEST}|issue|git(?:hub|lab))\s+(?:comment|repl|text|content)|\bgh (?:pr|issue) comment"
        r"|\b(?:repl|respond)\w*\s+to\s+(?:\w+\s+){0,2}comments?|\b(?:open|fil|creat)\w+\s+(?:an\s+)?issues?\b",
    ),
    "a branch": Purpose(
        rf"{_GIT} (?:checkout(?: -\S+)* -b|switch|worktree add|branch \w\S*)|jj bookmark create",
        r"\b(?:create|make|start|cut|on|in|to) a (?:\w+ ){0,2}(?:branch|worktree)\b(?! (?:for|in|of) the )",
        r"\b(?:branch(?:es|ing)?|worktrees?)\b",
        r"\b(?:(?:creat|switch|nam)\w*\s+(?:\w+\s+){0,2}|(?:feature|fix|topic|current)\s+)(?:branch|worktree)"
        r"|\bbranch(?:es)?\s+(?:nam|from|off|are named)|\bgit (?:checkout -b|switch|worktree add)",
    ),
    "a dependency": Purpose(
        r"(?:cargo|npm|pnpm|yarn|bun|deno|uv|poetry|pdm|pixi|bundle|composer|dotnet|\w+ pub)(?: -\S+(?: \S+)?)*"
        r" (?:add|require|remove|uninstall|up(?:date|grade)?)|go get"
        r"|(?:npm|pnpm|bun|gem|pipenv|conda|(?:uv |python3? -m )?pip3?) (?:install|i)(?: -[^re ]\S*)* [\w@]\S*",
        r"\b(?:add|update|upgrade|bump) (?:\S+ ){0,3}dep(?:endenc(?:y|ies)|s)\b"
        r"|\b(?:upgrade|update|bump) (?!(?:the|our) version|version)\S+ (?:from \S+ )?to (?:the )?(?:latest|v?\d)",
        r"\bdependenc(?:y|ies)\b(?! (?:inj|inv|graph|dir))|\bpackage manage",
        r"\b(?:add|new|updat|upgrad|bump|pin|introduc)\w*\s+(?:[\w-]+\s+){0,2}dependenc|\block-?files?\b"
        r"|\bdependenc\w+\s+(?:updat|upgrad|version|bump|chang|manag)",
    ),
    "a release": Purpose(
        rf"{_RUNNER} (?:release|publish)\S*|gh release create|{_GIT} tag(?: -[asf])* \w\S*"
        r"|npm version \w+|twine upload",
        "",
        r"\b(?:releas(?:es?|ing)|publishing)\b",
        "",
    ),
    "a deployment": Purpose(rf"{_RUNNER} deploy\S*", "", r"\bdeploy", r"\b(?:no|never|not|only|before)\s+deploy"),
}


def of_command(line: str) -> list[str]:
    return [name for name, each in PURPOSES.items() if re.match(rf"(?:{each.command})(?!\S)", line, re.IGNORECASE)]


def of_request(text: str) -> list[str]:
    return [name for name, each in PURPOSES.items() if _fits(each.request, text)]


def of_heading(text: str) -> frozenset[str]:
    return frozenset(name for name, each in PURPOSES.items() if _fits(each.heading, text))


def of_passage(text: str) -> frozenset[str]:
    return frozenset(name for name, each in PURPOSES.items() if _fits(each.passage, text))


def _fits(pattern: str, text: str) -> bool:
    return bool(pattern and re.search(pattern, text, re.IGNORECASE | re.MULTILINE))
