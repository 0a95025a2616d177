"""Adding, pinning, updating and removing shared vaults, with real repositories."""

import http.server
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest
from support.project import Project

from cuecard import CuecardError
from cuecard.system import config, places

pytestmark = pytest.mark.usefixtures("keywords_only")
SETTINGS = "../.cuecard/config.toml"


def ids(project):
    return sorted(note.id for note in project.knowledge.notes())


def test_a_repository_is_read_offline_and_changes_only_at_a_sync(project, company, vault, tmp_path):
    assert vault("add", company.url)["notes"] == 1
    [hit] = project.knowledge.search("backoff")
    assert (hit.id, hit.scope) == ("retries", "shared")
    assert project.git("status", "--porcelain", "-uall") == "?? .cuecard/config.toml\n"
    (company.vault / "retries.md").unlink()
    company.write("timeouts.md", "---\ntags: [a\n---\nTime out after five seconds.")
    company.commit()
    assert ids(project) == ["retries"]
    vault("sync")
    assert ids(project) == ["timeouts"]
    assert hit.path.exists()  # for a reader who was in the middle of it

    company.root.rename(tmp_path / "gone")
    shutil.rmtree(places.cache_dir())
    assert "Check the URL" in vault("sync", status=1)["shared"][0]["problem"]
    assert project.found("seconds") == ["timeouts"]
    findings = project.json("doctor", status=1, CUECARD_DAEMON="0")["findings"]
    found = [each for each in findings if "company" in each["subject"]]
    assert [(each["ok"], each["detail"][:6]) for each in found] == [(True, "1 from"), (True, "the la")]
    assert [each["ok"] for each in findings if each["subject"] == "note"] == [True]

    vault("remove", "company")
    assert ids(project) == []
    assert project.git("status", "--porcelain") == ""
    assert not list(Path(places.data_dir()).rglob("*.md"))


@pytest.mark.parametrize("kind", ["tag", "branch", "commit", "short commit"])
def test_a_pin_holds(project, company, vault, kind):
    company.git("tag", "-a", "v1", "-m", "First")
    company.git("branch", "release/1")
    commit = company.git("rev-parse", "HEAD").strip()
    company.write("later.md", "Later.")
    company.commit()
    ref = {"tag": "v1", "branch": "release/1", "commit": commit, "short commit": commit[:8]}[kind]
    vault("add", company.root, "--ref", ref)
    assert vault("sync")["shared"][0]["commit"] == commit
    assert ids(project) == ["retries"]
    vault("add", company.url, "--ref", "main")
    assert ids(project) == ["later", "retries"]
    assert len(vault("list")) == 1


@pytest.mark.parametrize("by_git", [True, False])
@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"a.md": "", "sub/b.md": ""}, (), ["a", "sub/b"]),
        ({"README.md": "", ".knowledge/notes/a.md": ""}, (), ["a"]),
        ({"README.md": "", "knowledge/a.md": "", ".claude/rules/r.md": ""}, (), ["a"]),
        (
            {
                "x.md": "",
                "wiki/a.md": "",
                "adr/b.md": "",
                ".cuecard/config.toml": "folder='wiki'\nvaults=['adr', '..']",
            },
            (),
            ["a", "b"],
        ),
        ({"knowledge/a.md": "", "docs/go/b.md": ""}, ("--folder", "docs/go"), ["b"]),
    ],
)
def test_notes_are_found_where_they_are_kept(project, vault, tmp_path, by_git, files, options, expected):
    other = Project(tmp_path / "other")
    other.git("init", "-q")
    for name, text in files.items():
        other.write(f"../{name}", text or name)
    other.commit()
    vault("add", other.root.as_uri() if by_git else "../other", *options)
    assert ids(project) == expected


def test_the_users_vault_is_in_every_project_and_in_no_repository(project, company, vault, tmp_path):
    vault("add", "../company", "--user")
    company.write("live.md", "A folder is read as it is now.")
    other = Project(tmp_path / "deep/other")
    assert ids(other) == ids(project) == ["live", "retries"]
    assert project.git("status", "--porcelain") == ""
    other.close()


def test_a_folder_beside_the_checkout_is_found_from_a_worktree(project, company, vault, tmp_path):
    vault("add", "../company")
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "trees/one"))
    assert vault("list", at=Project(tmp_path / "trees/one"))[0]["notes"] == 1


@pytest.mark.parametrize("key", ["url", "path"])
def test_a_clones_vault_waits_for_agreement_and_so_does_a_changed_one(project, company, vault, tmp_path, key):
    shutil.copytree(company.root, tmp_path / "another")
    for source in (company.root, tmp_path / "another"):
        project.write(SETTINGS, f"shared.x.{key} = '{source.as_uri() if key == 'url' else source}'")
        hits = project.knowledge.search("backoff")
        assert not hits
        assert "you have not agreed" in hits.notices[0]
        assert not vault("sync", status=1)["shared"][0]["agreed"]
        assert ids(project) == []
        vault("sync", "--yes")
        assert ids(project) == ["retries"]
    stranger = Project(tmp_path / "stranger")
    shutil.copytree(project.root / ".cuecard", stranger.root / ".cuecard")
    assert not vault("list", at=stranger)[0]["agreed"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_is_asked(project, company):
    project.write(SETTINGS, f"shared.x.url = '{company.url}'")
    for answer, expected in ((b"\n", []), (b"y\n", ["retries"])):
        keyboard, terminal = os.openpty()
        os.write(keyboard, answer)
        command = [sys.executable, "-m", "cuecard", "vault", "sync"]
        said = subprocess.run(command, cwd=project.root, stdin=terminal, capture_output=True, timeout=60).stdout
        os.close(keyboard), os.close(terminal)
        assert company.url.encode() in said
        assert ids(project) == expected


def test_a_project_cannot_reach_out_by_a_link_or_a_folder(project, company):
    project.write("../vendor/own.md", "Inside the project, so read at once.")
    (project.root / "link").symlink_to(company.root)
    lines = (
        "a.path = 'link'",
        "b = {path = 'vendor', folder = '../../company'}",
        "c.path = 'vendor'",
        "user.path = '.'",
    )
    project.write(SETTINGS, "[shared]\n" + "\n".join(lines))
    assert ids(project) == ["own"]


@pytest.mark.parametrize(
    ("url", "ref"),
    [
        ("--upload-pack=touch RAN", ""),
        ("ext::sh -c touch% RAN", ""),
        ("ssh://-oProxyCommand=touch${IFS}RAN/x", ""),
        ("-oProxyCommand=touch RAN:x", ""),
        ("fd::0", ""),
        ("", "--upload-pack=touch RAN"),
        ("", "main:refs/heads/x"),
    ],
)
def test_a_url_or_ref_is_never_an_option_or_a_command(project, company, vault, tmp_path, url, ref):
    url, ref = (text.replace("RAN", str(tmp_path / "ran")) for text in (url or company.url, ref))
    with pytest.raises(CuecardError, match="is not a"):
        vault("add", f"--ref={ref}", "--", url)
    assert vault("list") == []
    project.write(SETTINGS, f"shared.x = {{ url = '{url}', ref = '{ref}' }}")
    assert "is not a" in vault("sync", "--yes", status=1)["shared"][0]["problem"]
    assert not (tmp_path / "ran").exists()


def test_a_fetched_repository_runs_nothing_and_links_only_within_itself(project, company, vault, home, tmp_path):
    secret = project.write(tmp_path / "private/secret.md", "Private.")
    (company.vault / "file.md").symlink_to(secret)
    (company.vault / "folder").symlink_to(secret.parent)
    (company.vault / "inside.md").symlink_to("../README.md")
    company.write("../.gitattributes", "* filter=any")
    company.write(SETTINGS, f"shared.more.path = '{secret.parent}'\nvaults = ['{secret.parent}']")
    company.commit()
    project.write(home / ".gitconfig", f'[filter "any"]\nsmudge = touch {tmp_path}/ran')
    vault("add", company.url)
    assert ids(project) == ["inside", "retries"]
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def server(company):
    """The repository over HTTP, for those with the password."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.headers["Authorization"] == "Basic bWU6aHVudGVyMg==":
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            return self.end_headers()

    requests = []
    company.git("update-server-info")
    with http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=company.root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}/.git", requests
        server.shutdown()


def test_credentials_stay_private_and_only_sync_uses_the_network(project, vault, server, monkeypatch, tmp_path):
    address, requests = server
    (asker := project.write(tmp_path / "ask", "#!/bin/sh\nsleep 900")).chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(asker))
    for wrong in ("", "me:hunter3@", "me:hunter/3@"):
        with pytest.raises(CuecardError, match=r"prompts disabled|Authentication failed|not a git URL") as refusal:
            vault("add", f"http://{wrong}{address}")
        assert "hunter" not in str(refusal.value)
    shown = vault("add", f"http://me:hunter2@{address}"), vault("sync"), vault("list")
    assert "hunter2" not in f"{shown} {(project.root / config.PROJECT_FILE).read_bytes()}"
    requests.clear()
    assert project.found("backoff") == ["retries"]
    assert "1 note" in project.told("SessionStart", source="startup", env={"CUECARD_DAEMON": "0"})
    assert requests == []


@pytest.mark.parametrize(
    "before",
    [
        b"# mine\nmax_notes = 3 # few\n",
        b"max_notes = 3",
        b"\xef\xbb\xbfmax_notes = 3\r\n[local_context]\r\nenabled = true\r\n",
        "# café\r\n".encode("utf-16"),
        "# café\n".encode("cp1252"),
        b"[shared]\nold = { path = 'vendor' }\n\n[local_context]\n",
        b"[shared.old]\npath = 'vendor'\n",
    ],
)
def test_settings_keep_their_bytes(project, company, vault, before):
    path = project.write(SETTINGS, before)
    vault("add", company.root)
    assert ids(project) == ["retries"]
    vault("remove", company.root)
    after = path.read_bytes()  # which may have gained a line end or a header
    assert (
        after == before
        or [line for line in after.splitlines() if line not in (b"", b"[shared]")] == before.splitlines()
    )
    assert after.count(b"\r\n") in (0, after.count(b"\n"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("shared.co = {{url='{}', ref='main'}}  # why\n", "shared.co = {{url='{}', ref='v1'}}  # why\n"),
        ("shared.co = {{url='{}'}}  # why\n", "shared.co = {{url='{}',ref = \"v1\"}}  # why\n"),
        ("[shared.co]\r\nurl = '{}'  # why\r\n", "[shared.co]\r\nurl = '{}'  # why\r\nref = \"v1\"\r\n"),
    ],
)
def test_a_new_ref_leaves_the_line_and_its_comment_in_place(project, company, vault, before, after):
    company.git("tag", "v1")
    later = "[shared.later]\npath = 'vendor'\n".replace("\n", "\r\n" if "\r" in before else "\n")
    path = project.write(SETTINGS, (before.format(company.url) + later).encode())
    vault("add", company.url, "--ref", "v1")
    assert path.read_bytes().decode() == after.format(company.url) + later


def test_what_cannot_be_read_is_not_added(project, company, vault):
    with pytest.raises(CuecardError, match="it is this project"):
        vault("add", ".")
    project.write("own.md", "Ours.")
    for arguments, cause in (
        (["nowhere"], "not a folder or a git URL"),
        ([company.url, "--ref", "v9"], "v9"),
        ([company.url, "--folder", "nope"], "no folder nope"),
        ([company.url, "--name", "project"], "in use"),
        ([company.url, "--name", "a b"], "cannot name a vault"),
        (["knowledge"], "read here already"),
    ):
        with pytest.raises(CuecardError, match=cause) as refusal:
            vault("add", *arguments)
        assert "vault remove" not in str(refusal.value)
    assert not (project.root / ".cuecard").exists()
    assert not list(Path(places.data_dir()).rglob("*.md"))


def test_a_newer_record_is_left_alone(project, company, vault):
    vault("add", company.url)
    [path] = Path(places.data_dir()).rglob("sources.json")
    path.write_bytes(newer := b'{"format": 2, "sources": []}')
    assert "newer cuecard" in project.knowledge.search("backoff").notices[0]
    with pytest.raises(CuecardError, match="newer cuecard"):
        vault("sync")
    assert path.read_bytes() == newer


def test_a_reader_never_sees_half_an_update(project, company, vault):
    def publish(version):
        for number in range(30):
            company.write(f"n{number}.md", f"# Version {version}")
        company.commit()

    def read():
        while not done.is_set():
            titles = [note.title for note in project.knowledge.notes() if note.id != "retries"]
            seen.add((len(titles), len(set(titles))))
            has_read.set()

    publish(0)
    vault("add", company.url)
    seen, done, has_read = set(), threading.Event(), threading.Event()
    (reader := threading.Thread(target=read)).start()
    try:
        for version in range(1, 4):
            publish(version)
            has_read.clear()
            assert has_read.wait(30)
            vault("sync")
    finally:
        done.set()
        reader.join()
    assert seen == {(30, 1)}
