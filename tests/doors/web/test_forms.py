"""New notes, the form for cues, guards and checks, and what any form does with an error."""

import codecs
import html
import re
import threading

import pytest
from playwright.sync_api import expect
from support.pages import Fields, ask, post

from cuecard.doors.web import site as site_module
from cuecard.index import background

NOTE = """---
# Kept by Ana.
title:   'Café'
paths:
  - db/**   # the schema
  - "*.sql"
keywords: rollback, revert
odd: [no,  1.10]
guards:
  - command: 'git push --force*'  # never
    except:
      - git push --force-with-lease*  # safe
  - {read: .env, write: .env}
  - rm -rf *
checks:
  - added: 'TODO '
    paths: [src/**,  lib/**]
  - changed: "src/**"
    then_run: pytest  # quick
---

Text.  \n"""
# What is typed, and the one stretch of the file that it may change.
EDITS = [
    ({}, "", ""),
    ({"paths": "*.sql\r\n db/** \r\n"}, "", ""),
    ({"paths": "schema/**\r\n*.sql"}, "- db/**", '- "schema/**"'),
    ({"paths": "db/**\r\n*.sql\r\na/*.{x,y}, b/"}, '"*.sql"\n', '"*.sql"\n  - "a/*.{x,y}"\n  - b/\n'),
    ({"paths": "db/**"}, '  - "*.sql"\n', ""),
    ({"keywords": "rollback\r\nrevert\r\nundo"}, "revert", "revert, undo"),
    ({"keywords": ""}, "keywords: rollback, revert\n", ""),
    ({"commands": "echo a, b"}, "# quick\n", '# quick\ncommands: ["echo a, b"]\n'),
    ({"always": "true"}, "# quick\n", "# quick\nalways: true\n"),
    ({"guards.0.at.command": "git push -f*"}, "'git push --force*'", '"git push -f*"'),
    *(
        ({"guards.0.at.command": pasted}, "'git push --force*'", '"git push -f*"')
        for pasted in ("- git push -f*", "`git push -f*`", "$ git push -f*", "- 'git push -f*'")
    ),
    ({"paths": "- db/**\r\n• `*.sql`"}, "", ""),
    ({"guards.0.at.pause": "true"}, "# safe\n", "# safe\n    pause: true\n"),
    ({"guards.0.at.except": "git push --force-with-lease*\r\nx y"}, "# safe\n", "# safe\n      - x y\n"),
    ({"guards.0.at.except": ""}, "    except:\n      - git push --force-with-lease*  # safe\n", ""),
    ({"guards.1.at.read": ""}, "read: .env, ", ""),
    ({"guards.1.at.write": ""}, ", write: .env", ""),
    ({"guards.1.at.except": "a/b"}, "write: .env}", "write: .env, except: a/b}"),
    ({"guards.2.remove": "true"}, "  - rm -rf *\n", ""),
    ({"guards.n1.was": "", "guards.n1.at.write": "dist/"}, "rf *\n", "rf *\n  - write: dist/\n"),
    ({"guards.n1.was": "", "guards.n1.at.write": " "}, "", ""),
    ({"checks.0.at.added": r"it's \d "}, "'TODO '", r"'it''s \d '"),
    ({"checks.0.at.paths": "src/**\r\napp/"}, "lib/**", "app/"),
    ({"checks.1.at.then_run": "pytest\r\nmypy"}, ": pytest", ": [pytest, mypy]"),
    ({"checks.0.remove": "true"}, "  - added: 'TODO '\n    paths: [src/**,  lib/**]\n", ""),
]


def form_at(site, path):
    return Fields(ask(site + path)).values


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()], ids=["lf", "crlf"]
)
def test_the_form_changes_only_the_bytes_that_it_must(project, site, saved):
    path = project.write("a.md", saved(NOTE))
    form = form_at(site, "cues?id=a") | {"token": ""}
    for typed, old, new in EDITS:
        path.write_bytes(saved(NOTE))
        for _ in range(2):  # a request that arrives twice acts once
            assert (answer := post(site, "cues", form | typed)).status == 303, (typed, words(answer))
            assert path.read_bytes() == saved(NOTE.replace(old, new)), typed


def test_a_pattern_that_only_looks_pasted_stays_if_the_file_has_it(project, site):
    path = project.write("a.md", text := "---\nkeywords: ['- a']\nguards:\n  - command: '$ rm *'\n---\nText.")
    assert post(site, "cues", form_at(site, "cues?id=a")).status == 303
    assert path.read_text(encoding="utf-8") == text


def test_another_tools_keys_are_edited_where_they_are(project, site):
    path = project.write("a.md", "---\nglobs: src/*.ts\nalwaysApply: true\nguard:\n  command: rm *\n---\nText.")
    typed = {"globs": "src/*.ts\r\nlib/*.ts", "alwaysapply": "", "guard.0.at.pause": "true"}
    assert post(site, "cues", form_at(site, "cues?id=a") | typed).status == 303
    wanted = "---\nglobs: src/*.ts, lib/*.ts\nalwaysApply: false\nguard:\n  command: rm *\n  pause: true\n---\nText."
    assert path.read_text(encoding="utf-8") == wanted


def test_a_change_made_meanwhile_stays_and_a_page_that_is_gone_back_to_saves_what_it_shows(project, site):
    path = project.write("a.md", NOTE)
    form = form_at(site, "cues?id=a")
    theirs = NOTE.replace("Text.", "Theirs.").replace("revert", "revert, theirs").replace("pytest", "tox")
    path.write_bytes(theirs.encode())
    assert post(site, "cues", form | {"keywords": "rollback\r\nrevert\r\nmine"}).status == 303
    assert path.read_bytes() == theirs.replace("theirs", "theirs, mine").encode()
    assert post(site, "cues", form).status == 303
    assert path.read_bytes() == theirs.encode()

    refused = post(site, "cues", form | {"checks.1.at.then_run": "nox"})
    assert (refused.status, path.read_bytes()) == (400, theirs.encode())
    assert "also been changed in the file" in words(refused)
    assert post(site, "cues", Fields(refused).values).status == 303
    assert re.findall(r"then_run: (\w+)", path.read_text(encoding="utf-8")) == ["tox", "nox"]


def test_a_refused_form_comes_back_with_its_cause_and_all_that_was_typed(project, site):
    path = project.write("a.md", NOTE)
    kept = {"keywords": "</textarea>", "always": "true", "checks.1.remove": "true", "try.path": '"><b>'}
    kept |= {"guards.n1.was": "null", "guards.n1.at.read": "x", "guards.n1.at.pause": "true"}
    cues = form_at(site, "cues?id=a") | kept
    new = form_at(site, "new") | {"title": "Deploys", "text": "\r\nOn Tuesdays.", "tags": "ops", "always": "true"}
    for address, form, said in (
        ("cues", cues | {"checks.0.at.added": "(?<=a)b"}, "is unusable"),
        ("cues", cues | {"paths": "src/{a"}, "braces do not pair up"),
        ("cues", cues | {"guards.0.at.command": ""}, "needs a command"),
        ("cues", cues | {"commands": "login ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4"}, "masked as a secret"),
        ("cues", cues | {"file": str(path.with_name("gone.md"))}, "moved or deleted"),
        ("new", new | {"title": " "}, "needs a title"),
        ("new", new | {"folder": "../../out"}, "Nothing|outside|folder"),
        ("new", new | {"paths": "!x"}, "leading !"),
    ):
        answer = post(site, address, form)
        assert answer.status == 400 and re.search(said, words(answer)), said
        assert Fields(answer).values | {"token": ""} == Fields(answer).values | form | {"token": ""}
        assert form.keys() <= Fields(answer).values.keys()
    assert ([each.name for each in project.vault.iterdir()], path.read_bytes()) == (["a.md"], NOTE.encode())


def test_an_error_in_any_other_form_keeps_its_page(project, site):
    project.write("a.md", "---\nstale_after: 2020-01-01\n---\nOld.")
    project.knowledge.remember("Use pnpm.")
    while "id" not in (form := form_at(site, "audit?show=expired")):
        pass
    answer = post(site, "audit", form | {"action": "renew", "stale_after": "2021-02-03"})
    assert (answer.status, Fields(answer).values["stale_after"]) == (400, "2021-02-03")
    assert "not a date in the future" in words(answer)
    answer = post(site, "forget", {"id": "obs-000000000000", "q": "pnpm"})
    assert (answer.status, Fields(answer).values["q"]) == (400, "pnpm")
    assert re.search("There is no observation.*Use pnpm", words(answer))
    answer = ask(f"{site}?q=old&scope=other")
    assert (answer.status, Fields(answer).values["q"]) == (400, "old")


def test_long_work_for_a_page_does_not_wait_for_its_own_request(project, site, monkeypatch):
    project.write("a.md", "Alpha.")
    project.knowledge.observe("The wombat cluster is down.", "s1", "prompt")
    [prompt] = project.knowledge.observations()
    paused = []
    monkeypatch.setattr(background, "give_way", lambda: paused.append(threading.current_thread().name))
    post(site, "forget", {"id": prompt.id})
    assert project.knowledge.observations() == []
    assert set(paused) <= {"index", "embedding", "ledger"}


def test_the_trial_says_what_would_happen_and_saves_nothing(project, site):
    path = project.write("a.md", NOTE)
    project.write("../src/a.py", "# TODO one\n# TODO two\n")
    form = form_at(site, "cues?id=a")
    for typed, said in (
        ({"try.path": "x/y.sql"}, "Delivered x/y.sql fits *.sql"),
        ({"try.path": "x/y.go"}, "No cue, guard or check fits it."),
        ({"try.path": "x/y.go", "paths": "*.go"}, "Delivered x/y.go fits *.go"),
        ({"try.path": ".env"}, "Blocked reading .env"),
        ({"try.command": "cd x && git push --force"}, "Blocked the command git push --force"),
        ({"try.command": "git push --force", "guards.0.at.pause": "true"}, "Paused once"),
        ({"try.command": "git push --force-with-lease"}, "No cue, guard or check fits it."),
        ({"try.command": "pytest -q; touch made"}, "Meets the check"),
        ({"try.prompt": "Reverting it now"}, "Delivered the prompt has the keyword revert"),
        ({"try.line": "# TODO x"}, "Breach"),
        ({"try.line": "# TODOs"}, "No check catches it."),
        ({"try.line": "# TODO x", "try.path": "docs/a.txt"}, "is not about docs/a.txt"),
        ({"try.line": "print(1)", "try.path": "db/a.py", "checks.n.at.syntax": "print($$$)"}, "Breach"),
        ({"count": "yes"}, "it matches 2 lines"),
        ({"count": "yes", "checks.0.at.added": "two"}, "it matches 1 line"),
        ({"checks.0.at.added": "("}, "is unusable"),
        ({"file": "", "text": "---\npath: src/**\n---\n"}, "You may mean paths"),
    ):
        assert said in words(post(site, "try", form | typed)), typed
    assert (path.read_bytes(), (project.root / "made").exists()) == (NOTE.encode(), False)


def test_a_promoted_fix_keeps_its_code_as_code(project, site):
    fix = "Failed: pytest `x`\nE  __init__ <module> ```\nIt passed after:\n"
    fix += "Changed: a_b_.py\n- # old *x*\n+ # new\nRan: make"
    form = form_at(site, f"promote?id={project.knowledge.observe(fix, source='fix')}")
    shown = ask(site + post(site, "promote", form).headers["Location"].split("/", 2)[2]).text
    prose = shown.partition('class="prose">')[2].partition("</article>")[0]
    blocks = re.findall("<(?:code|pre)>(.*?)</(?:code|pre)>", prose, re.S)
    code = [html.unescape(re.sub("<[^>]*>", "", each)).strip() for each in blocks]
    assert [" ".join(code[1].split()), code[3]] == ["E __init__ <module> ```", "- # old *x*\n+ # new"]
    assert [code[0], code[2], code[4]] == ["pytest `x`", "a_b_.py", "make"]


def test_a_cut_list_says_that_it_is_cut(project, site, monkeypatch):
    headings = "".join(f"## Part {number}\n" for number in range(63))
    project.write("a.md", f"---\ntags: [{', '.join(f't{number}' for number in range(205))}]\n---\n{headings}")
    for number in range(14):
        project.write(f"f{number}/b.md", "[[a]]")
    for path, said in (
        ("", "and 5 rarer ones"),
        ("", "and 201 more tags"),
        ("note?id=a", "and 3 more"),
        ("graph", "and 2 more folders"),
        ("?limit=3", "Show more"),
    ):
        assert said in words(ask(site + path)), path
    monkeypatch.setattr(site_module, "MOST_ITEMS", 3)
    assert "The list is cut here" in words(ask(f"{site}?limit=3"))


@pytest.mark.slow
def test_the_first_note_is_written_tried_and_gone_back_to(project, site, page):
    page.goto(site)
    page.get_by_role("link", name="Write the first note").click()
    page.get_by_label("Title").fill("No force in Obsidian")
    page.get_by_role("textbox", name="Text").fill("Revert instead.")
    page.get_by_label("Always").check()
    page.get_by_role("button", name="A command", exact=True).click()
    page.keyboard.type("git push --force*")
    page.get_by_role("textbox", name="A command").fill("git push --force")
    page.keyboard.press("Enter")
    expect(page.locator("#tried-command")).to_contain_text("Blocked")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#cues")).to_contain_text(re.compile(r"Always.*Blocks running\s*git push --force", re.S))

    page.go_back()
    expect(page.get_by_label("Block these commands")).to_have_value("git push --force*")
    expect(page.get_by_label("Always")).to_be_checked()
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/note?*")
    page.goto(f"{site}new?title=No force in Obsidian")
    page.get_by_role("textbox", name="Text").fill("Revert instead.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("already says this")
    page.get_by_role("button", name="Save this too").click()
    page.wait_for_url("**/note?*")
    page.goto(site)
    page.get_by_role("searchbox").fill("obsid")
    expect(page.locator(".hit h2 mark")).to_have_text(["Obsidian"] * 2)


def test_one_form_makes_one_note_whatever_is_changed_between_its_saves(project, site):
    form = form_at(site, "new") | {
        "title": "Deploys",
        "text": "---\r\nowner: ana\r\n---\r\nOn Tuesdays.",
        "tags": "a, b",
    }

    def saved(**changes):
        form.update(changes)
        assert (answer := post(site, "new", form)).status == 303, words(answer)
        [note] = project.knowledge.notes()
        return project.knowledge.note(note.id)

    assert saved() == saved()
    note = saved(text=f"{form['text']} At noon.", tags="b, c", description="When we deploy", folder="ops")
    assert (note.id, note.tags, note.description) == ("ops/deploys", ("b", "c"), "When we deploy")
    note = saved(scope="local", text="On Fridays.", description="")
    assert (note.scope, note.body.strip(), note.description) == ("local", "On Fridays.", "On Fridays.")
    assert "owner: ana" in note.path.read_text()
    assert post(site, "new", form | {"folder": "../../out", "text": "On Fridays. At ten."}).status == 400
    assert saved(text="On Fridays. At six.", folder="").id == "deploys"

    form |= {"title": "Backups", "text": "Hourly."}
    assert "Replace it" in words(post(site, "new", form))
    assert saved(replacing=project.knowledge.note("deploys").revision).body.strip() == "Hourly."
