"""Recall@10 through the real tools, beside a stemmed-BM25 baseline from the same run.

Each figure has its 95% sampling error. `locomo-sessions` is LoCoMo with a whole session as one
document, which is how most published figures count.

A set is a JSONL file, gzipped or not, with one store a line:
{"store", "docs": [{"id", "text"}], "queries": [{"text", "gold": [ids]}]}.
"""

import argparse
import gzip
import json
import re
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median, stdev

from client import SHARED, Json, Scratch, argument_parser, print_table, scratch

LIMIT = 10
SETS = ("learnings", "locomo", "locomo-sessions", "cosqa", "xquad")
# Each store of these sets is a language, and has a row of its own.
SPLIT_SETS = ("xquad",)
SHORT_ID = re.compile(r"\b[0-9a-f]{8}\b")
STOP_WORDS = """
    a about above after again against all am an and any are as at be because been before being
    below between both but by can could d did do does doing down during each few for from further
    had has have having he her here hers herself him himself his how i if in into is it its itself
    just ll m me more most my myself no nor not now of off on once only or other our ours ourselves
    out over own re s same she should so some such t than that the their theirs them themselves
    then there these they this those through to too under until up ve very was we were what when
    where which while who whom why will with would you your yours yourself yourselves
"""


@dataclass
class Scores:
    """One entry a query, for each way of answering it."""

    baseline: list[float] = field(default_factory=list)
    search: list[float] = field(default_factory=list)
    first: list[float] = field(default_factory=list)
    context: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


def recall(found: Iterable[str], query: Json) -> float:
    gold = set(query["gold"])
    return 100 * len(gold.intersection(found)) / len(gold)


def with_error(scores: Sequence[float]) -> str:
    """The mean and its 95% sampling error, taking the queries as independent."""
    if len(scores) < 2:
        return f"{fmean(scores):.1f}" if scores else "not asked"
    return f"{fmean(scores):.1f} ± {1.96 * stdev(scores) / len(scores) ** 0.5:.1f}"


def read_stores(path: Path) -> Iterator[Json]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return (json.loads(line) for line in data.splitlines() if line.strip())


def by_session(store: Json) -> Json:
    """LoCoMo with each session as one document. A turn's id is its session, a colon and a count."""
    sessions = defaultdict(list)
    for doc in store["docs"]:
        sessions[doc["id"].split(":")[0]].append(doc["text"])
    return store | {
        "docs": [{"id": name, "text": "\n".join(turns)} for name, turns in sessions.items()],
        "queries": [
            query | {"gold": [turn.split(":")[0] for turn in query["gold"]]}
            for query in store["queries"]
        ],
    }


def baseline(store: Json) -> Iterator[float]:
    """Any word, BM25, Porter stems and stop words: SQLite's FTS5 as it comes."""
    stop_words = set(STOP_WORDS.split())
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE docs USING fts5(id UNINDEXED, text, tokenize='porter')")
        db.executemany("INSERT INTO docs VALUES (:id, :text)", store["docs"])
        for query in store["queries"]:
            words = re.findall(r"[^\W_]+", query["text"].lower())
            terms = dict.fromkeys([word for word in words if word not in stop_words] or words)
            rows = db.execute(
                "SELECT id FROM docs WHERE docs MATCH ? ORDER BY rank LIMIT ?",
                (" OR ".join(f'"{term}"' for term in terms) or '""', LIMIT),
            )
            yield recall((doc for (doc,) in rows), query)


def write_docs(home: Scratch, store: Json) -> dict[str, list[str]]:
    """The docs behind each short memory id. Docs with the same text are one memory."""
    written = home.root / "docs.json"
    if not written.exists():
        docs = defaultdict(list)
        with home.serve() as server:
            for doc in store["docs"]:
                docs[server.call("memory_write", content=doc["text"])["id"][:8]].append(doc["id"])
        written.write_text(json.dumps(docs))
    kept: dict[str, list[str]] = json.loads(written.read_text())
    return kept


def ask(home: Scratch, store: Json, scores: Scores, *, context: bool) -> None:
    docs = write_docs(home, store)
    if "LARDER_MODEL" in home.env:
        home.run("model", "index")

    def score(ids: Iterable[str], query: Json) -> float:
        return recall((doc for memory in ids for doc in docs.get(memory[:8], [])), query)

    with home.serve() as server:
        for query in store["queries"]:
            hits = server.call("memory_search", query=query["text"], limit=LIMIT)["results"]
            scores.seconds.append(server.last_seconds)
            scores.search.append(score((hit["id"] for hit in hits), query))
            scores.first.append(100 * (score((hit["id"] for hit in hits[:1]), query) > 0))
        # A block counts uses, which sway later rankings, so the blocks come last.
        for query in store["queries"] if context else []:
            block = server.call("memory_context", query=query["text"], limit=LIMIT)["context"]
            scores.context.append(score(SHORT_ID.findall(block), query))


def measure(name: str, options: argparse.Namespace, sets: dict[str, Scores]) -> None:
    """Add the scores of one set, given by its name or its file, to `sets`."""
    variables = {"LARDER_MODEL": str(options.model.resolve())} if options.model else {}
    stores = read_stores(set_path(name.removesuffix("-sessions")))
    name = Path(name).name.split(".")[0]
    for number, store in enumerate(map(by_session, stores) if "-sessions" in name else stores):
        scores = sets[f"{name}-{store['store']}" if name in SPLIT_SETS else name]
        keep = options.keep / f"{name}-{number}" if options.keep else None
        with scratch(options.binary, keep, **variables) as home:
            ask(home, store, scores, context=options.context)
        scores.baseline.extend(baseline(store))


def set_path(name: str) -> Path:
    data = SHARED / "data"
    places = [Path(name), data / f"memories/{name}.jsonl.gz", data / f"memories/{name}.jsonl"]
    return next((path for path in places if path.is_file()), data / f"{name}.jsonl.gz")


def minimum(text: str) -> tuple[str, float]:
    name, figure = text.split("=")
    return name, float(figure)


def parse_options() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "sets",
        nargs="*",
        default=SETS,
        help=f"files, or names of sets in ../shared/data (default: {' '.join(SETS)})",
    )
    parser.add_argument("--keep", type=Path, help="keep the stores here, and reuse those it holds")
    parser.add_argument("--model", type=Path, help="a model folder, to search by meaning too")
    parser.add_argument("--context", action="store_true", help="ask memory_context as well")
    for flag, tool in (
        ("--min", "memory_search"),
        ("--min-first", "the first hit"),
        ("--min-context", "memory_context"),
    ):
        parser.add_argument(
            flag,
            type=minimum,
            action="append",
            default=[],
            metavar="SET=RECALL",
            help=f"fail when {tool} scores less on that set",
        )
    options = parser.parse_args()
    options.context |= bool(options.min_context)
    return options


def print_scores(sets: dict[str, Scores]) -> None:
    rows = []
    for name, scores in sets.items():
        gain = [own - base for own, base in zip(scores.search, scores.baseline, strict=True)]
        any_right = [100.0 * (score > 0) for score in scores.search]
        figures = (scores.baseline, scores.search, gain, any_right, scores.first, scores.context)
        milliseconds = f"{median(scores.seconds) * 1000:.2f}"
        rows.append([name, str(len(gain)), *map(with_error, figures), milliseconds])
    header = ["set", "queries", "stemmed BM25", "memory_search", "gain", "any right answer"]
    print_table([*header, "first hit", "memory_context", "ms"], rows)


def main() -> None:
    options = parse_options()
    sets: dict[str, Scores] = defaultdict(Scores)
    for name in options.sets:
        measure(name, options, sets)
    print_scores(sets)
    if unknown := dict(options.min + options.min_first + options.min_context).keys() - sets.keys():
        sys.exit(f"a minimum for a set that was not measured: {', '.join(sorted(unknown))}")
    floors = [(name, "memory_search", sets[name].search, least) for name, least in options.min]
    floors += [(name, "the first hit", sets[name].first, at) for name, at in options.min_first]
    floors += [(name, "memory_context", sets[name].context, at) for name, at in options.min_context]
    if misses := [
        f"{name}: {tool} scored {fmean(scored):.2f}, under the minimum of {least}"
        for name, tool, scored, least in floors
        if fmean(scored) < least
    ]:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
