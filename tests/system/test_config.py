import os

import pytest

from cuecard import CuecardError
from cuecard.system import config

PROJECT_FILE = "../.cuecard/config.toml"


def load(project):
    return config.load(project.root, os.environ)


def test_variables_win_over_the_project_and_the_project_over_the_user(project, monkeypatch):
    project.write(config.user_file(), "max_notes = 1\nmax_tokens = 1\nsession_tokens = 1")
    project.write(PROJECT_FILE, "max_notes = 2\nmax_tokens = 2")
    monkeypatch.setenv("CUECARD_MAX_NOTES", "3")
    assert load(project).settings == config.Settings(max_notes=3, max_tokens=2, session_tokens=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_settings_read_the_same_however_they_were_saved(project, encoding, line_end):
    project.write(PROJECT_FILE, f"Max-Notes = '5'{line_end}vaults = 'café, docs'{line_end}".encode(encoding))
    assert load(project).settings == config.Settings(max_notes=5, vaults=("café", "docs"))


def test_a_project_cannot_choose_the_model_or_the_daemons_life(project):
    project.write(PROJECT_FILE, "model = 'someone/else'\nidle_seconds = 1")
    assert load(project).settings == config.Settings()
    assert ["a project cannot set" in notice for notice in project.knowledge.search("x").notices] == [True, True]


def test_an_unknown_key_warns_with_the_nearest_one(project):
    project.write(PROJECT_FILE, "max_note = 5\nmax_tokens = 9")
    loaded = load(project)
    assert loaded.settings.max_tokens == 9
    assert "Did you mean `max_notes`?" in loaded.warnings[0]


BAD = {
    "syntax": ("\nmax_notes: 5", "line 2"),
    "negative": ("max_notes = -1", "whole number"),
    "boolean": ("max_notes = true", "whole number"),
    "fraction": ("max_notes = 1.5", "whole number"),
    "huge": ("max_notes = " + "9" * 5000, "not valid TOML"),
    "huge in hex": ("max_notes = 0x" + "f" * 5000, "whole number"),
    "not folders": ("vaults = [1]", "a list, as in"),
    "many folders": (f"vaults = {list(map(str, range(101)))}", "length <= 100"),
    "zero byte": ('folder = "a\\u0000"', "text in quotes"),
    "long value": (f"max_notes = '{'x' * 9000}'", "whole number"),
    "nested": ("a = " + "[" * 9000, "not valid TOML"),
    "dotted": ("a." * 100_000 + "a = 1", "dots"),
    "large": ("#" * 300_000, "larger than"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_is_refused_in_one_line_that_names_it(project, kind):
    text, cause = BAD[kind]
    path = project.write(PROJECT_FILE, text)
    with pytest.raises(CuecardError, match=cause) as raised:
        load(project)
    (line,) = str(raised.value).removeprefix(f"{path}: ").splitlines()
    assert str(path) in str(raised.value)
    assert len(line) < 300


def test_a_bad_variable_is_wrong_use(project):
    assert "CUECARD_MAX_TOKENS" in project.run("list", status=2, CUECARD_MAX_TOKENS="lots").stderr


@pytest.mark.skipif(os.name == "nt", reason="making a symlink takes a privilege")
@pytest.mark.parametrize(("target", "cause"), [("../../other.toml", "outside the project"), ("config.toml", "be read")])
def test_settings_that_link_out_of_the_project_or_in_a_loop_are_refused(project, target, cause):
    project.write("../../other.toml", "max_notes = 1")
    (project.root / ".cuecard").mkdir()
    (project.root / config.PROJECT_FILE).symlink_to(target)
    with pytest.raises(CuecardError, match=cause):
        load(project)
