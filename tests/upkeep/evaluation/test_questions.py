"""Questions as people write them."""

import pytest

from cuecard.errors import CuecardError
from cuecard.upkeep.evaluation.questions import holds, read

ROWS = (
    '{"prompt": "Which port, café?", "expect": [8080, "no"], "kind": "Buried"}',
    '{"prompt": "Hello", "kind": "none"}',
)
FILES = {
    "q.jsonl": "# mine\n" + "\n\n".join(ROWS),
    "r.jsonl": "```json\n" + "\n".join(ROWS) + "\n```\n",
    "q.json": f"[\n{ROWS[0]},\n{ROWS[1]}\n]",
    "r.json": f'{{"questions": [{ROWS[0]}, {ROWS[1]}]}}',
    "q.yaml": "- question: Which port, café?\n  expected: [8080, no]\n  kind: buried\n- prompt: Hello\n  expect:\n",
    "q.csv": 'Prompt,Expect,Kind\n"Which port, café?","8080\nno",buried\n,,\nHello,,\n',
    "r.CSV": "My questions\n\nkind;question;Expect 1;Expect 2\nburied;Which port, café?;8080;no\nnone;Hello\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_every_form_gives_the_same_questions(tmp_path, name, encoding, newline):
    (path := tmp_path / name).write_bytes(FILES[name].replace("\n", newline).encode(encoding))
    assert [(each.prompt, each.expect, each.kind) for each in read(path)] == [
        ("Which port, café?", ("8080", "no"), "buried"),
        ("Hello", (), "none"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.jsonl", "", "has no questions"),
        ("q.jsonl", f'{ROWS[0]}\n\n{{"prompt": x}}', ":3: is not JSON"),
        ("q.jsonl", f'{ROWS[0]}\n{{"expect": "a"}}', ":2: has no `prompt`"),
        ("q.jsonl", '{"prompt": "a", "exepct": "b"}', ":1: has no `expect`"),
        ("q.jsonl", '{"prompt": "a", "expect": [{"b": 1}]}', ":1: `expect` must be text"),
        ("q.jsonl", '{"a":' * 5000, "is not JSON"),
        ("q.yaml", "- prompt: a: b", ":1: is not YAML"),
        ("q.yaml", "- prompt: a\n  expect:\n  - port: 80", ":1: `expect` must be text"),
        ("q.yaml", "- just words", ":1: is not a question"),
        ("q.csv", "a,b\n1,2", "has no `prompt` column"),
        ("q.csv", "prompt,expect\nOne, two,three", ":2: is not CSV"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_line(tmp_path, name, text, message):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(CuecardError, match=message):
        read(path)


@pytest.mark.parametrize("indent", ["\t", "\xa0\xa0", " \xa0"])
@pytest.mark.parametrize("depth", [0, 1])
def test_yaml_indented_with_tabs_or_no_break_spaces_is_read_as_meant(tmp_path, indent, depth):
    lines = ["- prompt:\xa0How do I test?", f"{indent}expect:", f"{indent * 2}- make check"]
    (path := tmp_path / "q.yaml").write_text(
        "questions:\n" + "".join(f"{indent * depth}{line}\n" for line in lines), "utf-8"
    )
    assert [(each.prompt, each.expect) for each in read(path)] == [("How do I test?", ("make check",))]


def test_a_fact_is_found_through_wrapping_and_emphasis_but_not_inside_a_word():
    assert holds("**Don’t** run\n  `make ALL`.", "don't run make all")
    assert holds("端口是8080。", "8080")
    assert not holds("A note on port 8080", "no")
    assert not holds("A note on port 8080", "80")
