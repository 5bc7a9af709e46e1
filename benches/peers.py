"""The servers that the speed benchmark compares, behind one interface."""

import json
import sqlite3
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from client import Client, Json, Scratch

KB_PACKAGE = "mcp-kb-sqlite==0.2.1"
SERVER_MEMORY_PACKAGE = "@modelcontextprotocol/server-memory@2026.8.31"


def install(tools: Path) -> None:
    """Install both peers into `tools`, unless they are there."""
    if not (tools / Kb.program).exists():
        subprocess.run([sys.executable, "-m", "venv", tools / "kb"], check=True)
        subprocess.run([tools / "kb/bin/pip", "install", "--quiet", KB_PACKAGE], check=True)
    if not (tools / ServerMemory.program).exists():
        npm = ["npm", "install", "--silent", "--prefix", str(tools / "sm"), SERVER_MEMORY_PACKAGE]
        subprocess.run(npm, check=True)


class Server(ABC):
    """One server with one store."""

    name: str

    def __init__(self, home: Scratch, tools: Path) -> None:
        self.home = home
        self.tools = tools

    @abstractmethod
    def seed(self, memories: Sequence[Json]) -> None:
        """Fill the store in bulk."""

    @abstractmethod
    def start(self) -> Client:
        """Start the program itself, with no launcher such as npx before it."""

    @abstractmethod
    def search(self, client: Client, query: str) -> bool:
        """Whether anything was found."""

    @abstractmethod
    def write(self, client: Client, memory: Json) -> None:
        """Save one new memory."""


class Larder(Server):
    name = "Larder"

    def seed(self, memories: Sequence[Json]) -> None:
        self.import_seconds = self.home.seed(memories)

    def start(self) -> Client:
        return self.home.serve()

    def search(self, client: Client, query: str) -> bool:
        return bool(client.call("memory_search", query=query)["results"])

    def write(self, client: Client, memory: Json) -> None:
        assert client.call("memory_write", **memory)["created"]


class Kb(Server):
    name = "mcp-kb-sqlite"
    program = "kb/bin/mcp-kb-sqlite"

    def seed(self, memories: Sequence[Json]) -> None:
        self.start().close()  # Creates the tables, whose triggers fill the index.
        with closing(sqlite3.connect(self.home.root / "kb.db")) as db, db:
            db.executemany(
                "INSERT INTO entries (ns, key, title, description) VALUES (?, ?, ?, ?)",
                ((m["scope"], str(n), m["title"], m["content"]) for n, m in enumerate(memories)),
            )

    def start(self) -> Client:
        env = self.home.env | {"DB_PATH": str(self.home.root / "kb.db")}
        return Client([self.tools / self.program], env, self.home.project, quiet=True)

    def search(self, client: Client, query: str) -> bool:
        return str(client.call("search", query=query)["result"]).startswith("id=")

    def write(self, client: Client, memory: Json) -> None:
        entry = {"ns": memory["scope"], "title": memory["title"], "description": memory["content"]}
        assert client.call("save", key=uuid4().hex, **entry)["result"].startswith("Created")


class ServerMemory(Server):
    name = "server-memory"
    program = "sm/node_modules/.bin/mcp-server-memory"

    def seed(self, memories: Sequence[Json]) -> None:
        lines = (json.dumps({"type": "entity", **self._entity(memory)}) for memory in memories)
        (self.home.root / "memory.jsonl").write_text("\n".join(lines))

    def start(self) -> Client:
        env = self.home.env | {"MEMORY_FILE_PATH": str(self.home.root / "memory.jsonl")}
        return Client([self.tools / self.program], env, self.home.project, quiet=True)

    def search(self, client: Client, query: str) -> bool:
        return bool(client.call("search_nodes", query=query)["entities"])

    def write(self, client: Client, memory: Json) -> None:
        assert client.call("create_entities", entities=[self._entity(memory)])["entities"]

    @staticmethod
    def _entity(memory: Json) -> Json:
        name = f"{memory['title']} {uuid4().hex[:8]}"
        return {"name": name, "entityType": memory["scope"], "observations": [memory["content"]]}
