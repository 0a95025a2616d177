"""Find the file of an image that a note shows."""

import os
from pathlib import Path

from cuecard.index.entry import Entry
from cuecard.notes.links import Link
from cuecard.workspace import View

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg")
_ATTACHMENT_FOLDERS = ("attachments", "assets", "images")


def find(view: View, entry: Entry, link: Link) -> Path | None:
    """Find an image's file, only inside the note's own vault or project, wherever a link or a symlink points."""
    if not link.target.lower().endswith(_IMAGES):
        return None
    places = view.index.relations.places(entry.mount, entry.folder, link)
    places += [os.path.join(entry.mount.root, folder, link.target) for folder in _ATTACHMENT_FOLDERS]
    for place in filter(os.path.isfile, places):
        path = Path(place).resolve()
        if path.suffix.lower() in _IMAGES and any(map(path.is_relative_to, (entry.mount.root, view.project.root))):
            return path
    return None
