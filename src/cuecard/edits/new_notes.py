"""New notes and handoffs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import field
from datetime import UTC, datetime
from itertools import count

from cuecard.edits import cues, duplicates, filenames, keys, text_edits, two_way_links
from cuecard.edits.draft import Draft
from cuecard.edits.filenames import shown
from cuecard.edits.source import Source, lines_of
from cuecard.errors import CuecardError, DuplicateError
from cuecard.index import memories
from cuecard.notes import handoffs, hidden, markdown
from cuecard.notes.frontmatter import CUE_KEYS, Value, listed
from cuecard.notes.note import fold
from cuecard.results import Handoff
from cuecard.system import redaction
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.phrases import shortened
from cuecard.system.project import Mount

_DESCRIPTION_CHARACTERS = 160


@dataclass(frozen=True, slots=True)
class NewNote:
    title: str
    content: str
    author: str
    tags: Sequence[str] = ()
    folder: str = ""
    description: str = ""
    type: str = ""
    related: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    force: bool = False
    stem: str = ""  # the file's name, where the title's would not do
    extra: dict[str, str] = field(default_factory=dict)
    created: str = ""  # if that was not now
    cues: dict[str, Value] | None = None  # with guards and checks. None for an import, which is kept faults and all


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def create(draft: Draft, mount: Mount, new: NewNote) -> str:
    """Add a note to the draft, and return its path in the vault. Frontmatter that comes with the content is kept."""
    title, text = draft.clean_line(new.title), lines_of(draft.clean(new.content))
    if not title or len(title) > markdown.MAX_HEADING:
        raise CuecardError(f"A note needs a title of up to {markdown.MAX_HEADING} characters, saying what is in it.")
    folder = filenames.folder_name(draft.clean_name(new.folder))
    if not mount.layout:  # other tools' vaults have names, such as `notes`, that a folder may well have too
        folder = filenames.folder_name(filenames.from_top(mount, f"{folder}/"))
    wanted = new.stem or filenames.slug(title)
    # In mcp-knowledge's layout the file's name is the note's id, whatever its folder.
    name = filenames.free_name(mount, folder, wanted, lambda stem: is_taken(draft, mount, folder, stem))
    stem = name.rpartition("/")[2].removesuffix(".md")
    path = filenames.inside(mount, name)
    source = Source(path, f"{text}\n".encode() if text else b"")
    if not source.front.end:
        source = Source(path, b"---\n---\n" + (b"\n" if text else b"") + source.data)
    source = keys.as_valid_yaml(source)
    body, given = source.body.strip(), source.front.fields
    if not (new.force or new.supersedes or "supersedes" in given):
        _check_for_duplicate(draft, mount, title, body, [key for key in (*given, *(new.cues or ())) if key in CUE_KEYS])
    if stem != wanted and not new.stem:
        draft.notices.append(f"{wanted}.md is in use and stays as it is, so this note is {stem}.md.")
    if not (new.stem or new.type == memories.TYPE):
        draft.notices += _namesakes(draft, title, new.supersedes)

    def default(key: str, value: str, fallback: str) -> str:
        return draft.clean_line(value) or (given[key] if isinstance(given.get(key), str) else "") or fallback

    texts = {"id": stem} if mount.layout == "kb" else {}
    texts |= {"type": default("type", new.type, "note"), "title": title}
    texts["description"] = default("description", new.description, first_sentence(body) or title)
    if mount.layout == "opencode":  # that plugin skips a note without one
        texts["category"] = default("category", "", folder.partition("/")[0] or "general")
    source = source if mount.layout == "kb" else keys.remove(source, "id")
    for key, value in texts.items():
        source = keys.set_text(source, key, value)
    source = _with_list(text_edits.set_tags(source, None, draft.clean_tags(new.tags), ()), "tags")
    for key in ("created", "updated") if mount.layout == "kb" else ("created",):
        source = keys.set_text(source, key, (time := new.created or now()), written=time)
    for key, value in ({"author": new.author} | new.extra).items():
        source = keys.set_text(source, key, draft.clean_line(value)) if value else source
    if new.cues is not None:
        source = cues.changed(draft, source, new.cues)
        cues.check_sound(draft, Source(path, b""), source)
    source = two_way_links.supersede(draft, mount, source, new.supersedes, None)
    note_id = stem if mount.layout == "kb" else name.removesuffix(".md")
    draft.put(mount, name, source)  # before the notes that will link to it
    source = _with_related(draft, mount, note_id, source, new.related)
    if mount.layout == "kb":
        source = keys.set_text(_with_list(source, "related"), "folder", folder)
    draft.put(mount, name, source)
    draft.log(mount, "Creation", name)
    return name


def handoff(
    draft: Draft, mount: Mount, summary: str, lists: Sequence[Sequence[str]], author: str, extra: dict[str, str]
) -> str:
    """Add a handoff note to the draft. `lists` are the decisions, the pending work and the modified files."""
    summary = lines_of(draft.clean(summary))
    if not summary:
        raise CuecardError("A handoff needs a summary: what was done, in a sentence or two.")
    decisions, pending, files = ([draft.clean(item) for item in items if item.strip()] for items in lists)
    title, day = shortened(summary.partition("\n")[0], 80), now()[:10]
    folder, stem = handoffs.FOLDER, f"{day}-{filenames.slug(title)[:40].rstrip('-')}"
    if mount.layout == "kb":
        folder, stems = handoffs.KB_FOLDER, (f"{day}-session-{number:03}" for number in count(1))
        stem = next(each for each in stems if not (mount.root / folder / f"{each}.md").exists())
    body = handoffs.body(summary, decisions, pending, files)
    description = shortened(f"Pending: {'; '.join(pending)}" if pending else summary, _DESCRIPTION_CHARACTERS)
    new = NewNote(
        title, body, author, (handoffs.TYPE,), folder, description, handoffs.TYPE, force=True, stem=stem, extra=extra
    )
    return create(draft, mount, new)


def ended_work(earlier: Handoff, pending: Iterable[str]) -> list[str]:
    """A notice, if work that was pending is not in the new handoff: only the latest one opens a session."""

    def words(item: str) -> list[str]:
        return re.findall(r"\w+", fold(re.sub(r"^\s*\[.\]", "", redaction.mask(item).text)))

    carried = list(map(words, pending))
    if not (ended := [item for item in earlier.pending if words(item) not in carried]):
        return []
    return [
        f"This takes the place of {shown(earlier.id)}, so its pending work is no longer delivered. "
        f"Not carried over: {shortened('; '.join(ended), 2000)}"
    ]


def memory(draft: Draft, mount: Mount, text: str, author: str) -> str:
    """Add a memory to the draft. Saying a thing again makes no second memory, but renews the first one's date."""
    if not (words := draft.clean_line(text)):
        raise CuecardError("There is nothing to remember. Give the fact, in a sentence.")
    new = new_memory(redaction.mask(text).text, author)
    likeness = duplicates.closest(draft.index, new.title, words, mount.scope)
    if likeness and likeness.says_the_same and likeness.entry.mount == mount and memories.is_memory(likeness.entry):
        old = likeness.entry
        draft.update(old, keys.set_text(draft.source(old), "updated", (time := now()), written=time))
        draft.notices.append("That was remembered already, and now has today's date.")
        return old.name
    return create(draft, mount, new)


def new_memory(text: str, author: str) -> NewNote:
    words = " ".join(printable(text).split())
    title = shortened(first_sentence(words) or words, 80).rstrip(".")
    return NewNote(title, text, author, folder=memories.FOLDER, type=memories.TYPE, force=True)


def _check_for_duplicate(draft: Draft, mount: Mount, title: str, body: str, cue_keys: Sequence[str]) -> None:
    likeness = duplicates.closest(draft.index, title, body, mount.scope)
    if likeness is None or not draft.may_read(likeness.entry):
        return
    old = shown(old_id := draft.names.id_of(likeness.entry))
    given = " and ".join(dict.fromkeys(cue_keys))
    how = f"passing it the {given}" if given else "appending what is new"
    if likeness.says_the_same and likeness.entry.mount.scope == mount.scope and not likeness.entry.mount.read_only:
        raise DuplicateError(
            f'Not saved: {old} ("{likeness.entry.content.title}") already says this. Edit {old} instead, '
            f"{how}. If this corrects it, save again with supersedes set to {old}; "
            "if it is something else, with force.",
            old_id,
        )
    instead = f"delete this note and edit {old} instead, {how}"
    if given:  # in this order, since an agent cannot delete the only note that has a check
        instead = f"edit {old} instead, {how}, and then delete this note"
    if likeness.entry.mount.read_only:
        instead = f"this note is needed only for its {given}" if given else "delete this note"
    draft.notices.append(
        f"{old} says much the same. If it is the same fact, {instead}. "
        f"If this corrects it, edit this note to supersede {old}."
    )


def _namesakes(draft: Draft, title: str, superseded: Sequence[str]) -> list[str]:
    """A notice, if other notes have this title as their file name, title or alias, however its words are joined."""
    words = filenames.slug(title).split("-")
    spellings = (title, *(gap.join(words) for gap in ("-", " ", "_", "")))
    found = {entry for spelling in spellings for entry in draft.names.called(spelling) if not memories.is_memory(entry)}
    found = {entry for entry in found if not entry.mount.is_reference}
    found -= {entry for name in superseded for entry in draft.names.candidates(name)}
    if not (ids := sorted(shown(draft.names.id_of(entry)) for entry in found)):
        return []
    return [f"An older note has the same name: {', '.join(ids[:5])}. If it is on this subject, edit that one instead."]


def _with_related(draft: Draft, mount: Mount, note_id: str, source: Source, names: Sequence[str]) -> Source:
    for name in names:
        if not draft.names.candidates(name):
            name = draft.clean_line(name)
            draft.notices.append(f"{shown(name)} is not written yet; the link will work once it is.")
            source = two_way_links.with_items(source, "related", [name])
            continue
        other = draft.names.resolve(name)
        two_way_links.mention(draft, other, mount, note_id)
        if written := two_way_links.reference(mount, other.mount, other.content.id):
            source = two_way_links.with_items(source, "related", [written])
    return source


def _with_list(source: Source, key: str) -> Source:
    return source if listed(source.front.fields, key) else keys.set_empty_list(source, key)


def is_taken(draft: Draft, mount: Mount, folder: str, stem: str) -> bool:
    """Whether a file name is in use: by a file, even one made earlier in this change, or as a note's id."""
    if draft.files.exists(mount.root / folder / f"{stem}.md"):
        return True
    note_id = stem if mount.layout == "kb" else f"{folder}/{stem}".lstrip("/")
    rivals = draft.names.candidates(f"{mount.scope}:{note_id}")
    return any(fold(rival.content.id) == fold(note_id) for rival in rivals if not rival.mount.is_reference)


def first_sentence(body: str) -> str:
    body = hidden.visible(body)
    blocks = markdown.outline(body).blocks
    block = next((each for each in blocks if each.kind in ("Paragraph", "List", "BlockQuote")), None)
    if block is None:
        return ""
    block = block.children[0] if block.children else block
    text = re.sub(
        r"!?\[([^\[\]]*)\]\([^()]*\)|\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1\2", body[block.start : block.end][:1000]
    )
    text = " ".join(re.sub(r"^\s*(?:[-*+>]|\d+[.)])\s+(?:\[.\] )?|\*\*", "", text).split())
    return shortened(re.split(r"(?<=\w\w[.!?])\s|(?<=[。！？])", text, maxsplit=1)[0], _DESCRIPTION_CHARACTERS)
