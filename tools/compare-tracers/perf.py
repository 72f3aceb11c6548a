#!/usr/bin/env python3
"""Compares `dwlint --probe` with `perf probe -D`, which prints a probe and installs nothing.

It samples a kernel's or module's functions, inlined functions, offsets and lines, and compares the
probe addresses, whether perf takes each variable, and its fetch argument at each address.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

Point = dict[str, Any]
# By place, as `symbol+offset`, the fetch argument of each label.
Probes = list[tuple[str, int, dict[str, str]]]
PLACEHOLDER = "\\deade12d"
# perf learns what the kernel takes from tracefs's README. This one stands for Linux 5.4 and later.
FEATURES = "type: u8, x8/16/32/64,\n\\imm-value,\nCreate/append/remove\n"


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=600)


class Comparison:
    def __init__(self, file: Path, dwlint: str, debugfs: str) -> None:
        self.file, self.dwlint, self.debugfs = str(file), dwlint, debugfs
        self.counts: Counter[tuple[str, str, bool]] = Counter()
        self.outcomes: Counter[str] = Counter()
        self.addresses: dict[str, set[int]] = defaultdict(set)
        self.functions: list[tuple[str, int, int]] = []
        for line in run("nm", "-S", "--defined-only", self.file).stdout.splitlines():
            address, *size, kind, name = line.split()
            self.addresses[name].add(int(address, 16))
            if size and kind in "tT" and "." not in name:
                self.functions.append((name, int(address, 16), int(size[0], 16)))

    def ours(self, spec: str) -> list[Point]:
        flags = ["--for", "perf", "--format", "json", "--allow-incomplete"]
        ran = run(self.dwlint, self.file, *flags, "--probe", spec)
        if ran.returncode not in (0, 1):
            sys.exit(f"dwlint failed on `{spec}`: {ran.stderr}")
        points = [json.loads(line) for line in ran.stdout.splitlines()]
        for point in points:  # Code without a DIE has `$params` itself as its only variable.
            point["variables"] = [it for it in point["variables"] if it["name"][0] != "$"]
        return points

    def perf(self, spec: str) -> Probes | str:
        """Its probes, or else its complaint."""
        flag = "-m" if self.file.endswith(".ko") else "-k"
        command = ["perf", "--debugfs-dir", self.debugfs, "probe", "--max-probes=100000"]
        ran = run(*command, flag, self.file, "-D", "e=" + spec)
        probes: Probes = []
        for line in ran.stdout.splitlines():
            _, place, *arguments = line.split()
            symbol, offset = place.split(":")[-1].rsplit("+", 1)
            probes.append((symbol, int(offset), dict(it.split("=", 1) for it in arguments)))
        return probes or " ".join(ran.stderr.split())[:200]

    def count(self, kind: str, what: str, agrees: bool, detail: str) -> None:
        self.counts[kind, what, agrees] += 1
        if not agrees:
            print(f"{what}: {detail}", flush=True)

    def compare(self, kind: str, place: str, arguments: str) -> list[Point]:
        points = self.ours(f"{place} {arguments}")
        probed = [it for it in points if "perf" not in it["skipped"]]
        # Copies can differ in their variables, and perf needs the same at all.
        names = [{it["name"] for it in point["variables"]} for point in probed]
        if any(it != names[0] for it in names):
            probed = self.ours(" ".join([place, *sorted(set.union(*names))]))
            probed = [it for it in probed if "perf" not in it["skipped"]]
        verdicts: dict[str, dict[int, Point]] = defaultdict(dict)
        for point in probed:
            for variable in point["variables"]:
                verdicts[variable["name"]][int(point["pc"], 16)] = variable["tracers"]["perf"]
        gives_up = any(it["perf_failure"] for it in points)
        taken = [
            name
            for name, at in verdicts.items()
            if not gives_up and all(it["fetch"] or it["outcome"] == "wrong" for it in at.values())
        ]
        # perf stops at the first variable that it refuses, so each of those gets a run.
        together = self.perf(" ".join([place, *(f"v{i}={it}" for i, it in enumerate(taken))]))
        found = self.perf(place) if isinstance(together, str) and taken else together
        expected = set() if gives_up else {int(it["pc"], 16) for it in probed}
        theirs = set() if isinstance(found, str) else set(self.places(found, expected))
        detail = f"{place}: only ours {hexes(expected - theirs)}, only perf's {hexes(theirs - expected)}"
        self.count(kind, "addresses", expected == theirs, f"{detail} {found if isinstance(found, str) else ''}")
        for name, at in ({} if gives_up else verdicts).items():
            label = f"v{taken.index(name)}" if name in taken else "v"
            is_read = name in taken and not isinstance(together, str)
            probes = together if is_read else self.perf(f"{place} {label}={name}")
            said = probes if isinstance(probes, str) else "perf takes it"
            self.count(kind, "taken", (name in taken) != isinstance(probes, str), f"{place} {name}: {said}")
            if isinstance(probes, str):
                continue
            for probe, address in zip(probes, self.places(probes, expected)):
                if verdict := at.get(address):
                    fetch = probe[2][label]
                    fetch = PLACEHOLDER if fetch.startswith(PLACEHOLDER) else fetch
                    detail = f"{place} {name} at {probe[0]}+{probe[1]}: {verdict['fetch']}, not {fetch}"
                    self.count(kind, "fetch", fetch == verdict["fetch"], detail)
                    self.outcomes[verdict["outcome"]] += 1
        return points

    def places(self, probes: Probes, expected: set[int]) -> list[int]:
        """Several symbols can have the name that perf prints. Its probes take them in order."""
        found: list[int] = []
        left = set(expected)
        for symbol, offset, _ in probes:
            addresses = {start + offset for start in self.addresses[symbol]}
            found.append(min(addresses & left or addresses & expected or addresses or {-1}))
            left.discard(found[-1])
        return found


def hexes(addresses: set[int]) -> str:
    return f"{len(addresses)} {[hex(it) for it in sorted(addresses)[:3]]}"


def sample(comparison: Comparison, chooser: random.Random, count: int, others: int) -> None:
    functions = chooser.sample(comparison.functions, min(count, len(comparison.functions)))
    inlined: set[str] = set()
    done: Counter[str] = Counter()
    for name, _, size in functions:
        comparison.compare("function", name, "$params")
        if done["offset"] == done["line"] == len(inlined) == others:
            continue
        # What lies at a random offset gives the other kinds of place.
        place = f"{name}+{chooser.randrange(1, max(size, 2))}"
        is_wanted = done["offset"] < others
        points = comparison.compare("offset", place, "$vars") if is_wanted else comparison.ours(place)
        done["offset"] += is_wanted and bool(points)
        for frames in [it["frames"] for it in points[:1]]:
            callee = frames[-2]["function"] if len(frames) > 1 else None
            if callee and callee not in inlined and len(inlined) < others:
                inlined.add(callee)
                comparison.compare("inlined", callee, "$params")
            if frames[-1]["line"] and done["line"] < others:
                done["line"] += 1
                file = "/".join(frames[-1]["file"].split("/")[-2:]).removeprefix("./")
                comparison.compare("line", f"{file}:{frames[-1]['line']}", "$params")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="kernels or modules, with their DWARF")
    parser.add_argument("--functions", type=int, default=200, help="how many of each file")
    parser.add_argument("--others", type=int, default=50, help="how many of each other kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--dwlint", default="dwlint")
    args = parser.parse_args()
    counts: Counter[tuple[str, str, bool]] = Counter()
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as debugfs:
        Path(debugfs, "tracing").mkdir()
        Path(debugfs, "tracing/README").write_text(FEATURES)
        for file in args.files:
            comparison = Comparison(file, args.dwlint, debugfs)
            sample(comparison, random.Random(args.seed), args.functions, args.others)
            counts += comparison.counts
            outcomes += comparison.outcomes
    print("\n| Place | Same addresses | Same variables taken | Same fetch arguments |\n|---|---|---|---|")
    for kind in ["function", "inlined", "offset", "line"]:
        cells = []
        for what in ["addresses", "taken", "fetch"]:
            same, other = (counts[kind, what, it] for it in (True, False))
            cells.append(f"{same} of {same + other}")
        print(f"| {kind} | {' | '.join(cells)} |")
    print(f"\nPredicted for the fetch arguments that perf printed: {dict(outcomes)}")


if __name__ == "__main__":
    main()
