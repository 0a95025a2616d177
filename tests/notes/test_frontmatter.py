import json

import pytest


def read(project, front):
    project.write("n.md", f"---\n{front}\n---\nThe body mentions walruses.\n")
    assert project.found("walrus") == ["n"]
    return project.knowledge.note("n")


def lines_at_fault(project):
    return [(problem.path.name, problem.line) for problem in project.knowledge.problems()]


@pytest.mark.parametrize(
    ("front", "key", "value"),
    [
        ("title: 2031-04-05", "title", "2031-04-05"),
        ("title: 1.10", "title", "1.10"),
        ("Title: Capital key", "title", "Capital key"),
        ("title: Fix #12", "title", "Fix #12"),
        ("title: Plan # a comment", "title", "Plan"),
        ("title: “Curly”", "title", "Curly"),
        ("title: null", "title", "n"),
        ("title: [[Home]]", "title", "Home"),
        ("title: !!str 7", "title", "7"),
        ("description: >\n  Two\n  lines", "description", "Two lines"),
        ("description:\n  - one\n  - two", "description", "one, two"),
        ("tags: [no, 1.10, 007]", "tags", ("no", "1.10", "007")),
        ("tags: alpha, beta", "tags", ("alpha", "beta")),
        ("tags: alpha beta", "tags", ("alpha", "beta")),
        ("tags: #alpha #beta", "tags", ("alpha", "beta")),
        ("tags: [#alpha, #beta]", "tags", ("alpha", "beta")),
        ("tags:\n  - #alpha\n  - beta", "tags", ("alpha", "beta")),
        ("tags:\n- alpha\n- two words", "tags", ("alpha", "two words")),
        ("tags: [alpha, beta] #reviewed", "tags", ("alpha", "beta")),
        ("tags: [Alpha, alpha, ~]", "tags", ("Alpha",)),
        ("tags: [C#, C++]", "tags", ("C#", "C++")),
        ('tags: \'["a", "b"]\'', "tags", ("a", "b")),
        ("tags: 缓存，部署", "tags", ("缓存", "部署")),
        ("tag: older", "tags", ("older",)),
        ("tags:", "tags", ()),
        ("base: &base [a, b]\ntags: *base", "tags", ("a", "b")),
        ('{"title": "In JSON", "tags": ["a"]}', "title", "In JSON"),
        ("metadata:\n  type: feedback", "type", "feedback"),
        ("unknown: {deep: [1, 2]}\ncategory: 7", "category", "7"),
    ],
)
def test_oddly_typed_values_are_read_as_written_without_complaint(project, front, key, value):
    assert getattr(read(project, front), key) == value
    assert lines_at_fault(project) == []


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("description: Deploy: staging first", "description", "Deploy: staging first"),
        ("tags: [a, b", "tags", ("a", "b")),
        ("tags:\n\t- a\n\t- b", "tags", ("a", "b")),
        ('title: "Unclosed', "title", "Unclosed"),
        ("title: [WIP] New plan", "title", "[WIP] New plan"),
        ("title: {{title}}", "title", "{{title}}"),
        ("title:Tight", "title", "Tight"),
        ("title：全角", "title", "全角"),
        ("title: *starred", "title", "*starred"),
        ("title: !important rules", "title", "!important rules"),
        ("type:", "type", ""),
        ("category: again", "category", "again"),
    ],
)
def test_a_bad_line_is_recovered_and_reported_and_costs_no_other(project, line, key, value):
    note = read(project, f"category: first\n{line}\naliases: [other name]")
    assert getattr(note, key) == value
    assert project.knowledge.note("other name") == note
    assert lines_at_fault(project) == [("n.md", 3)]


@pytest.mark.parametrize(
    "rest", ["\nWalruses swim.\n", "Walruses swim.\n", "\n# Animals\n\n- Walruses swim.\n\n---\n\nMore.\n"]
)
def test_frontmatter_that_is_not_closed_keeps_its_keys_and_the_body(project, rest):
    project.write("n.md", f"---\ntitle: Open\ntags: [a]\n{rest}")
    note = project.knowledge.note("n")
    assert (note.title, note.tags, note.body) == ("Open", ("a",), rest.lstrip("\n"))
    assert lines_at_fault(project) == [("n.md", 1)]


@pytest.mark.parametrize(
    "text", ["---\nWalruses swim.\n---\nMore.\n", "---\n# Walruses\n---\n", "---\n- walruses\n---\n"]
)
def test_text_between_two_rules_is_not_frontmatter(project, text):
    project.write("n.md", text)
    assert project.knowledge.note("n").body == text
    assert project.found("walrus") == ["n"]
    assert lines_at_fault(project) == []


def test_toml_frontmatter_is_read(project):
    project.write("n.md", '+++\ntitle = "Hugo"\ntags = ["a", 2]\ndate = 2031-04-05\n+++\nBody\n')
    note = project.knowledge.note("n")
    assert (note.title, note.tags, note.body) == ("Hugo", ("a", "2"), "Body\n")


def test_the_title_falls_back_on_the_heading_and_then_the_file_name(project):
    project.write("a.md", "```\n# a comment\n```\n")
    project.write("b.md", "# The *real* `title`\n")
    project.write("c.md", "Two\nlines\n===\n")
    project.write("empty.md", "")
    titles = [note.title for note in sorted(project.knowledge.notes(), key=lambda note: note.id)]
    assert titles == ["a", "The real title", "Two lines", "empty"]


def test_inline_tags_count_except_in_code_links_numbers_and_colours(project):
    project.write("n.md", "#todo and #area/db, not `#code`, #12, #ff00aa, a#b or [x](#anchor)\n\n```\n#include\n```\n")
    assert project.knowledge.note("n").tags == ("todo", "area/db")


def test_the_command_line_names_each_fault_by_file_and_line(project):
    path = project.write("bad.md", "---\r\ntitle: Fine\r\ntags: [a\r\n---\r\nBody\r\n")
    finished = project.run("index", "--json")
    assert f"{path}:3: `tags` is not valid YAML" in finished.stderr
    assert [(each["path"], each["line"]) for each in json.loads(finished.stdout)["problems"]] == [(str(path), 3)]


@pytest.mark.parametrize(
    "guards",
    [
        "guards:\n  - write: *.pem # keys\n  - command: git push",
        "guards:\n  - write: [*.key, *.pem]\n    except: *.pub.pem\n  - command: git push",
        "guards:\n  - write: '*.pem'\n   except: a\n - command: git push",
        'guards:\n- write: {a,b}.pem\n- command: "git push',
        "guards: [*.pem, git push]",
    ],
)
def test_guards_that_are_not_yaml_hold_and_the_session_is_told(project, guards):
    project.write("n.md", f"---\n{guards}\n---\nHands off.\n")
    assert "`guards` is not valid YAML" in project.hook("SessionStart")["systemMessage"]
    project.run("guard", "test", "git push", status=1)
    project.run("guard", "test", "touch a.pem", status=1)


@pytest.mark.parametrize(
    "text",
    [
        "---\nguards:\n  • command: git push\n---\n",
        "---\nguards:\n* command: git push\n---\n",
        "---\nguards:\n– command: git push\n---\n",
        "---\nguards:\ncommand: git push\n---\n",
        "---\nguards: |\n  - command: git push\n---\n",
        "---\nguards:\n  - {command: *push}\n---\n",
        "---\nguards:\n  - command: a\ngit push\n\n  - command: b\n---\n",
        "+++\n[[guards]]\ncommand = git push\n+++\n",
    ],
)
def test_the_session_is_told_of_guards_that_cannot_be_read(project, text):
    project.write("n.md", f"{text}Hands off.\n")
    assert "n.md" in project.hook("SessionStart")["systemMessage"]
