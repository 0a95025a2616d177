"""What packing and unpacking write. An archive is opened only when a guard asks."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from cuecard.shell import options
from cuecard.shell.disk import Disk, locate_text
from cuecard.shell.selections import Scope, Selection, contents
from cuecard.shell.touched import Touched

PROGRAMS = ("tar", "gtar", "bsdtar", "zip", "unzip")
_MOST_TAR_BYTES = 64 << 20  # unpacked: a tar file has no index, so all of it must be read
_UNREAD = (
    "the archive cannot be read before the call (it is not there yet, piped in, damaged or too large); "
    "unpack it into an empty folder with `{} FOLDER`, or make or fetch it in an earlier call"
)


def record(program: str, words: Sequence[str], files: Touched) -> None:
    if program.endswith("tar") and words and words[0].isalpha():  # `tar xfz a.tgz`
        words = ["-" + "".join(sorted(words[0], key="f".__eq__)), *words[1:]]
    given = options.read("tar" if program.endswith("tar") else program, words)
    archive, names = given.texts[:1], given.texts[1:]
    if given.program == "tar":
        archive, names = given.values("-f", "--file"), given.texts
    into = files.within(*given.values("-C", "--directory", "-d"))
    if program == "zip" or (program != "unzip" and given.has("-c", "--create", "-r", "--append", "-u", "--update")):
        files.write(archive)
        into.read(names, existing=True)
        into.write_trees(
            names if given.has("--remove-files", "--move") or (program == "zip" and given.has("-m")) else []
        )
        return
    files.read(archive, existing=True)
    unpacks = given.has("-x", "--extract", "--get") and not given.has("-O", "--to-stdout")
    if into.folder and (not given.has("-l", "-t", "-p", "-c", "-v", "-Z") if program == "unzip" else unpacks):
        strip = next((int(n) for n in given.values("--strip-components") if n.isdecimal() and len(n) < 3), 0)
        spared = given.values("--exclude")
        if program == "unzip" and (first := given.values("-x")[:1]) and first[0] in words:
            spared = list(words[words.index(first[0]) :])
        wanted, paths = [name for name in names if name not in spared], files.paths(archive)

        @cache
        def listed() -> list[list[str] | None]:
            return [_names(each, files.disk) for path in paths for each in files.each(path)] or [None]

        def folders(scope: Scope) -> Iterator[str]:
            tops = (top for each in into.each(str(into.folder)) for top in files.disk.spellings(each))
            return filter(scope.reaches, tops)

        def anything(scope: Scope) -> Iterator[str]:
            return (path for each in folders(scope) if None in listed() for path in contents(each, files.disk)(scope))

        def members(scope: Scope) -> Iterator[str]:
            for folder in folders(scope):
                for name in (name for each in listed() for name in each or ()):
                    if (not wanted or _is_among(name, wanted)) and not _is_among(name, spared):
                        parts = name.split("/")[-1 if program == "unzip" and given.has("-j") else strip :]
                        yield from files.disk.spellings(locate_text("/".join(parts).lstrip("/"), folder))

        files.select(Selection("write", members), [str(into.folder)])
        doubt = _UNREAD.format("-d" if program == "unzip" else "-C")
        files.select(Selection("write", anything, doubt=doubt), [str(into.folder)])


def _names(path: str, disk: Disk) -> list[str] | None:
    """The files in an archive. None if they cannot be listed quickly."""
    import tarfile
    import zipfile

    names = []
    try:
        if not os.path.isfile(path):
            return None
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                names = [name for name in packed.namelist() if not name.endswith("/")]
        else:
            with tarfile.open(path) as tar:
                for member in tar:
                    if member.offset_data + member.size > _MOST_TAR_BYTES:
                        return None
                    names += [] if member.isdir() else [member.name]
    except Exception:  # noqa: BLE001  each kind of compression has errors of its own
        return None
    disk.spend(len(names))
    return names


def _is_among(name: str, patterns: Sequence[str]) -> bool:
    name = os.path.normpath(name)
    return any(fnmatchcase(f"{name}/", f"{os.path.normpath(pattern)}/*") for pattern in patterns)
