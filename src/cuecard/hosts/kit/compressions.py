"""A compaction that only a host's transcript tells of, so that the first hook to find it must report it."""

import hashlib
from contextlib import suppress
from pathlib import Path

from cuecard.system import places
from cuecard.system.classes import dataclass


@dataclass(frozen=True, slots=True)
class Compression:
    summary: str
    at: float
    mark: Path  # exists once a hook has dealt with it

    @classmethod
    def of(cls, name: str, summary: str, at: float) -> "Compression":
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]
        return cls(summary, at, Path(places.cache_dir(), "compressions", digest))

    @property
    def is_claimed(self) -> bool:
        return self.mark.exists()

    def claim(self) -> bool:
        """Claim the compression for this hook. True for only one hook, though several may run at once."""
        with suppress(OSError):  # a repeat is better than a context left empty
            self.mark.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                self.mark.touch(exist_ok=False)
            except FileExistsError:
                return False
        return True
