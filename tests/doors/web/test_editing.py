import codecs

import pytest
from playwright.sync_api import expect
from support.browser import served

TEXT = "---\n# why\ntitle:   'Café'\nodd: [no,  1.10]\n---\n\nThe port is 80.  \n\n\tLast"
SAVED_AS = {
    "crlf-bom": codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": TEXT.encode("cp1252"),
    "old-mac": TEXT.replace("\n", "\r").encode(),
    "mixed": ("\n\n" + "A é é é\r\nB\n" * 9).encode() + b"The \x93port\x94 is 80.\r\nCD\re\xcc\x81\n\x1a",
}


def save(page, change):
    box = page.get_by_role("textbox")
    box.fill(change(box.input_value()))
    page.get_by_role("button", name="Save").click()


def test_only_the_changed_bytes_change_however_the_file_was_saved(project, site, page):
    for name, data in SAVED_AS.items():
        path, encoding = project.write(f"{name}.md", data), "utf-16-le" if name == "utf-16" else "ascii"
        page.goto(f"{site}edit?id={name}")
        save(page, lambda text: text.replace("is 80", "is 8443"))
        expect(page.locator(".prose")).to_contain_text("is 8443")
        assert path.read_bytes() == data.replace("is 80".encode(encoding), "is 8443".encode(encoding)), name


def test_new_lines_get_the_files_line_ends_and_new_secrets_are_masked(project, site, page):
    old = b"One\r\npassword = Xk29fj4Lq8zP\r\n"
    path = project.write("a.md", old)
    page.goto(f"{site}note?id=a")
    page.keyboard.press("e")
    box = page.get_by_label("The note's Markdown")
    page.wait_for_url("**/edit?id=a")
    box.fill(f"{box.input_value()}Two\napi_key = Zr81mw7Tb3nQx\n")
    box.press("Control+Enter")
    expect(page.locator("#news")).to_contain_text("Masked 1 secret")
    assert path.read_bytes().startswith(old + b"Two\r\napi_key = ")
    assert b"Zr81" not in path.read_bytes()


def test_a_newer_version_is_not_overwritten_until_it_was_shown_and_the_user_insists(project, site, page):
    path = project.write("a.md", "First.\n")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{site}edit?id=a")
    path.write_bytes(b"Theirs.\n")
    for typed in ("Mine </textarea>.\n", "Mine again.\n"):
        save(page, lambda _, typed=typed: typed)
        expect(page.locator(".difference")).to_contain_text(f"-Theirs.+{typed.strip()}")
        expect(page.get_by_role("textbox")).to_have_value(typed)
        assert path.read_bytes() == b"Theirs.\n"
    path.write_bytes(b"Newer still.\n")
    page.get_by_text("Replace it with my text").click()
    expect(page.locator(".difference")).to_contain_text("-Newer still.")
    page.get_by_text("Replace it with my text").click()
    expect(page.locator("#news")).to_contain_text("Saved")
    assert path.read_bytes() == b"Mine again.\n"


@pytest.mark.parametrize(
    ("typed", "said"),
    [("Café 日本\n", "Windows-1252"), ("---\ntags: [a\n---\nCafé\n", "frontmatter"), (" \n", "erase the whole note")],
)
def test_a_refused_save_keeps_the_file_and_the_typing(project, site, page, typed, said):
    path = project.write("a.md", "Café\n".encode("cp1252"))
    page.goto(f"{site}edit?id=a")
    save(page, lambda _: typed)
    expect(page.locator("form [role=alert]")).to_contain_text(said)
    expect(page.get_by_role("textbox")).to_have_value(typed)
    assert path.read_bytes() == b"Caf\xe9\n"


def test_a_slip_at_a_fence_does_not_turn_a_guard_into_text(project, site, page):
    front = '---\ntitle: No force\nguards:\n  - command: "git push --force*"\n---\n'
    path = project.write("a.md", f"{front}Use revert.\n")
    page.goto(f"{site}edit?id=a")
    form = {"id": "a", "revision": page.locator("[name=revision]").input_value()}

    def post(text):
        return page.request.post(f"{site}edit", form=form | {"text": text}, headers={"Origin": site.rsplit("/", 2)[0]})

    for slipped in (f"x{front}", front[1:], front[4:], f"Text.\n{front}", front.replace("guards", "---\nguards")):
        assert "would break the frontmatter" in post(f"{slipped}Use revert.\n").text(), slipped
    page.keyboard.type("Always. ")
    page.keyboard.press("Control+s")
    expect(page.locator(".prose")).to_have_text("Always. Use revert.")
    form["revision"] = project.knowledge.note("a").revision
    assert post("On purpose.\n\n---\n\nNo frontmatter.\n").ok
    assert path.read_text(encoding="utf-8").startswith("On purpose.")


def test_typing_outlives_the_note_and_the_server(project, page, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    path = project.write("a.md", "First.\n")
    with served(project.root) as site:
        page.goto(f"{site}edit?id=a")
        path.unlink()
        save(page, lambda _: "Mine.")
        expect(page.locator("form [role=alert]")).to_contain_text("No note is called")
    save(page, lambda text: f"{text} More.")
    expect(page.locator("#offline")).to_be_visible()
    expect(page.get_by_role("textbox")).to_have_value("Mine. More.")
