import random
import shutil

import pytest

from cuecard.errors import CuecardError

# Each link as it is written in docs/from.md, before and after docs/old.md becomes `ref/new name.md`.
LINKS = [
    ("[a](old.md)", "[a](../ref/new%20name.md)"),
    ('[a](./old.md#top "Title")', '[a](../ref/new%20name.md#top "Title")'),
    ("[a](/docs/old.md)", "[a](/ref/new%20name.md)"),
    ("[a](docs/old.md)", "[a](ref/new%20name.md)"),
    ("[a](old)", "[a](../ref/new%20name)"),
    ("[a]\n\n[a]: old.md", "[a]\n\n[a]: ../ref/new%20name.md"),
    ('<a href="old.md">a</a>', '<a href="../ref/new%20name.md">a</a>'),
    ("[[old]] ![[old#Top|words]]", "[[new name]] ![[new name#Top|words]]"),
    ("[[docs/old.md]]", "[[ref/new name.md]]"),
    ("[[./old]]", "[[../ref/new name]]"),
    ("| h |\n|---|\n| [[old\\|w]] |", "| h |\n|---|\n| [[new name\\|w]] |"),
    ("[[The title]] `[[old]]`\n\n    [a](old.md)", "[[The title]] `[[old]]`\n\n    [a](old.md)"),
    ("---\nrelated: [x, docs/old] # c\n---", "---\nrelated: [x, ref/new name] # c\n---"),
    ("---\nrequired_knowledge:\n  - docs/old.md\n---", "---\nrequired_knowledge:\n  - ref/new name.md\n---"),
    ('---\nup: "[[old]]"\nsupersedes: old\n---', '---\nup: "[[new name]]"\nsupersedes: new name\n---'),
    ("---\nsources:\n  - resource: old.md\n---", "---\nsources:\n  - resource: ../ref/new%20name.md\n---"),
]


def edges(k):
    """The whole graph by title, which no move changes."""
    found = set()
    for note in k.notes():
        graph = k.graph(note.id)
        titles = {node.id: node.title if node.exists else "unwritten" for node in graph.nodes}
        found |= {(titles[edge.source], titles[edge.target]) for edge in graph.edges}
    return found


@pytest.mark.parametrize(("before", "after"), LINKS)
def test_a_move_repairs_each_kind_of_link_in_its_own_style(project, k, before, after):
    project.write("docs/old.md", "# The title\n")
    path = project.write("docs/from.md", f"{before}\n")
    change = k.move("old", "ref/new name")
    assert path.read_text() == f"{after}\n"
    assert change.also_changed == (("docs/from",) if before != after else ())
    assert [edge.source for edge in k.graph(change.id).edges][:1] == ["docs/from"]


def test_a_moved_notes_own_links_follow(project, k):
    project.write("b.md", "B\n")
    project.write(
        "a.md", "[b](b.md) ![i](i.png) [code](../src/x.py) [me](a.md#x) [web](https://example.invalid/b.md)\n"
    )
    moved = k.move("a", "deep/").path.read_text()
    assert moved == (
        "[b](../b.md) ![i](../i.png) [code](../../src/x.py) [me](a.md#x) [web](https://example.invalid/b.md)\n"
    )


def test_a_new_name_does_not_draw_another_notes_links(project, k):
    project.write("far/setup.md", "# Far\n")
    project.write("here/from.md", "# From\n\n[[setup]] and [it](setup.md)\n")
    project.write("other.md", "# Other\n")
    before = edges(k)
    k.move("other", "here/setup")
    assert edges(k) == before == {("From", "Far")}


def test_a_new_title_repairs_links_by_title_in_every_scope(project, k):
    project.write("n.md", "# Old title\n\n[[Old title#Top]]\n")
    path = project.write("from.md", "---\nrelated: [Old title]\n---\n[[old title|words]] [[n]]\n")
    k.save("Mine", "See [[Old title]].", scope="local")
    k.edit("n", title="New title")
    assert path.read_text() == "---\nrelated: [New title]\n---\n[[New title|words]] [[n]]\n"
    assert (k.note("mine").body, k.note("n").body) == ("See [[New title]].\n", "# New title\n\n[[New title#Top]]\n")
    k.edit("n", title='C# "tips" | more')
    assert path.read_text() == '---\nrelated: ["n"]\n---\n[[n|words]] [[n]]\n'


def test_a_move_to_another_scope_turns_paths_into_wikilinks(project, k):
    project.write("a.md", "# A\n\n[[b]]\n")
    project.write("b.md", "# Shared b\n\n| h |\n|---|\n| [words](a.md#top) |\n")
    k.save("B", "The user's own.", scope="user")
    change = k.move("a", scope="user")
    assert "| [[a#top\\|words]] |" in k.note("project:b").body
    assert edges(k) == {("A", "Shared b"), ("Shared b", "A")}
    assert any("private now" in notice for notice in change.notices)


def test_another_tools_index_follows_a_move_and_stays_an_index(project, k):
    index = project.write("index.md", "# Notes\n\n* [A](a.md) - first\n")
    project.write("a.md", "Text\n")
    k.move("a", "b")
    assert index.read_text() == "# Notes\n\n* [A](b.md) - first\n"
    assert "index.md" in k.move("b", scope="local").notices[0]
    assert [note.id for note in k.notes()] == ["b"]


@pytest.mark.parametrize("seed", range(3))
def test_no_series_of_moves_changes_the_graph(project, k, seed):
    chance = random.Random(seed)
    names = [f"{folder}{stem}" for folder in ("", "x/", "x/y/") for stem in ("one", "two", "three")]
    styles = ["[[{name}]]", "[[{stem}]]", "[w](/{name}.md)", "[w]({up}{name}.md)", "[[Title {name}]]"]
    for name in names:
        up = "../" * name.count("/")
        links = [chance.choice(styles).format(name=n, stem=n.split("/")[-1], up=up) for n in chance.sample(names, 3)]
        project.write(
            f"{name}.md", f"---\ntitle: Title {name}\nrelated: [{chance.choice(names)}]\n---\n{' '.join(links)}"
        )
    before, moves = edges(k), 0
    while moves < 15:
        note = chance.choice(sorted(k.notes(), key=lambda note: note.title))
        to, scope = chance.choice([*names, "z/one", "four"]), chance.choice(["project", "project", "local", "user"])
        if not any(other.scope == scope and other.id.split(":")[-1] == to for other in k.notes()):
            k.move(note.id, to, scope=scope)
            moves += 1
            assert edges(k) == before


@pytest.mark.parametrize("to", ["b", "B.md", "a", "index", "x#y", "b.md/c"])
def test_a_move_never_overwrites_or_takes_a_reserved_name(project, k, files, to):
    k.save("A", "First.")
    k.save("B", "Second.")
    before = files(project.vault)
    with pytest.raises(CuecardError):
        k.move("a", to)
    assert files(project.vault) == before


def test_a_muted_note_stays_muted(project, k):
    k.save("Quokka feeding", "Feed the quokka at dawn.")
    k.mute("quokka-feeding")
    moved = k.move("quokka-feeding", "zoo/")
    assert "muted" in k.why(moved.id, "when do I feed the quokka").delivery


def test_a_definitions_label_follows_its_wikilink(project, k):
    project.write("old.md", "Text\n")
    path = project.write("a.md", "[[old]] [[old#Part|it]]\n\n[old]: old.md 'Old'\n[old#Part|it]: old.md\n")
    shared = project.write("b.md", "[[old]] [it][old]\n\n[old]: old.md\n")
    k.move("old", "new")
    assert path.read_text() == "[[new]] [[new#Part|it]]\n\n[new]: new.md 'Old'\n[new#Part|it]: new.md\n"
    assert shared.read_text() == "[[new]] [it][old]\n\n[new]: new.md\n[old]: new.md\n"


def test_a_note_that_keeps_its_id_is_told_its_new_file(project, k):
    project.write("flow.md", "---\nid: flow\n---\n")
    assert k.move("flow", "auth/").notices == ("It keeps its id, and its file is now auth/flow.md.",)


def test_a_move_to_another_scope_needs_no_name(project, k):
    project.write("flow.md", "Text\n")
    assert k.move("flow", None, scope="local").scope == "local"


@pytest.mark.parametrize("ending", [".md", ".mdx", ".markdown"])
def test_a_link_with_no_ending_finds_any_kind_of_note_and_follows_it(project, k, ending):
    project.write(f"cli/flags{ending}", "All flags.\n")
    start = project.write("cli/start.mdx", "See [a](/cli/flags), [b](./flags#quiet) and [c](../cli/flags).\n")
    assert "flags" not in project.run("check").stdout
    k.move("cli/flags", "api/options")
    assert start.read_text() == "See [a](/api/options), [b](../api/options#quiet) and [c](../api/options).\n"


def test_an_mdx_import_of_a_note_follows_a_move_of_either_end(project, k):
    text = "import T from 'tabs';\nimport K, {{\n  toc\n}} from '{}';\n\n```js\nimport K from './keys.mdx'\n```\n"
    project.write("cli/keys.mdx", "All keys.\n")
    start = project.write("cli/start.mdx", text.format("./keys.mdx"))
    k.move("cli/keys", "api/tokens")
    assert start.read_text() == text.format("../api/tokens.mdx")
    assert k.move("cli/start", "api/").path.read_text() == text.format("./tokens.mdx")


@pytest.mark.parametrize(("has_git", "verb"), [(True, "move"), (False, "move"), (True, "delete")])
def test_links_from_outside_the_vaults_are_named_and_left(project, no_model, has_git, verb):
    project.write("old ways.md", "How we did it.\n")
    project.write("other.md", "See [it](old%20ways.md).\n")
    files = {
        "README.md": "# App\n\n[How](knowledge/old%20ways.md#top), not `[it](knowledge/old%20ways.md)`\n",
        "CLAUDE.md": "@knowledge/old\\ ways.md\n",
        "api/AGENTS.md": "[Mine](old%20ways.md)\n[Ours](<../knowledge/old ways>)\n",
    }
    paths = {project.write(f"../{name}", text): text for name, text in files.items()}
    if not has_git:
        shutil.rmtree(project.root / ".git")
    change = project.knowledge.move("old ways", "new") if verb == "move" else project.knowledge.delete("old ways")
    assert any(each.endswith("them: CLAUDE.md:1, README.md:3, api/AGENTS.md:2.") for each in change.notices)
    assert {path: path.read_text() for path in paths} == paths


@pytest.fixture
def serena(project):
    """Writes one of Serena's memories, in a project that has their folder as a vault."""
    project.write("../.cuecard/config.toml", 'vaults = [".serena/memories"]\n')
    project.write("ours.md", "Ours.\n")
    return lambda name, text: project.write(f"../.serena/memories/{name}.md", text.encode())


@pytest.mark.parametrize(
    ("old", "new"), [("style", "code/style"), ("code/style", "format"), ("code style", "style"), ("стиль", "x")]
)
def test_serenas_references_follow_a_move(project, serena, old, new):
    text = "See `mem:{0}`, (mem:{0}) and `mem:{0}.md`.\r\n\r\n- mem:{0}.\r\n- _mem:{0}_ or **mem:{0}**\r\n"
    others = (
        f"`mem:{old}-guide` `mem:{old}/old` `mem:{old}.v2` `mem:x/{old}` mem:{old}_2 jdbc:h2:mem:{old} shmem:{old}\r\n"
    )
    moved, core = serena(old, f"Format with ruff. This is `mem:{old}`.\n"), serena("core", text.format(old) + others)
    ours = project.write("ours.md", f"Read `mem:{old}`.\n")
    mine = project.knowledge.save("Elsewhere", f"Another project has `mem:{old}`.", scope="user").path
    project.write("../AGENTS.md", f"# Agents\n\nRead `mem:{old}` first.\n")
    assert "AGENTS.md:3" in project.run("mv", moved, new).stderr
    assert core.read_bytes().decode() == text.format(new) + others
    assert f"`mem:{new}`" in (core.parent / f"{new}.md").read_text(encoding="utf-8")
    assert ours.read_text(encoding="utf-8") == f"Read `mem:{new}`.\n"
    assert f"`mem:{old}`" in mine.read_text(encoding="utf-8")


@pytest.mark.parametrize("command", [["mv", "style", "style", "--scope", "local"], ["rm", "style"]])
def test_serenas_references_to_a_note_that_leaves_its_folder_are_named(project, serena, command):
    serena("style", "Format with ruff.\n")
    core = serena("core", text := "# Core\n\nSee `mem:style`.\n")
    assert "core.md:3" in project.run(*command).stderr
    assert core.read_text(encoding="utf-8") == text


def test_mem_is_no_reference_to_a_note_outside_serenas_folder(project):
    project.write("cache.md", "The cache.\n")
    other = project.write("store.md", text := "Open it as `mem:cache`.\n")
    project.run("mv", "cache", "caching")
    assert other.read_text(encoding="utf-8") == text
