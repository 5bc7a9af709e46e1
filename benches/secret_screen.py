"""What the secret screen takes from ordinary source code, and what it costs.

Every text file of the crates in Cargo.lock is written as a memory and read back. Each replaced
span is printed, so that it can be judged. Run `cargo fetch` first.
"""

import difflib
import json
import re
import statistics
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from client import REPOSITORY, Json, argument_parser, print_table, scratch

MARKER = re.compile(r"\[REDACTED: ([^\]]+)\]")
# Under the limit for `content` even when every character takes four bytes.
PIECE_CHARS = 250_000
PIECES_A_STORE = 2000
TIMED_WRITES = 400


def crate_folders() -> list[Path]:
    command = ["cargo", "metadata", "--locked", "--format-version", "1"]
    metadata = json.loads(subprocess.check_output(command, cwd=REPOSITORY))
    crates = (package for package in metadata["packages"] if package["source"])
    return sorted(Path(crate["manifest_path"]).parent for crate in crates)


def text_files(folders: list[Path]) -> Iterator[tuple[str, str]]:
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            try:
                text = path.read_bytes().decode()
            except (UnicodeDecodeError, IsADirectoryError):
                continue
            if text.strip() and "\0" not in text:
                yield str(path.relative_to(folder.parent)), text


def screened(binary: Path, pieces: list[str]) -> list[str]:
    """The pieces as a store holds them after an import."""
    with scratch(binary, LARDER_FTS="off") as place:
        place.seed(
            [{"key": str(n), "title": "-", "content": text} for n, text in enumerate(pieces)]
        )
        memories: list[Json] = json.loads(place.run("export"))["memories"]
    by_key = {memory["key"]: memory["content"] for memory in memories}
    return [by_key[str(n)] for n in range(len(pieces))]


def false_alarms(binary: Path, folders: list[Path]) -> None:
    files = list(text_files(folders))
    pieces = [
        (name, text[start : start + PIECE_CHARS])
        for name, text in files
        for start in range(0, len(text), PIECE_CHARS)
    ]
    kinds: Counter[str] = Counter()
    for start in range(0, len(pieces), PIECES_A_STORE):
        batch = pieces[start : start + PIECES_A_STORE]
        stored = screened(binary, [text for _, text in batch])
        for (name, before), after in zip(batch, stored, strict=True):
            if before != after:
                kinds.update(MARKER.findall(after))
                print_replaced(name, before, after)
    lines = sum(text.count("\n") for _, text in files)
    megabytes = sum(len(text.encode()) for _, text in files) / 1e6
    print(f"\n{len(folders)} crates, {len(files):,} files, {lines:,} lines, {megabytes:.0f} MB\n")
    print_table(["kind", "replaced"], [[kind, str(count)] for kind, count in kinds.most_common()])


def print_replaced(name: str, before: str, after: str) -> None:
    old, new = before.splitlines(), after.splitlines()
    for change, first, *_ in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            print(f"{name}: {old[first].strip()[:120]}")


def cost(binary: Path, folders: list[Path]) -> None:
    """Writes the same clean texts to two servers in turns, one with the screen off."""
    sources = (text[:2000] for name, text in text_files(folders) if name.endswith(".rs"))
    texts = [next(sources) for _ in range(TIMED_WRITES)]
    with (
        scratch(binary) as screening,
        scratch(binary, LARDER_REDACT_SECRETS="off") as plain,
        screening.serve() as on,
        plain.serve() as off,
    ):
        seconds: tuple[list[float], list[float]] = ([], [])
        for number, text in enumerate(texts):
            turns = list(zip((on, off), seconds, strict=True))
            for server, times in turns if number % 2 else reversed(turns):
                server.call("memory_write", content=text)
                times.append(server.last_seconds)
        rows = [
            [name, f"{statistics.median(times) * 1000:.2f}", f"{server.resident_mb():.1f}"]
            for name, server, times in zip(("on", "off"), (on, off), seconds, strict=True)
        ]
    print()
    print_table(["screen", "median write of 2 KB, ms", "resident MB"], rows)


def main() -> None:
    binary = argument_parser(__doc__).parse_args().binary
    folders = crate_folders()
    false_alarms(binary, folders)
    cost(binary, folders)


if __name__ == "__main__":
    main()
