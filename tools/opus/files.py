"""Compares an annotated file with the plain one, through LLVM's tools and dwlint."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

# What annotation may change of a scope, a variable or a unit.
PLACES = re.compile(r"DW_AT_(low_pc|high_pc|ranges|start_scope|sibling|stmt_list|\w+_base|unknown_\w+)\b")
OFFSETS = re.compile(r'0x[0-9a-f]{8}(?= "|:|\) ")|indexed \(0x[0-9a-f]+\) loclist = ')


def run(*command: str | Path, feed: str | None = None, check: bool = True) -> str:
    """The standard output. Standard error is shown only on failure, since LLVM warns of each table with `op_index`."""
    ran = subprocess.run(command, input=feed, capture_output=True, text=True, timeout=600)
    if check and ran.returncode:
        raise SystemExit(f"{command[0]} failed: {ran.stderr}")
    return ran.stdout


def sections(file: Path) -> dict[str, tuple[int, bytes]]:
    """Each section's address and bytes."""
    data = file.read_bytes()
    listing = json.loads(run("llvm-readelf-22", "--sections", "--elf-output-style=JSON", file))[0]["Sections"]
    headers = [item["Section"] for item in listing if item["Section"]["Type"]["Name"] != "SHT_NOBITS"]
    return {header["Name"]["Name"]: (header["Address"], data[header["Offset"] :][: header["Size"]]) for header in headers}


def loaded(file: Path) -> dict[str, tuple[int, bytes]]:
    return {name: section for name, section in sections(file).items() if section[0]}


def debug_sizes(file: Path) -> dict[str, int]:
    return {name: len(data) for name, (_, data) in sections(file).items() if name.startswith(".debug_")}


def frames(file: Path) -> list[str]:
    """The call frame information, without the line that names the file."""
    return run("llvm-dwarfdump-22", "--debug-frame", file).splitlines()[1:]


def dies(file: Path) -> Counter[tuple[str, int]]:
    """Each DIE's tag, with a hash of its own and its ancestors' attributes that no offset is part of."""
    found: Counter[tuple[str, int]] = Counter()
    ancestors: list[int] = []
    listing = run("llvm-dwarfdump-22", "--debug-info", file)
    for indent, tag, body in re.findall(r"^0x[0-9a-f]+: ( *)DW_TAG_(\w+)\n((?: .*\n)*)", listing, re.M):
        attributes = [" ".join(text.split()) for text in re.split(r"^ +(?=DW_AT_)", body, flags=re.M)]
        # A reference to a DIE without a name shows only its offset.
        kept = [
            re.sub(r"(_origin|_type|_count) \(0x\w+\)", r"\1", OFFSETS.sub("", text))
            for text in attributes
            if not PLACES.match(text)
        ]
        del ancestors[len(indent) // 2 :]
        ancestors.append(hash((tag, *sorted(kept), *ancestors[-1:])))
        found[tag, ancestors[-1]] += 1
    return found


def summary(found: Counter[Any], fields: int) -> str:
    """The counts by the first fields of each key."""
    counts = Counter(" ".join(key[:fields]) for key in found.elements())
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common()) or "none"


def findings(file: Path) -> Counter[tuple[str, ...]]:
    """dwlint's findings, without their offsets."""
    found = map(json.loads, run("dwlint", "--format", "json", file, check=False).splitlines())
    return Counter((item["severity"], item["rule"], item.get("function", ""), item.get("subject", "")) for item in found)


def verify(file: Path) -> str:
    """The last line of LLVM's verifier. Its whole output is kept beside the file."""
    ran = subprocess.run(["llvm-dwarfdump-22", "--verify", file], capture_output=True, text=True, timeout=600)
    file.with_name("verify.txt").write_text(ran.stdout + ran.stderr)
    return ran.stdout.strip().rpartition("\n")[2]
