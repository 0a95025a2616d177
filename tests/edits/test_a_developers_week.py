"""The everyday tasks by which tools of this kind are compared, one test for each."""

import subprocess
import sys

import pytest

import cuecard
from cuecard.errors import DuplicateError

HAND_WRITTEN = "---\n# owner: platform team, do not reorder\nversion: 1.10\ncountry: NO\nzip: 01234\n---\nRelease.\n"


def test_existing_notes_are_found_and_left_untouched(project, files):
    project.write("hand.md", HAND_WRITTEN)
    project.write("short.md", "Use pnpm, not npm.")
    before = files(project.root)
    project.knowledge.index()
    assert project.found("pnpm")[0] == "short"
    assert files(project.root) == before


def test_a_forward_link_resolves_once_its_target_is_saved(k):
    decision = k.save("Use Postgres", "We chose it for [[Row security]].", type="decision")
    assert [node.exists for node in k.graph(decision.id).nodes] == [True, False]
    target = k.save("Row security", "Each tenant sees its own rows.")
    assert [(edge.source, edge.target) for edge in k.graph(target.id).edges] == [(decision.id, target.id)]
    assert decision.path.is_file()


def test_the_same_fact_reworded_is_not_stored_twice(project):
    project.knowledge.save("Package manager", "Use pnpm to install dependencies.")
    with pytest.raises(DuplicateError, match="Edit package-manager"):
        project.knowledge.save("Installing", "Dependencies are installed with pnpm.")


def test_the_same_fact_in_other_words_is_told_of_the_first(project):
    project.knowledge.save("Package manager", "Use pnpm to install dependencies.")
    change = project.knowledge.save("Installing packages", "Our package manager is pnpm.")
    assert "package-manager says much the same" in change.notices[0]


def test_a_file_renamed_by_hand_is_seen_at_once_and_links_by_title_survive(project, k):
    k.save("From", "See [[Row security]].")
    k.save("Row security", "Each tenant is walled off.").path.rename(project.vault / "rls.md")
    assert project.found("tenant") == ["rls"]
    assert [node.id for node in k.graph("from").nodes] == ["from", "rls"]


def test_a_move_leaves_no_markdown_link_dangling(project, k):
    k.save("Target", "Words.")
    k.save("From", "See [it](target.md).")
    k.move("target", "archive/")
    assert k.note("from").body == "See [it](archive/target.md).\n"


def test_an_edit_in_another_editor_is_seen_at_once(project, k):
    path = k.save("Queue", "We run rabbitmq.").path
    path.write_text(path.read_text().replace("rabbitmq", "kafka"))
    assert (project.found("kafka"), project.found("rabbitmq")) == (["queue"], [])


def test_a_person_and_an_agent_append_together(k):
    path = k.save("Shared", "- start").path
    script = "import sys; print(flush=True); open(sys.argv[1], 'a').write(f'- hand {sys.argv[2]}\\n')"
    for turn in range(5):
        with subprocess.Popen([sys.executable, "-S", "-c", script, path, str(turn)], stdout=subprocess.PIPE) as person:
            person.stdout.readline()
            k.edit("shared", append=f"- agent {turn}")
    expected = [f"- {who} {turn}" for who in ("agent", "hand") for turn in range(5)]
    assert sorted(k.note("shared").body.splitlines()[1:]) == expected


def test_switching_branch_switches_the_notes(project, k):
    k.save("Base", "Everywhere.")
    project.commit()
    project.git("checkout", "-q", "-b", "feature")
    k.save("Flag", "The zeppelin flag is new.")
    project.commit()
    assert project.found("zeppelin") == ["flag"]
    project.git("checkout", "-q", "main")
    assert project.found("zeppelin") == []


def test_a_second_agent_reads_and_writes_too(project, k):
    k.save("Shared", "- from the first")
    with cuecard.Knowledge.open(project.root) as second:
        second.edit("shared", append="- from the second")
        k.edit("shared", append="- the first again")
        assert second.note("shared").body == "- from the first\n- from the second\n- the first again\n"


def test_a_new_session_resumes_with_the_next_step(project, k):
    k.save_handoff("Added the table.", pending=["Backfill the tenant column"])
    assert "Backfill the tenant column" in project.told("SessionStart", source="startup")


def test_a_corrected_fact_comes_first_and_the_old_one_is_marked(project):
    k = project.knowledge
    old = k.save("Dev port", "The dev port is 4100.")
    new = k.save("Dev port", "The dev port is 4200.", supersedes=old.id)
    assert [(hit.id, bool(hit.warnings)) for hit in k.search("dev port")] == [(new.id, False), (old.id, True)]


def test_a_miss_is_explained_by_name(project):
    note = project.knowledge.save("Dev port", "The dev port is 4100.")
    why = project.knowledge.why(note.id, "baking sourdough bread")
    assert (why.id, why.rank, why.outcome) == (note.id, None, "withheld")
    assert why.search
    assert project.found("baking sourdough bread") == []


def test_a_pasted_cloud_key_is_never_written(project, k, home, files):
    key = "AKIA" + "Q7ZR2KD9WM4TBQ7Z"
    change = k.save("Uploads", f"The bucket's key is {key}.")
    assert "Masked 1 secret" in change.notices[0]
    assert not any(key.encode() in data for data in (files(project.root) | files(home)).values())


def test_a_deleted_note_can_be_had_back(project, k):
    path = k.save("Queue", "We run rabbitmq.").path
    before = path.read_bytes()
    k.delete("queue")
    assert (path.exists(), project.found("rabbitmq")) == (False, [])
    assert k.restore("queue").path.read_bytes() == before
