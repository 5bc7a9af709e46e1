"""The real clients in $CLIENTS, after `$LARDER install` in a scratch home folder."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from clients_mock import ANSWER, MockModel

LARDER = os.environ["LARDER"]
REPOSITORY = Path(__file__).resolve().parents[2]
OPENING = "Releases are cut on Tuesdays."
PROMPT = "how many rows does the zeppelin exporter batch?"
# The opening block may list a memory's title, so what each hook must bring is in the body.
FOR_THE_PROMPT = "The zeppelin exporter batches 40 rows."
FOR_THE_FILE = "Amounts in this file are whole cents."
FOR_THE_ERROR = "FlumphError: the gizmo socket is sealed means that the emulator is down."
FOR_THE_SEARCH = "The quokka queue drains at midnight."
FAILING = "sh check.sh"
SEARCH = ("memory_search", {"query": "quokka"})


class Wired(unittest.TestCase):
    def setUp(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.home, self.project = root / "my home", root / "project"
        self.home.mkdir()
        self.project.mkdir()
        self.model = self.enterContext(MockModel())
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
        self.call(self.larder, "install")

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
        self.file = self.project / "ledger.py"
        self.file.write_text("TOTAL = 0\n")
        script = "echo Traceback; echo 'FlumphError: the gizmo socket is sealed' >&2; exit 3\n"
        (self.project / "check.sh").write_text(script)
        self.call(self.larder, "write", OPENING, "--importance=1")
        for title, text, *flags in [
            ("Exporter batches", FOR_THE_PROMPT),
            ("Money", FOR_THE_FILE, "--files", self.file),
            ("The emulator", FOR_THE_ERROR),
            ("Queues", FOR_THE_SEARCH),
        ]:
            self.call(self.larder, "write", text, "--title", title, *flags)

    def assert_arrived(self, *steps):
        """Each step's texts are new in that request of the turn, and never come a second time."""
        requests = [json.dumps(request) for request in self.model.requests]
        self.assertEqual(len(requests), len(steps))
        for step, texts in enumerate(steps):
            for text in texts:
                counts = [request.count(text) for request in requests]
                self.assertEqual(counts, [0] * step + [1] * (len(steps) - step), text)

    def assert_every_block_arrived(self):
        first = [OPENING, FOR_THE_PROMPT]
        self.assert_arrived(first, [FOR_THE_FILE], [FOR_THE_ERROR], [])
        self.assertIn(FOR_THE_SEARCH, json.dumps(self.model.requests[-1]))

    def assert_conversation_is_found(self, client):
        self.env["LARDER_SOURCES"] = "conversations"
        search = ["search", "zeppelin", "--sources", "conversations"]
        found = json.loads(self.call(self.larder, "--json", *search))
        (hit,) = found["results"]
        self.assertEqual((hit["client"], found.get("warnings")), (client, None))
        exchange = json.loads(self.call(self.larder, "--json", "get", hit["id"]))["content"]
        self.assertIn(PROMPT, exchange)
        self.assertIn(ANSWER, exchange)
        for left_out in (OPENING, FOR_THE_PROMPT, "FlumphError"):
            self.assertNotIn(left_out, exchange)


class ClaudeCode(Wired):
    def test_lists_larder_as_connected_until_it_is_uninstalled(self):
        config = self.home / ".claude.json"
        trusted = {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        config.write_text(json.dumps(json.loads(config.read_text()) | trusted))
        self.assertRegex(self.call("claude", "mcp", "list"), r"larder: .* Connected")
        self.call(self.larder, "uninstall")
        self.assertNotIn("larder", self.call("claude", "mcp", "list"))

    def turn(self, prompt):
        tools = "Read,Bash,mcp__larder,mcp__plugin_larder_larder"
        self.call("claude", "-p", prompt, "--allowedTools", tools)

    def assert_a_turn_gets_every_block(self):
        self.remember()
        read = ("Read", {"file_path": str(self.file)})
        self.model.calls = [read, ("Bash", {"command": FAILING}), SEARCH]
        self.turn(PROMPT)
        self.assert_every_block_arrived()

    def test_every_block_reaches_the_model(self):
        self.assert_a_turn_gets_every_block()
        self.assert_conversation_is_found("claude-code")

    def test_each_skill_is_a_command(self):
        self.model.calls = [SEARCH]
        for command, expected in [("/kb-use", "Topic: "), ("/kb-update", "Focus: ")]:
            self.turn(f"{command} the fix")
            self.assertIn(f"{expected}the fix", json.dumps(self.model.requests[-1]))

    def add_plugin(self):
        self.env["PATH"] += f":{self.home}"
        for folder in (REPOSITORY, REPOSITORY / "skills/claude"):
            self.call("claude", "plugin", "validate", folder)
        self.call("claude", "plugin", "marketplace", "add", REPOSITORY)
        self.call("claude", "plugin", "install", "larder@larder")

    def test_the_plugin_alone_brings_the_tools_the_skills_and_every_block(self):
        self.call(self.larder, "uninstall")
        self.add_plugin()
        self.assert_a_turn_gets_every_block()
        self.model.calls = [SEARCH]
        self.turn("/larder:kb-use the fix")
        self.assertIn("Topic: the fix", json.dumps(self.model.requests[-1]))

    def test_with_the_plugin_too_no_block_comes_twice(self):
        self.add_plugin()
        self.assert_a_turn_gets_every_block()


class OpenCode(Wired):
    def test_lists_larder_as_connected(self):
        self.assertRegex(self.call("opencode", "mcp", "list"), r"larder.*connected")

    def turn(self, *arguments):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "unused"},
            "models": {"mock": {}},
        }
        config = {"provider": {"mock": provider}, "model": "mock/mock"}
        (self.project / "opencode.json").write_text(json.dumps(config))
        self.call("opencode", "run", *arguments)

    def test_every_block_and_the_skill_reach_the_model(self):
        self.remember()
        command = ("bash", {"command": FAILING, "description": "Check"})
        self.model.calls = [("read", {"filePath": str(self.file)}), command, SEARCH]
        self.turn(PROMPT)
        self.assert_every_block_arrived()

        self.model.calls = [SEARCH]
        self.turn("--command", "kb-use", "zeppelin")
        self.assertIn("Topic: zeppelin", json.dumps(self.model.requests[-1]))


class Gemini(Wired):
    def test_every_block_and_the_skills_reach_the_model(self):
        self.assertRegex(self.call("gemini", "mcp", "list"), r"larder: .* Connected")
        self.remember()
        file = self.home / ".gemini/settings.json"
        by_key = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        offline = {"privacy": {"usageStatisticsEnabled": False}}
        file.write_text(json.dumps(json.loads(file.read_text()) | by_key | offline))
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "unused"}
        read = ("read_file", {"file_path": str(self.file)})
        self.model.calls = [read, ("run_shell_command", {"command": FAILING}), SEARCH]
        self.call("gemini", "--model", "mock", "--yolo", "-p", PROMPT)
        self.assert_every_block_arrived()
        self.assertIn("kb-update", json.dumps(self.model.requests[0]))
        self.assert_conversation_is_found("gemini")


class Codex(Wired):
    def test_its_blocks_and_the_skills_reach_the_model(self):
        self.remember()
        provider = f'{{name = "mock", base_url = "{self.model.url}/v1", wire_api = "responses"}}'
        self.model.calls = [("exec_command", {"cmd": FAILING})]
        self.call(
            *("codex", "exec", "--model", "mock", "--sandbox", "danger-full-access"),
            *("-c", f"model_providers.mock={provider}", "-c", "model_provider=mock"),
            # A person would trust the hooks in /hooks.
            *("--dangerously-bypass-hook-trust", PROMPT),
        )
        self.assert_arrived([OPENING, FOR_THE_PROMPT], [FOR_THE_ERROR])
        self.assertIn("kb-update", json.dumps(self.model.requests[0]))
        self.assert_conversation_is_found("codex")

    def test_shows_the_entry_with_its_variables(self):
        self.env["LARDER_BEAR_TAG_PREFIX"] = "notes"
        self.call(self.larder, "install", "--target", "codex")
        listed = self.call("codex", "mcp", "list", "--json")
        (entry,) = json.loads(listed[listed.index("[\n") :])
        self.assertEqual((entry["name"], entry["enabled"]), ("larder", True))
        self.assertEqual(entry["transport"]["command"], str(self.larder))
        self.assertEqual(entry["transport"]["env"], {"LARDER_BEAR_TAG_PREFIX": "notes"})
        self.assertIn("LARDER_HEPTABASE_PATH", entry["transport"]["env_vars"])


class Copilot(Wired):
    def test_every_block_and_the_skills_reach_the_model(self):
        self.remember()
        self.env |= {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "mock"}
        self.env["COPILOT_PROVIDER_BASE_URL"] = f"{self.model.url}/v1"
        command = ("bash", {"command": FAILING, "description": "Check"})
        self.model.calls = [("view", {"path": str(self.file)}), command, SEARCH]
        self.call("copilot", "--no-auto-update", "--allow-all-tools", "-p", PROMPT)
        self.assert_every_block_arrived()
        self.assertIn("kb-update", json.dumps(self.model.requests[0]))


if __name__ == "__main__":
    unittest.main()
