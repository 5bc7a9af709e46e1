"""Load time, peak memory and a new process's first search, on generated Heptabase backups.

Exits 1 when a target is missed. Needs Node, and Linux for the peak memory.
"""

import itertools
import json
import random
import statistics
import subprocess
import sys
import time
import uuid
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from client import Json, Scratch, argument_parser, print_table, scratch

MAX_LOAD_GROWTH = 12
MAX_MEMORY_SHARE = 0.5
MIN_SPEED_UP = 10
CARDS_A_WHITEBOARD = 100
VOCABULARY = 30_000

# Only the parse is timed: not Node's start, and not reading the file.
NODE_PARSE = """
const text = require("fs").readFileSync(process.argv[1], "utf8");
const started = performance.now();
JSON.parse(text);
console.log((performance.now() - started) / 1000);
"""


class Generator:
    """Backups in the current format, with words as unevenly common as a language's."""

    def __init__(self, cards: int) -> None:
        self.random = random.Random(1)
        syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
        self.words = ["".join(self.random.choices(syllables, k=3)) for _ in range(VOCABULARY)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
        self.cards = [self.new_id() for _ in range(cards)]
        self.placements = [self.new_id() for _ in range(cards)]
        self.whiteboards = [self.new_id() for _ in range(cards // CARDS_A_WHITEBOARD + 1)]
        self.account = self.new_id()

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def phrase(self, length: int) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length))

    def record(self, own_id: str, **fields: object) -> Json:
        moment = f"2025-{self.random.randint(1, 12):02}-10T08:25:00.793Z"
        stamps = {"createdTime": moment, "lastEditedTime": moment}
        return {"id": own_id, "createdBy": self.account, "spaceId": self.account} | stamps | fields

    def block(self, kind: str, *content: Json, **attrs: object) -> Json:
        return {"type": kind, "attrs": {"id": self.new_id()} | attrs, "content": content}

    def card(self, card_id: str) -> Json:
        def text(words: str) -> Json:
            return {"type": "text", "text": words}

        def paragraph(length: int) -> Json:
            return self.block("paragraph", text(self.phrase(length)))

        title = self.phrase(4)
        link = {"type": "card", "attrs": {"cardId": self.random.choice(self.cards)}}
        blocks = [
            self.block("heading", text(title), level=1),
            *(paragraph(25) for _ in range(3)),
            *(self.block("bullet_list_item", paragraph(10)) for _ in range(5)),
            self.block("paragraph", text("See "), link),
        ]
        content = json.dumps({"type": "doc", "content": blocks}, separators=(",", ":"))
        return self.record(card_id, title=title, content=content, isTrashed=False)

    def placement(self, index: int) -> Json:
        board, place = divmod(index, CARDS_A_WHITEBOARD)
        area = {"x": place % 10 * 600, "y": place // 10 * 500, "width": 520, "height": 400}
        ids = {"cardId": self.cards[index], "whiteboardId": self.whiteboards[board]}
        return self.record(self.placements[index], **ids, **area)

    def connection(self, index: int) -> Json:
        return self.record(
            self.new_id(),
            whiteboardId=self.whiteboards[index // CARDS_A_WHITEBOARD],
            beginId=self.placements[index],
            endId=self.placements[index + 1],
            beginStyle="none",
            endStyle="default",
        )

    def write(self, path: Path) -> None:
        count = len(self.cards)
        lists: dict[str, Iterator[Json]] = {
            "cardList": map(self.card, self.cards),
            "cardInstances": map(self.placement, range(count)),
            "connections": map(self.connection, range(0, count - 1, 2)),
            "whiteBoardList": (self.record(each, name=self.phrase(2)) for each in self.whiteboards),
        }
        with path.open("w") as file:
            file.write('{"VERSION":"1"')
            for name, records in lists.items():
                file.write(f',"{name}":[')
                for index, record in enumerate(records):
                    file.write("," * (index > 0) + json.dumps(record, separators=(",", ":")))
                file.write("]")
            file.write("}")


@dataclass
class Figures:
    cards: int
    json_mb: float
    load_seconds: float
    peak_mb: float
    node_seconds: float
    search_seconds: dict[str, float]


def load(home: Scratch, cards: int) -> tuple[float, float]:
    """The seconds and peak megabytes of a first load, which starts from an empty cache."""
    for snapshot in home.root.glob("home/.cache/larder/heptabase/*.db"):
        snapshot.unlink()
    with home.serve("--tools", "heptabase") as server:
        assert server.call("loadBackup")["counts"]["cards"] == cards
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return server.last_seconds, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def first_search(home: Scratch, query: str, has_hits: bool) -> float:
    """The seconds from starting a server to its answer."""
    started = time.perf_counter()
    with home.serve("--tools", "heptabase") as server:
        assert bool(server.call("searchCards", query=query)["cards"]) == has_hits
        return time.perf_counter() - started


def measure(binary: Path, cards: int, rounds: int) -> Figures:
    with scratch(binary) as home:
        generator = Generator(cards)
        data = home.root / "All-Data.json"
        generator.write(data)
        backup = home.root / "Heptabase-Data-Backup-2026-01-01T00-00-00-000Z.zip"
        with zipfile.ZipFile(backup, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(data, data.name)
        home.env["LARDER_HEPTABASE_PATH"] = str(backup)
        loads = [load(home, cards) for _ in range(rounds)]
        words = generator.words
        queries = {
            "rare word": (words[3_000], True),
            "two words": (f"{words[50]} {words[200]}", True),
            "commonest word": (words[0], True),
            "no hit": ("xylophone", False),
        }
        parse = ["node", "-e", NODE_PARSE, str(data)]
        return Figures(
            cards=cards,
            json_mb=data.stat().st_size / 1e6,
            load_seconds=min(seconds for seconds, _ in loads),
            peak_mb=max(peak for _, peak in loads),
            node_seconds=min(float(subprocess.check_output(parse)) for _ in range(rounds)),
            search_seconds={
                name: statistics.median(first_search(home, *query) for _ in range(9))
                for name, query in queries.items()
            },
        )


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="loads and parses; the best counts")
    arguments = parser.parse_args()
    small, large = (measure(arguments.binary, n, arguments.rounds) for n in (5_000, 50_000))
    print_table(
        ["cards", "JSON", "first load", "peak memory", "Node's parse", *large.search_seconds],
        [
            [
                f"{each.cards:,}",
                f"{each.json_mb:.0f} MB",
                f"{each.load_seconds:.2f} s",
                f"{each.peak_mb:.0f} MB",
                f"{each.node_seconds * 1000:.0f} ms",
                *(f"{seconds * 1000:.1f} ms" for seconds in each.search_seconds.values()),
            ]
            for each in (small, large)
        ],
    )
    growth = large.load_seconds / small.load_seconds
    share = large.peak_mb / large.json_mb
    speed_up = large.node_seconds / max(large.search_seconds.values())
    print(f"load time grows {growth:.1f}× (at most {MAX_LOAD_GROWTH})")
    print(f"peak memory is {share:.2f} of the JSON (under {MAX_MEMORY_SHARE})")
    print(f"the slowest search is {speed_up:.1f}× sooner than Node (at least {MIN_SPEED_UP})")
    is_met = growth <= MAX_LOAD_GROWTH and share < MAX_MEMORY_SHARE and speed_up >= MIN_SPEED_UP
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
