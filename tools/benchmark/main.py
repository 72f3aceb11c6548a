#!/usr/bin/env python3
"""Prints the time and peak memory of our commands as ratios: to peers, and to a tenth of the input.

Our commands, GNU time, readelf and LLVM's tools are taken from PATH.
"""

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import shapes
from measure import Command, heading, in_turn, row

LOOKUPS = 100_000


def beside(work: str, ours: Command, peers: list[Command], runs: int) -> None:
    mine, *theirs = in_turn([ours, *peers], runs)
    for peer, cost in zip(peers, theirs):
        ratios = f"{mine.seconds / cost.seconds:.2f}", f"{mine.mib / cost.mib:.2f}"
        row(work, mine, f"`{Path(peer.words[0]).name}`: {cost}", *ratios)


def text_addresses(file: Path) -> list[str]:
    sections = subprocess.run(["readelf", "-SW", file], capture_output=True, text=True, check=True).stdout
    # In a separate debug file, .text is NOBITS but keeps its address and size.
    found = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", sections)
    if not found:
        raise SystemExit(f"{file} has no .text")
    start, size = int(found[1], 16), int(found[2], 16)
    seeded = random.Random(1)
    return [hex(start + seeded.randrange(0, size, 4)) for _ in range(LOOKUPS)]


def large_files(args: argparse.Namespace, scratch: Path) -> None:
    for file in args.files:
        print(f"\n{file.name}")
        check_and_look_up(file, args, scratch)


def check_and_look_up(file: Path, args: argparse.Namespace, scratch: Path) -> None:
    runs = args.runs
    heading("Work", "Ours", "Peer", "Time", "Memory")
    validate = [Command([args.peers / "dwarf-validate", file])]
    beside("Default rules", Command(["dwlint", file]), validate, runs)
    beside("`--allow code`", Command(["dwlint", "--allow", "code", file]), validate, runs)
    addresses = text_addresses(file)
    for work, chosen in [("One lookup", addresses[:1]), (f"{LOOKUPS:,} lookups", addresses)]:
        queries = scratch / "queries"
        queries.write_text("\n".join(chosen) + "\n")
        peers = [
            Command([args.peers / "addr2line", "-fiCe", file], queries),
            Command([f"llvm-symbolizer{args.llvm}", "-e", file], queries),
        ]
        beside(work, Command(["inline-chain", file], queries), peers, runs)


def modules(args: argparse.Namespace, scratch: Path) -> None:
    files = sorted(args.directory.rglob("*.ko"), key=lambda file: -file.stat().st_size)
    # Both sets start with the largest files, which are checked at the same time and so set the peak memory.
    sets = [files[:16] + files[16::10], files]
    heading("Modules", "Cost", "Cores busy")
    for chosen, cost in zip(sets, in_turn([Command(["dwlint", *paths]) for paths in sets], args.runs)):
        row(f"{len(chosen):,}", cost, f"{cost.cores:.1f}")


def yaml2obj(args: argparse.Namespace, scratch: Path) -> None:
    heading("Work", "Ours", "Peer", "Time", "Memory")
    for count in [args.count // 10, args.count]:
        ours, theirs = scratch / "ours.yaml", scratch / "theirs.yaml"
        for path, text in zip([ours, theirs], shapes.variables(count)):
            path.write_text(text)
        peer = Command([f"yaml2obj{args.llvm}", theirs, "-o", scratch / "theirs"])
        beside(f"Building {count:,} DIEs", Command(["dwgen", "build", ours, "-o", scratch / "ours"]), [peer], args.runs)
        listed = [
            subprocess.run(["readelf", "-wi", scratch / name], capture_output=True, check=True).stdout
            for name in ["ours", "theirs"]
        ]
        if listed[0] != listed[1]:
            raise SystemExit("the two files have different DIEs")


def growth(args: argparse.Namespace, scratch: Path) -> None:
    jobs = {
        "`dwgen build`": "dwgen build {0}.yaml -o {0}",
        "`dwlint --all`": "dwlint --all {0}",
        "`inline-chain`": f"inline-chain {{0}} --pc {shapes.START:#x}",
        "`dwlint --probe`": "dwlint {0} --probe f*",
    }
    heading(f"{args.count:,} of", *jobs)
    for name, shape in shapes.SHAPES.items():
        stems = [scratch / "small", scratch / "large"]
        for stem, count in zip(stems, [args.count // 10, args.count]):
            stem.with_suffix(".yaml").write_text(shape(count))
        cells = []
        for job in jobs.values():
            words = job.split()
            commands = [Command([word.format(stem) for word in words], may_pass_a_limit=words[0] == "dwlint") for stem in stems]
            try:
                small, large = in_turn(commands, args.runs)
            except TimeoutError as error:
                cells.append(str(error))
                continue
            cells.append(f"{large} ({large.seconds / small.seconds:.1f}×, {large.mib / small.mib:.1f}×)")
        row(name, *cells)


def cc(args: argparse.Namespace, scratch: Path) -> None:
    def build(compiler: str) -> tuple[float, float]:
        """The wall time and the CPU time of one build in a fresh copy of the directory."""
        copy = scratch / "build"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(args.directory, copy, symlinks=True)
        before = os.times()
        words = ["make", f"-j{args.jobs}", "-C", str(copy), f"CC={compiler}", *args.make]
        ran = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace")
        after = os.times()
        if ran.returncode != 0 or "dwgen: " in ran.stderr:
            raise SystemExit(f"the build with {compiler} failed, or was not all annotated:\n{ran.stderr[-2000:]}")
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return after.elapsed - before.elapsed, cpu

    rounds = [(build(args.compiler), build(f"dwgen cc {args.compiler}")) for _ in range(args.runs)]
    heading("Time", "Plain", "`dwgen cc`", "Ratio")
    for index, name in enumerate([f"Wall, `make -j{args.jobs}`", "CPU"]):
        plain, wrapped = (statistics.median(times[index] for times in builds) for builds in zip(*rounds))
        row(name, f"{plain:.1f} s", f"{wrapped:.1f} s", f"{wrapped / plain:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="how many runs give each median")
    parser.add_argument("--llvm", default="-22", help="the suffix of LLVM's tools")
    jobs = parser.add_subparsers(required=True)
    job = jobs.add_parser("large", help="checks and lookups in each of several large files")
    job.add_argument("files", type=Path, nargs="+", help="such as a kernel, a C++ library and a Rust program")
    job.add_argument("peers", type=Path, help="the directory of gimli's dwarf-validate and addr2line")
    job.set_defaults(run=large_files)
    job = jobs.add_parser("modules", help="dwlint on all modules of a directory, and on a tenth of them")
    job.add_argument("directory", type=Path)
    job.set_defaults(run=modules)
    job = jobs.add_parser("cc", help="a build through dwgen cc beside the plain build")
    job.add_argument("--jobs", type=int, default=2, help="make's -j")
    job.add_argument("directory", type=Path, help="a project with a Makefile, and with nothing built")
    job.add_argument("compiler", help="the plain build's CC")
    job.add_argument("make", nargs=argparse.REMAINDER, help="make's other arguments")
    job.set_defaults(run=cc)
    for run, text in [(yaml2obj, "dwgen beside yaml2obj"), (growth, "awkward shapes, at two sizes")]:
        job = jobs.add_parser(run.__name__, help=text)
        job.add_argument("--count", type=int, default=100_000, help="the larger size")
        job.set_defaults(run=run)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.run(args, Path(scratch))


if __name__ == "__main__":
    main()
