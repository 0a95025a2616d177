"""An index of files that were written for hosts, and that are no part of any vault."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from cuecard.index.cache import Cache
from cuecard.index.entry import FORMAT_VERSION
from cuecard.index.index import Index
from cuecard.notes.listed import Listed
from cuecard.notes.vault import Vault
from cuecard.system.project import Mount


class ListedIndex(Index):
    """Holds only the files that it is told of. Lists, audits, edits, exports and pushes never see them."""

    _vaults: Sequence[Listed]

    def hold(self, mount: Mount, paths: Iterable[Path]) -> None:
        """Read these real files under one of the mounts, from the next `refresh` on."""
        vault = next(each for each in self._vaults if each.mount == mount)
        names = frozenset((p.relative_to(mount.root) if p.is_relative_to(mount.root) else p).as_posix() for p in paths)
        vault.names |= names

    def _vault(self, mount: Mount) -> Vault:
        return Listed(mount)

    def _cache(self, mount: Mount) -> Cache:
        owner = "\0".join((mount.layout, mount.scope, str(self.project_root)))
        return Cache.named("index", os.fsencode(owner), FORMAT_VERSION)
