#!/usr/bin/env python3
"""Compares `inline-chain --access` with the expressions that GCC notes beside its instructions.

    verbose_asm.py [--prefix aarch64-linux-gnu-] [--kernel] FILE.s...

Each file is from `gcc -g -S -fverbose-asm`. A kernel's build drops its own debug flags for assembly,
so use `make KCFLAGS=-ggdb fs/namei.s`. Where GCC's note ends in a member, as `inode_5->i_sb` does,
our path must have that name. `inline-chain` must be on the PATH.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

# Inline assembly has no notes.
NOTED = re.compile(r"\t[a-z]\S*\s([^#]*?)\s(?:#|//)([ ,].*)")
# A comma outside brackets.
COMMA = re.compile(r",(?![^[(]*[])])")
# `D.123` is an anonymous member, and `x.1_2` a temporary.
MEMBER = re.compile(r"(?:->|\.)(?!D\.\d)([A-Za-z_]\w*)")


def memory_note(operands: str, notes: str, prefix: str) -> str:
    """Each operand has a note, and a register's may name the member that it was loaded from."""
    if prefix.startswith("powerpc"):
        return COMMA.split(notes)[0]
    pairs = zip(COMMA.split(operands), COMMA.split(notes))
    return next((note for operand, note in pairs if "[" in operand or "(" in operand), "")


def assemble(source: Path, prefix: str, is_kernel: bool, output: Path) -> list[tuple[str, str, str]]:
    """Each noted instruction's address, text and note. A section of labels gives the addresses."""
    lines, noted = [], []
    for line in source.read_text().splitlines():
        if found := NOTED.fullmatch(line):
            lines.append(f".Lnoted{len(noted)}:")
            noted.append((line.strip(), memory_note(found[1], found[2], prefix)))
        lines.append(line)
    lines += ['.section .noted, ""'] + [f".quad .Lnoted{number}" for number in range(len(noted))]
    lines += ['.section .modinfo, "a"', ".byte 0"] if is_kernel else []
    flags = ["-mpower10", "-many"] if prefix.startswith("powerpc") else []
    subprocess.run([f"{prefix}as", "-W", *flags, "-o", output], input="\n".join(lines) + "\n", text=True, check=True)
    listing = subprocess.check_output(["objdump", "-r", "-j", ".noted", output], text=True)
    places = re.findall(r"^[0-9a-f]{16} \S+\s+([^\s+]+)(\+\S+)?", listing, re.MULTILINE)
    return [(section + (offset or "+0"), *it) for (section, offset), it in zip(places, noted, strict=True)]


def outcome(access: dict[str, Any] | None, note: str) -> str:
    # An index can hold members too.
    names = MEMBER.findall(re.sub(r"\[\w[^][()]*\]", "", note))
    if not names:
        return "GCC names no member"
    if access is None:
        return "not resolved"
    if access["path"] is None:
        return "a scalar, through a pointer to the member"
    paths = [member["path"] or "" for member in [access, *access["alternatives"], *access["also"]]]
    if any(names[-1] in re.findall(r"\w+", path) for path in paths):
        return "same"
    if access.get("doubts"):
        return "another member, marked inexact"
    # As with `sk_buff.cb`.
    is_buffer = access["path"].endswith("]") and access["member_type"] == "char"
    return "a buffer that the source casts" if is_buffer and "MEM" in note else "DIFFERENT"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", default="", help="of the assembler's name")
    parser.add_argument("--kernel", action="store_true", help="mark the objects as kernel code")
    parser.add_argument("files", nargs="+", type=Path)
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as directory:
        for source in args.files:
            output = Path(directory, "a.o")
            noted = assemble(source, args.prefix, args.kernel, output)
            queries = "".join(f"{address}\n" for address, *_ in noted)
            command = ["inline-chain", output, "--access", "--format", "json"]
            answers = subprocess.run(command, input=queries, stdout=subprocess.PIPE, text=True).stdout
            if noted and not answers:
                raise SystemExit(f"{source}: inline-chain gave no answers")
            for (address, text, note), line in zip(noted, answers.splitlines(), strict=True):
                answer = json.loads(line)
                access = answer["access"]
                if access is None and "operand" not in answer["access_unknown"]:
                    continue
                counts[result := outcome(access, note)] += 1
                if result == "DIFFERENT":
                    ours = "{type}.{path} by {origin} {origin_name}".format(**access)
                    print(f"{source.name} {address}: {ours}: {text}")
    for what, number in sorted(counts.items()):
        print(f"{number:8} {what}")


if __name__ == "__main__":
    main()
