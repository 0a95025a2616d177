"""`init` says what will be recorded, where, and how to stop it."""

import json

import pytest

from cuecard.system import config, places

SAID = ("records your agent's sessions", "prompts, answers, command lines", "no web or MCP", "cuecard capture off")


@pytest.mark.parametrize("form", [(), ("--shared",), ("--user",)])
@pytest.mark.parametrize("mode", [("--yes",), ("--dry-run",), ("--yes", "--json")])
def test_in_every_form_and_mode(desk, form, mode):
    said = desk.succeed("init", *form, *mode)
    said = "\n".join(json.loads(said)["remarks"]) if "--json" in mode else said
    assert all(words in said for words in (*SAID, places.data_dir(), str(config.user_file())))


def test_before_the_user_is_asked(desk):
    before_question, _, after = desk.succeed("init", typed="n\n").partition("Make these changes?")
    assert all(words in before_question for words in SAID)
    assert "Nothing was changed" in after


def test_it_does_not_claim_to_record_when_that_is_off(desk):
    desk.write(config.user_file(), "capture = false")
    assert "Recording is off in the settings" in desk.init()
    assert "records" not in desk.uninstall()
