"""What $LARDER shows only when a terminal is reading."""

import json
import os
import pty
import subprocess
import sys
import termios
import unittest
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from client import scratch


class Terminal(unittest.TestCase):
    def setUp(self):
        self.home = self.enterContext(scratch(Path(os.environ["LARDER"]), TERM="xterm"))

    def shown(self, *arguments):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 100))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command = [self.home.binary, *arguments]
        screen = b""
        with subprocess.Popen(command, env=self.home.env, cwd=self.home.project, **streams) as run:
            os.close(theirs)
            # Linux reports the end of a terminal's output as an error.
            with suppress(OSError):
                while chunk := os.read(ours, 65536):
                    screen += chunk
        os.close(ours)
        self.assertEqual(run.returncode, 0, screen)
        return screen.decode()

    def test_a_memory_cannot_act_on_the_terminal(self):
        text = "heron \x1b[2J \x1b]0;title\x07 \x9b31m \x00 \x08"
        self.home.seed([{"content": text, "key": "k", "data": text}])
        for command in ("export", "list", "search heron", "context", "get general/k"):
            for flags in ([], ["--json"]):
                screen = self.shown(*command.split(), *flags)
                self.assertIn("heron", screen)
                self.assertNotRegex(screen, r"\x1b\[2J|\x1b\]|[\x00\x07\x08\x9b]", command)
        self.assertEqual(json.loads(self.shown("export"))["memories"][0]["content"], text)

    def test_a_long_import_draws_a_progress_bar(self):
        export = self.home.root / "export.json"
        export.write_text(json.dumps({"memories": [{"content": f"{n}"} for n in range(9000)]}))
        self.assertRegex(self.shown("import", export), r"\d/9,000")


if __name__ == "__main__":
    unittest.main()
