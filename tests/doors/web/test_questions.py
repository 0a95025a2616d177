from playwright.sync_api import expect


def test_the_inbox_asks_three_questions_and_dismissing_one_brings_the_next(project, site, page):
    for name, port in (("Gitea", 3000), ("Jellyfin", 8096), ("Keycloak", 8180), ("Grafana", 3100)):
        project.write(f"{name}-a.md", f"{name}: {port}.")
        project.write(f"{name}-b.md", f"Use {port + 1} for {name}.")
    page.goto(f"{site}audit")
    questions = page.locator(".item .text")
    expect(questions).to_have_count(3, timeout=60_000)
    first, *others = questions.all_inner_texts()
    page.get_by_role("button", name="Dismiss").first.click()
    expect(questions.first).to_have_text(others[0])
    expect(questions).to_have_count(3)
    assert first not in questions.all_inner_texts()
