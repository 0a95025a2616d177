"""What the host suite needs in order to run one real agent program against a MockModel."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]

_IN_CI = bool(os.environ.get("CI"))  # read on import, before any fixture cleans the environment
_TIME_LIMIT_SECONDS = 240


class Driver:
    """A subclass also has these methods, of which all but the first give a step for the model:

    arguments(prompt, resume), shell(command), read(path), write(path, text), edit(path, old, new), todo(text),
    refused(), which is a command that begins and that the host then does not run, tool(name, **arguments),
    and delegate(prompt), which gives a list: the steps that start a subagent and wait for it.
    """

    host: str  # as `init --host` names it
    program: str  # under .hosts/
    full_context = 990_000  # tokens at which it gets compacted
    subagent_steps = ()  # those with which a subagent ends

    def __init__(self, root, model):
        self.path = self.find()
        self.root = root
        self.model = model
        self.home = Path.home()
        self.configure()  # at once, since a host without settings calls its own provider

    @classmethod
    def find(cls):
        """The program's path. Without it the calling test is skipped, or in CI fails."""
        path = CHECKOUT / ".hosts" / cls.program
        if not path.is_file():
            (pytest.fail if _IN_CI else pytest.skip)(f"{path} is not installed. Run .ci/install-hosts.")
        return path

    def configure(self):
        """Point the host at the mock, and at nothing else."""

    def approve(self):
        """After `init`: take the steps that are the user's."""

    def variables(self):
        return {}

    def say(self, prompt, steps=(), subagent_steps=(), *, resume=False, **variables):
        """One turn, which must succeed. Gives what the host printed; the model has the requests."""
        self.model.script(steps, [*subagent_steps, *self.subagent_steps])
        return run([self.path, *self.arguments(prompt, resume)], self.root, os.environ | self.variables() | variables)


def run(command, folder, variables):
    with subprocess.Popen(
        command,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            shown, _ = process.communicate(timeout=_TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # npm's launchers leave the real program to a child
            raise
    assert process.returncode == 0, shown
    return shown


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
