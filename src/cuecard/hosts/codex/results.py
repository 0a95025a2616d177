"""The results in a Codex transcript. No hook runs for a call that was refused or could not start, or for `!`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cuecard.events import Unreported
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.transcript import Rows, field, time_of
from cuecard.hosts.kit.unreported import Record
from cuecard.system.patterns import regex

_MARKS = (b'"type":"CommandExecution"', b'_call_output"')
_HEADING = regex(r"\A(?:(?:Chunk ID:|Wall time:|Process \w+ with|Original token count:) .*\n)*(?:Output:\n?)?")


def record(path: Path, folder: str) -> Record:
    return Record(path, _MARKS, partial(_results, folder))


def _results(folder: str, rows: Rows, position: int) -> Iterator[Unreported]:
    row = field(rows, position)
    payload, at = row["payload"], time_of(row["timestamp"])
    if item := payload.get("item"):
        command, text = str(item["command"][-1]), tools.text_of(item.get("aggregated_output"))
        if item["source"] == "user_shell":
            yield Unreported.of_user(folder, command, text, at)
        elif item["status"] != "declined":  # the reason is in the next row
            yield Unreported(text, tools.shell_call(folder, "Bash", command), item["id"], tools.failure_in(item), at)
        return
    shown = tools.text_of(payload["output"])
    heading = shown[: len(shown) - len(text := _HEADING.sub("", shown))]
    if "Process running" not in heading:  # a refusal has no output
        yield Unreported(text, call_id=str(payload["call_id"]), failed="Output" not in heading, at=at)
