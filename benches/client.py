"""What every benchmark shares: the binary, a scratch home folder and a stdio MCP client."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]

REPOSITORY = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("SHARED", REPOSITORY.parent / "shared"))
PROTOCOL_VERSION = "2025-06-18"


class ToolError(Exception):
    """The server answered, and the answer was a refusal."""


class ServerGoneError(Exception):
    """The server closed its pipes before it answered."""


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser that already has `--binary`, resolved to an absolute path."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--binary",
        type=_program,
        default=os.environ.get("LARDER", str(REPOSITORY / "target/release/larder")),
        help="the larder binary (default: $LARDER, else target/release/larder)",
    )
    return parser


def _program(name: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise argparse.ArgumentTypeError(f"no program at {name}; run `cargo build --release`")
    return Path(found).absolute()


class Client:
    """One stdio MCP server, Larder or another, with one request in flight at a time."""

    def __init__(
        self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path, quiet: bool = False
    ) -> None:
        stderr = subprocess.DEVNULL if quiet else None
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, env=env, cwd=cwd
        )
        assert self.process.stdin and self.process.stdout
        self._stdin, self._stdout = self.process.stdin, self.process.stdout
        self._last_id = 0
        # From sending the last request to reading its reply, without the client's JSON work.
        self.last_seconds = 0.0
        self.request(
            "initialize",
            {
                "protocolVersion": PROTOCOL_VERSION,
                "capabilities": {},
                "clientInfo": {"name": "larder-benches", "version": "1"},
            },
        )
        self._send(_line({"method": "notifications/initialized"}))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def request(self, method: str, params: Json | None = None) -> Json:
        """The `result` of one JSON-RPC request."""
        self._last_id += 1
        line = _line({"id": self._last_id, "method": method, "params": params or {}})
        started = time.perf_counter()
        self._send(line)
        while (line := self._stdout.readline()).endswith(b"\n"):
            self.last_seconds = time.perf_counter() - started
            reply = json.loads(line)
            if reply.get("id") != self._last_id or "method" in reply:
                continue
            if "error" in reply:
                raise ToolError(f"{method}: {reply['error']}")
            result: Json = reply["result"]
            return result
        raise ServerGoneError(f"no reply to {method}")

    def call(self, tool: str, /, **arguments: object) -> Json:
        """A tool's structured result, or the whole result where it has none."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise ToolError(f"{tool}: {result['content'][0]['text']}")
        structured: Json = result.get("structuredContent", result)
        return structured

    def resident_mb(self) -> float:
        """The server's resident memory now."""
        kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])
        return int(kilobytes) / 1024

    def private_mb(self) -> float:
        """The memory that only this server holds: `RssAnon`, which needs Linux."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) / 1024

    def close(self) -> None:
        """Close stdin, as a client does, and wait for the server to leave."""
        with suppress(BrokenPipeError):
            self._stdin.close()
        try:
            self.process.wait(timeout=30)
        finally:
            self.process.kill()
            self._stdout.close()

    def _send(self, line: bytes) -> None:
        try:
            self._stdin.write(line)
            self._stdin.flush()
        except BrokenPipeError as error:
            raise ServerGoneError("the server closed its input") from error


def _line(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


@dataclass
class Scratch:
    """A home folder and a project of their own, so that no real store is touched."""

    binary: Path
    root: Path
    env: dict[str, str]

    @property
    def project(self) -> Path:
        return self.root / "project"

    @property
    def store(self) -> Path:
        """The default project store."""
        return self.project / ".larder/memory.db"

    def serve(self, *arguments: str | Path) -> Client:
        """Start `larder` as an MCP server in the project."""
        return Client([self.binary, *arguments], self.env, self.project)

    def run(self, *arguments: str | Path) -> str:
        """Run a `larder` command in the project and return its output; a failure raises."""
        return subprocess.check_output(
            [self.binary, *arguments],
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            encoding="utf-8",
        )

    def seed(self, memories: Sequence[Json]) -> float:
        """Fill the project store with `larder import`; returns the seconds that it took."""
        export = self.root / "seed.json"
        export.write_text(json.dumps({"count": len(memories), "memories": memories}))
        started = time.perf_counter()
        self.run("import", export)
        seconds = time.perf_counter() - started
        export.unlink()
        return seconds


@contextmanager
def scratch(binary: Path, keep: Path | None = None, **variables: str) -> Iterator[Scratch]:
    """A `Scratch` with extra environment variables: in `keep` if given, else removed after use."""
    with tempfile.TemporaryDirectory(prefix="larder-bench-") as temporary:
        root = (keep or Path(temporary)).resolve()
        for folder in ("home", "project"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root / "home"),
            "LARDER_PROJECT": str(root / "project"),
        }
        yield Scratch(binary, root, env | variables)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)
