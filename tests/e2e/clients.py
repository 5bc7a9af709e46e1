"""The real clients in $CLIENTS, after `$LARDER install` in a scratch home folder."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from clients_mock import MockModel, tool_results

LARDER = os.environ["LARDER"]
OPENING = "Releases are cut on Tuesdays."
FOR_THE_PROMPT = "The zeppelin exporter batches 40 rows."
FOR_THE_TOOL = "The quokka queue drains at midnight."


class Wired(unittest.TestCase):
    def setUp(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.home, self.project = root / "my home", root / "project"
        self.home.mkdir()
        self.project.mkdir()
        self.model = self.enterContext(MockModel("quokka"))
        node = Path(shutil.which("node")).parent
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{os.environ['CLIENTS']}:{node}:/usr/bin:/bin",
            # Whatever a client would fetch ends at the mock.
            "HTTP_PROXY": self.model.url,
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            "METADATA_SERVER_DETECTION": "none",
            "AWS_EC2_METADATA_DISABLED": "true",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "unused",
            "npm_config_fetch_retries": "0",
        }
        self.call("git", "init", "--quiet")
        # From a path that a shell would split, as hooks are run by one.
        self.larder = self.home / "larder"
        shutil.copy(LARDER, self.larder)
        self.call(self.larder, "install", "--hooks", "all")

    def call(self, *command):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=150,
        )
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def remember(self):
        """The fillers keep the last two memories out of the opening block."""
        fillers = {f"Service {number} listens on port 80{number}.": 0.8 for number in range(10, 20)}
        memories = {OPENING: 1, **fillers, FOR_THE_PROMPT: 0.1, FOR_THE_TOOL: 0.1}
        for text, importance in memories.items():
            self.call(self.larder, "write", text, f"--importance={importance}")

    def assert_reached_the_model(self, *texts):
        first, last = json.dumps(self.model.requests[0]), self.model.requests[-1]
        for text in texts:
            self.assertTrue(text in first, f"{text!r} did not reach the model")
        self.assertFalse(FOR_THE_TOOL in first)
        self.assertIn(FOR_THE_TOOL, json.dumps(tool_results(last)))


class ClaudeCode(Wired):
    def test_lists_larder_as_connected_until_it_is_uninstalled(self):
        config = self.home / ".claude.json"
        trusted = {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        config.write_text(json.dumps(json.loads(config.read_text()) | trusted))
        self.assertRegex(self.call("claude", "mcp", "list"), r"larder: .* Connected")
        self.call(self.larder, "uninstall")
        self.assertNotIn("larder", self.call("claude", "mcp", "list"))

    def turn(self, prompt):
        self.remember()
        self.call("claude", "-p", prompt, "--allowedTools", "mcp__larder__memory_search")

    def test_the_skill_and_both_blocks_reach_the_model(self):
        self.turn("/kb-use zeppelin exporter")
        self.assert_reached_the_model("Topic: zeppelin exporter", OPENING, FOR_THE_PROMPT)

    def test_the_other_skill_is_a_command_too(self):
        self.turn("/kb-update the fix")
        self.assert_reached_the_model("Focus: the fix")


class OpenCode(Wired):
    def test_lists_larder_as_connected(self):
        self.assertRegex(self.call("opencode", "mcp", "list"), r"larder.*connected")

    def test_the_skill_and_the_opening_block_reach_the_model(self):
        self.remember()
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "unused"},
            "models": {"mock": {}},
        }
        config = {"provider": {"mock": provider}, "model": "mock/mock"}
        (self.project / "opencode.json").write_text(json.dumps(config))
        self.call("opencode", "run", "--command", "kb-use", "zeppelin")
        self.assert_reached_the_model("Topic: zeppelin", OPENING, "kb-update")


class Others(Wired):
    def test_gemini_lists_larder_as_connected(self):
        self.assertRegex(self.call("gemini", "mcp", "list"), r"larder: .* Connected")

    def test_codex_shows_the_entry_with_its_variables(self):
        self.env["LARDER_BEAR_TAG_PREFIX"] = "notes"
        self.call(self.larder, "install", "--target", "codex")
        listed = self.call("codex", "mcp", "list", "--json")
        (entry,) = json.loads(listed[listed.index("[\n") :])
        self.assertEqual((entry["name"], entry["enabled"]), ("larder", True))
        self.assertEqual(entry["transport"]["command"], str(self.larder))
        self.assertEqual(entry["transport"]["env"], {"LARDER_BEAR_TAG_PREFIX": "notes"})
        self.assertIn("LARDER_HEPTABASE_PATH", entry["transport"]["env_vars"])


if __name__ == "__main__":
    unittest.main()
