"""Traces $LARDER to see that a write reaches the disk before it is acknowledged.

Killing the process cannot show this: the kernel keeps what was written but never synced.
"""

import os
import re
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from client import Client, scratch

CALLS = "write,pwrite64,fsync,fdatasync"


class Synced(unittest.TestCase):
    def test_every_change_is_synced_before_its_reply(self):
        with scratch(Path(os.environ["LARDER"])) as home:
            trace = home.root / "trace"
            command = ["strace", "-fye", CALLS, "-s", "40", "-o", trace, home.binary]
            with Client(command, home.env, home.project) as server:
                for n in range(5):
                    memory = server.call("memory_write", content=f"Fact {n}")["id"]
                    # This counts a use without a sync, which must not carry over to the next write.
                    server.call("memory_get", id=memory)
                    server.call("memory_write", id=memory, content=f"Better fact {n}")
                    server.call("memory_delete", id=memory)
            calls = trace.read_text().splitlines()

        # A letter a call: the log is written, the log is synced, or a reply is sent.
        kinds = {"w": r"pwrite64\(.*memory.db-wal", "s": r"sync\(.*memory.db-wal", "R": r'"jsonrpc'}
        letters = "".join(k for call in calls for k, kind in kinds.items() if re.search(kind, call))
        _handshake, *before_each_reply, _exit = letters.split("R")
        self.assertEqual(len(before_each_reply), 20)
        for n, before in enumerate(before_each_reply):
            if n % 4 != 1:
                self.assertRegex(before, "ws+$", f"reply {n}")


if __name__ == "__main__":
    unittest.main()
