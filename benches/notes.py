"""What it costs to have Bear and Obsidian in the search, at two sizes of library."""

import re
import shutil
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass

from client import REPOSITORY, Json, Scratch, argument_parser, print_table, scratch
from corpus import Corpus

SCHEMA = REPOSITORY / "examples/stand_in_bear/schema.sql"
TAGS = 20
SEARCHES = 200
FIRST_INDEXES = 5
EDITED = "an edited note about walruses"
# Longer than a file's times take to settle, after which an unchanged source is not scanned.
SETTLE_SECONDS = 0.1

Edit = Callable[[], object]


def fill_bear(home: Scratch, notes: list[Json]) -> Edit:
    path = home.root / "database.sqlite"
    home.env |= {"LARDER_BEAR_ENABLED": "on", "LARDER_BEAR_DB_PATH": str(path)}
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA.read_text())
        for tag in range(TAGS):
            db.execute("INSERT INTO ZSFNOTETAG (Z_PK, ZTITLE) VALUES (?, ?)", (tag, f"area{tag}"))
        for row, note in enumerate(notes):
            text = f"# {note['title']}\n{note['content']}\n#area{row % TAGS}"
            db.execute(
                "INSERT INTO ZSFNOTE (Z_PK, ZUNIQUEIDENTIFIER, ZTITLE, ZTEXT, ZMODIFICATIONDATE)"
                " VALUES (?, ?, ?, ?, ?)",
                (row, f"NOTE-{row}", note["title"], text, 8e8 + row),
            )
            db.execute("INSERT INTO Z_5TAGS VALUES (?, ?)", (row, row % TAGS))

    def edit() -> None:
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE ZSFNOTE SET ZTEXT = ? WHERE Z_PK = 0", (EDITED,))

    return edit


def fill_vault(home: Scratch, notes: list[Json]) -> Edit:
    vault = home.root / "vault"
    home.env["LARDER_OBSIDIAN_VAULT"] = str(vault)
    for row, note in enumerate(notes):
        path = vault / f"area{row % TAGS}" / f"{note['title']} {row}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{note['content']}\n#area{row % TAGS}")
    return lambda: path.write_text(EDITED)


@dataclass
class Library:
    home: Scratch
    notes: list[Json]
    queries: list[str]
    edit: Edit


def make_library(home: Scratch, size: int, fill: Callable[[Scratch, list[Json]], Edit]) -> Library:
    corpus = Corpus()
    notes = [corpus.memory() for _ in range(size)]
    queries = [corpus.question(note) for note in corpus.random.sample(notes, SEARCHES // 2)]
    queries += [corpus.keyword(note) for note in corpus.random.sample(notes, SEARCHES // 2)]
    edit = fill(home, notes)
    time.sleep(SETTLE_SECONDS)
    return Library(home, notes, queries, edit)


def start_cold(library: Library) -> tuple[float, float]:
    """With no index: the seconds to the first `tools/list` reply, and those of the first search."""
    shutil.rmtree(library.home.root / "home/.cache", ignore_errors=True)
    started = time.perf_counter()
    with library.home.serve() as server:
        server.request("tools/list")
        start = time.perf_counter() - started
        assert server.call("search_unified", query=library.queries[0])["results"]
        return start, server.last_seconds


def search_unchanged(library: Library) -> list[float]:
    """The median seconds of `search_unified`, and of `memory_search` over the same texts."""
    pairs = []
    with scratch(library.home.binary) as memories:
        memories.seed(library.notes)
        with library.home.serve() as server, memories.serve() as memory_server:
            for query in library.queries:
                assert server.call("search_unified", query=query)["results"]
                assert memory_server.call("memory_search", query=query)["results"]
                pairs.append((server.last_seconds, memory_server.last_seconds))
    return medians(pairs)


def search_after_edit(library: Library) -> float:
    """The seconds of `larder search`, which must index the edited note and no other."""
    home = library.home
    library.edit()
    time.sleep(SETTLE_SECONDS)
    started = time.perf_counter()
    run = subprocess.run(
        [home.binary, "search", EDITED],
        env=home.env | {"LARDER_LOG": "info"},
        cwd=home.project,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    seconds = time.perf_counter() - started
    assert "walruses" in run.stdout
    assert sum(map(int, re.findall(r"indexed (\d+)", run.stderr))) == 1, run.stderr
    return seconds


def medians(pairs: Iterable[tuple[float, float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*pairs, strict=True)]


def measure(source: str, libraries: list[Library]) -> Iterator[list[str]]:
    # The sizes take turns, so that a busy spell of the machine slows them alike.
    rounds = [[start_cold(library) for library in libraries] for _ in range(FIRST_INDEXES)]
    cold = [medians(pairs) for pairs in zip(*rounds, strict=True)]
    for library, (start, first_index) in zip(libraries, cold, strict=True):
        search, memory_search = search_unchanged(library)
        yield [
            f"{source}, {len(library.notes):,}",
            f"{start * 1e3:.0f} ms",
            f"{first_index:.2f} s ({first_index / cold[0][1]:.1f}x)",
            f"{search * 1e3:.1f} ms ({search / memory_search:.2f}x)",
            f"{search_after_edit(library) * 1e3:.0f} ms",
        ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000])
    arguments = parser.parse_args()
    rows: list[list[str]] = []
    for source, fill in (("Bear", fill_bear), ("Obsidian", fill_vault)):
        with ExitStack() as homes:
            libraries = [
                make_library(homes.enter_context(scratch(arguments.binary)), size, fill)
                for size in arguments.sizes
            ]
            rows += measure(source, libraries)
    header = ["notes", "server start", "first index (growth)", "search (to `memory_search`)"]
    print_table([*header, "search after one edit"], rows)


if __name__ == "__main__":
    main()
