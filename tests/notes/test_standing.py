"""A record that says that it no longer holds never arrives as current, and neither does an unfinished merge."""

import json
import subprocess
from uuid import uuid4

import pytest


def record(head="", front="", title="# 2. Use MongoDB"):
    return f"---\nalways: true\n{front}\n---\n{title}\n\n{head}\n\n## Decision\n\nOrders are kept in MongoDB.\n"


ENDED = [
    ("superseded", record("Date: 2020-01-01\n\n## Status\n\nSuperseded by [9. Gone](0009-gone.md)")),
    ("superseded", record("## Status\n\nSupercedes [1. A](a.md)\nSuperceded by [9. Gone](0009-gone.md)")),
    ("superseded", record("## Status\n\nAccepted\n\nSuperseded by ADR-9")),
    ("superseded", record("## Status\n\n~~Accepted~~ **Superseded** by ADR-9")),
    ("superseded", record("## Status\n\n- 2024-05-24: Accepted\n- 2025-03-03: Superseded by ADR-9")),
    ("superseded", record("## Status\n\nThis decision has been superseded by ADR-9.")),
    ("superseded", record("* Status: accepted (superseded by ADR-9)\n* Deciders: team")),
    ("superseded", record("- Status: superseded by [x](x.md) <!-- optional -->")),
    ("superseded", record("> **Superseded by** ADR-9.")),
    ("superseded", record(front='status: "superseded by ADR-0123"')),
    ("superseded", record(front="superseded-by: 345")),
    ("superseded", record(front='status: Accepted\nsuperseded_by: ["0038"]')),
    ("superseded", record("| | |\n|-|-|\n| Status | Approved |\n| Superseded by: | ADR-9 |")),
    ("superseded", record("PEP: 248\nStatus: Final\nSuperseded-By: 249")),
    ("superseded", record("## Document Information\n\n| Field | Value |\n|-|-|\n| Status | Superseded |\n| A | b |")),
    ("deprecated", record("## Status\n\n⚠️ DEPRECATED as of May 2024")),
    ("deprecated", record("Status\n------\n\nDeprecated")),
    ("deprecated", record("## Status: Deprecated")),
    ("deprecated", record("# Status\n\nDeprecated")),
    ("deprecated", record("## Status\n\n- [ ] Accepted\n- [x] Deprecated\n- [ ] Rejected")),
    ("deprecated", record("## Context\n\nText.\n\n## Status\n\nDeprecated")),
    ("deprecated", record("status:: deprecated")),
    ("deprecated", record(front='status:\n  - "[[Deprecated]]"')),
    ("deprecated", record(title="# [DEPRECATED] Use MongoDB")),
    ("rejected", record("**Status:** Rejected  \n**Date:** 2020-01-01")),
    ("rejected", record("**Date**: 2020-01-01 | **Status**: Rejected | **By**: team")),
    ("rejected", record("| Date | Status |\n|-|-|\n| 2020-01-01 | Rejected |")),
    ("rejected", record("| Status | Rejected |\n|-|-|\n| Date | 2020 |\n| By | team |")),
    ("rejected", record("### Status\n\nRejected: too costly", title="## Use MongoDB").replace("## D", "### D")),
    ("rejected", record(front="Status: REJECTED")),
    ("withdrawn", record("```\nPEP: 9999\nTitle: MongoDB\nStatus: Withdrawn\n```")),
    ("withdrawn", record("<pre>\n  BIP: 9999\n  Status: Withdrawn\n</pre>")),
    ("deprecated", record("> **Deprecated:** this decision no longer applies. See ADR-7.")),
    ("obsolete", record("**OBSOLETE** - see ADR-7")),
    ("abandoned", record(front="state: abandoned")),
    ("archived", record(front="status: archived")),
    ("deprecated", record(front="tags: [db, deprecated]")),
    ("rejected", record(front="tags: [status/rejected]")),
    ("reverted", record("## Status\n\nReverted")),
    ("declined", record("## Status\n\n❌ Declined")),
    ("replaced", record(front="status: replaced")),
    ("obsolete", record("Obsoleted by: 9110")),
    ("deprecated", record("![status](https://img.shields.io/badge/status-deprecated-red)")),
    ("superseded", record("[![](https://img.shields.io/badge/lifecycle-superseded-blue.svg)](stages.html)")),
    ("obsolete", record(front="status: obsolete")),
]
CURRENT = [
    record("## Status\n\nAccepted\n\nSupersedes [1. Use files](0001.md)"),
    record("## Status\n\nAccepted. Supersedes ADR-1, which is deprecated."),
    record("## Status\n\nAccepted. Supersedes ADR-1 (deprecated)."),
    record("## Status\n\nAccepted\n\nSupersedes [1. Files (rejected)](0001.md)"),
    record("## Status\n\nAccepted. Rejected options are listed below."),
    record("## Status\n\nPartly superseded"),
    record("## Status\n\nAccepted, superseded in part by ADR-9"),
    record("## Status\n\n- 2021-01-01: Accepted\n- 2022-01-01: Deprecated\n- 2023-01-01: Accepted"),
    record("## Status\n\n- pending: not paid\n- rejected: the bank declined"),
    record("## Status\n\n- [x] Accepted\n- [ ] Deprecated"),
    record("## Status\n\nNot deprecated"),
    record("![status](https://img.shields.io/badge/status-accepted-green) ![](https://x.test/badge/v1-deprecated-red)"),
    record("* Status: accepted\n* Superseded by: none\n* Supersedes: ADR-1"),
    record("* Status: accepted\n* Superseded by: -"),
    record("* Status: [proposed | rejected | accepted | deprecated]"),
    record("Status: accepted <!-- or rejected, deprecated -->"),
    record("## Options\n\n### Redis\n\nStatus: rejected\n\n### Files\n\n#### Status\n\nRejected"),
    record("## Redis\n\nStatus: rejected\n\n## MongoDB\n\nStatus: accepted", title=""),
    record("## Status\n\nRejected\n\n# 3. Other\n\n## Status\n\nAccepted"),
    record("| ADR | Status |\n|-|-|\n| 1 | Superseded |\n| 2 | Accepted |"),
    record("| Status | Meaning |\n|-|-|\n| Rejected | Not taken |\n| Accepted | Taken |"),
    record("```yaml\nstatus: deprecated\n```"),
    record("The old store is deprecated, and was\nreplaced by this one."),
    record("Obsoletes: 2616\nReplaces: 12"),
    record("| | |\n|-|-|\n| Status | Draft |\n| Superseded by: | N/A |"),
    record("| | |\n|-|-|\n| Status | Draft |\n| Superseded by | |"),
    record(front="superseded_by: none"),
    record(front="tags: [deprecated-apis, declined, status/active]\nstate: Texas"),
    record("Deprecated: `find_one`, which the new driver lacks."),
    record("## Status\n\nDeclined cards are kept for 30 days."),
    record(title="# Remove deprecated APIs"),
    record(front="status: stable\nsuperseded-by:\ndeprecated: false"),
    record(front="status: accepted\nsuperseded-by: []\nreplaces: [a]"),
]


@pytest.mark.parametrize(("word", "text"), ENDED)
def test_a_record_that_has_ended_is_marked(project, word, text):
    project.write("n.md", text)
    k = project.knowledge
    assert k.search("orders")[0].warnings == (word,)
    assert f'warning="{word}"' in k.context("hello").text


@pytest.mark.parametrize("text", CURRENT)
def test_a_record_that_only_uses_the_words_is_current(project, text):
    project.write("n.md", text)
    assert project.knowledge.note("n").warnings == ()


@pytest.mark.parametrize("link", ["[3. Use Postgres](0003%20pg.md)", "[[0003 pg]]"])
def test_the_record_that_it_names_arrives_in_its_place(project, link):
    project.write("0002.md", record(f"## Status\n\nSuperseded by {link}"))
    project.write("0003 pg.md", "# 3. Use Postgres\n\n## Status\n\nAccepted\n\nSupersedes [2. Old](0002.md)\n")
    assert [note.id for note in project.knowledge.context("hello").notes] == ["0003 pg"]
    assert project.knowledge.note("0002").warnings == ("superseded by 0003 pg",)


def test_an_ended_record_is_marked_where_there_is_room_only_for_its_name(project):
    for number in range(60):
        project.write(f"n{number}.md", record("Status: rejected") + f"{number} " * 3000)
    text = project.knowledge.context("hello").text
    assert "n0 [rejected]" in text


def merge(ours, theirs, base=""):
    return f"<<<<<<< HEAD\n{ours}\n{base}=======\n{theirs}\n>>>>>>> feature\n"


FRONT = "---\nalways: true\nguards: [{command: rm}]\n---\n"
CONFLICTS = {
    "body": FRONT + merge("Use walrus.", "Use narwhal."),
    "diff3": FRONT + merge("Use walrus.", "Use narwhal.", "||||||| base\nUse seal.\n"),
    "windows": (FRONT + merge("Use walrus.", "Use narwhal.")).replace("\n", "\r\n"),
    "longer markers": f"{FRONT}{'<' * 32} a\nUse walrus.\n{'=' * 32}\nUse narwhal.\n{'>' * 32} b\n",
    "half removed": f"{FRONT}Use walrus.\n=======\nUse narwhal.\n>>>>>>> feature\n",
    "over a fence": FRONT + merge("```\nwalrus\n```", "```\nnarwhal\n```"),
    "our guard": "---\nalways: true\nguards:\n" + merge("  - command: rm", "  - command: mv") + "---\nwalrus\n",
    "their guard": "---\n" + merge("guards: [{command: mv}]", "guards: [{command: rm}]") + "always: true\n---\nwalrus",
    "whole file": merge("Use walrus.", f"{FRONT}Use narwhal."),
    "one side supersedes it": "---\n" + merge("superseded_by: other", "a: b") + FRONT[4:] + "walrus\n",
}


@pytest.mark.parametrize("kind", CONFLICTS)
def test_an_unfinished_merge_is_reported_and_no_rule_but_its_guards_hold(project, kind):
    path = project.write("n.md", CONFLICTS[kind])
    project.write("other.md", "---\nalways: true\nrequires: [n]\n---\nOther.\n")
    k = project.knowledge
    assert "walrus" not in k.context("n: use walrus").text + k.load("other").text
    assert "unfinished merge" in k.load("n").text
    assert [(each.path, "merge-conflict" in each.message) for each in k.problems()] == [(path, True)]
    faults = project.json("check", status=1)["faults"]
    assert [each["rule"] for each in faults if each["severity"] == "error"] == ["conflict"]
    reply = project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "rm x"}, env={"CUECARD_DAEMON": "0"})
    assert '"deny"' in json.dumps(reply)
    assert "walrus" not in json.dumps(reply)


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{merge('a', 'b')}```",
        "Example:\n\n" + "".join(f"    {line}\n" for line in merge("a", "b").splitlines()),
        "Heading\n=======\n\nLook for `<<<<<<< HEAD`.",
        f"Heading\n=======\n\n{'<' * 30}\n\n<<<<<<< NOTE >>>>>>>",
    ],
)
def test_markers_in_an_example_are_no_conflict(project, text):
    project.write("n.md", f"---\nalways: true\n---\n{text}\n")
    assert (project.knowledge.problems(), len(project.knowledge.context("hello").notes)) == ([], 1)


@pytest.mark.parametrize("example", ["", f"A conflict:\n\n```\n{merge('a', 'b')}```\n\n"], ids=["plain", "example"])
def test_a_conflict_that_git_left_inside_a_fence_is_withheld(project, example):
    def write(command):
        project.write("n.md", f"---\nalways: true\n---\n{example}To deploy:\n\n```sh\n{command}\n```\n")

    def is_delivered():
        reply = project.hook("UserPromptSubmit", prompt="hi", session_id=str(uuid4()), env={"CUECARD_DAEMON": "0"})
        return "To deploy" in json.dumps(reply)

    for command, switch in (("seal", ("-b", "feature")), ("walrus", ("-b", "mine", "HEAD~")), ("narwhal", ())):
        write(command)
        project.commit()
        project.git("checkout", "-q", *switch)
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "feature")
    assert not is_delivered()
    assert "conflict" in [each["rule"] for each in project.json("check", status=1)["faults"]]
    if not example:
        project.commit()
        assert not is_delivered()
    write("walrus")
    assert is_delivered()
