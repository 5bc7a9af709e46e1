"""The cost of a sync that has little to do, against listing the folder's files with their times.

Times are CPU seconds, the least of several runs, so that a busy machine matters little.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from client import Scratch, argument_parser, print_table, scratch
from corpus import Corpus

RUNS = 5
MAX_RATIO = 3
MAX_MB = 100


def cost(place: Scratch, command: Sequence[str | Path]) -> tuple[float, float]:
    """The CPU seconds and the peak resident megabytes of one run."""
    # A child's peak starts at its parent's size, so a small process runs between the two.
    script = "import os,subprocess as s,sys;p=s.Popen(sys.argv[1:],stdout=s.DEVNULL);"
    script += "_,c,u=os.wait4(p.pid,0);print(u.ru_utime+u.ru_stime,u.ru_maxrss);sys.exit(c>0)"
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", script, *command], env=place.env, cwd=place.project
    )
    seconds, kilobytes = output.split()
    return float(seconds), int(kilobytes) / 1024


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    arguments = parser.parse_args()
    corpus = Corpus()
    with scratch(arguments.binary) as place:
        subprocess.run(["git", "init", "--quiet"], env=place.env, cwd=place.project, check=True)
        place.seed([corpus.memory() for _ in range(arguments.memories)])
        folder, sync = place.project / ".larder/memories", [str(place.binary), "sync"]
        first = cost(place, sync)
        listing = min(cost(place, ["find", folder, "-printf", "%p %T@\n"]) for _ in range(RUNS))
        idle = [cost(place, sync) for _ in range(RUNS)]

        def after_changes(run: int) -> tuple[float, float]:
            place.run("write", f"Written here, number {run}")
            with next(Path(file) for file in os.scandir(folder)).open("a") as file:
                file.write(f"Edited there, number {run}\n")
            return cost(place, sync)

        rows = {
            "listing with `find`": listing,
            "first sync": first,
            "the next sync, nothing changed": idle[0],
            "later syncs, nothing changed": min(idle),
            "one change on each side": min(after_changes(run) for run in range(RUNS)),
        }
    print_table(
        [f"{arguments.memories:,} memories", "CPU s", "times the listing", "peak MB"],
        [
            [name, f"{seconds:.3f}", f"{seconds / listing[0]:.1f}", f"{megabytes:.0f}"]
            for name, (seconds, megabytes) in rows.items()
        ],
    )
    return int(min(idle)[0] > MAX_RATIO * listing[0] or max(mb for _, mb in idle) > MAX_MB)


if __name__ == "__main__":
    sys.exit(main())
