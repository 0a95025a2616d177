"""The pages that change something, under the browser's habits: going back, restoring forms, double clicks."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def caching(chromium):
    """Playwright turns the back/forward cache off, which people's browsers have on."""

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    browser = chromium.browser_type.launch(
        executable_path=path,
        ignore_default_args=["--disable-back-forward-cache"],
        args=["--disable-gpu", "--disable-background-networking", "--disable-component-update"],
    )
    yield browser
    browser.close()


class Tab:
    """Driven by scripts and keys alone: Playwright's locators lose track of a page that comes from the cache."""

    def __init__(self, page, cached):
        self.page, self.cached, self.warnings = page, cached, []
        self._session = page.context.new_cdp_session(page)
        self._session.send("Page.enable")
        page.add_init_script("addEventListener('pageshow', (event) => (window.fromCache = event.persisted))")
        page.on("dialog", lambda dialog: (self.warnings.append(dialog.type), dialog.accept()))

    def run(self, script):
        given = {"expression": script, "userGesture": True}
        return self._session.send("Runtime.evaluate", given)["result"].get("value")

    def until(self, script):
        for _ in range(1000):
            try:
                if self.run(f"window.fromCache !== undefined && {script}"):
                    return
            except Exception:  # noqa: BLE001 - between two pages
                pass
            self.page.wait_for_timeout(20)
        pytest.fail(f"{script}\n{self.run('document.body.innerText')}")

    def says(self, text):
        self.until(f"document.body.innerText.includes({text!r})")

    def type(self, text):
        self.run("{ const box = document.querySelector('textarea'); box.focus(); box.selectionStart = 1e9 }")
        self._session.send("Input.insertText", {"text": text})

    def fill(self, **values):
        for name, value in values.items():
            self.run(f"document.querySelector('form.editor').elements.{name}.value = {value!r}")

    def press(self, label):
        self.run(f"[...document.querySelectorAll('main :is(a, button)')].find(e => e.innerText == {label!r}).click()")

    def back(self):
        self.run("setTimeout(() => history.back())")  # or the page may leave before the script has answered
        self.until("!!document.querySelector('textarea')")
        # Whether Chromium caches a form with a trial depends on whether that has sent a request yet.
        assert self.run("window.fromCache") == self.cached or self.run("!!document.getElementById('trial')")


@pytest.fixture(params=["cached", "fetched again"])
def tab(request, chromium):
    cached = request.param == "cached"
    with (request.getfixturevalue("caching") if cached else chromium).new_context() as context:
        yield Tab(context.new_page(), cached)


def edit_and_save(tab, site):
    tab.page.goto(f"{site}edit?id=a")
    tab.type("One.\n")
    tab.press("Save")
    tab.says("Saved.")


def test_going_back_does_not_overwrite_a_later_change(project, site, tab):
    path = project.write("a.md", "First.\n")
    edit_and_save(tab, site)
    path.write_bytes(theirs := b"First.\nOne.\nTheirs.\n")
    tab.back()
    tab.type("Two.\n")
    tab.press("Save")
    tab.says("has changed since you opened it")
    assert path.read_bytes() == theirs
    tab.type("Theirs.\n")
    tab.press("Save")
    tab.says("Saved.")
    assert path.read_bytes() == b"First.\nOne.\nTwo.\nTheirs.\n"


def test_a_page_that_is_gone_back_to_saves_again_and_warns_of_unsaved_text(project, site, tab):
    path = project.write("a.md", "---\ngenerated: {by: tool/1, at: 2020-01-01T00:00:00Z}\n---\nFirst.\n")
    edit_and_save(tab, site)
    tab.back()
    tab.type("Two.\n")
    tab.press("Save")
    tab.says("Saved.")
    assert re.fullmatch(r"---\ngenerated: {by: human:.*, at: (?!2020).*}\n---\nFirst.\nOne.\nTwo.\n", path.read_text())
    assert tab.warnings == []
    tab.back()
    tab.type("Three.\n")
    tab.press("Cancel")
    tab.until("!document.querySelector('textarea')")
    assert tab.warnings == ["beforeunload"]
    tab.back()
    assert tab.run("document.querySelector('textarea').value").endswith("Two.\nThree.\n")


def write_new_note(tab, site):
    tab.page.goto(f"{site}new")
    tab.fill(title="Deploys", keywords="rollout")
    tab.press("A command")
    tab.run("document.activeElement.value = 'git push --force*'")
    tab.type("We deploy on Tuesdays.")
    tab.press("Save")
    tab.says("Saved as")


def test_a_new_note_that_is_gone_back_to_is_saved_into_the_same_file(project, site, tab):
    write_new_note(tab, site)
    path = project.vault / "deploys.md"
    path.write_bytes(path.read_bytes().replace(b"tags: []", b"tags: [theirs]"))
    for more, fields in ((" Never at night.", {"title": "Deploy days", "tags": "ops"}), ("", {}), (" Ask first.", {})):
        tab.back()
        tab.type(more)
        tab.fill(keywords="release", **fields)
        tab.press("Save")
        tab.says("Saved as")
    [note] = map(project.knowledge.note, (each.id for each in project.knowledge.notes()))
    assert (note.path, note.title, note.tags) == (path, "Deploy days", ("theirs", "ops"))
    assert note.body.strip() == "We deploy on Tuesdays. Never at night. Ask first."
    assert [path.read_text().count(each) for each in ("git push --force*", "release", "rollout")] == [1, 1, 0]


def test_a_new_note_that_was_saved_untouched_is_filled_in_on_going_back(project, site, tab):
    tab.page.goto(f"{site}new?title=Deploys")
    tab.press("Save")
    tab.says("Saved as")
    tab.back()
    tab.type("On Tuesdays.")
    tab.press("Save")
    tab.says("Saved as")
    assert [project.knowledge.note(each.id).body.strip() for each in project.knowledge.notes()] == ["On Tuesdays."]


@pytest.mark.parametrize("cause", ["another subject", "changed", "moved"])
def test_a_new_note_that_is_gone_back_to_overwrites_nothing_unasked(project, site, tab, cause):
    write_new_note(tab, site)
    path = project.vault / "deploys.md"
    if cause == "changed":
        path.write_bytes(path.read_bytes() + b"Theirs.\n")
    path = path.rename(path.with_name("shipping.md")) if cause == "moved" else path
    before = path.read_bytes()
    tab.back()
    tab.fill(text="Backups run hourly.", title="Backups" if cause == "another subject" else "Deploys")
    tab.press("Save")
    tab.says("Not saved")
    tab.press("Save as another note")
    tab.says("Saved as")
    [other] = (each for each in project.vault.glob("*.md") if b"---\n\nBackups run hourly." in each.read_bytes())
    assert path.read_bytes() == before
    assert [each in other.read_text() for each in ("git push --force*", "rollout")] == [True, True]


def test_a_refused_promotion_can_be_gone_back_to_and_saved(project, site, tab):
    project.knowledge.save("Staging listens on port 8443", "Staging listens on port 8443.")
    tab.page.goto(f"{site}promote?id={project.knowledge.remember('Staging listens on port 8443.').id}")
    tab.press("Save")
    tab.says("already says this")
    tab.run("history.back()")
    tab.until("!document.querySelector('form [role=alert]')")
    tab.type(" Production has 9000 behind the proxy.")
    tab.press("Save")
    tab.says("Saved as a project note")


@pytest.mark.parametrize("theirs", [b"First.\nTheirs.\n", None], ids=["changed", "deleted"])
def test_a_refused_form_can_be_left_and_gone_back_to(project, site, tab, theirs):
    path = project.write("a.md", "First.\n")
    tab.page.goto(f"{site}edit?id=a")
    path.write_bytes(theirs) if theirs else path.unlink()
    tab.type("Mine.\n")
    tab.press("Save")
    tab.says("Not saved")
    tab.type("Theirs.\n")
    tab.press("Cancel")
    tab.until("!document.querySelector('textarea')")
    tab.run("setTimeout(() => history.back())")
    tab.until("document.querySelector('textarea')?.value == 'First.\\nMine.\\nTheirs.\\n'")
    path.write_bytes(theirs or b"First.\n")
    tab.press("Save")
    tab.says("Saved.")
    assert path.read_bytes() == b"First.\nMine.\nTheirs.\n"


def save(page, text):
    page.get_by_role("textbox").evaluate("(box, text) => (box.value = text)", text)  # `fill` is slow on many lines
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()


def test_a_save_never_reaches_another_note_that_the_name_has_come_to_mean(project, site, page):
    opened, other = project.write("onboard.md", "Same.\n"), project.write("team/onboard.md", "Same.\n")
    page.goto(f"{site}edit?id=onboard")
    opened.rename(moved := opened.with_name("welcome.md"))
    save(page, "Mine.\n")
    expect(page.locator("form [role=alert]")).to_contain_text("moved or deleted")
    expect(page.get_by_role("textbox")).to_have_value("Mine.\n")
    moved.rename(opened)
    save(page, "Mine.\n")
    assert (opened.read_bytes(), other.read_bytes()) == (b"Mine.\n", b"Same.\n")


def test_a_conflict_is_shown_whole_and_save_works_once_all_of_it_is_merged(project, site, page):
    path = project.write("a.md", "Port 80.\nObsolete.\n")
    page.goto(f"{site}edit?id=a")
    added = "".join(f"Their line {number}.\n" for number in range(600))
    path.write_text(theirs := f"Port 81.\n{added}")
    for unmerged in (
        "Port 80, with TLS.\nObsolete.\n",
        f"Port 80, with TLS.\n{added}",
        f"Port 81, with TLS.\nObsolete.\n{added}",
        f"Port 81, with TLS.\n{added.replace('Their line 7.', '')}",
    ):
        save(page, unmerged)
        assert path.read_text() == theirs
        assert ("-Their line 599." in page.locator(".difference").text_content()) == ("599" not in unmerged)
    save(page, merged := f"{added}Port 81, with TLS.\n")
    assert path.read_text() == merged


def test_a_second_save_does_not_undo_a_change_of_layout_or_order(project, site, page):
    base = "- a\n- b\n- c\n\nOne.\nTwo.\n"
    for old, new in (("- b", "  - b"), ("- a\n- b\n- c", "- c\n- a\n- b"), ("One.\n", "One.\n\n"), ("One.", "One.  ")):
        path = project.write("a.md", base)
        page.goto(f"{site}edit?id=a")
        path.write_text(theirs := base.replace(old, new))
        for unmerged in (f"{base}Mine.\n", f"{base}Mine, again.\n"):
            save(page, unmerged)
            assert path.read_text() == theirs
        save(page, f"{theirs}Mine.\n")
        assert path.read_text() == f"{theirs}Mine.\n"


def test_the_editor_refuses_an_id_that_another_note_has(project, site, page):
    project.write("b.md", "Other.\n")
    path = project.write("a.md", "Mine.\n")
    page.goto(f"{site}edit?id=a")
    save(page, "---\nid: b\n---\nMine.\n")
    expect(page.locator("form [role=alert]")).to_contain_text("b.md has it already")
    assert path.read_bytes() == b"Mine.\n"
    save(page, "---\nid: c\n---\nMine.\n")
    assert project.knowledge.note("c").path == path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_edits_among_repeated_lines_leave_every_line_its_own_end(project, site, page, encoding):
    for count in (12, 400):
        lines = [("Café", "")[number % 2] for number in range(count)]
        ends = [("\r\n", "\n", "\r\n", "\r\n", "\n")[number % 5] for number in range(count)]
        path = project.write("a.md", "".join(map(str.__add__, lines, ends)).encode(encoding))
        page.goto(f"{site}edit?id=a")
        for number in (0, 3, 4, count - 2):
            lines[number] = f"Changed {number}"
        save(page, "".join(f"{line}\n" for line in lines))
        assert path.read_bytes() == "".join(map(str.__add__, lines, ends)).encode(encoding)


def expired(project, name, text="Text."):
    return project.write(f"{name}.md", f"---\nstale_after: 2020-01-01\n---\n{text} {name}\n")


def test_renewing_leaves_drift_to_be_answered(project, site, page):
    expired(project, "build", "Run `scripts/build.sh` first.")
    project.write("../scripts/build.sh", "make all\n")
    project.commit()
    project.git("mv", "scripts/build.sh", "scripts/compile.sh")
    project.commit()
    page.goto(f"{site}audit")
    page.get_by_role("button", name="Renew").click()
    expect(page.locator(".item .badge")).to_have_text(["drifted"])
    assert [warning.partition(":")[0] for warning in project.knowledge.note("build").warnings] == ["drifted"]


def test_still_true_settles_only_drift_that_was_listed(project, site, page):
    path = project.write("build.md", "Run `scripts/build.sh`, then `scripts/ship.sh`.\n")
    for name in ("build", "ship"):
        project.write(f"../scripts/{name}.sh", f"make {name}\n")
    project.commit()
    for name in ("build", "ship"):
        page.goto(f"{site}audit")
        expect(page.locator(".item")).to_have_count(int(name == "ship"))
        project.git("rm", f"scripts/{name}.sh")
        project.commit()
    page.get_by_role("button", name="Still true").click()
    expect(page.locator(".item")).to_have_count(2)
    assert "verified" not in path.read_text()
    page.get_by_role("button", name="Still true").first.click()
    expect(page.locator("#news")).to_contain_text("settles 2 findings")


@pytest.mark.parametrize("action", ["Dismiss", "Renew"])
def test_a_double_click_acts_once_though_the_next_finding_has_moved_under_it(project, site, page, action):
    for name in "abcd":
        expired(project, name)
    page.goto(f"{site}audit")
    button = page.get_by_role("button", name=action).first
    button.dblclick()
    expect(page.locator(".item")).to_have_count(3)
    button.click()
    expect(page.locator(".item")).to_have_count(2)
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.goto(f"{site}audit")
    expect(page.locator(".item")).to_have_count(2)
    stamps = [note.path.read_text().count("by:") for note in project.knowledge.notes()]
    assert sorted(stamps) == ([0, 0, 1, 1] if action == "Renew" else [0, 0, 0, 0])


def test_a_request_that_arrives_twice_stamps_once(project, site, page):
    path = expired(project, "a")
    page.goto(f"{site}audit")
    form = {"id": page.locator("[name=id]").input_value(), "action": "renew", "stale_after": "2099-01-01"}
    request = Request(f"{site}audit", urlencode(form).encode(), {"Origin": site.rsplit("/", 2)[0]})
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: urlopen(request).status, range(3))) == [200] * 3
    assert path.read_text().count("by:") == 1
