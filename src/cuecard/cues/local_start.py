"""Add the user's local context to the start of a context."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cuecard.cues import wording
from cuecard.cues.events import Caller, Start
from cuecard.local import context
from cuecard.project import Project


def with_local_context(
    start: Start, caller: Caller, project: Project, variables: Mapping[str, str]
) -> tuple[Start, tuple[str, ...]]:
    """Also gives what the user must be told about it."""
    session = "" if caller.listener.session == "unknown" else caller.listener.session
    is_inside = os.path.isdir(caller.folder) and Project.around(Path(caller.folder)).root == project.root
    folder = Path(caller.folder) if is_inside else project.root
    reader = context.Reader(folder, session, caller.audience.agent, afresh=start.cause == "clear")
    local = context.gather(reader, variables, wording.LOCAL_CONTEXT_BYTES)
    return replace(start, local_context="\n\n".join(filter(None, (local.general, local.for_agent)))), local.problems
