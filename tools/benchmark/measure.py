"""Runs commands in turn, and gives the median time and peak memory of each."""

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TIMEOUT = 60
TIMED_OUT = 124


@dataclass
class Command:
    words: list[str | Path]
    stdin: Path | None = None
    # Accepts a run that exits 2 because the input is past a documented limit, and reports its time.
    may_pass_a_limit: bool = False


@dataclass
class Cost:
    seconds: float
    mib: float
    cores: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mib:,.0f} MiB"


def once(command: Command) -> Cost:
    # A child of this process would count Python's memory as its own, so GNU time starts it.
    with tempfile.NamedTemporaryFile("r") as report, open(command.stdin or "/dev/null") as stdin:
        timed = ["time", "-qo", report.name, "-f", "%M %U %S", *command.words]
        start = time.perf_counter()
        ran = subprocess.run(
            ["timeout", str(TIMEOUT), *timed],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        seconds = time.perf_counter() - start
        if ran.returncode == TIMED_OUT:
            raise TimeoutError(f"{command.words[0]} took over {TIMEOUT} s")
        is_refusal = command.may_pass_a_limit and ran.returncode == 2 and b"limit" in ran.stderr
        # 1 is an answer: a finding, or an address that nothing covers.
        if ran.returncode not in (0, 1) and not is_refusal:
            said = ran.stderr.decode(errors="replace")[-500:]
            sys.exit(f"{' '.join(map(str, command.words))}: exit {ran.returncode}\n{said}")
        kib, user, system = map(float, report.read().split())
    return Cost(seconds, kib / 1024, (user + system) / seconds)


def in_turn(commands: list[Command], runs: int) -> list[Cost]:
    """Gives each command's median cost. An extra first round fills the page cache, and is not counted."""
    rounds = [[once(command) for command in commands] for _ in range(runs + 1)][1:]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.mib for cost in costs),
            statistics.median(cost.cores for cost in costs),
        )
        for costs in zip(*rounds)
    ]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print("\n| " + " | ".join(cells) + " |\n|" + "---|" * len(cells))
