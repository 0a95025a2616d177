import json
import shutil

import pytest

BODY = "".join(f"line {number} of the module\n" for number in range(20))


def drifts(app):
    return {(each["note"], each["line"]): each["suggestion"] for each in app.audit("drifted")}


def notes(app, lines):
    for number, line in enumerate(lines):
        app.write(f"n{number}.md", f"# Note\n\n{line}\n")
    return [(f"n{number}", 3 + line.startswith("```")) for number, line in enumerate(lines)]


def test_a_renamed_file_is_found_however_it_is_written_and_followed_to_its_latest_name(app):
    ways = ["See `src/db/pool.py`.", "It is in src/db/pool.py.", "[pool](../src/db/pool.py)", "Edit `pool.py`"]
    ways += ["`db/pool.py:12`", "**./src/db/pool.py**", "`src\\db\\pool.py`", "连接池在src/db/pool.py里", "`db.pool`"]
    places = notes(app, [*ways, "```sh\npython src/db/pool.py --check\n```"])
    app.code({"src/db/pool.py": BODY, "src/db/models.py": ""})
    app.rename("src/db/pool.py", "src/db/pools.py")
    app.rename("src/db/pools.py", "src/db/connections.py")
    assert drifts(app) == dict.fromkeys(places, "src/db/connections.py")


def test_a_folder_a_cue_and_an_instruction_file_drift_too(app):
    app.write("cued.md", "---\ntitle: Cued\npaths: ['web/pages/**']\n---\nKeep them small.\n")
    app.code({"web/pages/a.tsx": BODY, "web/b.ts": "", "AGENTS.md": "Rules\n\nPages are in `web/pages/`.\n"})
    app.rename("web/pages", "web/routes")
    assert drifts(app) == {("cued", 3): "web/routes", ("", 3): "web/routes"}


def test_names_with_spaces_and_other_scripts(app):
    places = notes(app, ["`docs/Read Me.txt`", "`文档/说明.txt`", "café/menü.txt"])
    names = ["docs/Read Me.txt", "文档/说明.txt", "café/menü.txt"]
    app.code(dict.fromkeys(names, BODY))
    app.code(dict.fromkeys(names))
    assert drifts(app) == dict.fromkeys(places, "")


def test_what_git_does_not_show_to_be_gone_is_left_alone(app):
    lines = ["`src/never.py` never existed", "`util.py` only moved", "`back.py` came back", "`.env` is now ignored"]
    lines += ["https://example.com/tree/src/old.py", "`~/src/old.py`", "`other/old.py`", "`conf.ini` is on disk"]
    notes(app, [*lines, "`moved_helper` moved", "`twice_defined` lives on", "parse the input"])
    defined = "def moved_helper(): ...\ndef twice_defined(): ...\ndef parse(): ...\n"
    going = {"back.py": "b", ".env": "e", "src/old.py": defined, "conf.ini": "c"}
    app.code(going | {"src/util.py": BODY, "b.py": "def twice_defined(): ...\n"})
    app.code(dict.fromkeys(going) | {".gitignore": ".env\n", "new.py": "def moved_helper(x): ...\n"})
    app.rename("src/util.py", "lib/util.py")
    app.code({"back.py": "b"})
    app.write("../conf.ini", "c")
    assert drifts(app) == {}


def test_a_note_that_tells_of_the_change_or_came_long_after_it_has_not_drifted(app, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    app.write("before.md", "Removed rows are purged by `jobs/purge.py`.\n")
    app.code({"jobs/purge.py": BODY, "jobs/ancient.py": "x"})
    app.code({"jobs/ancient.py": None})
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    app.rename("jobs/purge.py", "jobs/sweep.py")
    notes(app, ["`jobs/purge.py` was removed.", "jobs/purge.py -> jobs/sweep.py", "Name it like `jobs/ancient.py`."])
    app.write("retired.md", "---\nstatus: deprecated\n---\n`jobs/purge.py`\n")
    app.commit()
    assert [note for note, _ in drifts(app)] == ["before"]
    assert not any(app.warning(f"n{number}") for number in range(3))


DEFINITIONS = {
    "py": "def {}(user, total):\n    return 1\n",
    "ts": "export const {} = async (id: string) => {{\n}}\n",
    "js": "class Cart {{\n  async {}(id) {{\n  }}\n}}\n",
    "go": "func (s *Server) {}(ctx context.Context) error {{\n}}\n",
    "rs": "pub(crate) async fn {}(id: u32) {{\n}}\n",
    "java": "class A {{\n    public static List<String> {}(int id) {{\n    }}\n}}\n",
    "c": "static int {}(char *name) {{\n}}\n",
    "rb": "  def self.{}(id)\n  end\n",
    "sh": "{}() {{\n}}\n",
}


def test_a_renamed_symbol_is_found_in_each_language(app):
    places = notes(app, [f"Call `Billing.charge_{suffix}()` once." for suffix in DEFINITIONS])
    app.code({f"a.{suffix}": text.format(f"charge_{suffix}") for suffix, text in DEFINITIONS.items()})
    renamed = {f"a.{suffix}": text.format(f"bill{suffix}") for suffix, text in DEFINITIONS.items()}
    app.code(renamed | {"CHANGELOG.md": "charge_py is gone", "b.py": "# as charge_py did\n"})
    assert drifts(app) == {place: f"bill{suffix}" for place, suffix in zip(places, DEFINITIONS, strict=True)}


def test_a_removed_symbol_is_not_taken_for_the_unrelated_one_in_its_place(app):
    places = notes(app, ["Raise MAX_RETRIES with care.", "Use the `Ledger` class."])
    app.code({"a.py": "MAX_RETRIES = 3\nclass Ledger(Base):\n    pass\n"})
    app.code({"a.py": "def unrelated(x):\n    pass\n"})
    assert drifts(app) == dict.fromkeys(places, "")


def test_package_scripts(app):
    def manifests(e2e, lint, seed, tool):
        return {
            "web/package.json": json.dumps({"scripts": {e2e: "playwright test", "dev": "vite"} | lint}),
            "Makefile": f"{seed}: build\n\tpython seed.py\nbuild:\n\ttrue\n",
            "pyproject.toml": f'[project.scripts]\n{tool} = "app:main"\n',
        }

    lines = ["Run npm run test:e2e.", "`pnpm --filter web lint`", "`make seed`", "`uv run app-sync`"]
    places = notes(app, [*lines, "`npm run dev`", "They make seed cake."])
    app.code(manifests("test:e2e", {"lint": "eslint ."}, "seed", "app-sync"))
    app.code(manifests("browser", {}, "fixtures", "syncer"))
    app.code({"web/package.json": '{"scripts": {'})  # broken is not empty
    app.code(manifests("browser", {}, "fixtures", "syncer"))
    assert drifts(app) == dict(zip(places, ["browser", "", "fixtures", "syncer"], strict=False))


def test_a_rename_that_comes_by_a_merge(app):
    app.code({"src/a.py": BODY})
    app.git("checkout", "-qb", "side")
    app.rename("src/a.py", "src/b.py")
    app.git("checkout", "-q", "main")
    places = notes(app, ["`src/a.py`"])
    app.commit()
    assert drifts(app) == {}
    app.git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    assert drifts(app) == {places[0]: "src/b.py"}


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_shallow_or_partial_clone_gives_what_it_can_and_fetches_nothing(app, monkeypatch, option):
    notes(app, ["`src/a.py`"])
    app.code({"src/a.py": BODY, "c.py": "def one(): ...\n"})
    app.code({"c.py": "def two(): ...\n"})
    app.rename("src/a.py", "src/b.py")
    app.git("config", "uploadpack.allowFilter", "true")
    app.git("clone", "-q", option, app.root.as_uri(), "../clone")
    marker = app.root.parent / "ran"
    app.git("-C", "../clone", "config", "remote.origin.uploadpack", f"touch '{marker.as_posix()}'; false")
    monkeypatch.chdir(app.root.parent / "clone")
    result = app.cli("audit", "--kind=drifted")
    assert "shallow" in result.stderr if option == "--depth=1" else "renamed to src/b.py" in result.stdout
    assert not marker.exists()


def test_a_repositorys_settings_start_no_program(app):
    places = notes(app, ["`old_name`", "`gone.py`"])
    app.code({"a.py": "def old_name(): ...\n", "gone.py": BODY, ".gitattributes": "* diff=x filter=x\n"})
    app.code({"a.py": "def new_name(): ...\n", "gone.py": None})
    marker = app.root.parent / "ran"
    programs = "diff.x.textconv diff.x.command diff.external filter.x.clean filter.x.smudge core.fsmonitor core.pager"
    for key in (*programs.split(), "gpg.program"):
        app.git("config", key, f"touch '{marker.as_posix()}'")
    for key in ("log.showSignature", "diff.noprefix", "grep.lineNumber", "color.ui"):
        app.git("config", key, "always" if key == "color.ui" else "true")
    assert drifts(app) == dict(zip(places, ["new_name", ""], strict=True))
    assert not marker.exists()


def test_without_git_the_audit_says_what_it_cannot_see(app, monkeypatch):
    notes(app, ["`src/a.py`"])
    app.code({"src/a.py": BODY})
    app.rename("src/a.py", "src/b.py")
    monkeypatch.setenv("PATH", "")
    assert "not looked for" in app.cli("audit", "--kind=drifted").stderr
    shutil.move(app.root / ".git", app.root.parent / "elsewhere")
    assert "not a git repository" in app.cli("audit", "--kind=drifted").stderr
    assert app.warning("n0") == ""
