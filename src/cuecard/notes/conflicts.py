"""The markers that an unfinished merge leaves in a file."""

import re

from cuecard.notes.frontmatter import Fault
from cuecard.notes.markdown import Code

_MARKER = re.compile(r"^(<{7,}+|\|{7,}+|={7,}+|>{7,}+)( .*)?$", re.MULTILINE)


def fault_in(text: str) -> Fault | None:
    """Markers in code are an example, and a row of `=` by itself underlines a heading."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    code, seen = Code(text), dict[str, int]()
    for marker in _MARKER.finditer(text):
        run, label, at = marker[1], (marker[2] or "").strip(), marker.start()
        if not code.around(at):
            closes = run[0] == ">" and "=" * len(run) in seen and (label or "<" * len(run) in seen)
            if closes or (run == "<" * 7 and label and not label.endswith(">")):
                line = text.count("\n", 0, seen.get("<" * len(run), at)) + 1
                return Fault(line, "has merge-conflict markers, so it is not delivered. Finish the merge", "conflict")
        seen[run] = at
    return None


def sides(text: str) -> tuple[str, str]:
    """The file as each side of the merge had it."""
    ours, theirs, within = [], [], ""
    for line in text.split("\n"):
        marker = _MARKER.match(line)
        if marker and (within or line[0] == "<"):
            within = "" if line[0] == ">" else line[0]
            continue
        if within in ("", "<"):
            ours.append(line)
        if within in ("", "="):
            theirs.append(line)
    return "\n".join(ours), "\n".join(theirs)
