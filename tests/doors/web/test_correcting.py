"""The timeline shows near misses and days, and puts a moment right."""

import re
from contextlib import closing
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect
from support.session import Session

from cuecard.delivery.ledger import Ledger
from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.results import Decision, Record
from cuecard.system.project import Project

FERNS = "Water the ferns at dusk."


@pytest.fixture
def desk(project, site):
    project.write("shop.md", "The shop sells garden tools. " * 100)
    project.write("garden.md", f"# Garden\n\n{FERNS}\n")
    project.write("sql.md", "---\npaths: ['*.sql']\n---\n# Migrations\n\nUse revert.\n")
    with closing(Workspaces(resident=True)) as desk:
        yield desk


def fetched(site, path, form=None, **query):
    request = Request(f"{site}{path}?{urlencode(query)}", form and urlencode(form).encode())
    request.add_header("Origin", "/".join(site.split("/")[:3]))
    try:
        with urlopen(request) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


def read(session, name):
    return session.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(session.project.root / name)})


@pytest.mark.slow
def test_a_miss_and_noise_are_put_right_from_the_timeline(project, site, desk, page):
    session = Session(desk, project, "s1")
    session.prompt("Tidy up")
    session.run("make greenhouse")
    read(session, "fixtures/a.sql")
    page.goto(f"{site}session?id=s1")
    page.get_by_text("1 tool call brought nothing").click()
    page.locator(".quiet-calls").get_by_role("link").click()
    page.get_by_label("Which note?").fill("ferns")
    expect(page.locator("#results li")).to_have_count(1)
    page.get_by_role("link", name="Garden").click()
    expect(page.locator("#case")).to_contain_text(re.compile(r"Run make greenhouse.*It does not come", re.DOTALL))
    expect(page.locator(".remedy").first).to_contain_text(re.compile(r"now comes\s*garden.*\+\d+ tokens", re.DOTALL))
    page.get_by_role("button", name="Save").first.click()
    expect(page.locator("#news")).to_contain_text("keeps checking it")
    page.locator(".event", has_text="Read fixtures/a.sql").get_by_role("link", name="This was noise").click()
    page.locator(".remedy", has_text="only reads fixtures/*.sql").get_by_role("button").click()
    page.get_by_role("link", name="Corrections").click()
    expect(page.locator(".item .badge")).to_have_text(["holds", "holds"])
    later = Session(desk, project, "s2")
    assert FERNS in later.run("make greenhouse") + later.hook(
        "PreToolUse", tool_name="Bash", tool_input={"command": "make greenhouse"}
    )
    assert not read(later, "fixtures/b.sql") and "Use revert." in read(later, "db/a.sql")


def test_a_form_acts_once_keeps_its_page_on_an_error_and_shows_text_as_text(project, site, desk):
    Session(desk, project, "s1").prompt("Open the <b>greenhouse</b>")
    case = {"session": "s1", "at": project.knowledge.ledger()[-1].at, "note": "garden"}
    status, text = fetched(site, "correct", **case, kind="read", text="<i>/a.txt")
    assert status == 200 and "&lt;i&gt;/*.txt" in text and "<i>" not in text
    status, text = fetched(site, "correct", {**case, "remedy": "cue keywords moss"})
    assert status == 400 and "Nothing was saved" in text and "&lt;b&gt;greenhouse" in text
    said = [fetched(site, "correct", {**case, "remedy": "private-cue keywords greenhouse"})[1] for _ in range(2)]
    assert "keeps checking" in said[0] and "already" in said[1]
    [id] = re.findall(r'name="id" value="(\w+)"', fetched(site, "corrections")[1])
    assert "No corrections yet" in fetched(site, "corrections", {"id": id})[1]
    assert fetched(site, "correct", **case | {"note": "none"})[0] == 400
    assert fetched(site, "correct", **case | {"at": "never"})[0] == 404


def test_only_near_misses_are_held_back_and_only_a_session_of_days_has_dates(project, site):
    def held(title, *causes, **features):
        return Decision(title, title, "withheld", "why", causes=causes, features=features)

    near = (held("Near", "under_bar", evidence=0.3, bar=0.4), held("Close", "rule_under", margin=-0.4))
    far = (
        held("Far", "under_bar", evidence=0.1, bar=0.4),
        held("Far", "rule_under", margin=-3),
        held("Far", "rule_out"),
    )
    decisions = (*far, *near, held("Muted", "muted", "keyword"))
    own = Project.around(project.root)
    with closing(Ledger(own.data_dir / "ledger.sqlite", own.make_data_dir)) as ledger:
        for session, day, minute in (("long", 3, 0), ("long", 3, 1), ("long", 5, 0), ("short", 6, 0), ("short", 6, 1)):
            at = f"2026-03-0{day}T12:0{minute}:00.000+00:00"
            ledger.log.restore([Record(at, session, "", "prompt", "Go on", 0, decisions, "", ())])
    long, short = (fetched(site, "session", id=name)[1] for name in ("long", "short"))
    assert "3 held back. The closest, Near" in short and "Far" not in short
    assert (long.count('class="day"'), short.count('class="day"')) == (2, 0)
