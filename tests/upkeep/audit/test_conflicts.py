import json
import random
import re

import pytest
from support.mcp_client import connected

from cuecard.upkeep.audit import facts

GRAFANA = ("Grafana listens on port 3000.", "The Grafana dashboard runs on port 3100.")
CONFLICTS = [
    GRAFANA,
    ("The mail relay listens on port 2525.", "| Service | Port |\n|---|---|\n| Mail relay | 2526 |"),
    ("Jellyfin runs on media.home.lan.", "Jellyfin is at http://192.168.1.20/."),
    ("The indexer is written in Go 1.21.", "The indexer was upgraded to Go v1.22."),
    ("Standup is at 9:30 every weekday.", "Join the standup at 10:00."),
    ("Invoices are owned by Priya.", "Ask Marco, who owns invoices."),
    ("Migrations live in `db/migrations/`.", "Migrations are in `schema/changes`."),
    ("Run the tests with `make test`.", "```sh\n# run the tests\nnpm run check\n```"),
    ("Der Druckserver lauscht auf Port 9100.", "Den Druckserver erreichst du über Port 9200."),
    ("缓存服务的端口是 6379。", "缓存服务使用端口 6380。"),
]
SERVICES = [
    ("Gitea listens on port 3000.", "Gitea is on port 3001."),
    ("The payroll job needs Python 3.12.", "The payroll job runs on Python 3.9."),
    ("Icons live in `web/icons/`.", "Put icons in `assets/glyphs/`."),
    ("Backups start at 02:00.", "Backups begin at 04:00."),
    ("Avatars are limited to 5 MB.", "An avatar may have 10 MB."),
]


def places(app):
    return [(each["note"], each["line"], each["other_line"]) for each in app.audit("conflicting")]


def write_pairs(app, pairs):
    for number, pair in enumerate(pairs):
        for side, text in zip("ab", pair, strict=True):
            app.write(f"{side}{number}.md", text)


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize(("first", "second"), CONFLICTS)
def test_two_values_for_one_thing_are_asked_about(app, monkeypatch, first, second, with_model):
    if not with_model:
        monkeypatch.setenv("CUECARD_MODEL", "none")
    write_pairs(app, [(first, f"\n{second}\n")])
    assert places(app) == [("a0", 1, 2 + second.count("\n") - second.endswith("`"))]


def test_with_the_model_a_plain_word_can_be_the_value(app):
    write_pairs(app, [("Use pnpm to install dependencies.", "Install dependencies with yarn.")])
    assert places(app) == [("a0", 1, 1)]


def test_what_agrees_or_is_about_something_else_is_not_asked_about(app):
    write_pairs(
        app,
        [
            ("Postgres listens on port 5432.", "Redis listens on port 6379."),
            ("The crawler needs Node 22.", "The crawler runs on Node 22.1."),
            ("Icons live in `web/assets/icons/`.", "Icons live in `assets/icons`."),
            ("Lint with `ruff check`.", "Lint with `uv run ruff check .`."),
            ("Pages are cached for 60s.", "We cache pages for 60s, at the edge."),
            ("The wiki uses 8100.", "---\nstatus: deprecated\n---\nThe wiki uses 8200."),
            ("---\npaths: [api/**]\n---\nTest with `make test`.", "---\npaths: [web/**]\n---\nTest with `npm test`."),
        ],
    )
    assert places(app) == []


def test_three_are_asked_at_a_time_and_dismissing_one_lets_the_next_come(app):
    write_pairs(app, SERVICES)
    first = [each["id"] for each in app.audit("conflicting")]
    app.cli("audit", "dismiss", first[0])
    app.write("a0.md", f"A line above.\n\n{SERVICES[0][0]}")
    second = [each["id"] for each in app.audit("conflicting")]
    assert len(first) == len(second) == 3 and second[:2] == first[1:] and second[2] not in first
    assert [each["id"] for each in json.loads(app.cli("audit", "--dismissed", "--json").stdout)] == first[:1]
    app.cli("audit", "dismiss", "--undo", first[0])
    assert [each["id"] for each in app.audit("conflicting")] == first


def test_one_note_against_several_that_agree_is_one_question(app):
    for number in range(3):
        app.write(f"a{number}.md", GRAFANA[0])
    app.write("b.md", GRAFANA[1])
    assert len(places(app)) == 1


def test_a_question_fails_only_a_check_that_asks_for_it(app):
    write_pairs(app, [GRAFANA])
    assert "Is it 3000 or 3100?" in app.cli("audit", "--check").stdout
    app.cli("audit", "--check", "--kind=conflicting", status=1)


def test_a_conflict_is_found_in_long_notes(app):
    rest = "Reviews are held in the open, and anyone may ask for another. " * 50
    app.write("a.md", f"# Payments\n\n{rest}The billing gateway listens on port 8081. {rest}")
    app.write("b.md", f"# First week\n\n{rest}You can reach the billing gateway on port 8091. {rest}")
    assert places(app) == [("a", 3, 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_note_against_an_instruction_file_however_it_was_saved(app, encoding):
    app.write("db.md", "The café database listens on port 5432.\n")
    app.write("../CLAUDE.md", "# App\r\n\r\n- The café database is on port 5433.\r\n".encode(encoding))
    (found,) = app.audit("conflicting")
    assert 'CLAUDE.md (line 3) says "The café database is on port 5433."' in found["evidence"]


def test_instruction_files_are_compared_within_a_folder(app):
    app.write("../CLAUDE.md", GRAFANA[0])
    app.write("../ops/CLAUDE.md", GRAFANA[1])
    assert app.audit("conflicting") == []
    app.write("../AGENTS.md", GRAFANA[1])
    assert len(app.audit("conflicting")) == 1


def test_the_pairs_compared_grow_with_the_sentences_and_not_with_their_square(app, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    chance, compared, real = random.Random(1), [], facts.difference
    words = ["".join(chance.choices("abcdefgh", k=6)) for _ in range(600)]
    for number in range(300):
        app.write(f"n{number}.md", f"The {' '.join(chance.sample(words, 8))} listens on port {5000 + number}.")
    write_pairs(app, [GRAFANA])
    monkeypatch.setattr(facts, "difference", lambda *pair: compared.append(pair) or real(*pair))
    assert places(app)[0] == ("a0", 1, 1)
    assert len(compared) < 6 * 300


def test_odd_text_neither_breaks_the_audit_nor_drives_the_terminal(app):
    for number, piece in enumerate(["`", "a.", "port ", "[", "1.", "a/", "| ", "> ", "a-", "not ", "- ", "`. ./` "]):
        text = f"odd 1 {piece * 80}\n\n1 {piece * 20_000}\n\n{piece * 3000} port 80\n\n```\nrun {piece * 80};\n```"
        app.write(f"n{number}.md", text)
    write_pairs(app, [("Gitea listens on port 3000 \x1b]2;\x07.", "Gitea listens on port 3001.")])
    printed = app.cli("audit", "--kind=conflicting,drifted").stdout
    assert "3001" in printed and "\x1b" not in printed


def test_the_mcp_prompt_names_only_commands_and_keys_that_work(app, project):
    write_pairs(app, [GRAFANA])
    with connected(project) as tools:
        assert "review_conflicts" in [prompt.name for prompt in tools.ask("list_prompts").prompts]
        (message,) = tools.ask("get_prompt", "review_conflicts").messages
    listing, dismissing = (each.split() for each in re.findall(r"`cuecard (.*?)`", message.content.text))
    (found,) = json.loads(app.cli(*listing).stdout)
    assert set(re.findall(r"`(\w+)`", message.content.text)) <= found.keys()
    app.cli(*(found["id"] if word == "ID" else word for word in dismissing))
    assert json.loads(app.cli(*listing).stdout) == []
