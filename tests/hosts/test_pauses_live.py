"""A pause, a refusal, an attached file and a subagent's task, in every real host."""

import pytest
from support import daemon
from support.claude_code import ClaudeCode
from support.codex import Codex
from support.copilot import Copilot
from support.gemini import Gemini
from support.mock_model import SUBTASK, MockModel
from support.opencode import OpenCode1, OpenCode2

CRATES, STENCILS = "Only the <night> shift seals a crate.", "Stencils are 62 mm wide."
ANSWER = "The marzipan is sealed, in crate 47113."

pytestmark = [pytest.mark.slow, daemon.posix_only]


@pytest.mark.parametrize("driver", [ClaudeCode, Codex, Copilot, Gemini, OpenCode1, OpenCode2])
def test_parallel_calls_are_all_paused_and_the_retry_runs(driver, engineering):
    engineering.write("crates.md", f"---\nguards:\n  - command: touch sealed*\n    pause: true\n---\n{CRATES}\n")
    engineering.write("stencils.md", f'---\npaths: ["*.zpl"]\n---\n{STENCILS}\n')
    engineering.write("../box.zpl", "62\n")
    with MockModel() as model:
        host = driver(engineering.root, model)
        engineering.run("init", "--host", host.host, "--yes")
        host.approve()
        daemon.warm(engineering)

        def seal(who):
            first, second, retry = (host.shell(f"touch sealed-{who}-{number}") for number in (1, 2, 3))
            return [(first, second), retry]

        prompt = "look at @box.zpl"
        if driver is OpenCode1:  # the only one whose command line attaches a file by its path
            prompt, usual = "look", host.arguments
            host.arguments = lambda *given: [*usual(*given), "--file", "box.zpl"]
        host.say(prompt, [*seal("main"), *host.delegate(f"{SUBTASK} See @box.zpl")], seal("sub"))
        assert sorted(path.name for path in host.root.glob("sealed*")) == ["sealed-main-3", "sealed-sub-3"]
        for requests in (model.main, model.subagent):
            assert [CRATES in request for request in requests[:2]] == [False, True]
        assert STENCILS in model.main[0]
        assert STENCILS in model.subagent[2 if driver is Gemini else 0]  # Gemini CLI has no hook at a subagent's start

        host.say("go on", [host.refused(), host.shell("touch sealed-later"), ANSWER], resume=True)
        assert (host.root / "sealed-later").exists()
        daemon.wait_for(lambda: ANSWER in [each.text for each in engineering.knowledge.observations(source="answer")])
