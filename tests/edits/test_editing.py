import codecs
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cuecard.edits import keys, text_edits
from cuecard.edits.source import Source
from cuecard.errors import CuecardError, NotFoundError, OutdatedError

ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "cp1252"),
]
OTHER_KEYS = [
    "# owner: platform team, do not reorder\n",
    "version: 1.10\n",
    "country:   NO  # Norway\n",
    "zip: 01234\n",
    "summary: Deploy: staging first\n",
    "paths: {api,web}/**/*.go\n",
    "broken: [a\n",
    "nested:\n  title: inner\n  tags: [inner]\n",
    "text: |\n  café\n\n  tags: no\n",
    "created: {{date}}\n",
    "\n",
]
# Each way to write tags, before and after one is added.
TAGS = [
    ("tags: [a,  'b'] # mine\n", "tags: [a,  'b', new] # mine\n"),
    ("tags:\n  - a # first\n  - b\n", "tags:\n  - a # first\n  - b\n  - new\n"),
    ("Tags:\n- a\n", "Tags:\n- a\n- new\n"),
    ("tags: a, b\n", "tags: a, b, new\n"),
    ("tags: a\n", "tags: [a, new]\n"),
    ("tags:\n", "tags: [new]\n"),
]
PROSE = ["Plain.\n\n", "Naïve  \ttext \n\n\n", "```\n## Target\n```\n\n", "- a\n- b\n\n", "***\n\n", "> é\n\n"]
EDITS = [
    ({"append": "Added é."}, "Last line.\n", "Last line.\n\nAdded é.\n"),
    ({"append": "- two", "section": "Target"}, "- needle\n", "- needle\n- two\n"),
    ({"content": "One.\r\nTwo.", "section": "## target"}, "- needle\n", "One.\nTwo.\n"),
    ({"old": "needle", "new": "pin\\1"}, "needle", "pin\\1"),
    ({"title": "New: one"}, "title: Old  # keep", 'title: "New: one"  # keep'),
    ({"add_tags": "new"}, None, None),
]
SEEDED = {"derandomize": True, "database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}


@settings(max_examples=120, **SEEDED)
@given(st.data(), st.sampled_from(ENCODINGS), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(EDITS))
def test_any_edit_leaves_all_other_bytes_alone(project, k, data, encoding, newline, edit):
    def encoded(text):
        return encoding[0] + text.replace("\n", newline).encode(encoding[1])

    tags = data.draw(st.sampled_from(TAGS))
    others = data.draw(st.lists(st.sampled_from(OTHER_KEYS), unique=True, max_size=5))
    front = "".join(data.draw(st.permutations([*others, "title: Old  # keep\n", tags[0]])))
    above, below = ("".join(data.draw(st.lists(st.sampled_from(PROSE), max_size=3))) for _ in range(2))
    text = f"---\n{front}---\nDéjà.\n\n{above}## Target\n\n- needle\n\n## Next\n{below}Last line.\n"
    arguments, old, new = edit if edit[1] else (edit[0], *(f"\n{each}" for each in tags))
    path = project.write("note.md", encoded(text))
    k.edit("note", **arguments)
    assert path.read_bytes() == encoded(text.replace(old, new))


@settings(max_examples=300, **SEEDED)
@given(
    st.lists(
        st.sampled_from([b"---", b"\n", b"\n", b"\r\n", b"\r", b"a: ", b"[", b"# h", b"\xff", b"\xc3\xa9", b" ", b"- "])
    ),
    st.sampled_from([lambda s: text_edits.append(s, "Added.", None), lambda s: keys.set_list(s, "tags", ["new"])]),
)
def test_adding_to_any_bytes_is_one_insertion_or_is_refused(pieces, add):
    before = b"".join(pieces)
    try:
        after = add(Source(Path("note.md"), before)).data
    except CuecardError as error:
        assert "Nothing was changed" in str(error)
    else:
        added = len(after) - len(before)
        assert added > 0
        assert any(after[:at] + after[at + added :] == before for at in range(len(before) + 1))


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ("No end", {"append": "More"}, "No end\n\nMore\n"),
        ("", {"append": "More"}, "More\n"),
        ("| a |\n|---|\n", {"append": "| 1 |"}, "| a |\n|---|\n| 1 |\n"),
        ("## A\n## B\n", {"content": "x", "section": "A"}, "## A\n\nx\n## B\n"),
        ("## A\nold\n\n## B\n", {"content": "## A\n\nx", "section": "A"}, "## A\nx\n\n## B\n"),
        ("# A\n## N\n1\n# B\n## N\n1\n", {"old": "1", "new": "2", "section": "B > N"}, "# A\n## N\n1\n# B\n## N\n2\n"),
        ("# Old\n\nText\n", {"title": "New"}, "# New\n\nText\n"),
        ("Text\n", {"tags": "a b, c"}, "---\ntags: [a-b, c]\n---\nText\n"),
        ("---\ntags: [a, B, c]\n---\n", {"remove_tags": "b"}, "---\ntags: [a, c]\n---\n"),
        ("---\na: 1.10\n---\nOld\n", {"content": "---\na: 1.10\n---\nNew"}, "---\na: 1.10\n---\nNew\n"),
    ],
)
def test_an_edit_does_what_it_says(project, k, before, arguments, after):
    path = project.write("note.md", before)
    k.edit("note", **arguments)
    assert path.read_text() == after


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"content": "x", "section": "Risks"}, r"Choose from: Risks \(2031\)"),
        ({"old": "same", "new": "x"}, "2 times"),
        ({"old": "absent", "new": "x"}, "does not contain"),
        ({"old": "same"}, "both"),
        ({"append": " \n"}, "nothing to append"),
        ({"append": "Fine.", "remove_tags": "absent"}, "no tag"),
        ({"content": "---\ntitle: Other\n---\nBody"}, "only the body"),
        ({"old": "type: note\n", "new": ""}, "OKF requires"),
        ({"title": "\0"}, "title"),
        ({"content": " "}, "erase the whole note"),
        ({"append": "x", "section": "Costs"}, 'append text that starts with "## Costs"'),
    ],
)
def test_an_unclear_edit_changes_nothing(k, arguments, message):
    path = k.save("Plan", "## Risks (2031)\n\nsame\n\nsame").path
    before = path.read_bytes()
    with pytest.raises(CuecardError, match=message):
        k.edit("plan", **arguments)
    assert path.read_bytes() == before


def test_an_outdated_edit_is_refused_with_the_current_revision(project, k):
    path = project.write("note.md", "One.\n")
    read = k.note("note").revision
    path.write_text("Two.\n")
    with pytest.raises(OutdatedError, match=k.note("note").revision) as refusal:
        k.edit("note", content="Three.", revision=read)
    assert path.read_text() == "Two.\n"
    change = k.edit("note", content="Three.", revision=refusal.value.revision)
    assert change.revision == k.note("note").revision != read


def test_replacing_a_section_names_the_subsections_that_went(project, k):
    project.write("note.md", "## A\n\n### Inner\n\ntext\n")
    assert "Inner" in k.edit("note", section="A", content="New.").notices[0]
    with pytest.raises(NotFoundError):
        k.edit("note", section="Inner", append="x")


def test_a_description_follows_the_first_sentence_only_if_it_was_a_copy(k):
    k.save("Port", "It is 4100.")
    k.save("Host", "It is alpha.", description="Where it runs")
    assert "description" in k.edit("port", old="4100", new="4200").notices[0]
    k.edit("host", old="alpha", new="beta")
    assert (k.note("port").description, k.note("host").description) == ("It is 4200.", "Where it runs")


def test_an_edit_keeps_the_files_permissions(project, k):
    (path := project.write("note.md", "One.\n")).chmod(0o640)
    k.edit("note", append="Two.")
    assert path.stat().st_mode & 0o777 == 0o640


FOOTER = '[//begin]: # "Autogenerated"\n[t]: t.md "T"\n[//end]: # "Autogenerated"\n\n[^1]: A note\n    in two lines.\n'


@pytest.mark.parametrize(
    ("last", "arguments", "after"),
    [
        ("Old.\n\n", {"section": "Last", "content": "New."}, "New.\n\n"),
        ("- a\n\n", {"section": "Last", "content": "New."}, "New.\n\n"),
        ("> a\n\n<!-- links -->\n", {"section": "Last", "content": "New."}, "New.\n\n<!-- links -->\n"),
        ("Old.\n\n", {"section": "Last", "content": f"New.\n\n{FOOTER}"}, "New.\n\n"),
        ("```\n[a]: b\n```\n", {"section": "Last", "content": "New."}, "New.\n\n"),
        ("", {"section": "Last", "content": "New."}, "\nNew.\n\n"),
        ("- a\n\n", {"section": "Last", "append": "- b"}, "- a\n- b\n\n"),
        ("Old.\n\n", {"append": "New."}, "Old.\n\nNew.\n\n"),
    ],
)
def test_a_footer_of_definitions_stays_at_the_end(project, k, last, arguments, after):
    top = "Sée [[t]].[^1]\n\n## Last\n"
    path = project.write("note.md", top + last + FOOTER)
    k.edit("note", **arguments)
    assert path.read_text(encoding="utf-8") == top + after + FOOTER


def test_a_definition_in_a_sections_new_text_takes_the_place_of_the_old(project, k):
    path = project.write("note.md", "## Last\n\nOld.\nText.\n\n[a]: a.md\n[b]: b.md\n")
    assert k.edit("note", section="Last", content="New.\n\n[b]: c.md").notices == (
        "Replaced 2 lines: the whole section.",
    )
    assert path.read_text() == "## Last\n\nNew.\n\n[b]: c.md\n\n[a]: a.md\n"


def test_removing_an_inline_tag_says_where_it_stands(project, k):
    project.write("note.md", "Text #draft\n")
    with pytest.raises(NotFoundError, match="replace the string #draft"):
        k.edit("note", remove_tags="draft")


@pytest.mark.parametrize(
    ("before", "linked"),
    [('"[[bom]]"', '"[[bom]], [[other]]"'), ("bom,x # mine", "bom,x,other # mine"), ("'bom'", "'bom, other'")],
)
def test_a_list_written_as_one_string_stays_so(project, k, before, linked):
    path = project.write("note.md", f"---\nrelated: {before}\n---\n")
    project.write("other.md", "Text\n")
    k.link("note", "other")
    assert path.read_text() == f"---\nrelated: {linked}\n---\n"
    k.unlink("note", "other")
    assert path.read_text() == f"---\nrelated: {before}\n---\n"
