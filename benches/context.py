"""Reach and noise of memory_context by words alone and with a model, in the same run.

It fails when the model makes a store's blocks noisier. `hooks.py` defines the two measures.
"""

import sys
from dataclasses import replace
from pathlib import Path

from client import Json, Scratch, argument_parser, print_table, scratch
from hooks import MEMORIES, Figures, fill, measure, stores
from recall import read_stores


def ask(home: Scratch, queries: list[Json], ids: dict[str, str]) -> Figures:
    with home.serve("--read-only") as server:
        return measure(
            lambda text: str(server.call("memory_context", query=text)["context"]), queries, ids
        )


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
        [
            "store",
            "by words: reach",
            "noise",
            "entries",
            "with the model: reach",
            "noise",
            "entries",
        ],
        [
            [name, *(f"{figure:.1f}" for figures in both for figure in vars(figures).values())]
            for name, both in results.items()
        ],
    )
    if noisier := [name for name, (alone, both) in results.items() if both.noise > alone.noise]:
        sys.exit(f"the model adds noise in {', '.join(noisier)}")


if __name__ == "__main__":
    main()
