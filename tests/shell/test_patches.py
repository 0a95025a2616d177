from cuecard.shell.patches import of_patch


def written(text, root):
    return [str(path.relative_to(root)) for path in of_patch(text, root).writes]


def test_an_envelope_writes_what_it_adds_updates_moves_and_deletes(root):
    text = (
        "*** Begin Patch\n*** Add File: a b.txt\n+*** Add File: data\n*** Update File: src/../c\n*** Move to: d\n@@\n"
        f" *** Delete File: context\n--- x\n+++ y\n*** Delete File: {root}/e\n*** End Patch\n"
    )
    assert written(text, root) == written(text.replace("\n", "\r\n"), root) == ["a b.txt", "c", "d", "e"]


def test_a_git_diff_writes_added_deleted_renamed_and_binary_files(root):
    text = (
        "diff --git a/new b/new\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n"
        "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"
        "diff --git a/from b/to\nrename from from\nrename to to\n"
        'diff --git "a/caf\\303\\251.png" "b/caf\\303\\251.png"\nGIT binary patch\n'
    )
    assert written(text, root) == ["new", "gone", "to", "from", "café.png"]


def test_changed_lines_that_look_like_headers_are_not(root):
    text = "--- q.sql\t2026-01-01\n+++ q.sql\t2026-01-02\n@@ -1,2 +1,2 @@\n--- comment\n+++ other\n same\n"
    assert written(text, root) == ["q.sql"]


def test_a_miscounted_hunk_does_not_hide_the_next_file(root):
    text = "--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n-a\n+b\n--- a/y\n+++ b/y\n@@ -1 +1 @@\n-a\n+b\n"
    assert written(text, root) == ["x", "y"]


def test_text_that_is_no_patch_writes_nothing(root):
    assert written("hello\n--- \n*** Add File:\n", root) == []
