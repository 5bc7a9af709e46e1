"""Runs $LARDER as the Dockerfile would, with a scratch folder in the place of /data."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DOCKERFILE = (REPOSITORY / "Dockerfile").read_text().replace("\\\n", " ")
WRITING_CALL = re.compile(r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(mkdir|rename|link|symlink|creat)")


def instruction(name):
    return re.findall(rf"^{name} (.*)$", DOCKERFILE, re.MULTILINE)[-1]


class Image(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.root.chmod(0o755)
        self.binary = shutil.copy(os.environ["LARDER"], self.root / "larder")
        self.data, self.trace = self.root / "data", self.root / "trace"
        self.data.mkdir()
        self.trace.touch()
        self.user = {}
        if os.geteuid() == 0:
            uid, gid = map(int, instruction("USER").split(":"))
            self.user = {"user": uid, "group": gid, "extra_groups": []}
            os.chown(self.data, uid, gid)
            os.chown(self.trace, uid, gid)

    def larder(self, *arguments, status=0):
        """Runs one command, and fails if it so much as tries to write outside the data folder."""
        variables = instruction("ENV").replace("=/data", f"={self.data}").split()
        done = subprocess.run(
            [shutil.which("strace"), "-fe", "%file", "-o", self.trace, self.binary, *arguments],
            env=dict(variable.split("=") for variable in variables),
            cwd=instruction("WORKDIR").replace("/data", str(self.data)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **self.user,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        for call in filter(WRITING_CALL.search, self.trace.read_text().splitlines()):
            for path in re.findall(r'"([^"]*)"', call):
                self.assertTrue((self.data / path).is_relative_to(self.data), call)
        return done.stdout + done.stderr

    def test_the_user_is_not_root(self):
        self.assertGreater(int(instruction("USER").split(":")[0]), 0)

    def test_the_build_context_holds_the_whole_crate(self):
        listed = subprocess.check_output(
            ["cargo", "package", "--list", "--allow-dirty"], cwd=REPOSITORY, text=True
        )
        needed = {path.split("/")[0] for path in listed.splitlines() if Path(path).exists()}
        admitted = re.findall(r"^!(.*)$", (REPOSITORY / ".dockerignore").read_text(), re.MULTILINE)
        self.assertIn("src", needed)
        self.assertLessEqual(needed, set(admitted))

    def test_selftest_passes_on_an_empty_volume(self):
        report = json.loads(self.larder("--selftest"))
        self.assertEqual((report["ok"], report["db_path"]), (True, str(self.data / "memory.db")))

    def test_every_write_lands_in_the_volume(self):
        probe = json.loads(self.larder("write", "A passing note", "--json"))
        self.assertRegex(self.trace.read_text(), WRITING_CALL)
        self.larder("write", "The pool holds 20 connections")
        self.larder("write", "Prefers a small pool", "--store", "global")
        self.larder("delete", probe["id"], "--hard")
        self.larder("backup", "copy.db")
        self.larder("doctor", "--repair")
        self.assertEqual(len(json.loads(self.larder("search", "pool", "--json"))["results"]), 2)

    def test_a_mounted_project_folder_stays_out_of_git(self):
        self.larder("write", "The pool holds 20 connections")
        self.larder("write", "Prefers a small pool", "--store", "global")
        self.larder("search", "pool")
        subprocess.run(["git", "init", "--quiet", self.root], check=True)
        untracked = subprocess.check_output(
            ["git", "ls-files", "--others", "--exclude-standard", "data"], cwd=self.root, text=True
        )
        self.assertLessEqual(set(untracked.split()), {"data/.gitignore"})

    def test_an_unwritable_volume_is_named(self):
        self.data.chmod(0o555)
        message = self.larder("--selftest", status=2)
        self.assertIn(str(self.data), message)
        self.assertRegex(message, r"(?i)writ|permission")


if __name__ == "__main__":
    unittest.main()
