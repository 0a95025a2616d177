"""Try a prompt: run a new session's first hooks against a ledger that is thrown away."""

import os
import tempfile
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from cuecard import places, setup
from cuecard.actions.action import Action
from cuecard.cues import guarding, wording
from cuecard.cues.events import MAIN_AGENT, Audience, Start
from cuecard.cues.ledger import Ledger, Listener
from cuecard.knowledge import OFF
from cuecard.local import context as local_context
from cuecard.local.opencode_config import OpenCodeConfig
from cuecard.memory.past import Past
from cuecard.results import Context, Decision
from cuecard.workspace import Workspace

HOSTS = {"claude-code": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI", "opencode": "OpenCode"}


@dataclass(frozen=True, slots=True)
class Trial:
    """What each hook would say, in order. A step that was not asked for is None."""

    start: Context = field(default_factory=Context)
    prompt: Context | None = None
    file: Context | None = None
    blocked: bool = False  # a guard forbids reading the file


class _Unchanged:
    """The past, less the jobs that would count its observations as used."""

    def __init__(self, past: Past) -> None:
        self._past = past

    def __getattr__(self, name: str) -> object:
        return getattr(self._past, name)

    def later(self, _job: object) -> None:
        pass


def run(workspace: Workspace, host: str, prompt: str, file: str) -> Trial:
    """The session starts at the project's top, is given the prompt, and then reads the file."""
    if places.switched_on("CUECARD_OFF"):
        return Trial(prompt=Context(reason=OFF))
    root, listener = workspace.project.root, Listener("trial")
    start, audience = _start(host, root), Audience(host, loaded=_loaded(host, root))
    with (
        workspace.current(workspace.patience) as view,
        tempfile.TemporaryDirectory(prefix="cuecard-") as scratch,
        closing(Ledger(Path(scratch, "ledger.sqlite"), lambda: None)) as ledger,
    ):
        for key in view.ledger.muted():
            ledger.set_muted(key, True)
        past = cast(Past, _Unchanged(view.past))
        prompter = replace(view.prompter, ledger=ledger, past=past, audience=audience, most_bytes=wording.HOOK_BYTES)
        trial = Trial(prompter.at_start(start, listener))
        if prompt:
            trial = replace(trial, prompt=prompter.at_prompt(prompt, listener, None, workspace.team))
        if not file:
            return trial
        action = Action(reads=(root / file.replace("\0", ""),))
        if block := guarding.block_for(guarding.guarded_notes(view.index), action, root, audience):
            guard = Decision(block.note.id, block.note.content.title, "note", block.violation)
            return replace(trial, file=Context(block.reason, wording.tokens(block.reason), (guard,)), blocked=True)
        return replace(trial, file=prompter.at_tool(action, listener))


def _start(host: str, root: Path) -> Start:
    if host == "opencode":  # whose plugin puts the local context in the system prompt by itself
        return Start("start", standing=True)
    local = local_context.gather(
        local_context.Reader(root, "", MAIN_AGENT),
        lambda names: {name: os.environ[name] for name in names if name in os.environ},
        wording.LOCAL_CONTEXT_BYTES,
    )
    return Start("start", "\n\n".join(filter(None, (local.general, local.for_agent))))


def _loaded(host: str, root: Path) -> tuple[str, ...]:
    """Patterns of the files that the host gives the model by itself."""
    if host == "opencode":
        return OpenCodeConfig.read(root, setup.HOSTS[host].folder()).instructions(root)
    return (".claude/rules/**",) if host == "claude-code" else ()
