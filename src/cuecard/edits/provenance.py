"""Who wrote a note's present content, and when: OKF's `generated: {by, at}`."""

import getpass

from cuecard import __version__
from cuecard.edits import keys
from cuecard.edits.draft import Draft
from cuecard.edits.new_notes import now
from cuecard.edits.source import Source
from cuecard.errors import CuecardError
from cuecard.index.drift.sources import moment

PROGRAM = f"cuecard/{__version__}"
KEY = "generated"
# These file a note or vouch for it, and change nothing that it says.
_NOT_CONTENT = frozenset({KEY, "id", "tag", "tags", "related", "supersedes", "verified", "stale_after", "updated"})


def person() -> str:
    """The user, as an OKF actor."""
    try:
        return f"human:{getpass.getuser()}"
    except (OSError, KeyError):  # a container's user may have no name
        return "human:unknown"


def updated(draft: Draft, before: Source, after: Source, author: str) -> Source:
    """`after`, with its `generated` naming this edit. A note without one gets none, and one that the edit set stays."""
    old, new = before.front.fields.get(KEY), after.front.fields.get(KEY)
    if not (isinstance(old, dict) and isinstance(new, dict)) or _content(before) == _content(after):
        return after
    # An older time is not the editor's choice, but comes from a page that was opened before the last save.
    if new != old and (moment(new.get("at")) or 0) >= (moment(old.get("at")) or 0):
        return after
    try:
        return keys.set_in_mapping(after, KEY, {"by": draft.clean_line(author), "at": now()})
    except CuecardError:
        draft.notices.append(f"`{KEY}` is not plain YAML, so it still names the change before this one.")
        return after


def _content(source: Source) -> tuple[object, ...]:
    return source.body, {key: value for key, value in source.front.fields.items() if key not in _NOT_CONTENT}
