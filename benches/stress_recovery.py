"""A store is damaged, deleted and restored under running servers, and each repair may be killed.

After every round the store must hold exactly what it should, the same servers must go on
working, and `doctor` must pass.
"""

import json
import random
import shutil
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, suppress
from uuid import uuid4

from client import Client, Scratch, argument_parser, print_table, scratch
from corpus import Corpus

PAGE = 4096
SERVERS = 2
WRITES_A_ROUND = 5


class Rounds:
    def __init__(self, home: Scratch, servers: list[Client], dice: random.Random) -> None:
        self.home = home
        self.servers = servers
        self.dice = dice
        self.counts: Counter[str] = Counter()
        self.expected = self.stored()
        self.slowest = 0.0

    def stored(self) -> dict[str, str]:
        memories = json.loads(self.home.run("export"))["memories"]
        return {memory["id"]: memory["content"] for memory in memories}

    def write(self) -> None:
        """Each server finds at once what another has written."""
        for _ in range(WRITES_A_ROUND):
            writer, reader = self.dice.sample(self.servers, 2)
            word = uuid4().hex
            memory = writer.call("memory_write", content=f"Written as {word}")["id"]
            self.expected[memory] = f"Written as {word}"
            assert reader.call("memory_search", query=word)["results"][0]["id"] == memory

    def take_snapshot(self) -> None:
        """A server that exits leaves a current one."""
        with self.home.serve() as server:
            server.call("memory_list", limit=1)

    def mend(self, *arguments: str) -> None:
        """Half of the time a first try is killed somewhere on its way."""
        if self.dice.random() < 0.5:
            command = [str(self.home.binary), *arguments]
            with suppress(subprocess.TimeoutExpired):
                self.counts["tries killed"] += 1
                subprocess.run(
                    command,
                    env=self.home.env,
                    cwd=self.home.project,
                    capture_output=True,
                    timeout=self.dice.uniform(0, self.slowest / 2),
                    check=False,
                )
                self.counts["tries killed"] -= 1
        started = time.monotonic()
        self.home.run(*arguments)
        self.slowest = max(self.slowest, time.monotonic() - started)

    def damage(self) -> None:
        self.take_snapshot()
        pages = self.home.store.stat().st_size // PAGE
        with self.home.store.open("r+b") as file:
            for _ in range(self.dice.randint(1, 5)):
                file.seek(self.dice.randrange(pages) * PAGE)
                file.write(self.dice.choice([bytes(PAGE), self.dice.randbytes(PAGE)]))
        self.mend("doctor", "--repair")

    def deletion(self) -> None:
        self.take_snapshot()
        shutil.rmtree(self.home.store.parent)
        self.mend("doctor", "--repair")

    def restore(self) -> None:
        backup = self.home.root / f"{uuid4().hex}.db"
        self.home.run("backup", str(backup))
        saved = dict(self.expected)
        self.write()
        self.mend("backup", "--restore", str(backup))
        self.expected = saved
        backup.unlink()

    def play(self) -> None:
        self.write()
        fault = self.dice.choice([self.damage, self.damage, self.deletion, self.restore])
        fault()
        name = fault.__name__
        self.counts[f"rounds of {name}"] += 1
        stored = self.stored()
        wrong = stored.items() ^ self.expected.items()
        assert not wrong, f"after {name}, {len(wrong)} memories are missing, changed or extra"
        self.home.run("doctor")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--memories", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    corpus = Corpus()
    with scratch(options.binary) as home, ExitStack() as running:
        home.env["LARDER_LOG"] = "off"
        home.seed([corpus.memory() for _ in range(options.memories)])
        servers = [running.enter_context(home.serve()) for _ in range(SERVERS)]
        rounds = Rounds(home, servers, random.Random(options.seed))
        for _ in range(options.rounds):
            rounds.play()
        rounds.write()
    print_table(["measure", "count"], [[name, str(n)] for name, n in sorted(rounds.counts.items())])


if __name__ == "__main__":
    main()
