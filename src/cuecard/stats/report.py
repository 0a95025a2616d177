"""The figures. Tokens are estimates, at four bytes each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cost:
    delivered: int  # notes, excerpts, pointers and recalled observations
    overhead: int  # the map, the text around deliveries, and the tools
    spent: int  # those two together
    everything: int  # what the contexts would have been given at start-up, but for `split`
    saved: int  # negative when cuecard cost more

    @classmethod
    def of(cls, delivered: int, overhead: int, everything: int) -> "Cost":
        return cls(delivered, overhead, delivered + overhead, everything, everything - delivered - overhead)

    @property
    def share(self) -> str:
        """The saving or the extra cost as a percentage of `everything`. A saving is never rounded up."""
        return f"{abs(100 * self.saved // self.everything):,}%" if self.everything else ""


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    began: str
    ended: str
    first_prompt: str
    prompts: int
    contexts: int  # one, and another for each subagent, compaction and clearing
    blocks: int
    tokens: Cost


@dataclass(frozen=True, slots=True)
class TopNote:
    id: str
    title: str
    deliveries: int
    tokens: int


@dataclass(frozen=True, slots=True)
class GuardBlocks:
    id: str
    title: str
    blocks: int
    last: str
    reason: str  # of the last


@dataclass(frozen=True, slots=True)
class Latency:
    event: str
    count: int
    median_ms: float
    p95_ms: float


@dataclass(frozen=True, slots=True)
class Stats:
    notes: int
    note_tokens: int  # of them all, as they are now
    tool_tokens: int  # the MCP tools' definitions and instructions
    total: Cost
    per_session: Cost  # the mean
    sessions: tuple[Session, ...]  # the latest first
    top_notes: tuple[TopNote, ...]
    guard_blocks: tuple[GuardBlocks, ...]
    hook_latency: tuple[Latency, ...]
    caveats: tuple[str, ...]
