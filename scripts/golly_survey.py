"""Run every file of a collection beside bgolly, and count how each one ends.

    python scripts/golly_survey.py [--steps 100] [--bgolly PROGRAM] [--rules FOLDER] [PATH ...]

The collection is Golly's Patterns folder unless paths are given. Each pattern, those in zip
archives and in a web page's text areas too, must give bgolly's cells in bgolly's place. So must a
soup under each table. The exit status is 1 if any differs, or if only bgolly runs it.
"""

import argparse
import gzip
import html
import os
import random
import re
import subprocess
import sys
import tempfile
import textwrap
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import lifelab

GOLLY = Path("/usr/share/golly")
PATTERN = r"(?i).*\.(rle|mc|mcl|lif|l|cells)(\.gz)?"
TABLES = (".rule", ".table", ".tree")
ALGORITHMS = ["HashLife", "Generations", "Larger than Life", "JvN", "Super", "RuleLoader"]
SOUP_SIDE = 24


def bgolly(path: Path, algorithms: list[str], end: int, options: argparse.Namespace) -> Path | None:
    """Return the file of a generation, from the first algorithm that runs a pattern."""
    for algorithm in algorithms:
        placed = algorithm not in ("QuickLife", "Larger than Life")  # Their RLE has no position.
        output = path.with_name("survey-out.mc" if placed else "survey-out.rle")
        output.unlink(missing_ok=True)
        command = [options.bgolly, "-q", "-q", "-a", algorithm, "-s", f"{path.parent}/"]
        command += ["-m", str(end), "-o", str(output), str(path)]
        subprocess.run(command, capture_output=True, check=False, cwd=path.parent)
        if output.exists():
            return output
    return None


def compare(ours: Path, theirs: Path, options: argparse.Namespace) -> str:
    """Return how one pattern ends. bgolly reads the file `theirs`, and works beside it."""
    try:
        start = lifelab.load(ours)
        end = start.evolve(options.steps)
    except lifelab.LifelabError as error:
        generation = re.search(rb"(?:Gen=|#G )([0-9]+)", theirs.read_bytes())
        last = 1 + int(generation[1] if generation else 0)
        runs = bgolly(theirs, ["QuickLife", *ALGORITHMS], last, options)
        return f"FAILS, only bgolly runs it: {error}" if runs else "both refuse it"
    flashes = start.rule.background(0) != start.rule.background(1)
    algorithms = ["QuickLife", "Larger than Life"] if flashes else ALGORITHMS
    # Golly ignores a position and a generation that stand below other comments.
    text = gzip.decompress(theirs.read_bytes()) if theirs.suffix == ".gz" else theirs.read_bytes()
    ignored = b"\n#CXRLE Pos" in text and not text.startswith(b"#CXRLE")
    last = options.steps if ignored else end.generation
    if not (output := bgolly(theirs, algorithms, last, options)):
        return "only lifelab runs it"
    placed = output.suffix == ".mc"
    try:
        expected = lifelab.load(output, rule=start.rule if placed else start.rule.with_grid(None))
    except lifelab.LifelabError as error:
        return f"FAILS, the cells differ: {error}"
    moved = placed and ignored and end.bounding_box != expected.bounding_box
    if (moved or not placed) and end and expected:
        (x, y, *_), (their_x, their_y, *_) = end.bounding_box, expected.bounding_box
        expected = expected.translate(x - their_x, y - their_y)
    if end.with_rule(expected.rule) != expected:
        if re.match(rb"(?s)\s*#(?!Li|P |MCell).*\n#P[^\n]*\n[.*]", text):
            return "bgolly misreads it: Life 1.05 with no first line, taken for RLE"
        return "FAILS, the cells differ"
    return "agrees, but for a position that Golly ignores" if moved else "agrees"


def soup_under(table: Path) -> Path:
    """Write a soup under a table, beside it, and return its file."""
    sizes = re.search(rb"(?m)^\s*n(?:um)?_states\s*[:=]\s*([0-9]+)", table.read_bytes())
    states = min(int(sizes[1]), 256) if sizes else 2
    letters = [
        first + last
        for first in ("", *"pqrstuvwxy")
        for last in map(chr, range(ord("A"), ord("Y")))
    ]
    choose = random.Random(0).choices
    rows = (  # They grow denser from top to bottom.
        "".join(
            choose(
                [".", *letters[: states - 1]],
                [200 / y**2 * states] + [1] * (states - 1),
                k=SOUP_SIDE,
            )
        )
        for y in range(1, SOUP_SIDE + 1)
    )
    soup = table.with_name("survey-soup.rle")
    header = f"x = {SOUP_SIDE}, y = {SOUP_SIDE}, rule = {table.stem}:T{SOUP_SIDE},{SOUP_SIDE}"
    soup.write_text(header + "\n" + "$\n".join(rows) + "!\n")
    return soup


def unpacked(path: Path) -> Iterator[tuple[Path, bytes]]:
    """Yield the files that a file is or holds."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:  # bgolly cannot open one.
            for member in archive.namelist():
                if not member.startswith("__MACOSX") and not member.endswith("/"):
                    yield path / member, archive.read(member)
    elif path.suffix == ".html":
        areas = re.findall("(?s)<textarea[^>]*>(.*?)</textarea>", path.read_text(errors="replace"))
        for number, text in enumerate(areas, 1):
            yield path / f"{number}.rle", textwrap.dedent(html.unescape(text)).strip("\n").encode()
    else:
        yield path, path.read_bytes()


def survey(path: Path, options: argparse.Namespace) -> Iterator[tuple[Path, str]]:
    """Yield each pattern and table of a file, with how it ends."""
    with tempfile.TemporaryDirectory() as name:
        folder, files = Path(name), dict(unpacked(path))
        (folder / "Rules").symlink_to(options.rules.resolve())  # Where bgolly looks for its own.
        for file, data in files.items():
            (folder / file.name).write_bytes(data)
        for old in [*folder.glob("*.table"), *folder.glob("*.tree")]:  # As Golly's window does.
            if not (new := old.with_suffix(".rule")).exists():
                heading = f"@RULE {old.stem}\n@{old.suffix[1:].upper()}\n"
                new.write_bytes(heading.encode() + old.read_bytes())
        for file, data in files.items():
            copy = folder / file.name
            copy.write_bytes(data)  # An archive's folders may have files of one name.
            if len(data) > options.largest:
                yield file, "skipped: too large"
            elif file.suffix in TABLES:
                soup = soup_under(copy)
                yield file, compare(soup, soup, options)
            elif re.fullmatch(PATTERN, file.name):
                yield file, compare(copy if path.suffix == ".html" else file, copy, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="*", type=Path, default=[GOLLY / "Patterns"])
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--bgolly", default="bgolly")
    parser.add_argument("--rules", type=Path, default=GOLLY / "Rules")
    parser.add_argument("--largest", type=float, default=1e9, help="skip files of more bytes")
    options = parser.parse_args()
    os.environ["LIFELAB_RULES"] = str(options.rules)
    warnings.simplefilter("ignore", UserWarning)

    counts = Counter()
    for top in options.paths:
        for file in sorted(top.rglob("*.*")) if top.is_dir() else [top]:
            for path, outcome in survey(file, options) if file.is_file() else ():
                if outcome.startswith("FAILS"):
                    print(f"{path}: {outcome}", flush=True)
                counts[outcome.partition(":")[0]] += 1
    print("| Outcome | Patterns and tables |\n|---|---|")
    for outcome, count in sorted(counts.items()):
        print(f"| {outcome} | {count} |")
    sys.exit(any(outcome.startswith("FAILS") for outcome in counts) or not counts)


if __name__ == "__main__":
    main()
