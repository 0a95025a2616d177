from functools import partial

import httpx2
import pytest
from msgspec import structs
from support.browser import served
from support.mcp_client import connected
from support.servers import answer, examples

from cuecard import Knowledge
from cuecard.errors import NotFoundError
from cuecard.index.team import calls

PROMPT = "how do I roll back a database migration"
OWN = "# Migrations here\n\nRoll back a database migration with `make undo`."


@pytest.fixture
def member(project, server):
    server.push("eng", examples("engineering"))
    server.log_in()
    return project


def test_team_notes_follow_local_ones_in_search_and_name_their_origin(member):
    member.write("ours.md", OWN)
    member.knowledge.index()
    first, second, *_ = member.knowledge.search(PROMPT)
    assert (first.id, second.id, second.scope) == ("ours", "team:eng/database-migrations", "team")
    assert (second.repository, second.commit) == ("git.test/eng", "c0ffee")
    assert member.found(PROMPT, scope="project") == member.found(PROMPT, limit=1) == ["ours"]
    assert member.knowledge.search(tags=["database"]).notices == ()
    assert member.knowledge.search(tags=["zzz"]).notices[0].startswith("No note has the tag")
    with Knowledge.open(vault=member.vault) as alone:
        assert [hit.id for hit in alone.search(PROMPT)] == ["ours"]


def test_local_notes_on_other_subjects_do_not_bury_the_teams_answer(member):
    for name, data in (examples("finance") | examples("writing")).items():
        member.write(name, data)
    member.knowledge.index()
    assert member.found("how do I review a schema change")[0] == "team:eng/database-migrations"
    assert member.found("how do I review the monthly budget")[0] == "monthly-budget"


def test_one_budget_holds_both_and_local_notes_come_first(member, monkeypatch):
    member.write("ours.md", OWN)
    member.knowledge.index()
    context = member.knowledge.context(PROMPT, "s")
    assert [note.id for note in context.notes][:2] == ["ours", "team:eng/database-migrations"]
    assert context.text.count("<cuecard>") == 1 and "from git.test/eng at c0ffee" in context.notes[1].reason
    assert member.knowledge.context(PROMPT, "s").text == ""
    repeated = [member.knowledge.context("write a test for the parser", "t") for _ in range(2)]
    assert repeated[1].reason.startswith("The closest note, team:eng/testing: already")
    assert "already in this context" in member.knowledge.load("team:eng/backups", session="s").text
    explained = member.knowledge.why("team:eng/database-migrations", PROMPT)
    assert (explained.rank, explained.outcome) == (2, context.notes[1].outcome)

    monkeypatch.setenv("CUECARD_MAX_TOKENS", "80")
    tight = member.knowledge.context(PROMPT)
    assert [note.id for note in tight.notes] == ["ours"] and tight.tokens <= 80


def test_a_team_note_can_be_muted_kept_for_other_agents_and_not_written(member, server):
    server.push("qa", {"x.md": f"---\nagents: [reviewer]\n---\n{OWN}"})
    member.knowledge.mute("team:eng/database-migrations")
    assert member.knowledge.context(PROMPT).notes == ()
    assert [note.id for note in member.knowledge.context(PROMPT, agent="reviewer").notes] == ["team:qa/x"]
    for write in (partial(member.knowledge.edit, append="More."), member.knowledge.delete, member.knowledge.move):
        with pytest.raises(NotFoundError, match="edit its repository"):
            write("team:eng/testing")


def test_the_local_pages_show_a_team_note_and_its_graph(member):
    with served(member.root) as address, httpx2.Client(base_url=address, trust_env=False, timeout=60) as browser:
        for page in ("note", "graph"):
            shown = browser.get(page, params={"id": "team:eng/database-migrations"})
            assert shown.status_code == 200 and "Backups" in shown.text


def test_a_note_that_the_checkout_has_is_not_repeated(member, server):
    member.git("remote", "add", "origin", "git@git.test:app.git")
    server.push("app", {"ours.md": OWN, "merged-since.md": "Roll back a migration only with a second person."})
    member.write("ours.md", f"{OWN} Edited on this branch.")
    member.write("copy.md", examples("engineering")["database-migrations.md"].replace(b"\n", b"\r\n"))
    member.knowledge.index()
    repeated = {"team:app/ours", "team:eng/database-migrations"}
    assert {*member.found(PROMPT)} & {*repeated, "ours", "copy", "team:app/merged-since"} == {
        "ours",
        "copy",
        "team:app/merged-since",
    }
    context = member.knowledge.context(PROMPT)
    assert context.notes and not repeated & {each.id for each in (*context.notes, *context.pointers)}
    assert repeated <= {*member.found(PROMPT, scope="team")}


def test_the_hook_the_tools_and_the_commands_all_reach_the_team(member, monkeypatch):
    member.write("ours.md", "Water the tomatoes.")
    told = (member.told("UserPromptSubmit", prompt="write a test for the parser") for _ in range(10))
    assert 'id="team:eng/testing"' in next(filter(None, told))  # on a busy machine the first may find no daemon yet
    with connected(member) as tools:
        assert "team:eng/database-migrations" in tools.search(query=PROMPT)
        assert tools.load(["ours", "team:eng/logging"]).count("<note ") == 2
    monkeypatch.chdir(member.root)
    assert answer("search", PROMPT)[0]["repository"] == answer("show", "team:testing")["repository"] == "git.test/eng"
    assert answer("team", "logout") == {"logged_out": True}
    assert answer("search", PROMPT) == []
    assert "team login" in member.knowledge.search(PROMPT, scope="team").notices[0]
    for read in (member.knowledge.note, member.knowledge.graph, member.knowledge.mute):
        with pytest.raises(NotFoundError, match="team login"):
            read("team:eng/testing")


def test_a_tag_is_unknown_only_if_neither_side_has_it(member):
    member.write("ours.md", f"---\ntags: [walrus]\n---\n{OWN}")
    [notice] = member.knowledge.search(tags=["walrus", "database", "zzz"]).notices
    assert notice.startswith('No note has the tag "zzz"')


def test_a_server_that_does_not_list_unknown_tags_calls_no_local_tag_unknown(member, monkeypatch):
    call = calls.call
    monkeypatch.setattr(calls, "call", lambda *asked: structs.replace(call(*asked), unknown_tags=None))
    member.write("ours.md", f"---\ntags: [walrus]\n---\n{OWN}")
    found = member.knowledge.search(tags=["walrus", "database"])
    assert ({hit.scope for hit in found}, found.notices) == ({"project", "team"}, ())
