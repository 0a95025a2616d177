"""Each page in Chromium, used as a person would."""

import re
import threading
from contextlib import closing
from itertools import count

import pytest
from playwright.sync_api import expect
from support.browser import served
from support.session import Session
from support.working import Worker, checked

from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.doors.web import inbox
from cuecard.index import index
from cuecard.upkeep.audit import runner

GUARD = '---\ntitle: No force\npaths: ["db/**"]\nguards:\n  - command: "git push --force*"\n---\nUse revert.\n'


def test_search_follows_typing_and_filters_and_works_by_keyboard(engineering, site, page):
    page.goto(site)
    expect(page.locator(".hit")).to_have_count(8)
    page.keyboard.type("snapshot")
    expect(page.locator(".hit .reason").first).to_contain_text("words: snapshot")
    expect(page.locator(".hit mark").first).to_contain_text(re.compile("snapshot", re.IGNORECASE))
    page.keyboard.type("zzz")
    expect(page.locator(".empty")).to_contain_text("No note fits")
    assert engineering.knowledge.ledger() == []  # or the audit would report it as a missing note
    page.get_by_role("searchbox").fill("snapshot")
    page.get_by_label("Type").select_option("runbook")
    expect(page.locator(".hit h2 a")).to_have_text(["Backups"])
    page.reload()
    expect(page.locator(".hit h2 a")).to_have_text(["Backups"])
    page.get_by_role("searchbox").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Backups")
    page.wait_for_load_state()
    page.keyboard.type("gu")
    expect(page.locator("h1")).to_have_text("Usage")


def test_a_long_list_grows_on_request_and_sees_new_files(project, site, page):
    for number in range(35):
        project.write(f"n{number}.md", "Text.")
    page.goto(site)
    expect(page.locator(".hit")).to_have_count(30)
    project.write("new.md", "Text.")
    page.get_by_text("Show more").click()
    expect(page.locator(".hit")).to_have_count(36)


def test_a_vault_that_is_slow_to_read_is_listed_and_searched_so_far_and_then_fills_in(project, page, monkeypatch):
    for number in range(600):
        project.write(f"n{number}.md", f"---\ntags: [t{number // 300}]\n---\nAbout walruses.")
    released, calls, analyse = threading.Event(), count(), index.analyse

    def slowly(*arguments):
        released.wait(0.2 * (next(calls) >= 200))
        return analyse(*arguments)

    monkeypatch.setattr(index, "analyse", slowly)
    monkeypatch.setenv("CUECARD_MODEL", "none")
    with served(project.root) as site:
        try:
            page.goto(site)
            assert "No notes yet" not in page.inner_text("main")
            expect(page.locator("#count")).to_have_text("200 notes so far")
            page.get_by_role("searchbox").fill("walruses")
            expect(page.locator(".hit .reason")).to_have_count(30)
            expect(page.locator("#results")).to_contain_text("still being read")
        finally:
            released.set()
        expect(page.locator("#count")).to_have_text("600 notes")
        expect(page.get_by_label("Tag").locator("option")).to_have_text(["Any tag", "t0 (300)", "t1 (300)"])
        expect(page.locator("#results")).not_to_contain_text("still being read")
        expect(page.get_by_role("searchbox")).to_have_value("walruses")


def test_a_list_shows_prose_and_not_link_definitions_or_the_title_again(project, site, page):
    project.write("a.md", "---\ntitle: Use pnpm\ndescription: Use pnpm.\n---\nAlways.\n")
    project.write("b.md", "See <https://a.example/x>.\n\n[one]: ../one.md 'One'\n[two]: https://b.example\n")
    page.goto(site)
    expect(page.locator(".snippet")).to_have_text(["See https://a.example/x."])
    page.goto(f"{site}note?id=a")
    assert page.inner_text("article").count("Use pnpm") == 1


def test_a_note_shows_its_markdown_links_backlinks_cues_and_warnings(project, site, page):
    project.write("rules/no force.md", GUARD.replace("paths", "stale_after: 2020-01-01\npaths") + "## Why not?\n")
    project.write("dot.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>')
    project.write(
        "a.md",
        "# Alpha\n[[no force#Why not?|wiki]] [path](rules/no%20force.md) [[absent]] List<Item> ![dot](dot.svg)\n\n"
        "| x |\n|--:|\n| 1 |\n\n- [x] done\n\n```python\nreturn 'text'\n```\n",
    )
    page.goto(f"{site}note?id=a")
    expect(page.locator("h1")).to_have_text(["Alpha"])
    expect(page.locator(".prose")).to_contain_text("List<Item>")
    for selector, text in (
        ("td.right", "1"),
        ("li:has(.done)", "done"),
        (".keyword", "return"),
        (".unwritten", "absent"),
    ):
        expect(page.locator(f".prose {selector}")).to_have_text(text)
    expect(page.get_by_alt_text("dot")).to_have_js_property("naturalWidth", 7)
    assert page.get_by_role("link", name="path").get_attribute("href").endswith("id=rules/no+force")
    page.get_by_role("link", name="wiki").click()
    expect(page.locator(":target")).to_have_text("Why not?")
    expect(page.locator("#cues")).to_contain_text(re.compile(r"files\s*db/\*\*\s*Blocks running\s*git push --force"))
    expect(page.locator("#backlinks a")).to_have_text(["Alpha"])
    expect(page.locator("article .warning")).to_contain_text("2020-01-01")


def test_the_graph_zooms_and_its_notes_open(engineering, site, page):
    page.goto(f"{site}graph")
    expect(page.locator(".dot")).to_have_count(8)
    expect(page.locator("#graph line")).to_have_count(1)
    page.get_by_label("Zoom out").click()
    expect(page.locator("#graph")).not_to_have_attribute("viewBox", "0 0 1000 660")
    page.get_by_label("Backups").locator("circle").click()
    expect(page.locator("h1")).to_have_text("Backups")
    page.locator("main").get_by_role("link", name="Graph").click()
    expect(page.locator(".dot text")).to_have_text(["Database migrations", "Backups"])
    engineering.write("ops/a.md", "[[backups]] [[unwritten]]")
    page.goto(f"{site}graph?id=ops/a&depth=1")
    expect(page.locator(".heading")).to_contain_text("2 notes, 2 links")
    expect(page.locator(".legend li")).to_have_text(["ops", "other"])


def test_a_session_has_a_timeline_and_a_bar_and_a_trial_leaves_no_trace(engineering, site, page):
    engineering.write("no-force.md", GUARD)
    engineering.write("backups.md", "---\nkeywords: [snapshot]\n---\n# Backups\nRun `just restore <id>`.\n")
    with closing(Workspaces(resident=True)) as desk:
        session = Session(desk, engineering, "s1")
        session.start()
        for _ in range(2):
            session.prompt("How do I restore a Postgres snapshot from the backups?")
        session.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push --force"})
    records = engineering.knowledge.ledger()
    page.goto(f"{site}usage")
    expect(page.locator("#top")).to_contain_text("Backups")
    expect(page.locator("#blocks")).to_contain_text("No force")
    expect(page.locator("#latency")).to_contain_text(re.compile(r"Prompt\s*2\s*[\d,]+ ms"))
    expect(page.locator("main")).not_to_contain_text(re.compile("saved|%", re.IGNORECASE))
    expect(page.locator("#chart text:is(.share, .day)")).to_have_text([re.compile(r"\d\d \w+")])
    page.locator("#chart .overhead").click()
    events = page.locator(".event")
    expect(events.nth(1)).to_contain_text(
        re.compile(rf"How do I restore.*{records[1].tokens} tokens.*Backups", re.DOTALL)
    )
    expect(events.nth(2)).to_contain_text(re.compile(r"held back\s*Backups\s*already in this context"))
    expect(events.nth(3)).to_contain_text(re.compile(r"blocked\s*No force"))
    page.goto(f"{site}sessions")
    expect(page.locator(".hit")).to_contain_text("2 prompts")
    page.get_by_label("Try a prompt").fill("restore a Postgres snapshot from the backups")
    expect(page.locator("pre")).to_contain_text("just restore <id>")
    page.get_by_label("A file").fill("db/schema.sql")
    expect(page.locator("pre")).to_contain_text("Use revert.")
    assert engineering.knowledge.ledger() == records


def test_the_pages_show_a_rules_checks_and_how_it_fared_and_nothing_of_quiet_turns(project, site, page):
    project.write("owners.md", checked("added: '<b>TODO'\npaths: src/**\nexcept: src/old/**"))
    project.write("calm.md", checked("added: FIXME"))
    project.commit()
    with closing(Workspaces(resident=True)) as desk:
        agent = Worker(desk, project, "s1")
        for texts in (["a = 1"], ["# <b>TODO", None, "a = 2"]):
            agent.prompt("Go on")
            for text in texts:
                agent.write("src/a.py", text) if text else agent.finish()
    page.goto(f"{site}session?id=s1")
    expect(page.locator(".event h2")).to_have_text(
        ["Go on", "Go on", "An edit broke a rule", "The agent was sent back", "The agent mended a breach"]
    )
    expect(page.locator(".event:has(.happening) .badge")).to_have_text(["broken", "broken", "mended"])
    page.goto(f"{site}usage")
    expect(page.locator("#checks td")).to_have_text(["owners", "2", "1", "1", "1", "calm", "2", "0", "0", "0"])
    page.locator("#checks").get_by_role("link", name="owners").click()
    expect(page.locator("#checks code")).to_have_text(["<b>TODO", "src/**", "src/old/**"])
    expect(page.locator("#checks")).to_contain_text("Applied in 2 turns. Broken 1 time, and mended 1 time.")


def test_a_timeline_says_what_was_recalled_and_all_its_links_lead_somewhere(project, site, page):
    said = "The walrus exporter needs the tusk flag."
    with closing(Workspaces(resident=True)) as desk:
        Session(desk, project, "s0").prompt(said)
        session = Session(desk, project, "s1")
        session.prompt("Which flag does the walrus exporter need?")
        session.hook("PreCompact", trigger="auto")
        session.start("compact")

    def check(*recalled):
        page.goto(f"{site}session?id=s1")
        expect(page.locator(".decision :is(a, .name)")).to_have_text([*recalled, "Working state"])
        for address in page.locator("main a").evaluate_all("links => links.map(link => link.href)"):
            assert page.request.get(address).ok, address

    check(said)
    project.knowledge.forget(project.knowledge.observations(session="s0")[0].id)
    check()


def test_usage_shows_what_a_split_saved_and_a_loss_as_a_loss(project, site, page):
    topics = (f"## Topic {n}\n\n" + f"Crate {n} is weighed at the dock each day. " * 30 for n in range(20))
    (project.root / "CLAUDE.md").write_text("\n\n".join(topics))
    project.run("init", "--host", "claude-code", "--yes")
    project.run("split", "--yes")
    project.knowledge.context("anything at all", "s1")
    page.goto(f"{site}usage")
    expect(page.locator("#chart .share")).to_have_text(re.compile(r"\d+%"))
    page.locator("#chart .saved").click()
    expect(page.locator(".gain")).to_contain_text("Saved")
    for number in range(1, 20):
        (project.vault / f"topic-{number}.md").unlink(missing_ok=True)
    page.goto(f"{site}usage")
    expect(page.locator(".loss")).to_contain_text("Extra cost")
    expect(page.locator("#chart .saved")).to_have_count(0)


def test_memories_and_observations_are_found_promoted_and_forgotten(project, site, page):
    knowledge = project.knowledge
    knowledge.remember("Staging listens on port 8443.")
    knowledge.observe("The linker ran out of memory.", "s1", "failure")
    knowledge.observe("Caches are cleared with make fresh.", "s2")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{site}memory")
    expect(page.locator(".item")).to_have_count(3)
    page.get_by_role("searchbox").fill("linker")
    expect(page.locator(".item")).to_have_count(1)
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("#news")).to_contain_text("Forgotten")
    assert [each.session for each in knowledge.observations()] == ["s2"]
    for text, title in (("port 8443", "Staging"), ("make fresh", "Caches")):
        page.goto(f"{site}memory")
        page.locator(".item", has_text=text).get_by_text("Promote").click()
        page.get_by_label("Title").fill(title)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("h1")).to_have_text(title)
        assert text in (project.vault / f"{title.lower()}.md").read_text(encoding="utf-8")
    assert knowledge.memories() == []


def test_a_type_that_is_a_link_is_filtered_by_its_name(project, site, page):
    for name, kind in enumerate(("Books", '"[[Books]]"', '\n  - "[[Kinds/Books.md|Reading]]"', "[[Books]]", "Films")):
        project.write(f"n{name}.md", f"---\ntype: {kind}\n---\nText.\n")
    page.goto(site)
    expect(page.locator("#filters")).to_contain_text("books")
    expect(page.locator("#filters")).not_to_contain_text("[[")
    for asked in ("books", "[[Books]]"):
        page.goto(f"{site}?type={asked}")
        expect(page.locator("#results [data-step]")).to_have_count(4)


def test_the_audit_is_an_inbox(project, site, page):
    project.write("old.md", "---\nstale_after: 2020-01-01\n---\nThe old way.\n")
    project.write("build.md", "Run `scripts/build.sh` first.\n")
    project.write("../scripts/build.sh", "make all\n")
    project.commit()
    project.git("mv", "scripts/build.sh", "scripts/compile.sh")
    project.commit()
    page.goto(f"{site}audit")
    drifted, expired = (page.locator(".item", has=page.get_by_text(k, exact=True)) for k in ("drifted", "expired"))
    expect(drifted).to_contain_text(re.compile(r"build\.md:1.*scripts/compile\.sh", re.DOTALL))
    drifted.get_by_role("button", name="Dismiss").click()
    page.get_by_role("link", name="Dismissed").click()
    assert project.knowledge.note("build").warnings == ()
    page.get_by_role("button", name="Bring back").click()
    drifted.get_by_role("button", name="Still true").click()
    expect(page.locator("#news")).to_contain_text("Marked build as verified")
    expired.get_by_label("Check it again on").fill("2099-01-01")
    expired.get_by_role("button", name="Renew").click()
    expect(page.locator(".empty")).to_contain_text("Nothing to fix")
    assert project.knowledge.note("old").stale_after.startswith("2099")


@pytest.mark.parametrize(("path", "action"), [("audit", "Dismiss"), ("audit", "Renew"), ("memory", "Forget")])
def test_acting_far_down_a_list_keeps_the_place_and_the_keyboard(project, site, page, path, action):
    for number in range(60):
        if path == "audit":
            project.write(f"n{number}.md", f"---\nstale_after: 2020-01-01\n---\n{number}\n")
        else:
            project.knowledge.observe(f"Thing {number} happened.", "s1")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(site + path)
    page.get_by_text("Show more").click()
    items = page.locator(".item")
    expect(items).to_have_count(60)
    following = items.nth(56).inner_text()
    items.nth(55).get_by_role("button", name=action).press("Enter")
    expect(items).to_have_count(59)
    expect(page.locator(":focus")).to_have_text(following, use_inner_text=True)
    expect(page.locator("#news")).to_be_in_viewport()
    page.keyboard.type("kkj")
    expect(items.nth(54)).to_be_focused()
    page.keyboard.type("k" * 60 + "j")  # and never into the search box
    expect(items.nth(1)).to_be_focused()


def test_a_finding_opens_the_editor_at_its_line_and_a_slow_audit_keeps_the_news(project, site, page, monkeypatch):
    path = project.write("old.md", "---\ntitle: Old\nstale_after: 2020-01-01\n---\nThe old way.\n")
    page.goto(f"{site}audit")
    page.get_by_role("link", name="Edit").click()
    page.wait_for_url("**/edit?*")
    expect(page.locator(".editor .warning")).to_contain_text("2020-01-01")
    released, run = threading.Event(), runner.run
    monkeypatch.setattr(inbox, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(runner, "run", lambda *given, **named: released.wait(60) and run(*given, **named))
    page.keyboard.type("# ")
    page.keyboard.press("Control+s")
    expect(page.locator(".empty")).to_contain_text("Checking the notes")
    released.set()
    expect(page.locator(".empty")).to_contain_text("Nothing to fix")
    expect(page.locator("#news")).to_contain_text("Saved")
    assert "\n# stale_after" in path.read_text(encoding="utf-8")


def test_an_instruction_said_in_three_sessions_becomes_a_note_in_one_click(project, site, page):
    for session in ("s1", "s2", "s3"):
        project.knowledge.observe("Always use pnpm, never npm.", session, "prompt")
    page.goto(f"{site}audit")
    page.get_by_role("button", name="Save as a note").click()
    expect(page.locator("article")).to_contain_text("Always use pnpm, never npm.")


def test_each_page_of_an_empty_project_says_what_to_do(site, page):
    for path, advice in (
        ("", "cuecard init"),
        ("graph", "[[another-note]]"),
        ("sessions", "cuecard init"),
        ("memory", "cuecard remember"),
        ("audit", "Nothing to fix"),
        ("usage", "cuecard init"),
    ):
        page.goto(site + path)
        expect(page.locator(".empty")).to_contain_text(advice)
        assert "0 tokens" not in page.inner_text("main")


def test_no_page_is_wider_than_a_narrow_window(project, site, page):
    long = "w" * 150
    project.write(
        f"{long}.md", f"---\nid: a\ntitle: {long}\ntags: [{long}]\nstale_after: 2020-01-01\n---\n[[b]]\n\n    {long}"
    )
    project.write("b.md", "Text.")
    project.knowledge.observe(long, long, "command")
    project.knowledge.context(long, long)
    page.set_viewport_size({"width": 340, "height": 700})
    for path in (
        "",
        "note?id=a",
        "edit?id=a",
        "cues?id=a",
        "new",
        "graph?id=a",
        "sessions",
        f"session?id={long}",
        "memory",
        "audit",
        "usage",
    ):
        assert page.goto(site + path).ok
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 340, path


@pytest.mark.parametrize("system", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(site, page, system):
    def is_dark():
        return (
            int(page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")[4:].split(",")[0]) < 99
        )

    page.emulate_media(color_scheme=system)
    page.goto(site)
    assert is_dark() == (system == "dark")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert is_dark() != (system == "dark")


def test_forget_shows_what_will_go_with_it_and_then_what_went(project, site, page):
    project.write("office.md", "The rack is at 5 Marrowby Road.")
    project.knowledge.observe("Deploy to the quokka cluster at 5 Marrowby Road", "s1", "prompt")
    project.knowledge.observe("It is live in Oslo.", "s1", "answer")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{site}memory")
    page.locator(".item", has_text="quokka").get_by_role("button", name="Forget").click()
    expect(page.locator(".going")).to_contain_text("It is live in Oslo.")
    expect(page.locator(".kept")).to_contain_text("office holds some of it too")
    assert len(project.knowledge.observations()) == 2
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("#news")).to_contain_text("Forgotten, with the answer “It is live in Oslo.”")
    assert project.knowledge.observations() == []
