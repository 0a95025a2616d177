"""Learn which files changed without looking at them all, where that can be known for certain.

Linux queues an inotify event before the write that caused it returns, so emptying the queue at the start of a
search misses nothing. Watcher libraries deliver events later, from a thread, which leaves a stale moment.
Where there is no such queue, or it has gaps (network and FUSE mounts), the vault checks every file instead.
"""

import ctypes
import os
import re
import struct
import sys
from functools import cache

from cuecard.notes import obsidian

# inotify(7): modify, attrib, close_write, moved_from, moved_to, create, delete, delete_self, move_self
_EVENTS = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_IS_FOLDER = 0x4000_0000
_HEADER = struct.Struct("iIII")
_LOCAL_FILE_SYSTEMS = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"})


class Watch:
    """An inotify watch on one vault's folders. Once anything is uncertain, `changes` answers None for good."""

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._process = os.getpid()
        self._devices = _local_devices()
        self._queue = -1
        if sys.platform == "linux":
            self._queue = _libc().inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def add(self, path: str, prefix: str) -> None:
        """Watch a folder, before listing it. Its files are reported as `prefix` + name."""
        if self._queue < 0:
            return
        local = os.stat(path).st_dev in self._devices
        number = _libc().inotify_add_watch(self._queue, os.fsencode(path), _EVENTS) if local else -1
        # A folder that is mounted twice has one watch, which could report only one of its names.
        if number < 0 or number in self._folders:
            self.close()
        else:
            self._folders[number] = prefix

    def changes(self) -> set[str] | None:
        """The files touched since the last call, or None if the whole vault must be checked."""
        touched: set[str] = set()
        while self._queue >= 0 and self._process == os.getpid():  # a forked child must not take its parent's events
            try:
                data = os.read(self._queue, 1 << 16)
            except BlockingIOError:
                return touched
            at = 0
            while at < len(data):
                number, mask, _, length = _HEADER.unpack_from(data, at)
                at += _HEADER.size + length
                name = os.fsdecode(data[at - length : at].rstrip(b"\0"))
                if not name or number not in self._folders:  # overflow, or the folder itself went away
                    return None
                if not mask & _IS_FOLDER:
                    touched.add(self._folders[number] + name)
                elif not name.startswith(".") or name == obsidian.FOLDER:
                    return None
        return None

    def close(self) -> None:
        if self._queue >= 0:
            os.close(self._queue)
            self._queue = -1

    __del__ = close  # a user has only about a hundred queues


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _local_devices() -> set[int]:
    devices: set[int] = set()
    if sys.platform != "linux":
        return devices
    try:
        with open("/proc/self/mountinfo", encoding="utf-8", errors="replace") as mounts:
            for line in mounts:
                match = re.match(r"\S+ \S+ (\d+):(\d+) \S+ (\S+) .*? - (\S+)", line)
                if match and match[4] in _LOCAL_FILE_SYSTEMS:
                    devices.add(os.makedev(int(match[1]), int(match[2])))
                    if match[4] == "btrfs" and os.path.exists(match[3]):  # subvolumes have their own numbers
                        devices.add(os.stat(match[3]).st_dev)
    except OSError:
        pass
    return devices
