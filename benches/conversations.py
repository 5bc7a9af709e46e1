"""What it costs to search past conversations, at two sizes of generated transcripts (Linux)."""

import json
import re
import statistics
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from client import Client, Json, Scratch, argument_parser, print_table, scratch
from corpus import Corpus

MEGABYTE = 1_000_000
EXCHANGES_IN_A_FILE = 150
# An exchange takes about 12 kB, of which a thirteenth was typed or answered.
PROMPT_WORDS = 25
ANSWER_WORDS = 125
TOOL_CALLS = 3
TOOL_OUTPUT_WORDS = 550
SEARCHES = 200
# Longer than a file's times take to settle, after which an unchanged source is not scanned.
SETTLE_SECONDS = 0.1


def exchange(project: Path, prompt: str, answer: str, tool_output: str) -> str:
    """One exchange as Claude Code writes it."""

    def record(role: str, content: object) -> str:
        message = {"role": role, "content": content}
        place = {
            "cwd": str(project),
            "gitBranch": "main",
            "timestamp": "2026-01-02T03:04:05Z",
        }
        return json.dumps({"type": role, "uuid": str(uuid.uuid4()), **place, "message": message})

    lines = [record("user", prompt)]
    for _ in range(TOOL_CALLS):
        lines.append(record("assistant", [{"type": "tool_use", "name": "Read", "input": {}}]))
        lines.append(record("user", [{"type": "tool_result", "content": tool_output}]))
    lines.append(record("assistant", [{"type": "text", "text": answer}]))
    return "\n".join(lines) + "\n"


def write_transcripts(home: Scratch, corpus: Corpus, size: int) -> tuple[list[Json], Path]:
    """Writes `size` bytes. Returns the exchanges as memories, and the last file."""
    folder = home.root / "home/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(home.project))
    folder.mkdir(parents=True)
    memories: list[Json] = []
    while True:
        path = folder / f"{uuid.uuid4()}.jsonl"
        tool_output = " ".join(corpus.words(TOOL_OUTPUT_WORDS))
        with path.open("w") as file:
            for _ in range(EXCHANGES_IN_A_FILE):
                prompt, answer = (" ".join(corpus.words(n)) for n in (PROMPT_WORDS, ANSWER_WORDS))
                size -= file.write(exchange(home.project, prompt, answer, tool_output))
                memories.append({"title": prompt[:80], "content": f"{prompt}\n\n{answer}"})
                if size <= 0:
                    return memories, path


def proc(server: Client, file: str, field: str) -> int:
    text = Path(f"/proc/{server.process.pid}/{file}").read_text()
    return int(text.split(f"{field}:")[1].split()[0])


def cpu_seconds(server: Client) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / 100


@dataclass
class FirstIndex:
    cpu_seconds: float
    peak_mb: float
    slowest_call: float


def index_first(server: Client, query: str) -> FirstIndex:
    """Searches until the reply no longer says that more is coming."""
    slowest = 0.0
    while True:
        warnings = server.call("search_unified", query=query).get("warnings", [])
        slowest = max(slowest, server.last_seconds)
        if not warnings:
            return FirstIndex(cpu_seconds(server), proc(server, "status", "VmHWM") / 1024, slowest)
        assert "more is coming" in warnings[0], warnings
        time.sleep(2)


def search_unchanged(server: Client, other: Client, queries: list[str]) -> list[float]:
    """The median seconds of `search_unified`, and of `memory_search` over the same texts."""
    pairs = []
    for query in queries:
        assert server.call("search_unified", query=query)["results"]
        assert other.call("memory_search", query=query)["results"]
        pairs.append((server.last_seconds, other.last_seconds))
    return [statistics.median(column) for column in zip(*pairs, strict=True)]


def search_grown(server: Client, home: Scratch, file: Path) -> tuple[float, int]:
    """The seconds and the bytes read of a search that finds an exchange added just before."""
    with file.open("a") as transcript:
        transcript.write(exchange(home.project, "any walruses?", "three walruses", ""))
    before = proc(server, "io", "rchar")
    assert server.call("search_unified", query="walruses")["results"][0]["title"] == "any walruses?"
    return server.last_seconds, proc(server, "io", "rchar") - before


def measure(binary: Path, megabytes: int, first_cpu: list[float]) -> list[str]:
    corpus = Corpus()
    with (
        scratch(binary, LARDER_SOURCES="conversations") as home,
        scratch(binary) as plain,
    ):
        memories, last_file = write_transcripts(home, corpus, megabytes * MEGABYTE)
        queries = [corpus.question(m) for m in corpus.random.sample(memories, SEARCHES // 2)]
        queries += [corpus.keyword(m) for m in corpus.random.sample(memories, SEARCHES // 2)]
        time.sleep(SETTLE_SECONDS)
        with home.serve() as server:
            index = index_first(server, queries[0])
            assert server.call("memory_stats")["sources"][0]["notes"] == len(memories)
            plain.seed(memories)
            with plain.serve("--read-only") as other:
                search, memory_search = search_unchanged(server, other, queries)
            grown_seconds, grown_bytes = search_grown(server, home, last_file)
    first_cpu.append(index.cpu_seconds)
    return [
        f"{megabytes:,} MB, {len(memories):,}",
        f"{index.cpu_seconds:.1f} s ({index.cpu_seconds / first_cpu[0]:.1f}x)",
        f"{index.peak_mb:.0f} MB",
        f"{index.slowest_call:.1f} s",
        f"{search * 1e3:.1f} ms ({search / memory_search:.2f}x)",
        f"{grown_seconds * 1e3:.0f} ms, {grown_bytes / MEGABYTE:.1f} MB",
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    arguments = parser.parse_args()
    first_cpu: list[float] = []
    rows = [measure(arguments.binary, size, first_cpu) for size in arguments.megabytes]
    header = [
        "transcripts, exchanges",
        "first index, CPU (growth)",
        "peak memory",
        "slowest call",
    ]
    print_table([*header, "search (to `memory_search`)", "search after a turn, read"], rows)


if __name__ == "__main__":
    main()
