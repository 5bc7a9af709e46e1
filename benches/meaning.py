"""What search by meaning costs in a big store, beside search by words in the same run.

The store's vectors are random, since embedding 100,000 texts takes hours; the questions are
embedded for real. For recall with a model, see `recall.py --model`.
"""

import random
import sqlite3
import struct
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles

from client import Client, Json, Scratch, argument_parser, print_table, scratch
from corpus import Corpus

# The root mean square of a random signed byte.
BYTE_SIZE = 73.9


def generate_vectors(store: Path) -> None:
    """Give each memory without vectors a random one, shaped like those that the model made."""
    generator = random.Random(1)
    with closing(sqlite3.connect(store)) as db, db:
        model, size = db.execute("SELECT model, length(passages) FROM vectors").fetchone()
        dimensions = size - struct.calcsize("<If")
        header = struct.pack("<If", 0, 1 / (BYTE_SIZE * dimensions**0.5))
        db.create_function("generated", 0, lambda: header + generator.randbytes(dimensions))
        db.execute(
            """INSERT OR IGNORE INTO vectors (number, model, content_hash, title, passages)
               SELECT number, ?, content_hash, title, generated() FROM memories""",
            (model,),
        )


def fill(home: Scratch, memories: list[Json]) -> None:
    if not home.store.exists():
        home.seed(memories[:1])
        home.run("model", "index")
        home.seed(memories)
        generate_vectors(home.store)


def milliseconds(server: Client, mode: str, arguments: Json) -> float:
    reply = server.call("memory_search", **arguments)
    assert reply["mode"] == mode, f"expected a {mode} search, and got {reply['mode']}"
    return server.last_seconds * 1000


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("model", type=Path, help="a model folder")
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="keep the store here, and reuse one it holds")
    parser.add_argument("--max-ratio", type=float, help="fail when the last column is over this")
    options = parser.parse_args()

    corpus = Corpus()
    memories = [corpus.memory() for _ in range(options.memories)]
    model = str(options.model.resolve())
    with ExitStack() as stack:
        big = stack.enter_context(scratch(options.binary, options.keep, LARDER_MODEL=model))
        small = stack.enter_context(scratch(options.binary, LARDER_MODEL=model))
        fill(big, memories)
        fill(small, memories[:1])
        words = stack.enter_context(replace(big, env=big.env | {"LARDER_MODEL": "off"}).serve())
        hybrid = stack.enter_context(big.serve())
        # With one memory to search, all the time goes into embedding the question.
        embedding = stack.enter_context(small.serve())
        assert hybrid.call("memory_stats")["model"]["pending"] == 0
        first = milliseconds(hybrid, "hybrid", {"query": "the first search loads everything"})

        rows, ratios = [], []
        for name, filters in (("none", {}), ("one scope of 20", {"scope": "area3"})):
            by_words, to_embed, by_both = [], [], []
            for memory in corpus.random.choices(memories, k=options.questions):
                query = {"query": corpus.question(memory)}
                by_words.append(milliseconds(words, "fts", query | filters))
                to_embed.append(milliseconds(embedding, "hybrid", query))
                by_both.append(milliseconds(hybrid, "hybrid", query | filters))
            rest = median(both - embed for both, embed in zip(by_both, to_embed, strict=True))
            ratios.append(rest / median(by_words))
            times = [*map(median, (by_words, to_embed, by_both)), quantiles(by_both, n=20)[-1]]
            rows.append([name, *(f"{time:.1f}" for time in times), f"{ratios[-1]:.1f}"])

        columns = ["words ms", "embedding ms", "hybrid ms", "hybrid p95"]
        print_table(["filter", *columns, "(hybrid - embedding) / words"], rows)
        print(
            f"\nFirst search: {first:.0f} ms. Resident: {words.resident_mb():.0f} MB by words, "
            f"{embedding.resident_mb():.0f} MB with the model, "
            f"{hybrid.resident_mb():.0f} MB with the model and {options.memories:,} vectors."
        )
    if options.max_ratio and max(ratios) > options.max_ratio:
        sys.exit(f"the ratio is {max(ratios):.1f}, over the maximum of {options.max_ratio}")


if __name__ == "__main__":
    main()
