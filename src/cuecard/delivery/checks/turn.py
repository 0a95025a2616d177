"""Follow a session's events, and decide what its agent is to be told of the checks."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field

from cuecard.delivery.checks import calls, lines, rules, tree
from cuecard.delivery.checks.rules import Breach, Rule
from cuecard.delivery.checks.work import File, Standing, Work
from cuecard.events import AfterTool, BeforeTool, Finishing, Prompt, ToolCall
from cuecard.memory.capture import Capture
from cuecard.system.classes import dataclass

Checked = Prompt | BeforeTool | AfterTool | Finishing


@dataclass(slots=True)
class Outcome:
    breaches: list[Breach] = field(default_factory=list)  # to tell
    is_held: bool = False  # the agent is sent back
    # By note id. A rule is broken and mended once for each file, however many lines it takes.
    tried: Counter[str] = field(default_factory=Counter)
    broken: Counter[str] = field(default_factory=Counter)
    mended: Counter[str] = field(default_factory=Counter)


class Turn:
    def __init__(self, work: Work, holding: Sequence[Rule], capture: Capture, until: float) -> None:
        self._work, self._state, self._capture, self._until = work, work.state, capture, until
        self._rules = {rule.key: rule for rule in holding}
        self._outcome = Outcome()

    def handle(self, event: Checked, *, is_main: bool) -> Outcome:
        self._state.has_main |= is_main
        match event:
            case Prompt():
                self._begin()
            case BeforeTool(call, has_run=False):
                self._before(call)
            case BeforeTool() | AfterTool():
                self._after(event)
            case Finishing(is_repeat) if is_main or not self._state.has_main:
                self._finish(may_hold=not (is_repeat or (is_main and self._state.was_held)))
        return self._outcome

    def _begin(self) -> None:
        state = self._state
        state.turn, state.was_held, state.running, state.tried = state.step, False, 0, set()
        self._work.follow_all(self._matters, self._until, is_own=False)

    def _before(self, call: ToolCall) -> None:
        is_own, may_change_any = self._state.running > 0, calls.may_change_any(call)
        if may_change_any:
            self._work.follow_all(self._matters, self._until, is_own=is_own)
        self._work.follow(self._written(call), is_own=is_own)
        if calls.commits(call.action()):
            self._hold(call)
        self._state.running += may_change_any and not self._outcome.is_held

    def _after(self, event: BeforeTool | AfterTool) -> None:
        call, state, work = event.call, self._state, self._work
        is_own = not calls.brings_others(call.action())
        if calls.may_change_any(call):
            work.follow_all(self._matters, self._until, is_own=is_own, commits=calls.commits(call.action()))
            state.running = max(state.running - isinstance(event, AfterTool), 0)
        work.follow(self._written(call), is_own=is_own, earlier=lambda name: calls.before_edit(call, work.root, name))
        for key, rule in self._rules.items():
            if isinstance(event, AfterTool) and self._is_run(rule, call):
                is_late = calls.writes_afterwards(rule.check.pattern, call)
                state.settled[key] = state.step - is_late if calls.passed(event, self._capture) else 0
        if event.can_tell:
            # Also those that came back to an earlier state, or that git took back.
            touched = [f for f in work.files.values() if f.step > state.looked or (f.step and f.name in work.updated)]
            state.looked = state.step
            self._outcome.breaches = [each for each, is_news in self._on_lines(touched, "told") if is_news]
            self._mend_others()

    def _finish(self, *, may_hold: bool) -> None:
        state = self._state
        if not (state.running or self._work.changed(state.turn)):
            return
        self._work.follow_all(self._matters, self._until, is_own=state.running > 0)
        if may_hold:
            self._hold(None)
        state.was_held = state.was_held or self._outcome.is_held
        state.finished = state.finished if self._outcome.is_held else state.step

    def _hold(self, commit: ToolCall | None) -> None:
        """Send the agent back with all that stands, if it has not been sent back for some of it."""
        state, work = self._state, self._work
        if not work.changed(state.turn):
            return
        # What the committing line sees to itself, as in `pytest && git commit`, is not held against it.
        coming = self._written(commit) if commit else []
        changed = work.changed(state.finished)
        names = {file.name for file in changed} | {os.fsdecode(each.name) for each in self._standing if each.name}
        found = list(self._on_lines([work.files[name] for name in sorted(names - {*coming})], "sent_back"))
        for key, rule in self._rules.items():
            if commit and (self._is_run(rule, commit) or any(map(rule.is_companion, coming))):
                continue
            if cause := self._calls_for_more(rule, changed):
                is_news = cause.step > state.sent_back.get(key, 0)
                state.sent_back[key] = state.step
                self._stand(rule, "")
                found.append((Breach(rule, cause.name), is_news))
        if any(is_news for _, is_news in found):
            self._outcome.breaches, self._outcome.is_held = [each for each, _ in found], True

    def _on_lines(self, files: Iterable[File], record: str) -> Iterator[tuple[Breach, bool]]:
        """The breaches in these files, each with whether it has a line that the standing's `record` lacked."""
        for file in files:
            applying = [rule for rule in self._rules.values() if rule.covers(file.name)]
            self._try(applying if file.is_changed and file.step > self._state.turn else [])
            breaches = []
            if any(rule.check.is_on_lines for rule in applying):
                version, added = self._work.added(file.name)
                breaches = list(rules.on_lines(applying, file.name, version.lines, added))
            if breaches and tree.ignored(self._work.root, [file.name]):
                breaches = []
            name, broken = os.fsencode(file.name), {each.rule.key for each in breaches}
            self._mend([each for each in self._standing if each.name == name and each.rule not in broken])
            for breach in breaches:
                standing, digests = (
                    self._stand(breach.rule, file.name),
                    [lines.without_layout(version.digests[n]) for n in breach.lines],
                )
                yield breach, bool(Counter(digests) - Counter(getattr(standing, record)))
                standing.told = digests
                setattr(standing, record, digests)

    def _calls_for_more(self, rule: Rule, changed: Iterable[File]) -> File | None:
        """The latest changed file that asks for a companion or a command, unless that has been seen to."""
        causes = [] if rule.check.is_on_lines else [file for file in changed if rule.covers(file.name)]
        causes = [file for file in causes if file.step > self._state.settled.get(rule.key, 0)]
        if not causes or (rule.check.kind == "also_change" and self._has_companion(rule)):
            return None
        ignored = tree.ignored(self._work.root, (file.name for file in causes))
        return max((file for file in causes if file.name not in ignored), key=lambda file: file.step, default=None)

    def _has_companion(self, rule: Rule) -> bool:
        """Whether one has changed: in this turn, earlier and still uncommitted, or in a commit of this branch."""
        work, since = self._work, self._state.finished
        own = (file for file in work.changed() if file.stamp and rule.is_companion(file.name))
        if any(file.step > since or work.uncommitted is None or file.name in work.uncommitted for file in own):
            return True
        return any(map(rule.is_companion, tree.on_branch(work.root)))

    def _mend_others(self) -> None:
        """Count the companions and commands that the agent was sent back for, and has now seen to."""
        state, changed = self._state, [file for file in self._work.changed(self._state.step - 1) if file.stamp]

        def is_seen_to(rule: Rule) -> bool:
            return state.settled.get(rule.key) == state.step or any(rule.is_companion(file.name) for file in changed)

        self._mend([each for each in self._standing if not each.name and is_seen_to(self._rules[each.rule])])

    @property
    def _standing(self) -> list[Standing]:
        """The breaches that stand, of those rules that still hold, and hold for this agent."""
        return [each for each in self._state.standing if each.rule in self._rules]

    def _stand(self, rule: Rule, name: str) -> Standing:
        """The record of a breach, which is counted when it is first made."""
        new = Standing(rule.key, os.fsencode(name))
        known = next((each for each in self._state.standing if (each.rule, each.name) == (new.rule, new.name)), new)
        if known is new:
            self._state.standing.append(new)
            self._outcome.broken[rule.id] += 1
            self._try([rule])
        return known

    def _mend(self, mended: Iterable[Standing]) -> None:
        for each in mended:
            self._state.standing.remove(each)
            self._outcome.mended[self._rules[each.rule].id] += 1

    def _try(self, applying: Iterable[Rule]) -> None:
        for note in {rule.id for rule in applying} - self._state.tried:
            self._state.tried.add(note)
            self._outcome.tried[note] += 1

    def _matters(self, name: str) -> bool:
        return any(rule.covers(name) or rule.is_companion(name) for rule in self._rules.values())

    def _written(self, call: ToolCall) -> list[str]:
        names = (tree.name_of(path, self._work.root) for path in call.action().writes[: tree.MAX_FILES])
        is_move = bool(call.command or call.patch)  # whose source is needed, whether it matters or not
        return [name for name in dict.fromkeys(names) if name and (is_move or self._matters(name))]

    @staticmethod
    def _is_run(rule: Rule, call: ToolCall) -> bool:
        return rule.check.kind == "then_run" and calls.runs(rule.check.pattern, call)
