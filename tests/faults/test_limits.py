"""Past each limit in docs/limits.md comes a clear refusal, in a process with little memory and little time."""

import json
import subprocess
import sys

import pytest
from support import daemon
from support.project import LAUNCHER

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these caps"),
]

# Each command gets the same allowance of CPU time, which a busy machine does not use up.
CAPPED = """
import json, resource, sys, time
from click.testing import CliRunner
from cuecard import CuecardError, Knowledge
from cuecard.doors.cli.main import cuecard

CliRunner().invoke(cuecard, ["search", "loads the libraries"])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20),) * 2)
said = []
for command in json.load(sys.stdin):
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 5, resource.RLIM_INFINITY))
    print(str(command)[:80], file=sys.stderr)
    try:
        said.append(CliRunner().invoke(cuecard, command, catch_exceptions=False).output)
    except CuecardError as error:
        said.append(str(error))
print(json.dumps(said))
"""
LAUGHS = "".join(f"k{n}: &k{n} [{f'*k{n - 1}, ' * 9 if n else 'x'}]\n" for n in range(30))
HUGE = None  # stands for 4 GB, which take no room on the disk
NOTES = {
    "8 MB": HUGE,
    "64 KB": f"---\ntitle: Big\nnotes: {'x' * 70_000}\n---",
    "32 deep": f"---\ntags: {'[' * 900}{']' * 900}\n---",
    "20,000 values": f"---\n{LAUGHS}tags: *k29\n---",
    "512 characters": f"---\npaths: '{'a*' * 20_000}'\n---",
    "128": f"---\npaths: ['{'{a,b}' * 100}']\n---",
    "2048 patterns": "---\nguards:\n" + "".join(f"  - write: a{n}\n" for n in range(3000)) + "---",
}
FILES = {
    "questions.yaml": (f"{LAUGHS}questions: [{{prompt: a, expect: *k29}}]", "eval", "questions.yaml"),
    "deep.yaml": ("[" * 4_000_000, "eval", "deep.yaml"),
    "deep.jsonl": ("[" * 500_000, "eval", "deep.jsonl"),
    "huge.csv": (HUGE, "eval", "4 MB"),
    "plan.json": (HUGE, "split --plan", "16 MB"),
    "deep-plan.json": ('{"format": 1, "files": ' + "[" * 500_000, "split --plan", "deep-plan.json"),
    "import.json": (HUGE, "import", "512 MB"),
    "deep-import.json": ('{"id":' * 500_000, "import", "200 places"),
}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.truncate(4 << 30) if text is HUGE else file.write(text)


def unsaid(expected):
    """The commands that did not say what they should, with what they said."""
    commands = json.dumps([command for command, _ in expected])
    finished = subprocess.run([sys.executable, "-c", CAPPED], input=commands, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-2000:]
    said = zip(expected, json.loads(finished.stdout), strict=True)
    return {str(command)[:80]: text[:300] for (command, words), text in said if words not in text or len(text) > 3000}


def test_past_each_limit_the_cause_is_named(project, tmp_path):
    expected = []
    for number, (cause, text) in enumerate(NOTES.items()):
        put(tmp_path / str(number) / "note.md", text)
        expected.append((["--vault", str(tmp_path / str(number)), "index"], cause))
    for name, (text, command, cause) in FILES.items():
        put(project.root / name, text)
        expected.append(([*command.split(), name], cause))
    put(project.root / "AGENTS.md", HUGE)
    put(project.root / ".cuecard/context.local.md", HUGE)
    expected += [
        (["search", "--regex", "a" * 3000], "2,000 characters"),
        (["search", "--regex", "((a{1000}){1000}){1000}"], "not a valid regular expression"),
        (["new", "Big", "word " * 2_000_000], "8 MB"),
        (["remember", "word " * 2_000_000], "8 MB"),
        (["split"], "AGENTS.md"),
        (["check"], "Checked"),
    ]
    assert unsaid(expected) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [(HUGE, "256 KB"), ("a." * 100_000 + "a = 1", "dots"), ("a = " + "[" * 200_000, "not valid TOML")],
    ids=["size", "dots", "nesting"],
)
def test_settings_past_a_limit_are_refused(project, text, cause):
    put(project.root / ".cuecard/config.toml", text)
    assert unsaid([(["list"], cause)]) == {}


def test_a_payload_without_end_is_dropped(project, home):
    capped = 'ulimit -v 1000000 -t 5; exec "$@" < /dev/zero'
    hook = subprocess.run(["bash", "-c", capped, "-", *LAUNCHER, "hook", "claude-code"], capture_output=True)
    assert (hook.returncode, hook.stdout, hook.stderr) == (0, b"", b"")
    assert "over 16 MB" in daemon.log()
