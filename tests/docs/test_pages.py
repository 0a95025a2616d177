"""What the pages say of the code and of each other."""

import os
import re
import runpy
from urllib.parse import unquote

import click
import pytest
from support import manual
from support.manual import CHECKOUT, PAGES

from cuecard.doors.cli.main import cuecard

WRITTEN = [name for name in PAGES if name != "docs/reference.md"]
ABOUT_OTHER_PROGRAMS = {"CONTRIBUTING.md", "docs/benchmarks.md", "docs/guards.md", "docs/install.md", "docs/search.md"}


def test_the_reference_is_current():
    generated = runpy.run_path(str(CHECKOUT / "docs/make_reference.py"))["page"]()
    stored = (CHECKOUT / "docs/reference.md").read_text(encoding="utf-8")
    assert stored.splitlines() == generated.splitlines(), "Run `python docs/make_reference.py`."


def test_the_readme_lists_every_page():
    assert set(PAGES) - set(manual.read("README.md").links) == {"README.md"}


def test_the_architecture_names_every_package_and_no_other():
    packages = {f"{path.parent.name}/" for path in CHECKOUT.glob("src/cuecard/*/__init__.py")}
    assert {span for span in manual.read("docs/architecture.md").spans if re.fullmatch(r"\w+/", span)} == packages


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_a_file_and_a_heading(name):
    broken = []
    for link in manual.read(name).links:
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = os.path.normpath(CHECKOUT / name / ".." / path) if path else CHECKOUT / name
            if not os.path.exists(target) or (anchor and anchor not in manual.read(target).anchors):
                broken.append(link)
    assert not broken


def options(command):
    own = command.get_params(click.Context(command))
    return {name: each for each in own for name in (*each.opts, *each.secondary_opts) if name.startswith("-")}


def below(command):
    context = click.Context(command)
    names = command.list_commands(context) if isinstance(command, click.Group) else ()
    return {name: command.get_command(context, name) for name in names}


def every_flag(command=cuecard):
    return set(options(command)).union(*map(every_flag, below(command).values()))


def unknown_word(line):
    """The first command, flag or choice after `cuecard` that does not exist. Capitals stand for anything."""
    command, words = cuecard, iter(re.sub(r""""[^"]*"|'[^']*'""", "TEXT", re.sub(r"[][]", "", line)).split())
    for word in words:
        if re.match(r"--?[a-z]", word):
            if (option := options(command).get(word)) is None:
                return word
            value = "" if option.is_flag else next(words, "")
            if value.islower() and value not in getattr(option.type, "choices", [value]):
                return value
        elif isinstance(command, click.Group) and word.islower() and not (command := below(command).get(word)):
            return word
    return None


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("serch x", "serch"),
        ("team token mint", "mint"),
        ("search x --limt 3", "--limt"),
        ("init --host emacs", "emacs"),
        ("why NOTE '--a b' [--session ID]", None),
    ],
)
def test_a_slip_in_a_command_line_is_seen(line, word):
    assert unknown_word(line) == word


@pytest.mark.parametrize("name", WRITTEN)
def test_commands_and_flags_exist_whether_or_not_they_are_run(name):
    page, commands = manual.read(name), "|".join(below(cuecard))
    texts = (*page.spans, *(step for example in page.examples for step in example.steps()))
    opening = rf"(?:^|bin/|=\S+ |\$\(|exec cuecard )cuecard |^(?=(?:{commands})(?: [a-z]+)* --)"
    lines = [found[1] for text in texts if (found := re.search(rf"(?:{opening})([^|)]*)", text))]
    assert [(line, unknown_word(line)) for line in lines if unknown_word(line)] == []
    if name not in ABOUT_OTHER_PROGRAMS:
        assert {span.split()[0] for span in page.spans if re.match("--[a-z]", span)} - every_flag() == set()


def test_most_examples_that_name_cuecard_are_run():
    steps = [(example, step) for name in PAGES for example in manual.read(name).examples for step in example.steps()]
    ran = [example.runs(step) for example, step in steps if re.match(r"(\S+=\S+ )*(\S*/)?cuecard ", step)]
    assert sum(ran) > 0.9 * len(ran)
