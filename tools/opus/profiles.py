"""Measures how far the profile of the plain build, by packet, is from the one by operation."""

import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from files import run


def trace(qemu: str, program: Path) -> dict[int, int]:
    """How often each packet is executed. The counts are kept beside the program."""
    kept = program.with_name("packets.json")
    if not kept.exists():
        with subprocess.Popen(
            [qemu, "-one-insn-per-tb", "-d", "exec", program], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            counts = Counter(line.split(b"/")[1] for line in process.stderr or [])
        kept.write_text(json.dumps(sorted((int(pc, 16), count) for pc, count in counts.items())))
    return dict(json.loads(kept.read_text()))


def profile(program: Path, packets: dict[int, int]) -> dict[str, Any]:
    samples = "".join(f"{pc:#x} - {count}\n" for pc, count in packets.items())
    return dict(json.loads(run("inline-chain", program, "--profile", "-", "--format", "json", feed=samples)))


def own_counts(rows: list[dict[str, Any]]) -> dict[str, float]:
    """Each row's own count, by the fields that say which row it is."""
    return {json.dumps({key: row[key] for key in row if key not in ("self", "total", "declared")}): row["self"] for row in rows}


def compare(plain: dict[str, Any], other: dict[str, Any]) -> dict[str, str]:
    """The total variation distance of each table: the share of all packets that would have to move to another row."""
    total = plain["samples"]
    outcomes = {"packets with no line": f"{other['no_line'] / total:.1%}, and {plain['no_line'] / total:.1%} by packet"}
    for table in ["functions", "lines", "chains"]:
        before, after = own_counts(plain[table]), own_counts(other[table])
        moved = sum(abs(before.get(key, 0) - after.get(key, 0)) for key in before | after) / 2
        busy = [key for key, count in after.items() if count]
        unseen = sum(not before.get(key) for key in busy)
        outcomes[f"distance by {table}"] = f"{moved / total:.1%}; {unseen:,} of {len(busy):,} rows have no count by packet"
    before, after = (own_counts([row for row in one["lines"] if row.get("line")]) for one in (plain, other))
    gained = sum(max(count - before.get(key, 0), 0) for key, count in after.items())
    return {**outcomes, "of the distance by lines, to rows that have a line": f"{gained / total:.1%}"}
