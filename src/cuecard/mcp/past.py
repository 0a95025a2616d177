"""How observations are written in a tool's reply."""

import logging
import time
from collections.abc import Sequence

from cuecard.cues import wording
from cuecard.errors import CuecardError
from cuecard.mcp.readable import Readable
from cuecard.memory import trimming
from cuecard.notes.note import instant
from cuecard.results import Observation, Recollection
from cuecard.search import memories

_BESIDE_NOTES = 3
_CHARACTERS = 400
_RELATED = 0.28


def beside_notes(knowledge: Readable, query: str, session: str | None) -> str:
    """Only those that fit by themselves. Memories are among the notes already."""
    try:
        found = knowledge.recall(query, 4 * _BESIDE_NOTES, wait=False)
    except CuecardError as error:
        logging.getLogger(__name__).warning("%s", error)
        return ""
    others = (each for each in found if each.source != memories.TYPE and each.session != (session or None))
    return listed([each for each in others if each.closeness >= _RELATED][:_BESIDE_NOTES])


def listed(found: Sequence[Recollection]) -> str:
    return wording.past([_piece(each, trimming.prose(each.text, _CHARACTERS)) for each in found])


def whole(found: Sequence[Observation]) -> str:
    return wording.past([_piece(each, each.text) for each in found])


def _piece(own: Observation | Recollection, text: str) -> str:
    return wording.observation(own.id, own.source, wording.age(time.time() - (instant(own.at) or 0)), text)
