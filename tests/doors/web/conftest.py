import pytest
from support.browser import chromium, page, served  # noqa: F401


@pytest.fixture
def site(project, monkeypatch):
    """The address of the project's pages, which search by keyword."""
    monkeypatch.setenv("CUECARD_MODEL", "none")
    with served(project.root) as address:
        yield address
