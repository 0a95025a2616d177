"""`cuecard allow`."""

from support.project import Project


def test_consent_is_for_one_project_or_for_all_and_can_be_revoked(project, tmp_path):
    project.run("allow", "TEAM", "DESK")
    project.run("allow", "--user", "ZONE")
    assert project.run("allow").stdout == "DESK\tproject\nTEAM\tproject\nZONE\tuser\n"
    assert Project(tmp_path / "other").json("allow") == [{"name": "ZONE", "scope": "user"}]
    assert "Add --user" in project.run("allow", "--revoke", "ZONE", status=1).stderr
    assert "Leave out --user" in project.run("allow", "--revoke", "--user", "TEAM", status=1).stderr
    assert "ZZ is not allowed" in project.run("allow", "--revoke", "TEAM", "ZZ", status=1).stderr
    project.run("allow", "--revoke", "--user", "ZONE")
    assert project.json("allow", "--revoke", "DESK") == [{"name": "TEAM", "scope": "project"}]
    assert project.git("status", "--porcelain") == ""


def test_a_value_given_by_mistake_is_neither_kept_nor_shown(project):
    assert "hunter2" not in project.run("allow", "TEAM", "PASSWORD=hunter2", status=2).stderr
    assert "hunter2" not in project.run("allow", "--revoke", "PASSWORD=hunter2", status=2).stderr
    assert project.json("allow") == []


def test_a_list_from_a_newer_version_is_left_alone(project, home):
    project.run("allow", "--user", "ZONE")
    [path] = home.rglob("allowed.json")
    path.write_bytes(b'{"format": 2}')
    assert "newer cuecard" in project.run("allow", "--user", "TEAM", status=2).stderr
    assert path.read_bytes() == b'{"format": 2}'
