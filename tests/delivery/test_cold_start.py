"""A session that starts while the notes are still being read."""

from contextlib import closing

import pytest
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.system import transport

NOTES = 450  # more than are taken in at one go


@pytest.fixture
def agent(project, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.chdir(project.root)
    for number in range(NOTES):
        project.write(f"supplier-{number}.md", f"# Supplier {number}\n\nIt delivers on day {number}.\n")
    with closing(Workspaces(resident=True)) as desk:
        yield Session(desk, project, "s1")


def test_it_waits_for_a_read_that_the_mcp_servers_start_has_begun(agent):
    agent.desk.serve(None, transport.request("warm"))
    assert f"map of {NOTES} notes" in agent.reply("SessionStart", source="startup")


def test_with_no_time_to_read_any_it_gets_the_map_at_its_first_prompt(agent):
    agent.seconds = 0.55
    assert "map of" not in agent.reply("SessionStart", source="startup")
    agent.seconds = 60
    first, second = (agent.reply("UserPromptSubmit", prompt="Hello") for _ in range(2))
    assert (f"map of {NOTES} notes" in first, second) == (True, "")
