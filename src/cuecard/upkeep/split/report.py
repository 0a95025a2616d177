"""The text that reports a split's plan and result to the user."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cuecard.delivery import overview
from cuecard.delivery.wording import BYTES_PER_TOKEN
from cuecard.system.phrases import counted
from cuecard.upkeep.evaluation.replay import Replay
from cuecard.upkeep.split import plan
from cuecard.upkeep.split.change import Outcome, Split
from cuecard.upkeep.split.forecast import Forecast
from cuecard.upkeep.split.renderer import check_lines

_MOST_RULES_SHOWN, _MOST_PLACES_SHOWN = 12, 2
_LEAST_START_SAVING = 0.1


class Line(NamedTuple):
    text: str = ""
    depth: int = 0
    style: str = ""


def of_plan(split: Split, forecast: Forecast | None, tool_tokens: int) -> list[Line]:
    """The lines that describe a planned split. `tool_tokens` is the size of cuecard's MCP tools."""
    pairs = zip(split.plan.files, split.outcomes, strict=True)
    lines = [line for file, outcome in pairs for line in (*_file(file, outcome), Line())]
    lines += _checks(split.plan.checks)
    lines += _dependents(split.plan.dependents)
    reasons = defaultdict(list)
    for each in split.plan.left_alone:
        reasons[each.why].append(each.path)
    if reasons:
        lines.append(Line("Left alone", style="heading"))
        lines += [*(Line(f"{', '.join(paths)}: {why}.", 1) for why, paths in reasons.items()), Line()]
    added = tool_tokens + (forecast.map_tokens if forecast else overview.MAX_BYTES // BYTES_PER_TOKEN)
    starts = {host: (before, after + added) for host, (before, after) in split.starts().items()}
    return [*lines, *_totals(split, starts, added), *(_forecast(forecast, starts) if forecast else ())]


def of_result(split: Split) -> list[Line]:
    tagged = f"The last commit is tagged {split.tag}, and the" if split.tag else "The"
    return [
        *([Line()] if split.moves_text else []),
        Line("Done." + (" Read what stayed before you commit." if split.moves_text else ""), style="heading"),
        Line(f"{tagged} files as they were are in {split.copies}."),
        Line("To take it back: cuecard split --undo"),
        *(Line(f"{path} was being edited and was left as it is. Check it.", style="warning") for path in split.missed),
    ]


def of_missing_rules(replay: Replay, most: int | None = None) -> Iterator[Line]:
    """The rules that no replayed task was given: at most `most`, the firmest first."""
    never = replay.never_arrived
    if not never:
        yield Line("Every rule in the notes arrives in at least one of these commits.")
        return
    yield Line(f"Of {counted(replay.rules, 'rule')} in the notes, {len(never)} arrive in none of these commits:")
    shown = never[:most]
    yield from (Line(f"{rule.note}: {rule.text}", 1) for rule in shown)
    if len(never) > len(shown):
        yield Line(f"and {len(never) - len(shown)} more, which --json lists", 1)


def blocked_by(guard: plan.Guard) -> str:
    return {"command": "running", "read": "reading", "write": "writing"}[guard.kind] + f" `{guard.pattern}`"


def _file(file: plan.File, outcome: Outcome) -> Iterator[Line]:
    if file.notes:
        yield Line(f"{file.path}: {_change(outcome.tokens_before, outcome.tokens_after)}", style="heading")
        yield Line("Stays always-on", 1, "heading")
        yield from _kept(file.keep)
        if file.quotes:
            yield Line("repeated from text that moves, as it may be a safety rule:", 2, "name")
            yield from (Line(f"{each.line:<9} {each.text}", 3) for each in file.quotes)
        private = "" if file.scope == "project" else f", private in the {file.scope} scope"
        yield Line(f"Moves to {counted(len(file.notes), 'note')} in {outcome.vault}/{private}", 1, "heading")
    else:
        yield Line(file.path, style="heading")
    for note in file.notes:
        kinds = ("on", note.paths), ("runs", note.commands), ("pauses", outcome.paused.get(note.name))
        cues = "; ".join(f"{key} {', '.join(each)}" for key, each in kinds if each)
        yield Line(
            f"{note.name}.md  ({outcome.note_bytes[note.name] / 1000:.1f} KB{'; ' if cues else ''}{cues})", 2, "name"
        )
        yield Line(note.description + ("  [worth rewriting]" if note.rewrite else ""), 3)
    for key, value in file.frontmatter.items():
        yield Line(f"+ {key}: {value if isinstance(value, str) else ', '.join(value)}", 1)
    for line in outcome.open_fences:
        advice = "It moves whole. For smaller notes, close it first"
        yield Line(f"The fence on line {line} seems never to close, and holds headings. {advice}.", 1, "warning")
    if line := outcome.nested_fence:
        advice = "Give the outer one more backticks first, or its text is taken for prose"
        yield Line(f"The fence on line {line} holds another, whose end closes it. {advice}.", 1, "warning")
    guards = [f"{blocked_by(each)}{' (accepted)' if each.accept else ''}: {each.rule}" for each in file.guards]
    for heading, items, style in (
        ("Links adjusted", outcome.links_adjusted, ""),
        ('A guard could block these (accept when asked, or set "accept" in a saved plan)', guards, ""),
        ("These seem to be secrets. Take any real one out, and revoke it", outcome.secrets, "warning"),
    ):
        if items:
            yield Line(heading, 1, "heading")
            yield from (Line(item, 2, style) for item in items)


def _checks(offers: list[plan.Check]) -> Iterator[Line]:
    if not offers:
        return
    yield Line("These rules could be checked", style="heading")
    for each in offers:
        yield Line(f"{each.file}: {each.rule}{' (accepted)' if each.accept else ''}", 1)
        yield from (Line(f"    {line}", style="name") for line in check_lines(each))  # with no depth, never wrapped
    yield Line('Accept one when asked, set its "accept" in a saved plan, or paste it into a note\'s frontmatter.', 1)
    yield Line()


def _kept(kept: list[plan.Kept]) -> Iterator[Line]:
    reasons = defaultdict(list)
    for each in kept:
        if each.text or not each.why:  # else it is a blank line or a rule
            reasons[each.why or "kept in the plan"].append(each)
    for why, group in reasons.items():
        yield Line(f"{why}:", 2, "name")
        yield from (Line(f"{each.lines:<9} {each.text}", 3) for each in group)


def _dependents(dependents: list[plan.Dependent]) -> Iterator[Line]:
    if not dependents:
        return
    yield Line("Named elsewhere", style="heading")
    naming = defaultdict(list)
    for each in dependents:
        naming[each.on, each.part, each.stays].append(each.place)
    for (name, part, stays), places in naming.items():
        shown = places[: _MOST_PLACES_SHOWN if stays else None]
        by = ", ".join(shown) + (f" and {len(places) - len(shown)} more" if shown != places else "")
        if not part:
            yield Line(f"{name} will still exist. It is named by {by}.", 1)
        elif stays:
            yield Line(f'"{part}" in {name} stays, for {by}.', 1)
        else:
            yield Line(f'"{part}" in {name} may move: update {by}.', 1, "warning")
    yield Line()


def _totals(split: Split, starts: dict[str, tuple[int, int]], added: int) -> Iterator[Line]:
    notes = [note for file in split.plan.files for note in file.notes]
    moved = [each for each in split.outcomes if each.note_bytes]
    if split.is_empty:
        found = split.plan.files or split.plan.left_alone
        yield Line("Nothing to split." if found else "There is no CLAUDE.md, AGENTS.md, GEMINI.md or rules file here.")
    if not moved:
        return
    if starts:
        yield Line(f"At start-up, with up to {added:,} tokens for cuecard's map and tools:", style="heading")
    else:
        yield Line("No host that cuecard serves loads this text at start-up here, so nothing is saved there.")
    for host, (before, after) in starts.items():
        yield Line(f"{host}: {_change(before, after)}", 1, "warning" if after > before else "")
    proved, repeated = sum(each.lines_proved for each in moved), sum(each.lines_repeated for each in moved)
    links = sum(len(each.links_adjusted) for each in moved)
    but_for = f" but for {counted(links, 'link')}" if links else ""
    yield Line(f"Proved: all {proved:,} lines still exist, word for word{but_for}.")
    if repeated:
        yield Line(f"{counted(repeated, 'line')} will be in two places: headings, and rules from a list or procedure.")
    if weak := sum(note.rewrite for note in notes):
        yield Line(f"Descriptions worth rewriting, and marked `needs_review`: {weak} of {len(notes)}.")
    for each in moved:
        if each.tokens_after > split.stub_budget:
            advice = "Move some of it in a saved plan, or raise the setting"
            yield Line(
                f"What must stay in {each.path} is over stub_tokens ({split.stub_budget:,}). {advice}.", style="warning"
            )
    if split.plan.by_wording_alone:
        advice = "Run `cuecard model pull` first, or read what moves"
        yield Line(f"With no model, safety rules were found by their wording alone. {advice}.", style="warning")
    yield from (Line(text, style="warning") for text in split.warnings)


def _forecast(forecast: Forecast, starts: dict[str, tuple[int, int]]) -> Iterator[Line]:
    carried = _change(forecast.tokens_before, forecast.tokens_after)
    yield Line()
    if replay := forecast.replay:
        yield Line(f"Replayed as tasks, the last {counted(len(replay.tasks), 'commit')}", style="heading")
        yield Line(f"A task would carry, with the stub and all that is delivered: {carried}")
        yield Line("This counts nested files, but not the MCP tools, nor other notes, which `cuecard eval` adds.")
        yield from of_missing_rules(replay, _MOST_RULES_SHOWN)
    else:
        yield Line("There are too few commits to replay. `cuecard eval` can do that later.")
        yield Line(f"Before any note is delivered, a task would carry: {carried}")
    if not forecast.is_worth_it:
        yield Line("Do not split: it saves little, and a rule that moves may not arrive.", style="warning")
    elif starts and all(after > (1 - _LEAST_START_SAVING) * before for before, after in starts.values()):
        advice = "Do not split the files that load at start-up: with cuecard's map and tools, little is saved there."
        yield Line(f"{advice} Take them out of a saved plan.", style="warning")
    elif replay and len(replay.never_arrived) > max(replay.rules / 2, _MOST_RULES_SHOWN):
        advice = "Most rules that move arrive in none of these commits. Do not split unless they are for other work."
        yield Line(advice, style="warning")


def _change(before: int, after: int) -> str:
    return f"{before:,} -> {after:,} tokens ({(after - before) / max(before, 1):+.0%})"
