"""Choose what is worth keeping of a session's events: what was asked, run, changed and decided, and what went wrong."""

import math
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from cuecard.events import (
    AfterTool,
    Answer,
    BeforeTool,
    Compacted,
    Continued,
    Event,
    Prompt,
    Todos,
    ToolCall,
    Unreported,
    without_deliveries,
)
from cuecard.index import smalltalk
from cuecard.memory import (
    awaited,
    changes,
    commands,
    excerpts,
    failures,
    fixes,
    flakes,
    harm,
    outcomes,
    personal_numbers,
    privacy,
    private_reads,
    reads,
    records,
    runs,
    tasks,
    unkept,
    withdrawal,
)
from cuecard.memory.awaited import Doubt
from cuecard.memory.exposure import Exposure, is_among
from cuecard.memory.history import History
from cuecard.memory.observation import (
    ANSWER,
    COMMAND,
    EDIT,
    FAILURE,
    FIT,
    HARMFUL,
    PRIVATE,
    PROMPT,
    SUMMARY,
    TODO,
    Draft,
    Sighting,
)
from cuecard.memory.store import Step
from cuecard.shell import paths
from cuecard.shell.action import Action
from cuecard.system.classes import dataclass
from cuecard.system.config import Settings
from cuecard.system.patterns import regex

Captured = Prompt | BeforeTool | AfterTool | Unreported | Todos | Answer | Compacted | Continued

# What hosts add to a prompt or an output by themselves.
_HOSTS_OWN = regex(
    r"<(system-reminder|hook_context|task-notification|local-command-\w+|command-\w+|environment_context|ide_\w+)>"
    r".*?(?:</\1>|\Z)",
    re.DOTALL,
)
_SLASH_COMMAND = regex(r"/[\w:-]+")
_MOVES_ONLY = frozenset({"cd", "chmod", "cp", "ln", "mv", "rm", "touch"})  # and so quote nothing from a file
_COMMAND_CHARACTERS = 300
_MOST_FILES = 20
_MOST_RUNS = 20
_MOST_TODOS = 50


@dataclass(frozen=True, slots=True)
class Capture:
    past: History
    root: Path
    settings: Settings
    agent: str = ""  # the subagent whose event it is
    call_id: str = ""  # the host's, for a tool call
    unreported: Callable[[float], Iterable[Unreported]] | None = None  # reads the host's own record
    _ending: tuple[str, ...] = ()  # the keys of the call whose result is being recorded

    @property
    def exposure(self) -> Exposure:
        return Exposure(self.root, self.settings)

    def record(self, event: Event, now: Sighting) -> bool:
        """Store what is worth keeping of an event. Returns whether anything new was stored."""
        ending = awaited.keys(event.call, self.call_id) if isinstance(event, AfterTool) else ()
        own = replace(self, _ending=ending)
        own._read_hosts_record(event, now)
        seen = own._seen(now)
        revision = seen.revision
        is_new = own._record(event, now)
        if is_new and seen.revision != revision:  # another process stored an earlier result meanwhile
            self._revise("at = ?", now)
        return is_new

    def _record(self, event: Event, now: Sighting) -> bool:
        if isinstance(event, Prompt):  # even one that is not worth keeping
            self.past.store.end_hush(now)
        seen = self._seen(now)
        match event:
            case Prompt() if event.inquiry:
                seen.begin_aside()
            case Prompt(text) if _SLASH_COMMAND.fullmatch(text.strip()):
                seen.end_aside()
            case Prompt(text):
                seen.end_aside()
                seen.begin_turn()
                seen.allow(text)
                seen.hold_passwords(privacy.passwords_in(text))
                if event.attached:  # the host shows them to the model as a read would
                    self.exposure.note_call(call := ToolCall(str(self.root), reads=event.attached), seen)
                    self._note_reads(call, "", now)
                withdrawal.after_prompt(self.past.store, _HOSTS_OWN.sub("", text), now)
                return self._said(PROMPT, text, now)
            case Answer(text) if not seen.bars(ANSWER):
                return self._said(ANSWER, text, now, self._changed_this_turn(now))
            case Compacted(summary) if not seen.bars(SUMMARY):
                return self._said(SUMMARY, re.sub(r"(?s)<analysis>.*?</analysis>|</?summary>", "", summary), now)
            case Continued(parent):
                seen.inherit()
                reads.inherit(self.past.store, now, parent)
            case Todos() if self.keeps(TODO):
                return self._todos(event, now)
            case BeforeTool(call) if self.exposure.watches(call):
                self.exposure.note_call(call, seen)
                self._await(event, now)
            case Unreported():
                self._take(event, now)
            case AfterTool(call):
                action = call.action()
                self._note_reads(call, event.result, now)
                try:
                    return not self.excludes(call) and self._used_tool(event, action, now)
                finally:  # after it is stored, since what is kept of it may be repeated
                    if self.exposure.note_output(event, seen):
                        awaited.end(self.past.store, now, self._ending)
                        self._revise("at > ?", now)
        return False

    def _read_hosts_record(self, event: Event, now: Sighting) -> None:
        """Take what no hook has reported: between turns, and within one only while a result is awaited."""
        if self.unreported is None or isinstance(event, BeforeTool | Continued):
            return
        store = self.past.store
        since = awaited.waiting_since(store, now, self._ending)
        if isinstance(event, Prompt | Answer | Compacted):
            turns = f"session = ? AND at < ? AND source IN {(PROMPT, ANSWER)}"  # at each, the record was read
            last = store.steps(turns, now.session, now.at, order="at DESC", limit=1)
            since = min(since, last[0].sighting.at if last else 0)
        for result in self.unreported(since) if since < math.inf else ():
            if result.at <= now.at:  # the hook of a later one may be on its way
                self._take(result, now)

    def _take(self, result: Unreported, now: Sighting) -> None:
        """Treat what the user's own command printed, or an awaited call, as a result that comes late."""
        store, then = self.past.store, replace(now, at=min(result.at, now.at))
        keys = () if result.is_users else awaited.keys(result.call, result.call_id)
        is_awaited = any(awaited.is_open(store, then, key) for key in keys) and not set(keys) & set(self._ending)
        if not (is_awaited or result.is_users):
            return
        if result.text is None:  # of an error, only the values would have been held
            awaited.give_up(store, then, keys[0])
            return
        seen = self._seen(replace(then, at=math.nextafter(then.at, math.inf)))
        revision = seen.revision
        self.exposure.note_unreported(result, self._seen(then))
        if is_awaited:
            awaited.end(store, then, keys)
        if is_awaited or seen.revision != revision:
            self._revise("at > ?", then)

    def keeps(self, source: str) -> bool:
        """Whether this source or tool is recorded, which it is unless `skip_tools` names it."""
        return not is_among(source, self.settings.skip_tools)

    def keeps_result(self, tool: str) -> bool:
        """Whether `keep_tools` names this tool, so that its results are recorded."""
        return is_among(tool, self.settings.keep_tools)

    def excludes(self, call: ToolCall) -> bool:
        """Whether the settings forbid recording this call."""
        return not self.keeps(call.tool) or self.exposure.is_excluded(call)

    def clean(self, text: str, call: ToolCall | None = None, files: Iterable[Path] = ()) -> str:
        """Mask a text, and remove what the host or cuecard added. Pass it whole: half a secret is not recognised."""
        own = _HOSTS_OWN.sub("", without_deliveries(text))
        if call:  # one that is said in the conversation is often its point, and is how forgetting finds its copies
            own = personal_numbers.without_addresses(own)
        return privacy.masked(own, self.root, Path(call.folder) if call else self.root, files).replace("\0", "")

    def failure_lines(self, event: AfterTool, action: Action) -> list[str] | None:
        """The lines that a failed command printed. None if it did not fail, only looked, or was cuecard's own."""
        call, failed = event.call, event.failed
        unsure = failed is None or commands.may_hide_failure(call.command)
        if not (failed or unsure) or commands.is_ours(action) or not action.commands:
            return None
        if not commands.does_work(action):  # what it shows may hold anything, and a miss teaches nothing
            failed = event.result.startswith("fatal: ") and action.commands[-1].program == "git"
        elif not failed:
            failed = failures.has_failed(failures.lines_of(event.result), call.command)
        return failures.lines_of(self._output(event, action)) if failed else None

    def _used_tool(self, event: AfterTool, action: Action, now: Sighting) -> bool:
        if event.call.command:
            return self._ran(event, action, now)
        return self._edited(event, action, now) if action.writes else self._called(event, now)

    def _note_reads(self, call: ToolCall, output: str, now: Sighting) -> None:
        quoted = (Path(call.folder, name) for name in privacy.quoted_names(output)[: reads.MOST])
        files = filter(os.path.isfile, (*call.action().reads[: reads.MOST], *quoted))
        names = [name for path in files if not os.path.isabs(name := name_in(self.root, path))]
        if names and not self.excludes(call):
            is_skipped = self.exposure.skipped(self.root)
            reads.note(self.past.store, now, [name for name in names if not is_skipped(name)])

    def _await(self, event: BeforeTool, now: Sighting) -> None:
        call, store = event.call, self.past.store
        if call.arguments and event.has_run:  # its result has just been reported
            return
        for key in awaited.keys(call, self.call_id)[:1] if call.command or call.arguments else ():
            awaited.begin(store, now, key, self.agent.encode())
            is_left_running = event.has_run or commands.serves(call.action())
            if is_left_running and not private_reads.reads_data(call, call.action()):
                awaited.give_up(store, now, key)
        self._revise("at > ?", now)

    def _revise(self, when: str, now: Sighting) -> None:
        """Screen again the agent's steps that were stored before an earlier event was."""
        store = self.past.store
        steps = store.steps(f"session = ? AND {when} AND source != '{PROMPT}'", now.session, now.at)
        elsewhere = "SELECT 1 FROM sightings WHERE id = ? AND (session != ? OR at < ?)"
        for step in steps:
            if not store.rows(elsewhere, step.draft.id, now.session, now.at):  # or it did not come from that event
                replace(self, agent="", _ending=())._revise_step(step)

    def _revise_step(self, step: Step) -> None:
        draft, then = step.draft, step.sighting
        seen, is_private = self._seen(then), self.exposure.private(self.root)
        if draft.source in (ANSWER, SUMMARY) and seen.bars(draft.source):
            self.past.store.erase([draft.id])
            return
        text, key = (seen.masked(each, is_private, min(seen.doubt, Doubt.VALUES)) for each in (draft.text, then.key))
        causes = draft.causes if text == draft.text else tuple(map(failures.digest, draft.causes))
        verdict = self._verdict(draft.source, draft.text, text, then) if draft.verdict == FIT else draft.verdict
        if (revised := replace(draft, text=text, causes=causes, verdict=verdict)) != draft or key != then.key:
            self.past.rewrite(replace(step, draft=revised, sighting=replace(then, key=key)))

    def _seen(self, now: Sighting) -> unkept.Unkept:
        return unkept.Unkept(self.past.store, self.root, now, self.agent, self._ending)

    def _unrepeated(self, text: str, now: Sighting, most: Doubt = Doubt.WORDS) -> str:
        """Mask what a text repeats from output that was not kept, or may repeat from output that was not seen."""
        seen = self._seen(now)
        return seen.masked(text, self.exposure.private(self.root), min(seen.doubt, most))

    def _verdict(self, source: str, said: str, kept: str, now: Sighting) -> str:
        """The agent's own words may retell private data in a way that no mask catches."""
        if source not in (ANSWER, SUMMARY, TODO) or (read_at := self._seen(now).private_read_at) is None:
            return FIT
        retells = source == SUMMARY or kept != said or private_reads.is_in_play(self.past.store, read_at, kept, now)
        return PRIVATE if retells else FIT

    def _output(self, event: AfterTool, action: Action) -> str:
        barred = any(map(privacy.is_secret_file, action.reads)) or commands.shows_environment(action)
        is_skipped = self.exposure.skipped(Path(event.call.folder))
        if barred or privacy.quotes(event.result, lambda name: privacy.is_secret_file(name) or is_skipped(name)):
            return ""
        return records.without_values(self.clean(event.result, event.call, _secret_files(action)))

    def _said(self, source: str, text: str, now: Sighting, files: tuple[str, ...] = ()) -> bool:
        said = self.clean(text)
        text = said if source == PROMPT else self._unrepeated(said, now)
        verdict = self._verdict(source, said, text, now)
        text = excerpts.prose(text, self.settings.observation_characters * (1 + (source == SUMMARY)))
        if smalltalk.is_only_small_talk(text) and not (source == PROMPT and self._settles(text, now)):
            return False
        return self._add(Draft(source, text, files, verdict=verdict), now)

    def _settles(self, prompt: str, now: Sighting) -> bool:
        """Whether a few plain words, such as "no" or "the second one", decide on the answer before them."""
        if outcomes.is_pleasantry(prompt) or not now.session:
            return False
        last = self.past.store.steps("session = ? AND at < ?", now.session, now.at, order="at DESC", limit=1)
        return any(step.draft.source == ANSWER and step.draft.verdict == FIT for step in last)

    def _ran(self, event: AfterTool, action: Action, now: Sighting) -> bool:
        call, room, store = event.call, self.settings.observation_characters, self.past.store
        if commands.is_ours(action) or not action.commands:
            return False
        secret_files = _secret_files(action)
        harmless = tasks.has_harmless_output(call.command, action, self.settings.keep_commands)
        self._seen(now).allow(" ".join(commands.programs(action)))
        typed = records.without_literals(call.command) if private_reads.asks_database(action) else call.command
        line = self._unrepeated(self.clean(typed, call, secret_files), now, Doubt.VALUES if harmless else Doubt.WORDS)
        files = self._names(unmasked(action.writes, call.command, line))
        # Output can only repeat an unseen value that the agent has put somewhere.
        in_output = Doubt.VALUES if self._seen(now).doubt == Doubt.WORDS else Doubt.NOTHING
        command = excerpts.cut(" ".join(line.split()), _COMMAND_CHARACTERS)
        ran = runs.masked(commands.runs(action, Path(call.folder), self.root)[-_MOST_RUNS:], line)
        verdict = HARMFUL if harm.in_command(call.command, action) else FIT
        quotes = not all(each.program in _MOVES_ONLY for each in action.commands)
        spells_out = "<<" in call.command or any(each.program in ("echo", "printf", "sed") for each in action.commands)
        writes_records = spells_out and any(map(records.is_data_file, action.writes))
        if writes_records or (quotes and any(map(privacy.is_secret_file, action.writes))):
            change = Draft(EDIT, f"Changed: {', '.join(files)}", files, verdict=verdict)
            return not event.failed and self._add(change, now)
        if (lines := self.failure_lines(event, action)) is not None:
            causes = failures.causes(lines, call.command)
            if not harmless:
                errors = failures.only_errors(lines, {each.program for each in action.commands})
                lines = list(map(records.without_quoted, errors))
            shown = excerpts.output(lines, room - len(command), failed=True)
            if (kept := self._unrepeated(shown, now, in_output)) != shown or not harmless:
                causes = tuple(map(failures.digest, causes))
            text = f"Failed: {command}\n{kept}".strip()
            failure = Draft(FAILURE, text, gist=" ".join((command, *causes)), causes=causes, verdict=verdict)
            now = replace(now, key=fixes.key(ran), untold=not event.can_tell)
            return self._add(failure, now)
        if event.failed:
            return False
        withdrawal.after_command(store, action, files, now)
        lines = failures.lines_of(self._output(event, action) if harmless and not secret_files else "")
        shown = self._unrepeated(excerpts.output(lines, room // 3, failed=False), now, in_output)
        success = Draft(COMMAND, f"Ran: {command}\n{shown}".strip(), files, gist=command, verdict=verdict)
        printed = failures.lines_of(event.result)
        if failures.ran_nothing(printed) or (
            commands.hides_errors(call.command, action) and not failures.has_passed(printed)
        ):
            ran = []
        worth_keeping = harmless or verdict == HARMFUL or not commands.only_looks(action)
        if not ran and not worth_keeping:
            return False
        with store.writing():
            failed = fixes.settled_by(store, success, ran, now)
            flaky = flakes.after_success(store, failed, success, now)
            made = list(fixes.made_by(store, self.root, success, failed, flaky, now, room))
            added = [self._add(fix, now) for fix in made]
            return (worth_keeping and self._add(success, now)) or any(added)

    def _edited(self, event: AfterTool, action: Action, now: Sighting) -> bool:
        call, room, files = event.call, self.settings.observation_characters // 2, self._names(action.writes)
        if event.failed:  # the model misquoted a file, which teaches nothing
            return False
        edits = [(self.clean(old, call), self.clean(new, call)) for old, new in call.edits]
        lines = excerpts.changed_lines(self.clean(call.patch, call).split("\n") if call.patch else excerpts.diff(edits))
        verdict = HARMFUL if harm.in_edit(files, *changes.added_and_removed(lines)) else FIT
        is_private = _secret_files(action) or any(map(records.is_data_file, action.writes))
        shown = "" if is_private else self._unrepeated(excerpts.change(lines, room), now)
        edit = Draft(EDIT, f"Changed: {', '.join(files)}\n{shown}".strip(), files, verdict=verdict)
        withdrawal.after_edit(self.past.store, edit, now)
        return self._add(
            replace(edit, checkout=str(self.root)) if changes.was_made(edit, self.root, now) else edit, now
        )

    def _called(self, event: AfterTool, now: Sighting) -> bool:
        """Record a call to a web tool or another server's, if `keep_tools` names it: arguments can be private too."""
        call, failed = event.call, bool(event.failed)
        if call.reads or call.intent or not self.keeps_result(call.tool) or "cuecard" in call.tool:
            return False
        named = excerpts.cut(" ".join(self.clean(f"{call.tool} {call.arguments}", call).split()), _COMMAND_CHARACTERS)
        secret = any(map(privacy.is_secret_file, re.findall(r"[^\s\"',]+", call.arguments[:10_000])))
        named, result = (call.tool, "") if secret else (named, self._output(event, Action()))
        shown = excerpts.prose(result, self.settings.observation_characters // 3)
        text = f"{'Failed' if failed else 'Ran'}: {named}\n{shown}".strip()
        return self._add(Draft(FAILURE if failed else COMMAND, text, gist=named), now)

    def _todos(self, event: Todos, now: Sighting) -> bool:
        store = self.past.store
        with store.writing():
            known = store.steps(f"session = ? AND key != '' AND source = '{TODO}'", now.session)
            given = {
                self._unrepeated(self.clean(key or text), now)[:200]: (self._unrepeated(self.clean(text), now), is_open)
                for key, text, is_open in event.items
            }
            texts = {step.sighting.key: step.draft.text for step in known}
            wanted = {} if event.whole else dict(texts)
            for key, (text, is_open) in list(given.items())[:_MOST_TODOS]:
                wanted[key] = (excerpts.cut(text.strip(), _COMMAND_CHARACTERS) or texts.get(key, "")) if is_open else ""
            store.settle(step for step in known if wanted.get(step.sighting.key) != step.draft.text)
            new = [(key, text) for key, text in wanted.items() if text and texts.get(key) != text]
            drafts = [(key, Draft(TODO, text, verdict=self._verdict(TODO, text, text, now))) for key, text in new]
            return sum(self._add(draft, replace(now, key=key)) for key, draft in drafts) > 0

    def _add(self, draft: Draft, now: Sighting) -> bool:
        seen = self._seen(now)
        if draft.source != PROMPT and seen.says_forgotten(draft.text):
            return False
        seen.allow(draft.text)
        if draft.source in (ANSWER, SUMMARY, TODO):
            draft = replace(draft, parts=reads.of(self.past.store, now))
        return self.keeps(draft.source) and self.past.add(draft, now, self.settings)

    def _changed_this_turn(self, now: Sighting) -> tuple[str, ...]:
        edits = (step.draft for step in self.past.store.turn_before(now) if step.draft.source == EDIT)
        return tuple(dict.fromkeys(name for edit in edits for name in edit.files))[:_MOST_FILES]

    def _names(self, files: Iterable[Path]) -> tuple[str, ...]:
        return tuple(self.clean(name_in(self.root, path)) for path in list(dict.fromkeys(files))[:_MOST_FILES])


def name_in(root: Path, path: Path) -> str:
    """A path's name from the project's root, which is the same in every worktree. A path outside it stays whole."""
    inside = [each.relative_to(root) for each in paths.spellings(path, root) if each.is_relative_to(root)]
    return (inside[0] if inside else path).as_posix()


def unmasked(paths: Iterable[Path], command: str, masked: str) -> list[Path]:
    """The paths whose names the masking of a command has left. A password can be taken for a file."""
    return [path for path in paths if path.name in masked or path.name not in command]


def _secret_files(action: Action) -> list[Path]:
    words = (Path(word) for command in action.commands for word in command.words if privacy.is_secret_file(word))
    touched = (each for path in (*action.reads, *action.writes)[:200] for each in paths.spellings(path, path.parent))
    return [*filter(privacy.is_secret_file, touched), *words]
