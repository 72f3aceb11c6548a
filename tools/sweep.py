#!/usr/bin/env python3
"""Runs dwlint on every ELF file under some paths, counts each rule's findings, and samples them for reading.

    sweep.py run PATH... > findings.jsonl
    sweep.py sample findings.jsonl RULE [--seed N] [--size N] [--per-file N]
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Finding = dict[str, Any]
FILES_PER_RUN = 200


def elf_files(roots: list[Path]) -> Iterator[Path]:
    """Each ELF file once, however many hard links it has. Symbolic links are skipped."""
    seen: set[tuple[int, int]] = set()
    for root in roots:
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
                continue
            status = path.stat()
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF" and (status.st_dev, status.st_ino) not in seen:
                    seen.add((status.st_dev, status.st_ino))
                    yield path


def count_fdes(files: list[Path]) -> int:
    """The FDEs that the files' `.eh_frame_hdr` sections count. Objects and `.debug_frame` add none."""
    total = 0
    for path in files:
        with path.open("rb") as file:
            header = file.read(64)
            if len(header) < 64 or header[4] != 2:
                continue
            order: Any = "big" if header[5] == 2 else "little"
            file.seek(int.from_bytes(header[32:40], order))
            for segment in [file.read(56) for _ in range(int.from_bytes(header[56:58], order))]:
                is_eh_frame_hdr = int.from_bytes(segment[:4], order) == 0x6474E550
                if is_eh_frame_hdr and int.from_bytes(segment[32:40], order) >= 12:
                    file.seek(int.from_bytes(segment[8:16], order) + 8)
                    total += int.from_bytes(file.read(4), order)
    return total


def run(args: argparse.Namespace) -> None:
    files = list(elf_files(args.paths))
    levels = ["--allow", "all", *(word for rule in args.only for word in ("--warn", rule))] if args.only else []
    findings: Counter[str] = Counter()
    files_with: dict[str, set[str]] = {}
    for start in range(0, len(files), FILES_PER_RUN):
        command = [args.dwlint, "--format", "json", *levels, "--", *files[start : start + FILES_PER_RUN]]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode not in (0, 1, 2) or "panicked" in result.stderr:
            sys.exit(f"dwlint failed on a file from {files[start]} on:\n{result.stderr[-2000:]}")
        sys.stdout.write(result.stdout)
        for finding in map(json.loads, result.stdout.splitlines()):
            findings[finding["rule"]] += 1
            files_with.setdefault(finding["rule"], set()).add(finding["file"])
    print(f"{len(files)} files, with {count_fdes(files)} FDEs in .eh_frame_hdr", file=sys.stderr)
    for rule, count in findings.most_common():
        print(f"{count:8} {rule} in {len(files_with[rule])} files", file=sys.stderr)


def disassembly(finding: Finding, args: argparse.Namespace) -> str:
    """LLVM's view of the code around the first place that the message names, as `0x10` or `name+0x10`."""
    place = re.search(r"\bat (?:([\w.$]+)\+)?(0x[0-9a-f]+)", finding["message"])
    if not place:
        return ""
    address = int(place[2], 16)
    if place[1]:
        tables = [[args.nm, "--defined-only", *flag, finding["file"]] for flag in ([], ["-D"])]
        symbols = "".join(subprocess.run(table, capture_output=True, text=True).stdout for table in tables)
        symbol = re.search(rf"^(\w+) . {re.escape(place[1])}(@.*)?$", symbols, re.M)
        if not symbol:
            return ""
        address += int(symbol[1], 16)
    bounds = [f"--start-address={max(address - args.bytes, 0)}", f"--stop-address={address + 12}"]
    command = [args.objdump, "-d", "--no-show-raw-insn", *bounds, finding["file"]]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    code = [" ".join(line.split())[:80] for line in lines if re.match(r" *[0-9a-f]+:", line)]
    return "\n".join(("  > " if line.startswith(f"{address:x}:") else "    ") + line for line in code)


def sample(args: argparse.Namespace) -> None:
    with args.findings.open() as lines:
        findings: list[Finding] = [finding for finding in map(json.loads, lines) if finding["rule"] == args.rule]
    random.Random(args.seed).shuffle(findings)
    taken: Counter[str] = Counter()
    for finding in findings:
        if taken.total() < args.size and taken[finding["file"]] < (args.per_file or args.size):
            taken[finding["file"]] += 1
            print(f"{taken.total()}. {finding['file']} {finding['section']}+{finding['offset']:#x}: {finding['message']}")
            if args.bytes:
                print(disassembly(finding, args))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    runner = commands.add_parser("run", help="write the findings as JSON lines, and their counts to stderr")
    runner.add_argument("paths", nargs="+", type=Path)
    runner.add_argument("--only", action="append", metavar="RULE", help="run only this rule or group")
    runner.add_argument("--dwlint", default="dwlint")
    runner.set_defaults(action=run)
    sampler = commands.add_parser("sample", help="print a seeded random sample of one rule's findings")
    sampler.add_argument("findings", type=Path)
    sampler.add_argument("rule")
    sampler.add_argument("--seed", type=int, default=1)
    sampler.add_argument("--size", type=int, default=30)
    sampler.add_argument("--per-file", type=int, help="take at most this many from one file")
    sampler.add_argument("--bytes", type=int, default=0, help="disassemble this many bytes before each place")
    sampler.add_argument("--objdump", default="llvm-objdump-22")
    sampler.add_argument("--nm", default="llvm-nm-22")
    sampler.set_defaults(action=sample)
    args = parser.parse_args()
    args.action(args)


if __name__ == "__main__":
    main()
