"""Reach and noise of the real prompt hook, and of memory_context, on real stores.

Reach is the share of prompts with a right answer whose block holds one. Noise is the share of
foreign prompts that get any block.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from client import SHARED, Json, Scratch, argument_parser, print_table, scratch
from recall import read_stores

MEMORIES = SHARED / "data/memories"
ENTRY_ID = re.compile(r"^\[([0-9a-f]{8})\]", re.MULTILINE)
# The set gives no kinds. These are the ones that /kb-update tells an agent to give.
FASTMCP_KINDS = {"wip": "task", "anyio-decision": "decision"} | dict.fromkeys(
    ["terse", "ask-push", "uv", "test-first", "no-mocks"], "preference"
)


@dataclass
class Figures:
    """Percentages, and the mean number of entries in a block that is not empty."""

    reach: float
    noise: float
    entries: float


def stores() -> Iterator[Json]:
    for store in read_stores(MEMORIES / "fastmcp.jsonl"):
        docs = [doc | {"kind": FASTMCP_KINDS.get(doc["id"])} for doc in store["docs"]]
        yield store | {"store": "fastmcp", "docs": docs}
    yield from read_stores(MEMORIES / "learnings.jsonl.gz")


def fill(home: Scratch, docs: Sequence[Json]) -> dict[str, str]:
    """Write each doc as a memory, tied to its files. Returns the doc behind each short id."""
    ids = {}
    with home.serve() as server:
        for doc in docs:
            for name in doc.get("files", []):
                (home.project / name).parent.mkdir(parents=True, exist_ok=True)
                (home.project / name).touch()
            fields = {name: doc[name] for name in ("title", "files", "kind") if doc.get(name)}
            ids[server.call("memory_write", content=doc["text"], **fields)["id"][:8]] = doc["id"]
    return ids


def hook(home: Scratch, event: str, payload: Json) -> str:
    """Run one hook as a client does, and return what it printed."""
    done = subprocess.run(
        [home.binary, "hook", event],
        input=json.dumps(payload),
        env=home.env,
        cwd=home.project,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    if done.stderr:
        sys.exit(f"the hook complained, so its silence would prove nothing: {done.stderr}")
    return done.stdout


def measure(ask: Callable[[str], str], queries: Sequence[Json], ids: dict[str, str]) -> Figures:
    reach, noise, entries = [], [], []
    for query in queries:
        shown = {ids[short] for short in ENTRY_ID.findall(ask(query["text"]))}
        if query["gold"]:
            reach.append(not shown.isdisjoint(query["gold"]))
        else:
            noise.append(bool(shown))
        if shown:
            entries.append(len(shown))
    return Figures(100 * fmean(reach), 100 * fmean(noise), fmean(entries or [0]))


def measure_store(binary: Path, store: Json, foreign: list[Json]) -> tuple[Figures, Figures]:
    queries = store["queries"] + foreign
    with scratch(binary) as home:
        ids = fill(home, store["docs"])
        unasked = measure(lambda text: hook(home, "prompt", {"prompt": text}), queries, ids)
        with home.serve("--read-only") as server:
            asked = measure(
                lambda text: str(server.call("memory_context", query=text)["context"]), queries, ids
            )
    return unasked, asked


def target(text: str) -> tuple[str, tuple[float, float]]:
    name, figures = text.split("=")
    reach, noise = figures.split("/")
    return name, (float(reach), float(noise))


def parse_options() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("stores", nargs="*", help="names of stores (default: all)")
    parser.add_argument("--every", type=int, default=1, help="take every Nth foreign prompt")
    parser.add_argument(
        "--require",
        type=target,
        action="append",
        default=[],
        metavar="STORE=REACH/NOISE",
        help="fail when the hook has less reach or more noise there",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    prompts = list(read_stores(MEMORIES / "prompts.jsonl.gz"))[:: options.every]
    foreign = [{"text": prompt["text"], "gold": []} for prompt in prompts]
    results = {
        store["store"]: measure_store(options.binary, store, foreign)
        for store in stores()
        if not options.stores or store["store"] in options.stores
    }
    print_table(
        ["store", "hook: reach", "noise", "entries", "memory_context: reach", "noise", "entries"],
        [
            [name, *(f"{figure:.1f}" for figures in both for figure in vars(figures).values())]
            for name, both in results.items()
        ],
    )
    if misses := [
        f"{name}: the hook needs a reach of {reach} or more and noise of {noise} or less"
        for name, (reach, noise) in options.require
        if results[name][0].reach < reach or results[name][0].noise > noise
    ]:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
