"""Comments, inline data and Obsidian's excluded files do not reach a model unasked."""

import base64
import json
import random

import pytest

SECRET = "walrus"
COMMENTS = {
    "obsidian": "Before %% walrus %% after.",
    "tight": "Before,%%walrus%%after.",
    "block": "Before.\n\n%%\n# walrus\n\n- #walrus\n%%\n\nAfter.",
    "from mid-line over paragraphs": "Before %% one\n\nwalrus %% after.",
    "tight over paragraphs": "Before.\n\n%%one\n\nwalrus%%\n\nAfter.",
    "html": "Before <!-- walrus --> after.",
    "html block": "Before.\n\n<!--\n## walrus\n\n#walrus\n-->\n\nAfter.",
    "html inside html": "<div>Before\n<!-- walrus -->\nafter.</div>",
    "in a list": "- Before\n    - x <!-- walrus\n      walrus -->\n- After",
    "in a table": "| a | b |\n|-|-|\n| Before %%walrus%% | after |",
    "in a heading": "## Before %% walrus %%\n\nAfter.",
    "holding code": "Before.\n\n%%\n```mermaid\n%% walrus\n```\nwalrus\n%%\n\nAfter.",
    "holding a lone backtick": "Before %% a ` b %% and %% walrus %% `after`.",
    "holding an open fence": "Before.\n\n%%\n```\n%%\n\n<!-- walrus -->\n\nAfter.",
    "holding the other kind": "Before <!-- %% --> and %% walrus <!-- %% after.",
    "after other scripts": "Before 日本語 `é` %% walrus %% after.",
    "link definition": "Before.\n\n[//]: # (walrus)\n\nAfter.",
    "mdx": "Before {/* walrus */} after.",
    "long": f"Before <!-- {'walrus > ' * 1000} --> after.",
}
NOT_COMMENTS = [
    "Write `<!-- walrus -->` or `%% walrus %%`.",
    "```html\n<!-- walrus -->\n```",
    "```mermaid\n%% walrus\ngraph TD\n%% two\n```",
    "Text.\n\n    <!-- walrus -->",
    "From 50%% of a walrus to 80%% of it.",
    "Use %%time for a walrus.\n\nOr use %%capture there.",
    "A literal percent is %% in a walrus.",
    "Open one with <!-- as a walrus does.",
    "Escaped \\<!-- walrus --> stays.",
]


def unasked(project, prompt="deploy steps"):
    return project.knowledge.context(prompt).text + project.told("SessionStart", source="startup")


@pytest.fixture(autouse=True)
def no_daemon(home, monkeypatch):
    monkeypatch.setenv("CUECARD_DAEMON", "0")


@pytest.mark.parametrize("kind", COMMENTS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_comment_is_not_delivered_or_searched_and_an_edit_keeps_it(project, kind, newline):
    data = f"---\nalways: true\n---\n{COMMENTS[kind]}\n".replace("\n", newline).encode()
    path, k = project.write("n.md", data), project.knowledge
    for text in (k.context("hello").text, k.load("n").text, repr(k.search("before"))):
        assert SECRET not in text.replace(str(project.root), "")
        assert "before" in text.lower()
    assert "after" in k.context("hello").text.lower()
    assert (project.found(SECRET), project.found(SECRET, regex=True), k.tags(), k.problems()) == ([], [], {}, [])
    assert k.note("n").body == f"{COMMENTS[kind]}\n"
    k.edit("n", append="More.")
    assert COMMENTS[kind].replace("\n", newline).encode() in path.read_bytes()


@pytest.mark.parametrize("text", NOT_COMMENTS)
def test_what_only_looks_like_a_comment_stays(project, text):
    project.write("n.md", f"---\nalways: true\n---\n{text}\n")
    assert text in project.knowledge.context("hello").text
    assert project.found(SECRET) == ["n"]


@pytest.mark.parametrize("opener", ["%%", "<!--"])
def test_a_comment_that_is_not_closed_hides_the_rest_and_is_reported(project, opener):
    project.write("n.md", f"---\nalways: true\n---\nBefore.\n\n{opener} walrus\n\nwalrus\n")
    assert SECRET not in project.knowledge.context("hello").text
    assert [(each.line, "not closed" in each.message) for each in project.knowledge.problems()] == [(6, True)]


def test_no_route_carries_a_comment(project):
    filler = "\n\n".join(f"Paragraph {n} is about nothing much, at some length. %% walrus %%" for n in range(200))
    project.write("long.md", f"# Long %%walrus%%\n\n{filler}\n\nThe code OPS-4417 <!-- walrus --> means a full disk.\n")
    project.write("needed.md", "<!--\n# walrus\n-->\nNeeded. %% #walrus %%\n")
    project.write("pointed.md", f"---\nalways: true\ndescription: Big %% walrus %%\nmood: '%%walrus%%'\n---\n{filler}")
    project.write("rule.md", "---\nalways: true\nrequires: [needed]\nguards: [{command: rm}]\n---\nNo rm. %%walrus%%\n")
    project.write("../.cuecard/context.local.md", "Mine. <!-- walrus {env:NOT_SET} -->\n")
    blocked = json.dumps(project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "rm x"}))
    told = unasked(project, "what is OPS-4417") + blocked + project.knowledge.load("rule").text
    assert [
        text for text in ("means a full disk", "Needed.", "- pointed", "Mine.", "Titles:") if text not in told
    ] == []
    assert "No rm." in blocked
    assert SECRET not in told


def test_lines_keep_their_numbers_below_a_comment(project):
    project.write("n.md", "<!--\na\n-->\nOne %% b\nc %%\n\n<!--\n\n\n\n-->\n\nTarget\n")
    assert project.knowledge.search("Target", regex=True)[0].reason == "matches line 13"
    assert "\n\n\n" not in project.knowledge.load("n").text


BLOB = base64.b64encode(random.Random(1).randbytes(3000)).decode()
DATA = {
    "image": f"![chart](data:image/png;base64,{BLOB})",
    "small image": f"![chart](data:image/png;base64,{BLOB[:80]})",
    "definition": f"[image1]: <data:image/png;base64,{BLOB}>",
    "wrapped": '<img src="data:image/png;base64,' + "\n".join(BLOB[n : n + 76] for n in range(0, 4000, 76)) + '">',
    "in code": f"```css\nsrc: url(data:font/woff2;charset=utf-8;base64,{BLOB});\n```",
    "svg uri": f"![](data:image/svg+xml,%3Csvg%20d='{BLOB[:80]}'%3E)",
    "svg": f'<svg width="9">\n<path d="{BLOB[:80]}"/>\n</svg>',
    "excalidraw": f"```compressed-json\n{BLOB[:256]}\n\n{BLOB[256:300]}\n```",
    "plain excalidraw": f'```json\n{{\n\t"type": "excalidraw",\n\t"id": "{BLOB[:50]}"\n}}\n```',
    "bare": "\n".join(BLOB[n : n + 64] for n in range(0, 3968, 64)),
}


@pytest.mark.parametrize("kind", DATA)
def test_inline_data_is_not_text(project, kind):
    project.write("n.md", f"---\nalways: true\n---\nBefore.\n\n{DATA[kind]}\n\nAfter.\n")
    text = project.knowledge.context("hello").text
    assert ("Before." in text, "After." in text, len(text) < 250) == (True, True, True)
    assert BLOB[:20] not in text
    assert DATA[kind] in project.knowledge.note("n").body


@pytest.mark.parametrize(
    "text", [f"Use `data:image/gif;base64,{BLOB[:60]}`.", f"ssh-rsa {BLOB[:716]} deploy", "`<svg a></svg>`"]
)
def test_a_key_or_a_small_example_is_text(project, text):
    project.write("n.md", text)
    assert text in project.knowledge.load("n").text


def test_a_colour_is_no_tag(project):
    colours = "#ff0000 #fff #FFA #abc #fafafa #ffeedd #0008 #ff000080 #FFFFFFCC #fff/#000 #123"
    project.write("n.md", f"Use {colours}. #design #e2e #cafe #decade #a11y #b2b\n")
    assert sorted(project.knowledge.tags()) == ["a11y", "b2b", "cafe", "decade", "design", "e2e"]


def exclude(project, *filters, at=""):
    project.write(f"{at}.obsidian/app.json", json.dumps({"userIgnoreFilters": filters}))


@pytest.mark.parametrize(
    ("at", "written"),
    [
        ("", "sub/Walrus/"),
        ("", "SUB/wal"),
        ("", "sub/Walrus/n.md"),
        ("", "/walrus\\//"),
        ("", "/^sub\\/(?!open)/"),
        ("../", "knowledge/sub/Walrus/"),
        ("../../", "/^app.*RUS/"),
        ("sub/", "Walrus/"),
    ],
)
def test_an_excluded_file_is_given_only_by_name(project, at, written):
    project.write("sub/Walrus/n.md", "---\nalways: true\ntags: [walrus]\n---\n# Deploy steps\n\nOPS-4417 walrus.\n")
    project.write("sub/open.md", "---\nalways: true\nrequires: [n]\n---\nOpen.\n")
    k = project.knowledge
    assert SECRET in k.context("hello").text
    exclude(project, written, at=at)
    told = unasked(project, "deploy steps for OPS-4417")
    assert "Open." in told
    assert SECRET not in told.lower()
    assert "OPS-4417" not in k.load("sub/open").text
    assert (project.found("OPS-4417"), project.found(tags="walrus"), project.found("OPS", regex=True)) == ([], [], [])
    assert ([note.id for note in k.notes()], k.tags(), k.problems()) == (["sub/open"], {}, [])
    assert "Obsidian" in k.why("n", "deploy steps").delivery
    assert "OPS-4417" in k.load("n").text
    assert project.found("OPS-4417", folder="sub/Walrus") == ["sub/Walrus/n"]
    exclude(project, at=at)
    assert SECRET in k.context("hello").text


@pytest.mark.parametrize(("at", "written"), [("", "Private/"), ("", " "), ("../", "sub/"), ("../", "knowledge/")])
def test_a_filter_for_something_else_or_for_the_whole_vault_excludes_nothing(project, at, written):
    project.write("sub/Private/n.md", "walrus")
    exclude(project, written, at=at)
    assert project.found(SECRET) == ["sub/Private/n"]


@pytest.mark.parametrize(
    "settings",
    [
        "{",
        "[]",
        '{"userIgnoreFilters": [1]}',
        '{"userIgnoreFilters": ["/(/"]}',
        '{"userIgnoreFilters": ["/(?=a)(a+)+$/"]}',
    ],
)
def test_settings_that_cannot_be_used_are_reported(project, settings):
    project.write(f"{'a' * 60}!.md", "walrus")
    path = project.write(".obsidian/app.json", settings)
    assert [problem.path for problem in project.knowledge.problems()] == [path]


def test_the_users_line_counts_the_notes_that_the_map_does(project):
    for name in ("a.md", "b.md", "Private/n.md"):
        project.write(name, "walrus")
    exclude(project, "Private/")
    said = json.dumps(project.hook("SessionStart", source="startup"))
    assert "map of 2 notes" in said
    assert "know-how in 2 notes" in said


def test_show_prints_the_properties_of_a_note_with_no_text(project):
    project.write("n.md", "---\nport: 8443\n---\n")
    assert project.run("show", "n").stdout == "port: 8443\n"


def test_an_excluded_note_still_guards(project):
    project.write("Private/n.md", "---\nguards: [{command: rm}]\n---\nwalrus\n")
    exclude(project, "Private/")
    project.run("guard", "test", "rm x", status=1)
