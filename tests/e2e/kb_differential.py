"""One seeded sequence of calls goes to mcp-kb-sqlite ($KB_SERVER) and to $LARDER --tools kb.

The calls avoid the differences that docs/kb-toolset.md lists, and `comparable` hides the rest.
"""

import os
import random
import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from client import Client

NAMESPACES = ["shop", "shop/db", "shop/db/replica", "shop2", "shop-old", "notes/i18n", "東京"]
KEYS = ["pool", "outage", "style/naming", "rate-limit", "c++", "x"]
# No two share a stem or are a typo apart, so that both engines match the same entries.
WORDS = ["postgres", "checkout", "kernel", "walnut", "zebra", "harbor", "quartz", "meadow"]
TAGS = ["db", "how to", "c++", "user's", 'a "b"', "日本語", "back\\slash"]
QUERIES = [
    "{0}",
    "{0} AND {1}",
    "{0} OR {1}",
    "{0} NOT {1}",
    "title:{0}",
    "data:{0} OR description:{1}",
    "({0} OR {1}) AND {2}",
    "{0} OR {1} NOT {2}",
    "{0} AND {1} OR {2}",
    "title:({0} OR {1}) NOT data:{2}",
    '"{0} {1}"',
    "{0:.3}*",
]


def calls(seed, count):
    dice = random.Random(seed)

    def text(most=4):
        return " ".join(dice.sample(WORDS, dice.randint(1, most)))

    def some(chance, **arguments):
        return {name: value for name, value in arguments.items() if dice.random() < chance}

    def fields(chance):
        return some(
            chance,
            description=dice.choice(["", text(), text()]),
            tags=dice.sample(TAGS, dice.randint(0, 3)),
            data=dice.choice(["", f"{text()}\n{text()} ✓", f"  {text()}\r\n"]),
        )

    def names(chance):
        chosen = some(chance, ns=dice.choice(NAMESPACES), key=dice.choice(KEYS), title=text(2))
        return {name: "" if dice.random() < 0.03 else value for name, value in chosen.items()}

    def number():
        # Mostly low, so that a few entries gather many relations.
        return dice.randint(1, dice.choice([4, 40]))

    def prefix():
        return some(0.5, ns=dice.choice([*NAMESPACES, "sho", "shop/", "notes", ""]))

    def relation():
        rel = some(0.8, rel=dice.choice(["part_of", "caused_by", "Example Of", "fixes", None]))
        return {"from_id": number(), "to_id": number(), **rel}

    def replacement():
        old = dice.choice([*WORDS, "", "\n"])
        new = {"old_string": old, "new_string": text(1) if old != "\n" else " "}
        return {"id": number(), **new, **some(0.4, replace_all=True)}

    def search():
        query = dice.choice(QUERIES).format(*dice.sample(WORDS, 3))
        return {"query": query, "limit": 100, **prefix()}

    makers = [
        (6, "save", lambda: names(0.95) | fields(0.7)),
        (5, "save", lambda: {"id": number()} | names(0.2) | fields(0.3)),
        (5, "get", lambda: {"id": dice.choice([int, str])(number())} | some(0.6, include_data=1)),
        (6, "search", search),
        (2, "list", lambda: prefix() | {"limit": 500}),
        (2, "list", lambda: prefix() | some(0.6, limit=dice.randint(0, 5), offset=number())),
        (1, "list_namespaces", dict),
        (8, "relate", relation),
        (2, "get_relations", lambda: {"id": number()}),
        (4, "replace", replacement),
        (1, "delete", lambda: {"id": dice.randint(4, 40)}),
    ]
    for _, tool, make in dice.choices(makers, [weight for weight, *_ in makers], k=count):
        yield tool, make()


def answer(server, tool, arguments):
    result = server.request("tools/call", {"name": tool, "arguments": arguments})
    text = result["content"][0]["text"]
    if not result.get("isError"):
        assert result["structuredContent"] == {"result": text}
    return "isError" if result.get("isError") else text


def comparable(tool, arguments, text):
    # A run may cross midnight.
    text = re.sub(r"\d{4}-\d\d-\d\d", "DATE", text)
    if text.startswith("Error:") and "already exists" not in text:
        return "Error:", re.findall(r"id=\d+|\d+ times", text)
    if tool == "search":
        # Ranking and excerpts are ours: the hits and their first two lines are not.
        return sorted(re.findall(r"^id=.*\n.*", text, re.MULTILINE)) or text
    if tool == "list":
        # There, times are whole seconds, so quick changes come in any order.
        *rows, footer = text.split("\n")
        return sorted(rows) if arguments.get("limit") == 500 else len(rows), footer
    return text


class Differential(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, command, home):
        (self.folder / home).mkdir(exist_ok=True)
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.folder / home)}
        return self.enterContext(Client(command, variables, self.folder, quiet=True))

    def theirs(self):
        return self.start([os.environ["KB_SERVER"]], "theirs")

    def ours(self, home="ours"):
        return self.start([os.environ["LARDER"], "--tools", "kb"], home)

    def compare(self, theirs, ours, sequence):
        outcomes = Counter()
        for step, (tool, arguments) in enumerate(sequence):
            expected, actual = (answer(server, tool, arguments) for server in (theirs, ours))
            self.assertEqual(
                comparable(tool, arguments, actual),
                comparable(tool, arguments, expected),
                f"step {step}: {tool} {arguments}",
            )
            outcomes[tool, re.match(r"[A-Za-z]*", expected)[0]] += 1
            outcomes["relations cut"] += "relations (last 10 of" in expected
        return outcomes

    def test_the_tools_and_their_arguments_are_the_same(self):
        def shapes(server):
            return {
                tool["name"]: (
                    list(tool["inputSchema"]["properties"]),
                    tool["inputSchema"].get("required", []),
                )
                for tool in server.request("tools/list")["tools"]
            }

        self.assertEqual(shapes(self.ours()), shapes(self.theirs()))

    def test_a_seeded_sequence_gets_the_same_answers(self):
        outcomes = self.compare(self.theirs(), self.ours(), calls(seed=1, count=1500))
        reached = {
            "save": ["Created", "Updated", "Error", "Not"],
            "search": ["id", "No"],
            "relate": ["Related", "Unrelated", "Not"],
            "replace": ["Replaced", "Error", "Not"],
            "delete": ["Deleted", "Not"],
        }
        for tool, words in reached.items():
            for word in words:
                self.assertGreater(outcomes[tool, word], 0, f"no {tool} answered {word}")
        self.assertGreater(outcomes["relations cut"], 0)

    def test_larder_carries_on_from_the_database_that_the_package_wrote(self):
        theirs = self.theirs()
        for tool, arguments in calls(seed=2, count=300):
            answer(theirs, tool, arguments)
        ours = self.ours(home="theirs")
        self.assertEqual(*(answer(server, "list", {"limit": 100}) for server in (ours, theirs)))
        everything = [("get", {"id": number, "include_data": True}) for number in range(60)]
        self.compare(theirs, ours, [*everything, *calls(seed=3, count=300)])

    def test_bad_arguments_are_errors_in_both(self):
        bad = [("get", {}), ("get", {"id": "one"}), ("save", {"payload": "x"}), ("search", {})]
        outcomes = self.compare(self.theirs(), self.ours(), bad)
        self.assertEqual(outcomes["get", "isError"], 2)


if __name__ == "__main__":
    unittest.main()
