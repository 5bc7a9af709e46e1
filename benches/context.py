"""Reach and noise of memory_context by words alone and with a model, in the same run.

It fails when the model makes a store's blocks noisier. `hooks.py` defines the two measures.
"""

import sys
from dataclasses import replace
from pathlib import Path

from client import Json, Scratch, argument_parser, print_table, scratch
from hooks import MEMORIES, Outcomes, fill, stores
from recall import read_stores


def ask(home: Scratch, queries: list[Json], ids: dict[str, str]) -> Outcomes:
    outcomes = Outcomes()
    with home.serve("--read-only") as server:
        for query in queries:
            outcomes.add(query, server.call("memory_context", query=query["text"])["context"], ids)
    return outcomes


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("model", type=Path, help="a model folder")
    parser.add_argument("stores", nargs="*", help="names of stores (default: all)")
    parser.add_argument("--every", type=int, default=1, help="take every Nth foreign prompt")
    options = parser.parse_args()
    prompts = list(read_stores(MEMORIES / "prompts.jsonl.gz"))[:: options.every]
    foreign = [{"text": prompt["text"], "gold": []} for prompt in prompts]

    results = {}
    for store in stores():
        if options.stores and store["store"] not in options.stores:
            continue
        with scratch(options.binary) as words:
            ids = fill(words, store["docs"])
            hybrid = replace(words, env=words.env | {"LARDER_MODEL": str(options.model.resolve())})
            hybrid.run("model", "index")
            queries = store["queries"] + foreign
            results[store["store"]] = [ask(home, queries, ids) for home in (words, hybrid)]
    if not results:
        sys.exit("no store has such a name")
    print_table(
        ["store", "by", "reach, %", "noise, %", "with its answer left out, %", "entries a block"],
        [
            [name, by, *outcomes.cells()]
            for name, both in results.items()
            for by, outcomes in zip(["words", "words and the model"], both, strict=True)
        ],
    )
    if noisier := [name for name, (a, b) in results.items() if sum(b.noise) > sum(a.noise)]:
        sys.exit(f"the model adds noise in {', '.join(noisier)}")


if __name__ == "__main__":
    main()
