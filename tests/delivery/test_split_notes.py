"""Notes that were split from one instruction file are delivered as that file would be."""

import pytest

SUBJECTS = ("invoice", "refund", "coupon", "shipment", "warehouse", "supplier", "payroll", "ledger", "tariff", "audit")
DEEDS = ("exported", "archived", "validated", "imported", "rounded", "approved", "printed", "numbered", "reconciled")


def write_notes(project, key):
    for subject in SUBJECTS:
        lines = (
            f"- Each {subject} is {deed} by the nightly {subject}_{deed} job, which logs to its own file."
            for deed in DEEDS
        )
        project.write(
            f"{subject}.md", f"---\ntitle: {subject}\n{key}---\n\n" + "\n".join(lines) + "\n" + "\nFiller words. " * 40
        )


@pytest.mark.parametrize(("key", "arrives"), [("split_from: CLAUDE.md\n", True), ("", False)])
def test_a_passage_arrives_from_a_note_that_is_well_behind_the_best(project, key, arrives):
    write_notes(project, key)
    project.knowledge.index()
    context = project.knowledge.context("the invoice nightly job for exported invoices is slow")
    assert "invoice_exported" in context.text
    assert (len(context.notes) > 1) == arrives


def test_each_prompt_adds_less_as_the_context_fills_but_never_nothing(project):
    write_notes(project, "split_from: CLAUDE.md\n")
    project.knowledge.index()
    asked = list(zip(SUBJECTS, DEEDS, strict=False))
    told = [project.knowledge.context(f"how is a {subject} {deed}?", "s1").text for subject, deed in asked]
    for number, (subject, deed) in enumerate(asked):
        assert f"{subject}_{deed}" in "".join(told[: number + 1])
    assert len(told[-1]) < len(told[0]) / 2
