"""A repository's name, which is the same in every clone and never holds a credential."""

from cuecard.system.files import printable
from cuecard.system.project import Project, identity


def name_of(project: Project) -> str:
    """The repository's name: `host/owner/name` from its origin, or else the folder's name."""
    origin = identity.remotes(project.git_dir).get("origin") if project.git_dir else None
    return origin or printable(project.name)
