import pytest
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces


@pytest.fixture
def session(project):
    """Makes sessions in the project, by name."""
    desk = Workspaces(resident=True)
    yield lambda name, host="claude-code", project=project: Session(desk, project, name, host)
    desk.close()


@pytest.fixture
def texts(project):
    """What was captured, oldest first."""
    return lambda **only: [each.text for each in reversed(project.knowledge.observations(limit=None, **only))]
