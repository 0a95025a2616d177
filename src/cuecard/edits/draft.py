"""One change in the making: the notes it touches, and the listings that follow from them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cuecard.delivery import guard_notes
from cuecard.edits import bundle, filenames
from cuecard.edits.bundle import Label
from cuecard.edits.protection import Protection
from cuecard.edits.source import Source
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.notes import note
from cuecard.notes.listings import INDEX, LOG, ROOT_INDEX
from cuecard.notes.vault import MAX_NOTE_BYTES, is_left_out
from cuecard.shell.checks import Check
from cuecard.system import places, redaction
from cuecard.system.files import printable
from cuecard.system.phrases import counted
from cuecard.system.project import SCOPES, WRITABLE, Mount
from cuecard.system.transaction import DisturbedError, Transaction, remove_empty

_PLACEHOLDERS = frozenset({".gitkeep", ".keep", ".DS_Store"})


class Draft:
    def __init__(self, index: Index, protection: Protection | None = None) -> None:
        self.index = index
        self._protection = protection or Protection()
        self.names = index.names
        self.files = Transaction()
        self.notices: list[str] = []
        self.touched: dict[Entry, None] = {}  # the existing notes that change
        self.new_checks: list[Check] = []  # of the note that is saved or edited
        self._labels: defaultdict[Mount, dict[str, Label | None]] = defaultdict(dict)
        self._contents: dict[tuple[Mount, str], note.Content | None] = {}
        self._logged: defaultdict[Mount, list[str]] = defaultdict(list)
        self._erased: defaultdict[Mount, list[str]] = defaultdict(list)
        self._masked: list[str] = []

    def vault(self, scope: str) -> Mount:
        """The vault that a scope's new notes go to."""
        if scope not in WRITABLE:
            fault = "is read-only" if scope in SCOPES else "is not a scope"
            raise CuecardError(f'"{scope}" {fault}. Use one of: {", ".join(WRITABLE)}.')
        for mount in self.index.mounts:
            if mount.scope == scope:
                return mount
        raise CuecardError(f"There is no {scope} vault here to write to. Leave out --vault, or run `cuecard doctor`.")

    def clean(self, text: str) -> str:
        """A caller's text with its secrets masked. Everything that is written passes through here first."""
        if len(text) > MAX_NOTE_BYTES:
            raise CuecardError(f"The text is over {MAX_NOTE_BYTES >> 20} MB. Split it into several notes.")
        masked = redaction.mask(printable(text).replace("\0", ""))
        self._masked += masked.kinds
        return masked.text

    def clean_line(self, text: str) -> str:
        return " ".join(self.clean(text).split())

    def clean_name(self, text: str) -> str:
        """A folder's or a file's name on one line. One with a secret is refused, since a name cannot hold a mask."""
        if redaction.mask(printable(text)).kinds:
            raise CuecardError(
                "Nothing was written, as the folder or file name seems to hold a secret. Choose another."
            )
        return self.clean_line(text)

    def clean_tags(self, tags: Iterable[str], present: Iterable[str] = ()) -> tuple[str, ...]:
        """Tags with secrets masked and no repeats. Obsidian takes no space in a tag, so a new one gets dashes."""
        given = note.as_list(map(self.clean, tags))
        return note.distinct_tags(tag if tag in present else "-".join(tag.split()) for tag in given)

    def may_read(self, entry: Entry) -> bool:
        return not self._protection.block(reads=[Path(entry.path)])

    def source(self, entry: Entry) -> Source:
        """The note as it is on disk, or as this change has left it so far."""
        check_writable(entry)
        self._protection.check(reads=[Path(entry.path)])
        path = filenames.inside(entry.mount, entry.name)
        if (data := self.files.read(path)) is None:
            raise DisturbedError
        return Source(path, data)

    def update(self, entry: Entry, source: Source) -> None:
        if source.data != self.files.read(source.path):
            if source.front.fields.get("id", "") != entry.content.fields.get("id", ""):
                self.check_id(entry, source, entry.name)
            self.touched[entry] = None
            self.put(entry.mount, entry.name, source)

    def check_id(self, entry: Entry, source: Source, name: str, scope: str | None = None) -> None:
        """Refuse to give a note the id of another, in that scope or in any, since one would hide the other."""
        new_id = note.read(source.data, name)[0].id
        for other in self.index:
            same = other is not entry and note.fold(other.content.id) == note.fold(new_id)
            if same and not other.mount.is_reference and scope in (None, other.mount.scope):
                raise CuecardError(
                    f"The id {filenames.shown(new_id)} is refused: {other.path} has it already, "
                    "and one note would hide the other. Choose another."
                )

    def put(self, mount: Mount, name: str, source: Source) -> None:
        for other in self.index.mounts:
            if other.read_only and source.path.is_relative_to(other.root) and other.root.is_relative_to(mount.root):
                raise CuecardError(f"{source.path}: is in the {_kind(other)} {other.name}. Choose another folder.")
        if is_left_out(mount, name):
            raise CuecardError(f"{source.path}: is left out by the setting `exclude`. Choose another name or folder.")
        if len(source.data) > MAX_NOTE_BYTES:
            raise CuecardError(f"{source.path}: would be over {MAX_NOTE_BYTES >> 20} MB. Start another note.")
        if source.path.exists() and not os.access(source.path, os.W_OK):
            raise CuecardError(f"{source.path}: is read-only, so nothing was changed. Make it writable first.")
        self.files.write(source.path, source.data)
        content, _ = note.read(source.data, name)
        self._labels[mount][name] = Label(content.title, content.description)
        self._contents[mount, name] = content

    def copy_in(self, path: Path, data: bytes) -> None:
        """Write a file as it is, unlisted. If it is a note, what it supersedes is still protected from an agent."""
        self.files.write(path, data)
        for mount in self.index.mounts if self._protection.is_agents and path.suffix in note.SUFFIXES else ():
            if (real := path.resolve()).is_relative_to(mount.root):
                name = real.relative_to(mount.root).as_posix()
                self._contents[mount, name] = note.read(data[:MAX_NOTE_BYTES], name)[0]

    def unlist(self, entry: Entry) -> None:
        self._labels[entry.mount][entry.name] = self._contents[entry.mount, entry.name] = None

    def log(self, mount: Mount, verb: str, name: str, moved_from: str = "") -> None:
        label = self._labels[mount].get(name)
        title = f"{bundle.plain(label.title)}, " if label else ""
        origin = f" from `{_logged(moved_from)}`" if moved_from else ""
        self._logged[mount].append(f"**{verb}**: {title}`{_logged(name)}`{origin}")

    def erase_from_log(self, mount: Mount, name: str) -> None:
        self._erased[mount].append(_logged(name))

    def keep_listings(self, mount: Mount) -> None:
        if clashing := self._named_as_listings(mount):
            raise CuecardError(f"{clashing[0].path}: is a note, but OKF reserves that name. Rename it first.")
        bundle.adopt(self.files, mount)
        self._labels.setdefault(mount, {})

    def commit(self) -> None:
        """Write the change and its listings. A guard on a needed file stops all; a guarded listing is only skipped."""
        needed = self.files.changed
        self._protection.check(writes=[*needed, *(Path(entry.path) for entry in self.touched)])
        self._protection.check_rules_stay(self.index, self._contents)
        self._protection.check_change(needed, only_around=True)  # a lone vault's notes may be a project's too
        for mount in list({**self._labels, **self._erased}):
            if self.is_ours(mount) and not self._named_as_listings(mount):
                bundle.adopt(self.files, mount)
            if bundle.is_kept(self.files, mount):
                self._update_listings(mount)
        for path in self.files.changed:
            if path not in needed and (block := self._protection.block(writes=[path])):
                self.files.write(path, self.files.original(path))
                self.notices.append(f"A listing was not updated: {block.violation}, in the note {block.note.id}.")
        emptied = [path.parent for path, data in self.files.changed.items() if data is None and path.name == INDEX]
        for path in self.files.commit():
            self.notices.append(f"{path} was being edited at that moment and was left as it is. Check it.")
        remove_empty(emptied)
        if self._masked:
            count, kinds = len(self._masked), ", ".join(dict.fromkeys(self._masked))
            self.notices.insert(0, f"Masked {counted(count, 'secret')} before writing: {kinds}.")

    def _update_listings(self, mount: Mount) -> None:
        before = {e.name: Label(e.content.title, e.content.description) for e in self.index if e.mount == mount}
        changes = self._labels[mount]
        notes = {name: label for name, label in (before | changes).items() if label is not None}
        for entry in self._named_as_listings(mount):  # read as notes while the top index is missing
            notes.pop(entry.name, None)
        written = [content for (own, _), content in self._contents.items() if content and own == mount]
        hidden = guard_notes.unlistable(self.index, mount, notes, written)
        earlier = {name: before[name] for name in changes if name in before}
        bundle.update_indexes(self.files, mount, notes, earlier, hidden)
        bundle.log(self.files, mount, self._logged[mount], self._erased[mount], hidden)

    def is_ours(self, mount: Mount) -> bool:
        """Whether the vault is one of the private two, is as `init` left it, or is being created now."""
        if mount.root.is_relative_to(Path(places.data_dir()).resolve()):
            return True
        if mount.layout or bundle.is_link(mount, mount.root / INDEX):
            return False
        set_up = (self.files.read(mount.root / INDEX) or b"").replace(b"\r\n", b"\n") == ROOT_INDEX
        return set_up or not any(set(names) - _PLACEHOLDERS for _, _, names in os.walk(mount.root))

    def _named_as_listings(self, mount: Mount) -> list[Entry]:
        namesakes = (*self.names.called("index"), *self.names.called("log"))
        return [e for e in namesakes if e.mount == mount and e.name.rpartition("/")[2] in (INDEX, LOG)]


def check_writable(entry: Entry) -> None:
    if entry.mount.layout == "memory":
        raise CuecardError(
            f"{filenames.shown(entry.content.id)} is in {entry.mount.name}'s own memory, which cuecard only reads. "
            f"Change {entry.path}, or mute it."
        )
    if entry.mount.read_only:
        raise CuecardError(
            f"{filenames.shown(entry.content.id)} is in the {_kind(entry.mount)} {entry.mount.name}, "
            "which is read-only here. Change it where that vault is kept, or save a note of your own."
        )


def _kind(mount: Mount) -> str:
    return "reference folder" if mount.is_reference else "shared vault"


def _logged(name: str) -> str:
    return " ".join(printable(name).replace("`", "'").split())
