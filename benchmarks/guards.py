"""How long guards take over commands that reach 100,000 files. Nothing is run."""

import argparse
import statistics
import subprocess
import time

from common import scratch, table

from cuecard.shell import guards, walk

GUARDS = [
    {"command": ["git push --force*", "git reset --hard", "terraform apply", "rm *.db"]},
    {"read": [".env*", "*.pem", "~/.ssh"], "except": ".env.example"},
    {"write": ["db/applied/**", "*.lock", "src/*/generated/**"]},
]
# A command, and the file that makes it a breach once it exists. Each is the last that the command reaches.
CASES = [
    ("wc -l flat/*.txt", "flat/zz.txt"),
    ("rm -rf node_modules", "node_modules/zz/yarn.lock"),
    ("find . -name '*.pyc' -delete", "src/zz/generated/z.pyc"),
    ("find src -type f -name '*.*' | xargs cat", "src/zz/z.pem"),
    ("find src -type f | xargs rm -f", "src/zz/z.db"),
    ("grep -rn TODO .", "src/zz/.env"),
    ("rg TODO", "src/zz/z.pem"),
    ("prettier --write 'src/**/*.ts'", "src/zz/generated/z.ts"),
    ('for f in src/*/*.*; do sed -i s/a/b/ "$f"; done', "src/zz/z.lock"),
    ("cp -r src backup", "src/zz/z.lock"),
    ("git clean -fdx", "src/zz/z.lock"),
]
LINE = 'export const a = "${b}"; // and some more text\n'
TEXTS = {
    "A here-document of 10 MB": f"cat > big.ts <<EOF\n{LINE * (10_000_000 // len(LINE))}EOF\n",
    "A loop over 500 named files": f"for f in {' '.join(f'flat/{n}.txt' for n in range(500))}; do wc -l $f; done\n",
    "30,000 file names": f"wc -l {' '.join(f'flat/{n}.txt' for n in range(30_000))}\n",
}


def lay_out(root, files):
    """`files` in each of src/ and node_modules/, a hundred to a folder, and 2,500 in flat/."""
    names = [f"src/p{n // 100}/f{n}.{'ts' if n % 2 else 'pyc'}" for n in range(files)]
    names += [f"node_modules/p{n // 100}/f{n}.js" for n in range(files)] + [f"flat/{n}.txt" for n in range(2500)]
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / ".gitignore").write_text("node_modules\n", encoding="utf-8")
    (root / ".env").write_text("KEY=1\n", encoding="utf-8")
    subprocess.run(["git", "init", "-q", root], check=True)


def timed(text, root, rules, rounds):
    """The verdict, and the median processor time of this process in milliseconds."""
    times = []
    for _ in range(rounds):
        began = time.process_time()
        phrase = guards.violation(rules, walk.of_command(text, root), root)
        times.append(1000 * (time.process_time() - began))
    return "refused" if "could not" in phrase else "blocked" if phrase else "allowed", round(statistics.median(times))


def measured(root, rounds):
    rules, _ = guards.parse(GUARDS)
    for text, name in CASES:
        clean = *timed(text, root, [], rounds)[1:], *timed(text, root, rules, rounds)
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.startswith("flat"):
            path.symlink_to("../.env")
        else:
            path.write_text("TODO\n", encoding="utf-8")
        yield f"`{text}`".replace("|", "\\|"), *clean, *timed(text, root, rules, rounds)
        path.unlink()
        while not any((path := path.parent).iterdir()):
            path.rmdir()
    for title, text in TEXTS.items():
        clean = *timed(text, root, [], rounds)[1:], *timed(text, root, rules, rounds)
        yield title, *clean, *timed(text + "cat .env", root, rules, rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with scratch(None) as folder:
        lay_out(root := folder.resolve() / "repo", given.files)
        header = ["Command", "ms, no guards", "Harmless", "ms", "With a guarded file last", "ms"]
        table(header, measured(root, given.rounds))
