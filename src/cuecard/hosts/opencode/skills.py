"""OpenCode's skills."""

from fnmatch import fnmatchcase
from pathlib import Path

from cuecard.hosts.kit.json_file import table
from cuecard.hosts.kit.skills import SkillRules
from cuecard.hosts.opencode.settings import OpenCodeConfig, user_folder, usual_folder
from cuecard.notes.frontmatter import listed
from cuecard.notes.skill import Skill
from cuecard.shell.guards import NO
from cuecard.system.project import Project


def folders(root: Path) -> list[Path]:
    tops = dict.fromkeys((root / ".opencode", usual_folder(), user_folder()))
    own = (top / name for top in tops for name in ("skills", "skill"))
    return [*own, *(top / name / "skills" for top in (root, Path.home()) for name in (".agents", ".claude"))]


class Rules(SkillRules):
    depth = 6

    def name(self, skill: Skill, path: Path, edition: str) -> str:
        return "" if not skill.description else path.parent.name if edition == "2" else skill.own_name

    def is_listed(self, skill: Skill, path: Path) -> bool:
        return True  # as OpenCode 1 has it

    def invocation(self, name: str, path: Path) -> str:
        return f"invoke {name} with the skill tool"

    def is_manual(self, skill: Skill, path: Path) -> bool:
        metadata = skill.fields.get("metadata")
        return isinstance(metadata, dict) and any(
            word.lower() in NO for word in listed(metadata, "opencode/autoinvoke")
        )

    def is_off(self, project: Project, name: str, path: Path) -> bool:
        """The last permission that fits the name decides."""
        verdicts = []
        for *_, content in OpenCodeConfig.read(project.root, usual_folder()).files:
            given = table(content, "permission").get("skill", {})
            rules = given if isinstance(given, dict) else {"*": given}
            verdicts += [verdict for pattern, verdict in rules.items() if fnmatchcase(name, pattern)]
        return verdicts[-1:] == ["deny"]
