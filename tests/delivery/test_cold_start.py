"""A session that starts while the notes are still being read."""

import os
from contextlib import closing

import pytest
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.knowledge import Knowledge
from cuecard.system import transport
from cuecard.workspace import Timeouts, Workspace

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


def test_a_read_guard_that_is_not_yet_indexed_hides_a_note_that_is(project, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    project.write("deals.md", "---\nalways: true\n---\nResellers get the kestrel discount.\n")
    project.write("tone.md", "---\nalways: true\n---\nAnswer briefly.\n")
    project.write("../.cuecard/config.toml", 'vaults = ["handbook"]')
    for number in range(NOTES):
        project.write(f"../handbook/{number}.md", f"Page {number}.\n")
    project.write("../handbook/rules.md", "---\nguards:\n  - read: knowledge/deals.md\n---\nNot for agents.\n")
    hurried = Timeouts(notes=0, model=None, download=0, vectors=0)
    with Knowledge(Workspace(project.root, os.environ, lone_vault=False, timeouts=hurried)) as knowledge:
        told = knowledge.context("Hello")
    assert "still being read" in told.notices[0]
    assert ("briefly" in told.text, "kestrel" in told.text) == (True, False)
