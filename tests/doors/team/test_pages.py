from playwright.sync_api import expect
from support.servers import examples


def test_a_browser_signs_in_reads_and_is_out_once_its_token_is_revoked(server, page):
    server.push("eng", examples("engineering"))
    server.push("web", {"x.md": "# <script>alert(1)</script>\n\nSee [[team:eng/backups]]."})

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()

    page.goto(server.url)
    sign_in("wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown, expired or revoked")
    sign_in(token := server.token())
    expect(page.locator(".hit")).to_have_count(9)
    assert page.evaluate("document.cookie") == "" and token not in page.url

    page.goto(f"{server.url}/ui/?q=restore+a+snapshot+backup&space=eng")
    page.locator(".hit h2 a").first.click()
    for text in ("git.test/eng", "c0ffee", "alert(1)"):  # the last is a backlink from another space
        expect(page.locator("main")).to_contain_text(text)
    page.goto(f"{server.url}/ui/graph")
    expect(page.locator("main")).to_contain_text("Backups")

    page.get_by_role("button", name="Sign out").click()
    sign_in(token)
    expect(page.locator(".hit")).to_have_count(9)
    server.sql("DELETE FROM tokens")
    page.reload()
    expect(page.get_by_label("Token")).to_be_visible()


def test_another_site_cannot_sign_a_browser_in_and_https_makes_the_cookie_secure(server):
    form = {"token": server.token()}
    for headers in ({"Origin": "https://other.test"}, {"Sec-Fetch-Site": "cross-site"}):
        assert server.request("POST", "/ui/sign-in", data=form, headers=headers).status_code == 403
    own = {"Origin": "https://team.test", "Sec-Fetch-Site": "same-origin"}
    assert "Secure" in server.request("POST", "/ui/sign-in", data=form, headers=own).headers["set-cookie"]
