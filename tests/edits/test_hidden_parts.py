"""An agent is not shown a note's comments and inline data, so its edits must not lose or repeat them."""

import pytest

PICTURE = "![chart](data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB)"
BODY = f"## Ports\n\nUse 4100. %% ask  Ann %%\n\n<!--\nold: 4000\n-->\n\n{PICTURE}\n\nDone.\n"


@pytest.mark.parametrize("section", [None, "Ports"])
@pytest.mark.parametrize("change", [("Done", "Finished"), ("4100", "4200")])
def test_replacing_what_was_loaded_keeps_what_was_hidden(project, section, change):
    path, k = project.write("n.md", BODY), project.knowledge
    loaded = "\n".join(k.load("n").text.split("\n")[1:-1])
    k.edit("n", content=loaded.replace(*change), section=section)
    stored = path.read_text()
    assert [stored.count(part) for part in ("%% ask  Ann %%", "<!--\nold: 4000\n-->", PICTURE, change[1])] == [1] * 4
    assert "Ann" not in k.load("n").text


def test_replacing_what_was_shown_repeats_nothing(project):
    path, k = project.write("n.md", BODY), project.knowledge
    k.edit("n", content=k.note("n").body.replace("4100", "4200"))
    assert path.read_text() == BODY.replace("4100", "4200")


def test_a_description_is_not_taken_from_a_comment(project):
    saved = project.knowledge.save("Ports", "%% Ask Ann. Soon. %%\n\nUse 4100 <!-- not 4000. Ever --> here.")
    assert project.knowledge.note(saved.id).description == "Use 4100 here."
