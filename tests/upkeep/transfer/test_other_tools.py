"""context-bank's and server-memory's files."""

import json

import pytest

MARCH = 1_772_366_400_000  # 2026-03-01T12:00:00Z
SECRET = "example-not-real"
GRAPH = [
    {"type": "entity", "name": "Zoë", "entityType": "person", "observations": ["Likes tea", f"DB_PASSWORD={SECRET}"]},
    {"type": "entity", "name": "../ACME: Ltd", "entityType": "handoff", "observations": ["Makes\n---\nanvils"]},
    {"type": "entity", "name": "zoë", "entityType": "cat", "observations": []},
    {"type": "relation", "from": "Zoë", "to": "../ACME: Ltd", "relationType": "works_at"},
    {"type": "relation", "from": "Zoë", "to": "Oslo", "relationType": "lives in"},
]


def bank(project, *entries, name="bank.json"):
    usual = {"args": {}, "result": "", "project": str(project.root)}
    rows = [usual | {"id": f"{name}{at}", "timestamp": MARCH + at} | entry for at, entry in enumerate(entries)]
    return project.write(f"../../{name}", json.dumps(rows, indent=2))


def lines(rows):
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def test_context_bank_gives_dated_memories_observations_and_fixes_once(project, run, stored, monkeypatch):
    project.write("../.cuecard/config.toml", "skip_paths = ['hr/**']\nskip_tools = ['webfetch']")
    monkeypatch.setenv("CUECARD_KEEP_TOOLS", "read,webfetch")
    path = bank(
        project,
        {"tool": "context-bank-memory", "result": "Deploys go out on Tuesdays."},
        {"tool": "context-bank-memory", "summary": "[compressed] The dev port is 4100."},
        {"tool": "context-bank-memory", "result": "I prefer tabs.", "project": "__user__"},
        {"tool": "session-summary", "result": "We moved billing to the new queue."},
        {"tool": "bash", "args": {"command": "pytest"}, "result": "ModuleNotFoundError: No module named 'yaml'"},
        {"tool": "edit", "args": {"filePath": "a.py", "oldString": "yaml", "newString": "json"}},
        {"tool": "bash", "args": {"command": "pytest"}, "result": f"3 passed\nDB_PASSWORD={SECRET}"},
        {"tool": "read", "args": {"filePath": "zoo.txt"}, "summary": "[compressed] Zebras graze at dawn"},
        {"tool": "read", "args": {"filePath": ".env"}, "result": f"HOSTNAME={SECRET}"},
        {"tool": "bash", "args": {"command": "env"}, "result": f"HOSTNAME={SECRET}"},
        {"tool": "read", "args": {"filePath": "hr/pay.txt"}, "result": SECRET},
        {"tool": "webfetch", "args": {"url": "https://example.invalid"}, "result": SECRET},
        {"tool": "glob", "result": SECRET},
        {"tool": ["not a name"]},
    )
    planned = run("import", path, "--dry-run")
    assert not project.knowledge.notes() + project.knowledge.observations()
    done = run("import", path)
    assert (done["added"], done["skipped"]) == (planned["added"], planned["skipped"])
    assert done["added"] == {"memories": 3, "observations": 6}
    assert sorted(done["skipped"].values()) == [1, 1, 2, 2]
    assert {(each.scope, each.text, each.saved) for each in project.knowledge.memories()} == {
        ("local", "Deploys go out on Tuesdays.", "2026-03-01T12:00:00Z"),
        ("local", "The dev port is 4100.", "2026-03-01T12:00:00Z"),
        ("user", "I prefer tabs.", "2026-03-01T12:00:00Z"),
    }
    assert "a.py" in project.knowledge.observations(source="fix")[0].text
    project.knowledge.forget(project.knowledge.recall("zebras")[0].id)
    project.knowledge.forget(project.knowledge.memories("port")[0].id)
    assert run("import", path)["added"] == {}
    assert SECRET.encode() not in stored()


def test_of_a_folder_only_this_projects_entries_and_the_users_are_taken(project, run, tmp_path):
    for name, owner in (("ours", project.root), ("theirs", tmp_path / "other"), ("user", "__user__")):
        bank(project, {"tool": "context-bank-memory", "result": name, "project": str(owner)}, name=f"bank/{name}.json")
    assert run("import", tmp_path / "bank")["skipped"] == {"of another project": 1}
    assert sorted(each.text for each in project.knowledge.memories()) == ["ours", "user"]


def test_a_summary_cut_in_the_middle_of_an_emoji_is_kept(project, run):
    tools = ("context-bank-memory", "session-summary", "read", "bash")
    cut = {"summary": "[compressed] The launch went well \ud83d", "args": {"command": "make \ud83d"}}
    path = bank(project, *(cut | {"tool": tool} for tool in tools))
    assert run("import", path)["added"] == {"memories": 1, "observations": 2}


def test_with_capture_off_only_memories_come_in(project, run, monkeypatch):
    path = bank(
        project,
        {"tool": "context-bank-memory", "result": "A fact."},
        {"tool": "session-summary", "result": "Moved billing"},
    )
    monkeypatch.setenv("CUECARD_CAPTURE", "off")
    assert run("import", path)["added"] == {"memories": 1}
    monkeypatch.delenv("CUECARD_CAPTURE")
    assert run("import", path)["added"] == {"observations": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_entities_become_linked_private_notes(project, run, stored, encoding):
    path = project.write("../../memory.json", lines(GRAPH).replace("\n", "\r\n").encode(encoding))
    assert run("import", path)["added"] == {"notes": 3}
    notes = {note.title: note for note in project.knowledge.notes(scope="local")}
    assert notes.keys() == {"Zoë", "zoë", "../ACME: Ltd"}
    assert notes["Zoë"].tags == ("person",)
    assert notes["Zoë"].body.strip().split("\n") == [
        "- Likes tea",
        "- DB_PASSWORD=[masked]",
        "- works_at [[entities/acme-ltd|../ACME: Ltd]]",
        "- lives in Oslo",
    ]
    assert "still link" not in " ".join(project.knowledge.move("entities/acme-ltd", "acme").notices)
    assert "[[acme|" in project.knowledge.note(notes["Zoë"].id).body
    assert SECRET.encode() not in stored()


def test_a_graph_that_has_grown_adds_only_what_is_new(project, run):
    run("import", path := project.write("../../memory.jsonl", lines(GRAPH)))
    project.knowledge.edit("entities/zoë", old="tea", new="coffee")
    project.knowledge.delete("entities/acme-ltd")
    assert run("import", path)["added"] == {}
    project.write(path, lines([GRAPH[0] | {"observations": ["Likes tea", "Runs"]}, *GRAPH[1:]]))
    assert run("import", path)["added"] == {"lines in existing notes": 1}
    body = project.knowledge.note("entities/zoë").body
    assert ("tea" in body, "coffee" in body, body.endswith("- Runs\n")) == (False, True, True)


def test_damaged_lines_are_recovered_or_named_and_one_bad_file_stops_no_other(project, run):
    rows = [json.dumps({"type": "entity", "name": name, "observations": ["x"]}) for name in "ABCDEF"]
    text = f'{rows[0]}\n{rows[1]}{rows[2]}\n{rows[3][:30]}\n\n{rows[3][:20]}{rows[4]}\n{{"type": "entity"}}\n{rows[5]}'
    cut = bank(project, *({"tool": "context-bank-memory", "result": word} for word in ("One", "Two")))
    cut.write_bytes(cut.read_bytes()[:-40])
    paths = project.write("../../notes.txt", "Words"), "missing", project.write("../../memory.jsonl", text), cut
    report = run("import", *paths, status=2)
    assert sorted(note.title for note in project.knowledge.notes()) == ["A", "B", "C", "E", "F", "One"]
    assert all(f"at {where}." in " ".join(report["notices"]) for where in ("lines 3, 5", "line 6"))
    assert [error.partition(": ")[0] for error in report["errors"]] == [str(paths[0]), "missing"]
