"""What only OpenCode does, in the real programs. A run is slow, so each one shows many things."""

import json
import re

import pytest
from support import daemon
from support.mock_model import SUBTASK, MockModel, ToolCall
from support.opencode import CONTEXT_TOKENS, OpenCode1, OpenCode2

MAP = "The user keeps standards and know-how in"
MANDATORY = "Sign every reply as Heron."
BY_HOST = "Invoices are numbered by hand."
BY_PATCH = "Stencils are 62 mm wide."
REASON = "The archive is kept for the auditors."
GENERAL, FOR_BUILD, FOR_SCOUT = "My depot is Tromso-7.", "Build for the pier.", "Scout the quay."
FILES = {
    "signing.md": f"---\nalways: true\n---\n{MANDATORY}\n",
    "invoices.md": f"---\nalways: true\n---\n{BY_HOST}\n",
    "stencils.md": f'---\npaths: ["*.stencil"]\n---\n{BY_PATCH}\n',
    "archive.md": f'---\nguards:\n  - write: "archive/**"\n---\n{REASON}\n',
    "../AGENTS.md": "The team is {env:TEAM}.\nThe desk is {env:DESK}.\n",
}
OWN_FILES = {
    "../.opencode/mine.md": "My depot is {env:DEPOT}.\n",
    "../.opencode/context.build.local.md": FOR_BUILD,
    "../.opencode/context.scout.local.md": FOR_SCOUT,
    "../.opencode/agents/scout.md": "---\ndescription: Knows {env:DEPOT}\nmode: subagent\n---\nWork in {env:DEPOT}.\n",
}
# Moves a file tool into Code Mode, where none is by default, and makes a `generate` request.
OTHER_PLUGIN = """
export default { id: "other", async setup(ctx) {
  await ctx.tool.transform((tools) => tools.update("write", (t) => void (t.options = { ...t.options, codemode: true })))
  await ctx.session.hook("experimental.idle", async ({ sessionID }) => {
    await ctx.session.generate({ sessionID, prompt: "A side question." })
  })
} }
"""
VARIABLES = {"DEPOT": "Tromso-7", "TEAM": "Puffins", "DESK": "Desk-31"}

pytestmark = [pytest.mark.slow, daemon.posix_only]


@pytest.fixture(params=[OpenCode1, OpenCode2], ids=lambda driver: driver.__name__)
def host(request, project):
    with MockModel() as model:
        host = request.param(project.root, model)
        for name, text in FILES.items():
            project.write(name, text)
        project.commit()
        for name, text in OWN_FILES.items():
            project.write(name, text)
        plugin = "./.opencode/plugins/cuecard" + ".js" * isinstance(host, OpenCode1)
        settings = {"instructions": ["knowledge/invoices.md"], "plugin": [[plugin, {"generalFile": "mine.md"}]]}
        project.write("../opencode.json", json.dumps(settings))
        host.configure(model="mock/gpt-5")
        project.run("init", "--host", "opencode", "--user", "--yes")  # both copies load, and only one may answer
        project.run("init", "--host", "opencode", "--yes")
        project.run("allow", "TEAM")
        host.approve()
        daemon.warm(project)
        yield host


def system(request):
    return "\n".join(message["content"] for message in request["messages"] if message["role"] == "system")


def counts(text, *phrases):
    return [text.count(phrase) for phrase in phrases]


def test_placeholders_agents_patches_and_compaction(host, project):
    model = host.model

    def overflow(_):
        model.input_tokens = CONTEXT_TOKENS - 500
        project.write("../.opencode/mine.md", "An edit for the next session.")
        return host.shell("true")

    steps = [host.patch("archive/new.txt"), host.patch("a.stencil"), overflow, host.patch("b.stencil")]
    host.say("Print the labels.", [*steps, *host.delegate(SUBTASK, "scout")], **VARIABLES)

    first, title = (next(r for r in model.requests if bool(r.get("tools")) == acts) for acts in (True, False))
    standing = (MAP, MANDATORY, BY_HOST, GENERAL, FOR_BUILD, "The team is Puffins.", "The desk is {env:DESK}.")
    assert counts(model.main[0], *standing, FOR_SCOUT) == [1] * len(standing) + [0]
    assert "Knows Tromso-7" in json.dumps(first["tools"])
    assert "Desk-31" not in json.dumps(model.requests) + daemon.log()
    assert "cuecard allow DESK" in daemon.log()
    assert counts(model.subagent[0], "Work in Tromso-7.", GENERAL, FOR_SCOUT, FOR_BUILD) == [1, 1, 1, 0]
    assert counts(system(title), GENERAL, MAP, FOR_BUILD) == [1, 0, 0]
    [compaction] = model.compactions  # the host's own, with no early one beside it
    assert counts(compaction, GENERAL, "Keep this in the summary", "Files changed: a.stencil") == [1, 1, 1]

    assert REASON in model.main[1]
    assert not (project.root / "archive").exists()
    assert BY_PATCH in model.main[2]
    assert "Print labels" in model.main[3]
    [state] = re.findall(r"<cuecard>\nWhere this session's work stood.*?</cuecard>\n", model.main[3], re.DOTALL)
    assert "Files changed: a.stencil" in state
    last = system(model.requests[-1]).replace(state, "")
    assert last[last.index("<cuecard>") :] == system(first)[system(first).index("<cuecard>") :]
    assert counts(last, *standing) == [1] * len(standing)
    assert model.main[4].count(BY_PATCH) == model.main[3].count(BY_PATCH) + 1  # again, after compaction


def test_opencode_2_guards_code_mode_and_gives_local_context_a_block_in_every_kind_of_request(project):
    with MockModel() as model:
        host = OpenCode2(project.root, model)
        for name, text in FILES.items():
            project.write(name, text)
        project.write("../.opencode/context.local.md", GENERAL)
        project.write("../.opencode/plugins/other.js", OTHER_PLUGIN)
        # Only this protocol keeps the blocks of a system prompt apart.
        host.configure(
            providers={"mock": host.settings()["providers"]["mock"] | {"package": "aisdk:@ai-sdk/anthropic"}}
        )
        project.run("init", "--host", "opencode", "--yes")
        daemon.warm(project)
        scripts = [f"return await tools.write({{path: '{path}', content: 'x'}})" for path in ("archive/a", "a.stencil")]
        host.say("Print the labels.", [ToolCall("execute", {"code": code}) for code in scripts])
    assert REASON in model.main[1]
    assert not (project.root / "archive").exists()
    assert model.main[2].count(BY_PATCH) == 1
    assert "A side question." in model.text()
    assert [request["system"][-1]["text"] for request in model.requests] == [GENERAL] * 5  # a title, 3 steps, and that
