"""Installing the OpenCode plugin, and how the installed copy behaves when cuecard does not."""

import json
import os
import shutil
import subprocess

import pytest
from support import daemon
from support.driver import put

PLUGIN = ".opencode/plugins/cuecard/index.js"
INIT = ("init", "--host", "opencode", "--yes")
NODE = shutil.which("node")
ONE_TURN = """
const client = { session: { get: async () => ({}) }, app: { log: async () => {} } }
const hooks = await (await import(process.argv[1])).default.server({ client, directory: process.cwd() })
const [config, system, args] = [{}, ["Host {env:A}"], { command: "ls" }]
await Promise.all([
  hooks.config(config),
  hooks["experimental.chat.system.transform"]({ sessionID: "s" }, { system }),
  hooks["tool.execute.before"]({ tool: "bash", sessionID: "t" }, { args }),
  hooks["chat.message"]({}, {}),
])
console.log(JSON.stringify({ mcp: Boolean(config.mcp), system, args }))
"""

# Each session takes its steps in turn. A step is a count of tokens, or something else that happens.
STEPS = """
const seen = {}, toasts = []
const client = {
  session: {
    get: async ({ path }) => ({ data: { parentID: path.id === "subagent" ? "p" : undefined } }),
    summarize: ({ path, body }) => (seen[path.id].push(body.auto), new Promise(() => {})),
  },
  tui: { showToast: async ({ body }) => toasts.push(body.message) },
  app: { log: async ({ body }) => console.error(body.message) },
}
const hooks = await (await import(process.argv[1])).default.server({ client, directory: process.cwd() })
const emit = (type, properties) => hooks.event({ event: { type, properties } })
let now = 0
Date.now = () => now
for (const [sessionID, [context, ...steps]] of Object.entries(JSON.parse(process.argv[2]))) {
  seen[sessionID] = []
  const model = { providerID: "p", id: "m", limit: { context, output: 8000 } }
  await hooks["experimental.chat.system.transform"]({ sessionID, model }, { system: [] })
  for (const [id, step] of steps.entries()) {
    const finish = steps[id + 1] === "idle" ? "stop" : "tool-calls"
    const tokens = { input: step - 1000, cache: { read: 1000 } }
    const info = { id, sessionID, role: "assistant", providerID: "p", modelID: "m", finish, tokens }
    if (step === "compacting") await hooks["experimental.session.compacting"]({ sessionID }, { context: [] })
    else if (step === "compacted") await emit("session.compacted", { sessionID })
    else if (step === "20 s") now += 20000
    else if (step > 0) await Promise.all([emit("message.updated", { info }), emit("message.updated", { info })])
  }
}
const part = { type: "text", sessionID: "end", text: "The ferry sails at six.", time: { end: 1 } }
emit("message.part.updated", { part })
emit("message.updated", { info: { id: "last", sessionID: "end", role: "assistant", finish: "stop" } })
await hooks.dispose()
console.log(JSON.stringify([seen, toasts]))
process.exit()
"""


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "cuecard-id"}


def findings(project, status=0):
    found = project.json("doctor", status=status)["findings"]
    return [(each["ok"], each["detail"]) for each in found if each["subject"].startswith("OpenCode")]


def test_the_private_plugin_stays_out_of_git_is_proved_by_doctor_and_leaves_no_trace(project):
    before = files(project.root)
    project.run(*INIT)
    assert project.json(*INIT)["changes"] == []
    assert ".opencode" not in project.git("status", "--porcelain", "-uall")
    assert [ok for ok, _ in findings(project)] == [True, True]
    project.run("uninstall", "--yes")
    assert files(project.root) == before
    assert not (project.root / ".opencode").exists()


def test_the_shared_plugin_has_no_path_of_this_machine_and_a_private_init_keeps_it(project):
    project.write("../.knowledge/notes/old.md", "From another tool.")
    project.run(*INIT)
    project.run(*INIT, "--shared")
    project.commit()
    assert '"mcp": ["cuecard", "mcp", "--tools", "core,kb"]' in project.git("show", f"HEAD:{PLUGIN}")
    project.run(*INIT)
    assert project.git("status", "--porcelain") == ""


def test_the_users_plugin_goes_beside_opencodes_own_settings(project, home):
    project.run(*INIT, "--user")
    assert (home / ".config/opencode/plugins/cuecard.js").is_file()
    assert not (project.root / ".opencode").exists()
    project.run("uninstall", "--user", "--yes")
    assert not (home / ".config/opencode").exists()


def test_a_plugin_of_the_same_name_that_is_not_ours_is_never_touched(project):
    path = project.write("../.opencode/plugins/cuecard.js", "// my own cuecard plugin")
    assert "was not written by" in project.run(*INIT, status=2).stderr
    project.run("uninstall", "--yes")
    assert path.read_bytes() == b"// my own cuecard plugin"


def test_doctor_finds_an_old_copy_a_wrong_option_and_the_plugin_that_this_one_replaces(project):
    project.run(*INIT)
    project.write(f"../{PLUGIN}", (project.root / PLUGIN).read_bytes() + b"// older\n")
    plugins = ["opencode-local-context", ["./.opencode/plugins/cuecard.js", {"root": "home"}]]
    project.write("../opencode.json", json.dumps({"plugin": plugins}))
    old, twice, option = (detail for ok, detail in findings(project, status=1) if not ok)
    assert ("another version" in old, "second time" in twice, "`root` is 'home'" in option) == (True, True, True)


@pytest.mark.slow
@daemon.posix_only
@pytest.mark.skipif(NODE is None, reason="needs Node.js")
@pytest.mark.parametrize(("script", "mcp"), [(None, False), ("echo '{'", True), ("exec /bin/sleep 600", True)])
def test_no_hook_fails_or_hangs_when_cuecard_is_missing_garbled_or_stuck(project, tmp_path, script, mcp):
    project.run(*INIT, "--shared")
    project.write("../package.json", '{"type": "module"}')
    if script:
        put(tmp_path / "cuecard", f"#!/bin/sh\n{script}\n")
        (tmp_path / "cuecard").chmod(0o700)
    command = [NODE, "--input-type=module", "-e", ONE_TURN, project.root / PLUGIN]
    shown = subprocess.check_output(command, cwd=project.root, env=os.environ | {"PATH": str(tmp_path)}, timeout=60)
    assert json.loads(shown) == {"mcp": mcp, "system": ["Host {env:A}"], "args": {"command": "ls"}}


@daemon.posix_only
@pytest.mark.skipif(NODE is None, reason="needs Node.js")
def test_a_hook_finishes_although_the_host_ends_its_process_group(project, tmp_path):
    project.run(*INIT, "--shared")
    project.write("../package.json", '{"type": "module"}')
    put(tmp_path / "cuecard", '#!/bin/sh\nkill -TERM -$PPID\necho \'{"texts": ["Finished"]}\'\n')
    (tmp_path / "cuecard").chmod(0o700)
    command = [NODE, "--input-type=module", "-e", f'process.on("SIGTERM", () => {{}}){ONE_TURN}', project.root / PLUGIN]
    variables = os.environ | {"PATH": str(tmp_path)}
    shown = subprocess.check_output(command, cwd=project.root, env=variables, timeout=60, start_new_session=True)
    assert json.loads(shown)["system"] == ["Finished"]


@pytest.mark.skipif(NODE is None, reason="needs Node.js")
def test_the_plugin_compacts_early_by_the_settings_and_never_beside_the_host(project):
    def compactions(sessions, **variables):
        command = [NODE, "--input-type=module", "-e", STEPS, project.root / PLUGIN, json.dumps(sessions | {"end": [0]})]
        seen, toasts = json.loads(
            subprocess.check_output(command, cwd=project.root, env=os.environ | variables, timeout=120)
        )
        return {name: goes_on for name, goes_on in seen.items() if goes_on}, toasts

    project.run(*INIT)
    project.write("../package.json", '{"type": "module"}')
    daemon.warm(project)
    asked, toasts = compactions({
        "under": [100_000, 79_999],
        "once": [100_000, 80_000, "20 s", "20 s", 85_000],
        "at the turn's end": [100_000, 85_000, "idle"],
        "small": [60_000, 49_999],
        "unknown window": [0, 159_999, 160_000],
        "the host's turn": [100_000, 92_000],
        "the host is at it": [100_000, "compacting", 85_000],
        "too soon": [100_000, "compacting", "compacted", "20 s", 85_000],
        "twice": [100_000, 85_000, "compacted", "20 s", "20 s", 85_000],
        "subagent": [100_000, 85_000],
    })  # fmt: skip
    assert asked == {"once": [True], "at the turn's end": [False], "unknown window": [True], "twice": [True, True]}
    assert [toast.split()[4] for toast in toasts if "compacting early" in toast] == ["80%", "85%", "80%", "85%", "85%"]
    daemon.wait_for(lambda: project.knowledge.recall("ferry"))  # sent just before the plugin was disposed of

    project.write("../.cuecard/config.toml", "compact_percent = 10\ncompact_min_tokens = 100\ndefault_window = 20000")
    assert compactions({"s": [0, 2000]})[0] == {"s": [True]}
    assert compactions({"s": [0, 19_000]}, CUECARD_COMPACT_PERCENT="0")[0] == {}
