"""Floors under the quality of search, delivery and recall, with the real embedding model.

The questions, instruction file and conversations in data/ are model-written and model-labelled. Some cases are too
hard on purpose, so that a score can move both ways. A floor is one or two cases under the score, and a ceiling on bytes
about 5% over it. Raise a floor when its score rises. `pytest tests/quality -rP` shows the scores and the missed cases.
"""

import json
import random
import shutil
import tomllib
from datetime import timedelta
from pathlib import Path, PurePosixPath

import pytest

DATA = Path(__file__).with_name("data")
EXAMPLES = Path(__file__).parents[2] / "examples"
DECISIONS = Path(__file__).parents[2] / "benchmarks/decisions"
QUESTIONS = tomllib.loads((DATA / "questions.toml").read_text(encoding="utf-8"))
CONVERSATIONS = tomllib.loads((DATA / "conversations.toml").read_text(encoding="utf-8"))


class Scores:
    """Gathers a test's scores, so that one failure shows all that fell."""

    def __init__(self):
        self.broken = []

    def at_least(self, floor, name, passed_by_case):
        missed = [case for case, passed in passed_by_case.items() if not passed]
        score = len(passed_by_case) - len(missed)
        print(f"{name}: {score} of {len(passed_by_case)}, floor {floor}. Missed: {missed}")
        if score < floor:
            self.broken.append(name)

    def mean_bytes_at_most(self, ceiling, name, texts):
        size = sum(len(text.encode()) for text in texts) / len(texts)
        print(f"{name}: {size:.0f}, ceiling {ceiling}.")
        if size > ceiling:
            self.broken.append(name)


def names(notes):
    return [PurePosixPath(note.id).name for note in notes]


@pytest.fixture
def examples(project):
    """The three example vaults as one."""
    shutil.copytree(EXAMPLES, project.vault)
    assert project.knowledge.index() == ()
    return project.knowledge


@pytest.fixture
def conversations(project):
    """Observes every turn, and gives each one's text by its id."""
    turns = {}
    for number, session in enumerate(CONVERSATIONS["sessions"]):
        for minute, turn in enumerate(session["turns"]):
            speaker, text = turn.split(": ", 1)
            at = session["at"] + timedelta(minutes=minute)
            turns[project.knowledge.observe(text, f"talk-{number}", speaker, at)] = text
    assert project.knowledge.index() == ()
    return turns


def test_search_puts_the_answering_note_near_the_top(examples):
    found = {(query, note): names(examples.search(query, limit=3)) for query, note in QUESTIONS["search"]}

    scores = Scores()
    scores.at_least(31, "first", {query: note in hits[:1] for (query, note), hits in found.items()})
    scores.at_least(42, "in the first three", {query: note in hits for (query, note), hits in found.items()})
    assert not scores.broken


def test_a_prompt_is_given_what_it_needs_and_little_else(project, examples):
    given = {(prompt, fact): examples.context(prompt) for prompt, fact in QUESTIONS["needs"]}
    followed = {}
    for number, (first, second, note) in enumerate(QUESTIONS["follow_ups"]):
        examples.context(first, session := f"follow-up-{number}")
        [file] = project.vault.glob(f"*/{note}.md")
        file.write_bytes(file.read_bytes() + b"\n")  # only a note that has changed is given twice
        followed[second] = note in names(examples.context(second, session).notes)

    scores = Scores()
    scores.at_least(26, "fact given", {prompt: fact in context.text for (prompt, fact), context in given.items()})
    scores.mean_bytes_at_most(1450, "bytes a prompt", [context.text for context in given.values()])
    scores.at_least(12, "follow-up understood", followed)
    scores.at_least(17, "small talk gets nothing", {p: not examples.context(p).text for p in QUESTIONS["small_talk"]})
    scores.at_least(21, "off topic gets no note", {p: not examples.context(p).notes for p in QUESTIONS["off_topic"]})
    assert not scores.broken


def test_what_split_moved_out_of_an_instruction_file_comes_back(project):
    file = project.write("../AGENTS.md", (DATA / "instructions.txt").read_bytes())
    project.commit()
    project.run("split", "--yes")
    knowledge, needs = project.knowledge, QUESTIONS["split_needs"]
    assert knowledge.index() == ()
    stub = file.read_text(encoding="utf-8")
    needs = [(prompt, fact) for prompt, fact in needs if fact not in stub]

    given = {(prompt, fact): knowledge.context(prompt).text for prompt, fact in needs}
    sessions, held = [], {}
    for seed in range(4):
        told = ""
        for prompt, fact in random.Random(seed).sample(QUESTIONS["split_needs"], 6):  # whatever the stub has
            told += knowledge.context(prompt, f"session-{seed}").text
            held[seed, prompt] = fact in stub + told
        sessions.append(told)

    scores = Scores()
    at_hand = {prompt: fact in stub + given.get((prompt, fact), "") for prompt, fact in QUESTIONS["split_needs"]}
    scores.at_least(21, "fact in the stub or given", at_hand)
    scores.mean_bytes_at_most(1040, "bytes a prompt", given.values())
    scores.at_least(19, "fact held in a session", held)
    scores.mean_bytes_at_most(3560, "bytes a session", sessions)
    scores.at_least(23, "off topic gets no note", {p: not knowledge.context(p).notes for p in QUESTIONS["off_topic"]})
    assert not scores.broken


def test_observations_come_back_on_request_and_unasked(project, conversations):
    knowledge, answers = project.knowledge, {}
    for question, words in (*CONVERSATIONS["questions"], *CONVERSATIONS["prompts"]):
        [answers[question]] = [id for id, text in conversations.items() if words in text]
    found = {query: [hit.id for hit in knowledge.recall(query, limit=5)] for query, _ in CONVERSATIONS["questions"]}
    unasked = {prompt: knowledge.context(prompt) for prompt, _ in CONVERSATIONS["prompts"]}
    unrelated = [*QUESTIONS["small_talk"], *QUESTIONS["off_topic"], *CONVERSATIONS["near_misses"]]

    scores = Scores()
    scores.at_least(14, "in the first two", {q: answers[q] in hits[:2] for q, hits in found.items()})
    scores.at_least(23, "in the first five", {q: answers[q] in hits for q, hits in found.items()})
    scores.at_least(16, "given unasked", {q: answers[q] in names(c.observations) for q, c in unasked.items()})
    scores.mean_bytes_at_most(235, "bytes unasked", [context.text for context in unasked.values()])
    scores.at_least(55, "unrelated gets nothing", {prompt: not knowledge.context(prompt).text for prompt in unrelated})
    assert not scores.broken


def test_a_decision_comes_back_among_other_conversations(project):
    knowledge = project.knowledge
    cases, others, unrelated = (
        [json.loads(line) for line in (DECISIONS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
        for name in ("development", "others", "unrelated")
    )
    cases, chance = cases[12:], random.Random(0)
    talks = [turns for case in cases for turns in case["conversations"]]
    for other in chance.sample(others, 60):
        talks.insert(chance.randrange(len(talks)), other["turns"])
    for number, turns in enumerate(talks):
        for turn in turns:
            knowledge.observe(turn["text"], f"talk-{number}", turn["role"])
    assert knowledge.index() == ()
    given = [knowledge.context(case["prompt"]).text for case in cases]
    recalled, misled = {}, {}
    for case, text in zip(cases, given, strict=True):
        recalled[case["id"]] = all(each in text for each in case["expected"])
        misled[case["id"]] = not recalled[case["id"]] and any(each in text for each in case["rejected"])

    scores = Scores()
    scores.at_least(12, "recalled", recalled)
    scores.at_least(23, "no rejected proposal by itself", {id: not wrong for id, wrong in misled.items()})
    scores.mean_bytes_at_most(1400, "bytes a prompt", given)
    silent = {row["prompt"]: not knowledge.context(row["prompt"]).observations for row in unrelated}
    scores.at_least(59, "unrelated gets nothing", silent)
    assert not scores.broken
