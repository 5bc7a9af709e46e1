"""$LARDER fetches the default model from the Hub and searches with it.

The questions and their answers are model-labelled.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

DEPLOYS = "Deploys go through the release pipeline"
ANSWERS = {
    "How do we ship?": DEPLOYS,
    "automobile repair": "The car needs new brake pads before winter",
    "which database do we use": "We store everything in PostgreSQL 16 with a read replica",
    "food restrictions": "The user is allergic to peanuts and does not eat meat",
    "E0502": "The lunch order form failed to build with E0502 last week",
}
DECOYS = ["Error E0505 is about moving out of a borrowed value", "Standup is at 9:30 on weekdays"]
UNRELATED = [
    "What is the capital of Mongolia?",
    "who won the 1998 world cup",
    "quantum chromodynamics",
    "medieval French poetry",
    "the moons of Jupiter",
]


class RealModel(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.home / "project").mkdir()
        ours = ("LARDER_", "XDG_", "ENOS_", "CLAUDE_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {"HOME": str(self.home), "LARDER_PROJECT": str(self.home / "project")}
        self.folder = self.larder("model", "fetch")["path"]
        for content in [*ANSWERS.values(), *DECOYS]:
            self.larder("write", content)

    def larder(self, *arguments):
        command = [os.environ["LARDER"], "--json", *arguments]
        return json.loads(subprocess.check_output(command, env=self.env, cwd=self.home))

    def test_a_server_catches_up_and_questions_find_what_they_mean(self):
        with subprocess.Popen(
            [os.environ["LARDER"]], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=self.env
        ) as server:
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
            hello["clientInfo"] = {"name": "test", "version": "1"}
            for message in (
                {"id": 1, "method": "initialize", "params": hello},
                {"method": "notifications/initialized"},
                {"id": 2, "method": "tools/call", "params": {"name": "memory_stats"}},
            ):
                server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            deadline = time.monotonic() + 120
            while self.larder("stats")["model"]["pending"]:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.5)
        for question, answer in ANSWERS.items():
            with self.subTest(question):
                found = self.larder("search", question)
                self.assertEqual(found["mode"], "hybrid")
                self.assertEqual(found["results"][0]["title"], answer)

    def test_the_block_takes_what_is_meant_and_nothing_unrelated(self):
        self.larder("model", "index")
        self.assertIn(DEPLOYS, self.larder("context", "How do we ship?")["context"])
        for question in UNRELATED:
            with self.subTest(question):
                self.assertEqual(self.larder("context", question)["count"], 0)

    def test_a_sentence_deep_in_a_long_text_is_found_and_shown(self):
        minutes = "".join(f"Item {n} of the agenda was read and approved.\n" for n in range(120))
        fact = "The puppy must be taken to the vet for her vaccinations."
        self.larder("write", f"{minutes}\n{fact}", "--title", "Minutes")
        self.larder("model", "index")
        hits = self.larder("search", "dog's medical appointment")["results"]
        self.assertEqual(hits[0]["title"], "Minutes")
        self.assertIn("puppy", hits[0]["excerpt"])

    def test_a_copy_of_the_model_under_another_name_is_the_same_model(self):
        self.larder("model", "index")
        self.env["LARDER_MODEL"] = str(shutil.copytree(self.folder, self.home / "copy"))
        self.assertEqual(self.larder("model", "index")["embedded"], 0)


if __name__ == "__main__":
    unittest.main()
