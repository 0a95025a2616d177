import pytest
from support.auditing import audited


@pytest.fixture
def app(project, monkeypatch):
    yield from audited(project, monkeypatch)
