import pytest

SUBJECTS = {
    "Billing": "Invoices are numbered per year and sent on the first working day of the month.",
    "Caching": "Redis keys expire after ninety seconds, and every key starts with the service name.",
    "Translations": "Every user-facing string is added to the German and French locale files.",
    "Images": "Uploaded photos are resized to 1600 pixels and stored as WebP.",
    "Passwords": "Passwords are hashed with argon2id and never written to a log.",
    "Queues": "Background jobs are retried five times with exponential backoff.",
}


@pytest.fixture
def handbook(project):
    """One long file of many subjects, as a CLAUDE.md is."""
    sections = []
    for subject, rule in SUBJECTS.items():
        filler = (
            f"- Team {subject.lower()} remark {n}: the rota is agreed at the weekly meeting in room {n}."
            for n in range(9)
        )
        sections.append(f"## {subject}\n\n- {rule}\n" + "\n".join(filler))
    project.write("handbook.md", "# Handbook\n\n" + "\n\n".join(sections) + "\n")
    return project
