import pytest


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A small project, with a home folder beside it. Commands in these tests are parsed, never run."""
    root = tmp_path.resolve() / "project"
    for name in (
        ".env",
        ".env.example",
        ".git/HEAD",
        "README.md",
        "src/app.py",
        "db/applied/001.sql",
        "db/new/002.sql",
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x\n", encoding="utf-8")
    (root / "shortcut").symlink_to("db/applied")
    monkeypatch.setenv("HOME", str(root.parent / "home"))
    return root
