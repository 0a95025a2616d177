"""What `doctor` reports."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Finding:
    ok: bool
    subject: str
    detail: str
    fix: str = ""
