"""How well `stale` tells wrong memories from true ones, on a repository's real history.

It writes the memories at their base commit in a scratch clone, once citing lines and once tied to
whole files. Then it checks out each later commit, for which the wrong memories are labelled.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from client import SHARED, Client, Json, argument_parser, print_table, scratch

# By days: the fewest wrong memories and the most true ones that citations may mark on fastmcp.
TARGETS = {7: (2, 4), 121: (26, None)}
ROUNDS = 30
# A server does not trust its cache for a file that is newer than this.
SETTLING_SECONDS = 2.5


def git(folder: Path, *arguments: str | Path) -> None:
    subprocess.run(["git", "-C", folder, *arguments], check=True, stdin=subprocess.DEVNULL)


def write_all(server: Client, docs: list[Json], field: str) -> dict[str, str]:
    """Writes each memory tied to the entries of `field`, and maps its name to its id."""
    ids = {}
    for doc in docs:
        text = {"title": doc["title"], "content": doc["text"], "scope": field}
        ids[doc["id"]] = server.call("memory_write", **text, files=doc.get(field, []))["id"]
    return ids


def list_seconds(server: Client, scope: str) -> float:
    server.call("memory_list", scope=scope)
    return server.last_seconds


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("clone", type=Path, help="a clone of the repository; it is only read")
    parser.add_argument("--memories", type=Path, default=SHARED / "data/memories/fastmcp.jsonl")
    arguments = parser.parse_args()
    store = json.loads(arguments.memories.read_text(encoding="utf-8").splitlines()[0])

    rows, is_met = [], True
    with scratch(arguments.binary) as place:
        git(place.project, "clone", "-q", "--shared", "-n", arguments.clone.resolve(), ".")
        git(place.project, "checkout", "-q", "--detach", store["base"])
        with place.serve() as server:
            ids = {
                field: write_all(server, store["docs"], field)
                for field in ("cites", "files", "untied")
            }
            time.sleep(SETTLING_SECONDS)
            ratios = [
                list_seconds(server, "cites") / list_seconds(server, "untied")
                for _ in range(ROUNDS)
            ]
            for later in store["later"]:
                git(place.project, "checkout", "-q", "--detach", later["commit"])
                wrong = set(later["wrong"])
                true = {doc["id"] for doc in store["docs"] if doc.get("cites")} - wrong
                for field, label in (("cites", "cited lines"), ("files", "whole files")):
                    marked = {
                        name
                        for name, id in ids[field].items()
                        if server.call("memory_get", id=id).get("stale")
                    }
                    review = place.run("--json", "review", "--scope", field, "--limit", "10")
                    first = {entry["id"] for entry in json.loads(review)["stale"]}
                    caught, alarms = len(marked & wrong), len(marked & true)
                    rows.append(
                        [
                            str(later["days"]),
                            label,
                            f"{caught} of {len(wrong)}",
                            f"{alarms} of {len(true)}",
                            f"{sum(ids[field][name] in first for name in wrong)} of {len(first)}",
                        ]
                    )
                    if field == "cites" and store["store"] == "fastmcp":
                        fewest, most = TARGETS[later["days"]]
                        is_met &= caught >= fewest and (most is None or alarms <= most)

    header = ["days later", "tied to", "wrong marked", "true marked", "wrong among review's first"]
    print_table(header, rows)
    ratio = statistics.median(ratios)
    print(f"\nWith unchanged files, a list of cited memories takes {ratio:.2f} times as long.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
