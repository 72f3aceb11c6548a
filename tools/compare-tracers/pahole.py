#!/usr/bin/env python3
"""Compares the functions that `dwlint --for btf` says pahole leaves out with those that it does."""

import argparse
import json
import re
import struct
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

FUNC = 12
# The bytes after a type's record, by its kind: once, and for each of its members.
FIXED = {1: 4, 3: 12, 14: 4, 17: 4}
EACH = {4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12}
SKIP = re.compile(r"^(\S+) .*skipping BTF encoding of function due to (.*)$", re.MULTILINE)


def functions(btf: bytes) -> set[str]:
    order = "<" if btf[0] == 0x9F else ">"
    header, types, size, strings = struct.unpack_from(order + "4I", btf, 4)
    at, names = header + types, set()
    while at < header + types + size:
        name, info = struct.unpack_from(order + "2I", btf, at)
        kind, start = info >> 24 & 0x1F, header + strings + name
        if kind == FUNC:
            names.add(btf[start : btf.index(0, start)].decode())
        at += 12 + FIXED.get(kind, 0) + EACH.get(kind, 0) * (info & 0xFFFF)
    return names


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, errors="replace").stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="kernels or modules, with their DWARF")
    parser.add_argument("--pahole", default="pahole")
    parser.add_argument("--dwlint", default="dwlint")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    for file in args.files:
        with tempfile.TemporaryDirectory() as directory:
            btf = Path(directory, "btf")
            log = output(args.pahole, "-V", f"--btf_encode_detached={btf}", file)
            kept = functions(btf.read_bytes())
        dropped = {name: why for name, why in SKIP.findall(log) if name not in kept}
        flags = ["--for", "btf", "--format", "json"]
        findings = map(json.loads, output(args.dwlint, file, *flags).splitlines())
        ours = {it["function"]: it["message"] for it in findings if it["rule"].startswith("btf-")}
        for name in sorted(kept | dropped.keys()):
            kind = f"pahole {'keeps' if name in kept else 'drops'}, dwlint says it "
            counts[kind + ("drops" if name in ours else "keeps")] += 1
            if (name in ours) == (name in kept):
                print(f"{name}: {dropped.get(name) or ours[name]}")
    for kind, count in sorted(counts.items()):
        print(f"{count:8} {kind}")


if __name__ == "__main__":
    main()
