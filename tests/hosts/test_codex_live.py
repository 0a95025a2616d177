"""What the real Codex does beyond the suite's scenario."""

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
        assert [hook["trustStatus"] for hook in codex.hooks()] == ["trusted"] * 7
    assert linked.json("doctor")["ok"]
