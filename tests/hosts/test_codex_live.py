"""What the real Codex does beyond the suite's scenario."""

import json

import pytest
from support import daemon
from support.codex import Codex
from support.mock_model import MockModel
from support.project import Project

pytestmark = [pytest.mark.slow, daemon.posix_only]


def test_an_init_in_a_linked_worktree_puts_codexs_hooks_where_it_looks(engineering, tmp_path):
    engineering.commit()
    engineering.git("worktree", "add", "../linked")
    linked = Project(tmp_path.resolve() / "linked")
    with MockModel() as model:
        codex = Codex(linked.root, model)
        linked.run("init", "--host", "codex", "--yes")
        codex.approve()
        assert [hook["trustStatus"] for hook in codex.hooks() if "launch.py" in str(hook)] == ["trusted"] * 7
    assert linked.json("doctor")["ok"]


@pytest.mark.parametrize("form", [[], ["--user"]])
def test_hooks_that_the_user_added_after_ours_stay_approved_through_an_uninstall(project, home, form):
    theirs = {"hooks": [{"type": "command", "command": "true"}]}
    with MockModel() as model:
        codex = Codex(project.root, model)
        project.run("init", "--host", "codex", "--yes", *form)
        paths = [path for folder in (project.root, home) if (path := folder / ".codex/hooks.json").exists()]
        for path in paths:
            written = json.loads(path.read_bytes())
            written["hooks"]["PreToolUse"].append(theirs)
            path.write_text(json.dumps(written), "utf-8")
        codex.approve()
        project.run("uninstall", "--yes", *form)
        assert [hook["trustStatus"] for hook in codex.hooks()] == ["trusted"] * len(paths) != []
