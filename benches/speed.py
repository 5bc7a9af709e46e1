"""Speed and memory over stdio, in one run beside mcp-kb-sqlite and server-memory.

The real sets come first, and then made-up stores that show how costs grow. The servers and store
sizes take turns at each measure, so that a busy machine slows all alike.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import peers
import real_sets
from client import REPOSITORY, Client, Json, argument_parser, print_table, scratch
from corpus import Corpus
from peers import Kb, Larder, Server, ServerMemory

SMALL, MEDIUM, LARGE = SIZES = (1_000, 10_000, 100_000)
HUGE = 1_000_000
STARTS = 5
SAMPLES = 200
# server-memory reads its whole file for every call, which takes a second or so at 100,000.
SLOW_SAMPLES = 10
SEARCHES_BEFORE_MEMORY = 1_000

START = "start to `tools/list`, ms"
KEYWORD = "keyword search, ms"
QUESTION = "12-word question, ms"
OPENING = "opening block, ms"
SCOPED_OPENING = "opening block with `scope`, ms"
# The argument of `memory_search` and the field of a memory, for each filtered measure.
FILTERED = {f"question with `{name}`, ms": name for name in ("scope", "tags", "kind")}
WRITE = "write, ms"
MEMORY = "private memory after 1,000 searches, MB"
IMPORT = "import, s"

# A server's name and the size of its store.
Slot = tuple[str, int]
Figures = dict[str, dict[Slot, float]]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def start_times(servers: Mapping[Slot, Server]) -> dict[Slot, float]:
    samples = defaultdict(list)
    for _ in range(STARTS):
        for slot, server in servers.items():
            started = time.perf_counter()
            with server.start() as client:
                assert client.request("tools/list")["tools"]
                samples[slot].append(time.perf_counter() - started)
    return {slot: median(seconds) * 1000 for slot, seconds in samples.items()}


def call_times(
    servers: Mapping[Slot, Server], call: Callable[[Server, Client, int], object]
) -> dict[Slot, float]:
    """The median of `call(server, client, n)`, in rounds of ten calls a server."""
    samples = defaultdict(list)
    with ExitStack() as stack:
        clients = {slot: stack.enter_context(server.start()) for slot, server in servers.items()}
        for first in range(0, SAMPLES, 10):
            for slot, server in servers.items():
                if slot == (ServerMemory.name, LARGE) and first >= SLOW_SAMPLES:
                    continue
                for n in range(first, first + 10):
                    call(server, clients[slot], n)
                    samples[slot].append(clients[slot].last_seconds)
    return {slot: median(seconds) * 1000 for slot, seconds in samples.items()}


def find(server: Server, client: Client, query: str) -> None:
    assert server.search(client, query), f"{server.name} found nothing for {query!r}"


def private_after(server: Server, queries: Sequence[str]) -> float:
    with server.start() as client:
        for query in queries:
            find(server, client, query)
        return client.private_mb()


def measure(servers: Mapping[Slot, Server], corpus: Corpus, common: Sequence[Json]) -> Figures:
    """Every query is about a memory in `common`, which each store holds."""
    keywords = [corpus.keyword(memory) for memory in common[:SEARCHES_BEFORE_MEMORY]]
    questions = [corpus.question(memory) for memory in common[:SAMPLES]]
    fresh = [corpus.memory() for _ in range(SAMPLES)]
    # The peers require every word, so they answer a question with nothing.
    larders = {slot: server for slot, server in servers.items() if isinstance(server, Larder)}
    medium = {slot: server for slot, server in servers.items() if slot[1] == MEDIUM}

    def filtered(field: str) -> dict[Slot, float]:
        def ask(_: Server, client: Client, n: int) -> None:
            found = client.call("memory_search", query=questions[n], **{field: common[n][field]})
            assert found["results"]

        return call_times(larders, ask)

    measures: dict[str, Callable[[], dict[Slot, float]]] = {
        START: lambda: start_times(servers),
        KEYWORD: lambda: call_times(servers, lambda s, client, n: find(s, client, keywords[n])),
        QUESTION: lambda: call_times(larders, lambda s, client, n: find(s, client, questions[n])),
        **{name: partial(filtered, field) for name, field in FILTERED.items()},
        OPENING: lambda: call_times(larders, lambda _, client, __: client.call("memory_context")),
        SCOPED_OPENING: lambda: call_times(
            larders, lambda _, client, n: client.call("memory_context", scope=common[n]["scope"])
        ),
        MEMORY: lambda: {slot: private_after(s, keywords) for slot, s in medium.items()},
        WRITE: lambda: call_times(servers, lambda s, client, n: s.write(client, fresh[n])),
        IMPORT: lambda: {slot: server.import_seconds for slot, server in larders.items()},
    }
    figures = {}
    for name, take in measures.items():
        note(f"measuring {name}")
        figures[name] = take()
    return figures


def print_figures(figures: Figures, names: Sequence[str]) -> None:
    print_table(
        ["measure", "memories", *names],
        [
            [name, f"{size:,}", *(f"{of[n, size]:.2f}" if (n, size) in of else "" for n in names)]
            for name, of in figures.items()
            for size in SIZES
            if (Larder.name, size) in of
        ],
    )


def print_targets(figures: Figures, *, with_peers: bool) -> None:
    def lead(name: str, size: int) -> float:
        of = figures[name]
        return min(of[Kb.name, size], of[ServerMemory.name, size]) / of[Larder.name, size]

    def growth(name: str, base: int) -> float:
        return figures[name][Larder.name, LARGE] / figures[name][Larder.name, base]

    rows = []
    if with_peers:
        for label, least, ratio in (
            ("start: faster peer ÷ Larder, at worst", 20, min(lead(START, n) for n in SIZES)),
            ("private memory at 10,000: smaller peer ÷ Larder", 10, lead(MEMORY, MEDIUM)),
            ("keyword search at 10,000: faster peer ÷ Larder", 2, lead(KEYWORD, MEDIUM)),
        ):
            rows.append([label, f"≥ {least}", f"{ratio:.2f}", "yes" if ratio >= least else "no"])
    for label, most, ratio in (
        ("question: 100,000 ÷ 10,000", 4, growth(QUESTION, MEDIUM)),
        *(
            (f"{name.removesuffix(', ms')}: 100,000 ÷ 10,000", 2, growth(name, MEDIUM))
            for name in (*FILTERED, OPENING, SCOPED_OPENING)
        ),
        ("synced write: 100,000 ÷ 1,000", 1.5, growth(WRITE, SMALL)),
        ("import: 100,000 ÷ 10,000", 12, growth(IMPORT, MEDIUM)),
    ):
        rows.append([label, f"≤ {most}", f"{ratio:.2f}", "yes" if ratio <= most else "no"])
    print_table(["ratio", "target", "measured", "met"], rows)


def made_up_stores(binary: Path, tools: Path | None, keep: Path | None) -> None:
    kinds: list[type[Server]] = [Larder, Kb, ServerMemory] if tools else [Larder]
    corpus = Corpus()
    memories = [corpus.memory() for _ in range(LARGE)]
    with ExitStack() as stack:
        servers = {}
        for size in SIZES:
            note(f"seeding {size:,} memories")
            home = stack.enter_context(scratch(binary, keep / str(size) if keep else None))
            for kind in kinds:
                servers[kind.name, size] = kind(home, tools or Path())
                servers[kind.name, size].seed(memories[:size])
        figures = measure(servers, corpus, memories[:SMALL])
    print_figures(figures, [kind.name for kind in kinds])
    print()
    print_targets(figures, with_peers=tools is not None)


def million(binary: Path, _tools: Path | None, keep: Path | None) -> None:
    corpus = Corpus()
    oldest = [corpus.memory() for _ in range(MEDIUM)]
    questions = [corpus.question(memory) for memory in oldest[:SAMPLES]]
    with ExitStack() as stack:
        servers = {}
        for size in (MEDIUM, HUGE):
            note(f"seeding {size:,} memories")
            home = stack.enter_context(scratch(binary, keep / f"of-{size}" if keep else None))
            home.seed(oldest)
            for done in range(MEDIUM, size, LARGE):
                home.seed([corpus.memory() for _ in range(min(LARGE, size - done))])
            servers[Larder.name, size] = Larder(home, Path())
        times = call_times(servers, lambda s, client, n: find(s, client, questions[n]))
    medium, huge = times.values()
    print_table(
        ["measure", f"{MEDIUM:,}", f"{HUGE:,}", "ratio"],
        [[QUESTION, f"{medium:.2f}", f"{huge:.2f}", f"{huge / medium:.2f}"]],
    )


def main() -> None:
    parts = {"real": real_sets.run, "made-up": made_up_stores, "million": million}
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--only", choices=parts, help="run one part (default: all but million, which is slow)"
    )
    parser.add_argument(
        "--tools",
        type=Path,
        default=REPOSITORY / "target/peers",
        help="where the peers are installed (default: target/peers)",
    )
    parser.add_argument("--no-peers", action="store_true", help="measure only Larder")
    parser.add_argument("--keep", type=Path, help="leave the stores in this new folder")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists; the stores must start empty")
    tools = None if options.no_peers or options.only == "million" else options.tools.resolve()
    if tools:
        peers.install(tools)
    for name in [options.only] if options.only else ["real", "made-up"]:
        parts[name](options.binary, tools, options.keep)
        print()


if __name__ == "__main__":
    main()
