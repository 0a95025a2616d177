"""Where entries go for a host that has one file in the project, one for the user, and no private one.

This machine's paths go only into a file that git ignores. Any other gets the portable form.
"""

from collections.abc import Callable
from pathlib import Path

from cuecard.hosts.kit import commands, exclusion
from cuecard.hosts.kit.plan import Plan, inside
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.files import is_inside


@dataclass(frozen=True, slots=True)
class Settings:
    in_project: Path
    for_user: Path

    @property
    def both(self) -> list[Path]:
        """The project's file and the user's, in the host's order of precedence."""
        return list(dict.fromkeys((self.in_project, self.for_user)))

    def install(self, plan: Plan, root: Path, write: Callable[[Path, bool], None]) -> None:
        """Add our entries to the file that the plan's form calls for. `write` gets it, and whether to be portable."""
        if plan.form == "user":
            write(self.for_user, False)
            return
        path = inside(self.in_project, root)
        if plan.form == "shared":
            exclusion.remove(plan, path, root)
        portable = plan.form == "shared" or _may_be_committed(plan, path, root)
        write(path, portable)
        if portable:
            plan.remark(f"{path} can be committed, so it runs `cuecard` from each person's PATH.")
            remark_on_path(plan)
        elif plan.read(path) is not None:
            exclusion.add(plan, path, root)

    def uninstall(self, plan: Plan, root: Path, clear: Callable[[Path], None]) -> None:
        if plan.form == "user":
            withdraw(plan, self.for_user, clear)
        elif is_inside(self.in_project, root):
            withdraw(plan, self.in_project, clear)
            exclusion.remove(plan, self.in_project, root)


def withdraw(plan: Plan, path: Path, clear: Callable[[Path], None]) -> None:
    """Clear a file of our entries, unless they came with the repository."""
    if plan.mentions(path, "cuecard"):
        if plan.form != "user" and plan.came_from_others(path) and not plan.mentions(path, commands.LAUNCHER.name):
            if plan.would_change(lambda: clear(path)):
                plan.remark(f"{path} is the team's, so it is kept.")
                plan.spares_the_teams = True
            return
        clear(path)
    plan.forget(path)


def remark_on_path(plan: Plan) -> None:
    if not commands.is_on_path():
        plan.remark("The portable form does nothing until the `cuecard` command is on your PATH.")


def _may_be_committed(plan: Plan, path: Path, root: Path) -> bool:
    if plan.mentions(path, commands.IF_INSTALLED):
        return True
    if plan.project.git_dir is None:
        return False
    is_ours = plan.read(path) is None or plan.mentions(path, commands.LAUNCHER.name)
    return git.is_tracked(root, path.resolve()) or not (is_ours or exclusion.is_excluded(plan, path, root))
