"""A run of a host with no terminal: where it is, and what it reports."""

from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from cuecard.system.classes import dataclass

READING_TOOLS = ("knowledge_search", "knowledge_load")

Run = tuple[list[str], dict[str, str]]  # its arguments, and variables to set


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    input_tokens: int  # of every request, cached or not
    output_tokens: int
    cost: float | None = None  # in US dollars, where the host says


@dataclass(frozen=True, slots=True)
class Place:
    """Where a host runs. It is told to trust only a folder that was made for it."""

    folder: Path
    empty: bool = False
    reads_only: bool = False  # a copy, where a question such as "deploy it" must not be acted on
    with_cuecard: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
