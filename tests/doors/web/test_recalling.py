from urllib.parse import urlencode

from support.pages import ask


def test_the_memory_page_takes_the_last_word_as_begun_and_a_whole_word_first(project, site):
    knowledge = project.knowledge
    knowledge.remember("Our handbook lives in Obsidian.")
    for text in ("The Kubernetes upgrade went well", "The cargo build is slow", "The car was late", "Überweisung ok"):
        knowledge.observe(text)

    def shown(typed):
        page = ask(f"{site}memory?{urlencode({'q': typed})}").text
        return sorted(
            (each for each in ("handbook", "went well", "is slow", "was late", " ok<") if each in page), key=page.index
        )

    assert shown("obsid") == ["handbook"]
    assert shown("ku") == shown("upgrade kuberne") == ["went well"]
    assert shown("car") == ["was late", "is slow"]
    assert shown("überw") == [" ok<"]
    assert shown("bernetes") == shown("100%") == []
