"""Both rates of masking: invented secrets that would be stored, and real harmless text that is masked."""

import argparse
import random
import time
import uuid
from pathlib import Path

import masking_cases
import masking_held_out
import masking_second
from common import scratch, table

from cuecard.memory import privacy
from cuecard.system import redaction

DRAWS = 20
PIECE = 8  # A secret counts as stored if this many of its characters in a row are, or all of a shorter one.


def is_stored(secret, text):
    return any(secret[at : at + PIECE] in text for at in range(max(1, len(secret) - PIECE + 1)))


def wrong_share(cases, is_wrong, options, folder):
    """How many drawn values came out wrong, and of how many."""
    rng, wrong, total = random.Random(options.seed), 0, 0
    for case in cases:
        for _ in range(DRAWS):
            text, values = masking_cases.filled(case, rng)
            # A project of its own, so that no value is masked because an earlier case gave it away.
            stored = privacy.masked(text, folder / str(uuid.uuid4()), folder)
            faults = sum(is_wrong(value, stored) for value in values)
            wrong, total = wrong + faults, total + len(values)
            if faults and options.show:
                print(repr(stored))
    return wrong, total


def share(part, whole):
    return f"{part:,} of {whole:,} ({part / whole:.2%})"


def secret_rows(name, secrets, look_alikes, options, folder):
    counts = {kind: wrong_share(cases, is_stored, options, folder) for kind, cases in secrets.items()}
    for kind, count in counts.items():
        yield name, f"secrets stored: {kind}", share(*count)
    yield name, "secrets stored: all", share(*map(sum, zip(*counts.values(), strict=True)))
    lost = wrong_share(look_alikes, lambda value, stored: value not in stored, options, folder)
    yield name, "look-alikes masked", share(*lost)


def harmless_row(source, options, folder):
    lines = captured = saved = size = seconds = 0
    for path in sorted(path for path in source.rglob("*") if path.is_file()):
        text = path.read_text(encoding="utf-8", errors="replace")
        began = time.process_time()
        stored = privacy.masked(text, folder / source.name, folder)
        seconds += time.process_time() - began
        changed = [line for line in stored.split("\n") if redaction.MASK in line]
        lines += sum(bool(line.strip()) for line in text.split("\n"))
        captured += len(changed)
        saved += sum(redaction.MASK in line for line in redaction.mask(text).text.split("\n"))
        size += len(text)
        if options.show:
            for line in changed:
                at = line.index(redaction.MASK)
                print(f"{path.name}: {line[max(0, at - 90) : at + 50]}")
    return source.name, share(captured, lines), share(saved, lines), 1e9 * seconds / size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harmless", type=Path, nargs="*", help="folders of real text that holds no secret")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each mistake, and leave out the held-out set")
    options = parser.parse_args()
    with scratch(None) as folder:
        sets = {"dev": masking_cases, "second": masking_second, "held-out": masking_held_out}
        if options.show:  # its mistakes would shape the rules
            del sets["held-out"]
        rows = [secret_rows(name, each.SECRETS, each.LOOK_ALIKES, options, folder) for name, each in sets.items()]
        table(("Set", "Mistake", "Values"), [row for each in rows for row in each])
        header = ("Harmless text", "Lines masked in capture", "Lines masked in a note", "CPU ms per MB")
        table(header, [harmless_row(source, options, folder) for source in options.harmless])


if __name__ == "__main__":
    main()
