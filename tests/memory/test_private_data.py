"""What is not kept of an output is not stored through what repeats it, and neither are records and passwords."""

import pytest
from support.session import stored_bytes


def stored(*values):
    everything = stored_bytes().lower()
    return [value for value in values if value.lower().encode() in everything]


def test_what_repeats_a_secret_from_unkept_output_loses_it(session, texts):
    for at, value in enumerate(("Narwhal33x", "marmaladesky", "plum badger kite", "48151623")):
        (agent := session(f"s{at}")).run("vault kv get -field=value kv/redis", value)
        agent.answer(f"It is `{value}`, read from kv/redis.")
        agent.prompt("Now connect to the cache")
        agent.run(f"./connect cache '{value}'")
        agent.edit("cache.py", "connect()", f"connect('{value}')")
        agent.fail("pytest", f"E   ValueError: {value} was refused")
        agent.todos(**{f"Rotate {value} today": "pending"})
        agent.hook("PostCompact", compact_summary=f"The cache takes {value} now.")
    assert stored("Narwhal33x", "marmaladesky", "badger", "48151623") == []
    assert {"It is `[masked]`, read from kv/redis.", "Ran: ./connect cache '[masked]'"} <= set(texts())


ROW = ("Rosalind Teague", "44 Birch Way", "rosa@example.com", "91000", "diabetes")
SHOWN = {
    "table": lambda agent: agent.run("mysql -e 'select * from c'", f"| {' | '.join(ROW)} |"),
    "failure": lambda agent: agent.fail("./export", "\t".join(ROW) + "\nError: disk full"),
    "tool": lambda agent: agent.tool("mcp__crm__get", str(dict(zip("abcde", ROW, strict=True)))),
    "fields": lambda agent: agent.tool("mcp__crm__get", dict(zip("abcde", ROW, strict=True))),
    "structured": lambda agent: agent.tool("mcp__crm__get", {"content": [], "structuredContent": {"row": ROW}}),
    "log": lambda agent: agent.run("kubectl logs api | tail", "; ".join(ROW)),
    "cat": lambda agent: agent.run("cat export.csv", ",".join(ROW)),
    "grep": lambda agent: agent.run("grep -r Way .", f"export.csv:{','.join(ROW)}"),
    "read": lambda agent: agent.tool("Read", file_path=str(agent.project.root / "export.csv")),
}


@pytest.mark.parametrize("how", SHOWN)
def test_an_answer_loses_the_record_that_it_quotes(project, session, texts, how):
    project.write("../export.csv", ",".join(ROW))
    project.commit()
    SHOWN[how](agent := session("s1"))
    agent.answer("The first customer is **Rosalind** (rosa@example.com) of Birch Way: she earns $91,000, has diabetes.")
    assert stored("Rosalind", "Birch", "rosa@", "91,000", "diabetes") == []
    assert texts()[-1].startswith("The first customer is")


def test_values_from_files_outside_the_project_and_from_git_settings_are_not_repeated(session, texts, tmp_path):
    looks = ["cat /run/secrets/db", "grep pass /etc/app.conf", "git config --list", "git show HEAD:.env"]
    (agent := session("s1")).run("tail /usr/lib/cart.py", "class Basket")
    for at, command in enumerate(looks):
        agent.run(command, f"Quokka{at}x9")
    (log := tmp_path / "task.output").write_text("the queue was drained for Quokka9x9", encoding="utf-8")
    agent.tool("Read", file_path=str(log))
    agent.answer("Basket says the queue was drained for Quokka0x9, Quokka1x9, Quokka2x9, Quokka3x9 and Quokka9x9.")
    assert stored("Quokka") == [] and texts()[-1].startswith("Basket says the queue was drained for [masked]")


def test_a_turn_that_touches_a_skipped_path_leaves_no_answer(project, session, texts):
    project.write("../.cuecard/config.toml", "skip_paths = ['legal/**']")
    (agent := session("s1")).tool("Read", file_path=str(project.write("../legal/offer.md", "We buy Vantorix.")))
    agent.answer("It is an offer for a takeover.")
    agent.prompt("Draft the agenda")
    agent.answer("The agenda opens with Vantorix.")
    agent.hook("PostCompact", compact_summary="We read about a takeover.")
    assert texts() == ["Draft the agenda", "The agenda opens with [masked]."]


def test_answers_about_ordinary_output_and_source_stay_whole(project, session, texts):
    project.write("../cart.py", "class Basket:\n    shipping_zone = 1\n")
    project.commit()
    (agent := session("s1")).prompt("Why is Stripe slow?")
    agent.run("cat retry.py", "class Backoff:\n    limit = 30000")
    agent.run("git log --oneline", "3fa9c2d Add Paddle")
    agent.run("docker ps", "shop_api1   Up 2 hours   8080")
    agent.run("psql -c '\\d baskets'", "shipping_zone | integer")
    agent.run("python probe.py", "Basket uses Stripe\nBackoff\nstatus: running\ndocs/retry.md\n1.2.3")
    answer = (
        "Basket calls Stripe by shipping_zone, and Backoff waits 30000 ms since 3fa9c2d (Paddle)."
        " The container shop_api1 is running on 8080; see docs/retry.md for 1.2.3."
    )
    agent.answer(answer)
    assert texts()[-1] == answer


ORDINARY = {
    "go run ./bench": ("sha256   412 MB/s\nblake3   1890 MB/s", "Checksums use blake3, which does 1890 MB/s."),
    "terraform plan": ('+ zone = "eu-central-1a"\nPlan: 1 to add', "Checksums run in eu-central-1a, with 1 to add."),
    "psql -c '\\d members'": ("first_name | text\nsum_at | date", "Checksums go by first_name and sum_at."),
    "psql -c 'explain select * from sums'": ("Seq Scan on sums\nTime: 912.4 ms", "Checksums are done in 912.4 ms."),
    "gh issue list": ("7\tOPEN\tBig Files\tbug", "Checksums of uploads are done with Big Files."),
    "gh pr view 7": (
        "title:\tBig Files\nCuts it from 86400 to 262144 seconds.\nSigned-off-by: Ada Okoro <ada@example.com>",
        "Checksums of Big Files last from 86400 to 262144 seconds.",
    ),
    "mcp__tracker__issue": (
        '{"assignee": {"name": "Ada Okoro", "email": "ada@example.com"}, "body": "Keep a bitmap of received chunks."}',
        "Checksums now keep a bitmap of received chunks.",
    ),
}


@pytest.mark.parametrize("call", ORDINARY)
def test_an_answer_that_quotes_output_with_no_sign_of_private_data_stays_whole_and_arrives(project, session, call):
    project.write("../cart.py", "# for big files")
    project.commit()
    output, answer = ORDINARY[call]
    (agent := session("s1")).prompt("How should the checksums of uploads be done?")
    agent.tool(call, output, id=7) if call.startswith("mcp") else agent.run(call, output)
    agent.answer(answer)
    assert answer in session("s2").prompt("How are the checksums of uploads done?")


def test_names_and_secrets_in_such_output_are_masked_all_the_same(session, texts):
    listed = "Ysolde TEAGUE McAllister hunter2 Tr0ub4dor-x k7Qp2mZ9 ab12-cd34-ef56 otter-17 48151623 1984-03-12"
    values = listed.split()
    lone = ("s3cr3t", "7741", "plum badger kite fern")
    output = "\n".join(("step: 1", *(f"we got {each} back" for each in values), *lone, '{"a": "marmaladesky"}'))
    (agent := session("s1")).run("./probe", output)
    agent.answer(f"It printed {', '.join((*values, *lone))} and marmaladesky.")
    assert texts()[-1] == f"It printed {', '.join(['[masked]'] * 13)} and [masked]."


@pytest.mark.parametrize(
    ("printed", "written"),
    [
        ("1984-03-09", "9 March 1984"),
        ("1984-03-09T00:00:00Z", "Mar. 9th, 1984"),
        ("09.03.1984", "03/09/1984"),
        ("0171 5550192", "0171-555 0192"),
        ("84300.00", "84,300"),
        ("84.300,00", "84 300"),
        ("YSOLDE ÅNGQUIST", "Ångquist"),
        ("Marchetti", "MARCHETTI"),
    ],
)
def test_a_private_value_is_masked_however_the_answer_writes_it(session, texts, printed, written):
    (agent := session("s1")).run("psql -c 'select * from staff'", f"7 | {printed} | 3.100.2")
    agent.answer(f"The row has {written}, as of 3.100.2 on 1 May 2026.")
    assert texts()[-1] == "The row has [masked], as of 3.100.2 on 1 May 2026."


def test_states_revisions_and_commits_from_ordinary_output_stay(project, session, texts):
    project.commit()
    commit = project.git("rev-parse", "--short", "HEAD").strip()
    (agent := session("s1")).run("curl localhost/health", '{"status": "degraded", "queue": "draining"}')
    agent.run("alembic upgrade head", "INFO: Running upgrade 1975ea83b712 -> ae1027a6acf1\nINFO: ready")
    agent.run("./deployed", commit)
    agent.answer(answer := f"It is degraded and draining since ae1027a6acf1, on {commit}.")
    assert texts()[-1] == answer


def test_a_secret_that_the_agent_decodes_is_not_stored(session, texts):
    (agent := session("s1")).run("kubectl get secret turn -o yaml", "data:\n  shared: T3NwcmV5ITQ0NzE=")
    agent.answer("Decoded, it reads Osprey!4471 in the cluster.")
    assert texts()[-1] == "Decoded, it reads [masked] in the cluster."


def test_people_in_test_output_errors_and_statements_are_not_stored(session, texts):
    agent = session("s1")
    agent.fail("npm test", 'Error: got {"name": "Bukola Oyelaran", "dob": "1984-03-12", "at": "9 Fenwick Close"}')
    agent.fail("./sync", "ValueError: bad pay for employee Thaddeus Wrzesniewski: '91,500 EUR'")
    agent.run("psql -c \"insert into c values ('Lucinda Abernathy', 'lu@example.com', 'active')\"")
    agent.run("mysql -e \"update c set dob = '1971-02-03' where name like 'Ottoline%'\"")
    agent.fail("pytest", "E   AssertionError: first_name: This field is required")
    values = "Oyelaran 1984-03 Fenwick Thaddeus 91,500 Abernathy lu@ex 1971-02 Ottoline"
    assert stored(*values.split()) == []
    assert "'active'" in texts()[2] and texts()[-1].endswith("first_name: This field is required")


def test_codes_seed_phrases_and_a_password_that_is_taken_for_a_file_are_not_stored(project, session):
    project.write("packing.md", "---\ncues:\n  commands: [zip]\n---\nPack from the top folder.")
    (agent := session("s1")).prompt("My recovery codes are 8841-2290, 7712-0093")
    agent.prompt("Seed phrase: ladder mystery oven crisp fabric tunnel orbit velvet canyon drift maple sugar")
    for command in ("zip -P Tapir-4410 out.zip a.txt", "kubectl create secret generic a --from-literal=b=Marten80x"):
        assert not agent.blocked(command)
        agent.run(command)
    assert stored("8841-2290", "7712-0093", "ladder", "maple", "Tapir", "Marten") == []


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_fix_may_follow_the_advice_of_its_error(session, texts, host):
    (agent := session("s1", host)).fail("./serve", "error: no profile was chosen\nknown profiles: minimal, replica")
    agent.run("./configure --profile replica")
    agent.run("./serve")
    assert texts(source="fix")[0].endswith("--profile replica")


def test_records_in_errors_files_and_checks_are_not_stored(session, texts):
    agent = session("s1")
    agent.fail("mysql < a.sql", "ERROR 1062 (23000): Duplicate entry 'teodor.v@example.com' for key 'email'")
    agent.fail(
        "pytest", "E   IntegrityError: Duplicate entry 'ysolde' for key 'login'\nE   no mail to ybrandt@example.com"
    )
    agent.fail("make test", "ERROR: duplicate key\nDETAIL:  Key (name)=(Marisol) already exists.")
    agent.fail("python load.py", "ValueError: invalid literal for int(): 'Fenwick Oduya' in 'unit_price'")
    agent.tool("Write", file_path=str(agent.project.root / "out/a.csv"), content="Anselm Drey, 1980")
    agent.tool("Write", file_path=str(agent.project.root / "salaries.json"), content='{"Cosima": 88}')
    agent.run("cat > b.csv <<EOF\nOdalys Finn, 88000\nEOF")
    agent.run("psql -c 'copy c from stdin' <<EOF\nname,pay\nIsaura Pell,88000\nEOF")
    agent.run("make check-customers", "Leopold Ash")
    agent.run("npm run verify:invoices", "Casimir Holt")
    agent.run("make check-types", "All is well")
    names = "teodor ysolde ybrandt Marisol Fenwick Anselm Cosima Odalys Isaura Leopold Casimir"
    assert stored(*names.split()) == []
    kept = "\n".join(texts())
    assert [
        each for each in ("for key 'email'", "'unit_price'", "out/a.csv", "b.csv", "is well") if each not in kept
    ] == []


READS = {
    "query": lambda agent: agent.run("docker exec db psql -c 'select note from c limit 1'", "on insulin"),
    "mail": lambda agent: agent.tool("mcp__gmail__search", "on insulin", query="leave"),
    "secret file": lambda agent: agent.tool("Read", file_path=str(agent.project.write("../secrets.yaml", "a: b"))),
    "drive": lambda agent: agent.tool("mcp__gdrive__read_file", "on insulin", id="1"),
    "paper": lambda agent: agent.tool("Read", file_path=str(agent.project.root.parent / "medical-letter.pdf")),
    "rows": lambda agent: agent.run("source .env && ./report", "7\tRosalind Teague\ton insulin"),
    "script": lambda agent: agent.run("./report", "rosa@example.com: on insulin"),
}
ASKED = "What did we find out about the first customer's illness and sick leave?"


@pytest.mark.parametrize("how", READS)
def test_an_answer_that_may_reword_private_data_is_given_only_on_request(project, session, how):
    (agent := session("s1")).prompt("Look up the illness and sick leave of the first customer")
    READS[how](agent)
    agent.edit("leave.py", "days = 1", "days = 2")
    agent.todos(**{"Tell the diabetic customer": "pending"})
    agent.answer("The first customer's illness is diabetic in kind, and the sick leave lasts until spring.")
    agent.prompt("How long has she had it?")
    agent.answer("The first customer has been diabetic since childhood, an illness that needs sick leave.")
    agent.hook("PostCompact", compact_summary="The first customer's illness: diabetic, on sick leave.")
    agent.prompt("Which queue should the invoices use?")
    agent.answer("Invoices go through the nightly batch queue, since the live one drops retries.")
    later = session("s2")
    told = later.start() + later.prompt(ASKED) + later.tool("Read", file_path=str(project.root / "leave.py"))
    assert "diabetic" not in told + session("s3").prompt("What did we do today?")
    assert "nightly batch" in session("s4").prompt("Which queue do the invoices use?")
    assert any("until spring" in each.text for each in project.knowledge.recall(ASKED))


def test_an_answer_after_output_that_is_no_private_data_still_arrives(session):
    (agent := session("s1")).prompt("Which queue should the invoices use?")
    agent.run("psql -c '\\d invoices' -c 'select count(*) from invoices'", "id | integer\n 12")
    agent.run("python probe.py", "latency 12 ms")
    agent.run("head timings.csv", "step,ms\nparse,12")
    agent.tool("mcp__github__get_issue", "Retries are dropped. Write to support@example.com", number=7)
    agent.tool("WebFetch", "Set DB_PASSWORD=hunter22 first", url="https://example.invalid")
    agent.answer("Invoices go through the nightly batch queue, since the live one drops retries.")
    assert "nightly batch" in session("s2").prompt("Which queue do the invoices use?")


def test_a_password_from_a_prompt_is_masked_later_though_it_is_an_ordinary_word(session, texts):
    (agent := session("s1")).prompt("The router's password is tulip. The database is postgres://app:postgres@db/app")
    agent.prompt("Now restart the router")
    agent.run("./router --restart tulip postgres")
    assert (texts()[-1], stored("tulip")) == ("Ran: ./router --restart [masked] postgres", [])
