"""Compares what lldb shows of an annotated build with what it shows of the plain one."""

import json
import os
import random
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from files import run

Frame = dict[str, Any]
Session = dict[str, dict[str, Any]]
STEPPED = [
    "silk_Encode",
    "silk_NSQ_del_dec_c",
    "silk_burg_modified_c",
    "silk_decode_core",
    "celt_encode_with_ec",
    "quant_all_bands",
    "alg_quant",
    "opus_fft_impl",
]


def plan(plain: Path, executed: list[int]) -> dict[str, Any]:
    """Every function's name, and a seeded choice of 2,000 lines and of 500 executed packets."""
    info = run("llvm-dwarfdump-22", "--debug-info", plain)
    functions = re.findall(r'DW_TAG_subprogram\n(?: +DW_AT.*\n)*? +DW_AT_name\t\("(\w+)"\)', info)
    chains = run("llvm-symbolizer-22", "--basenames", "--obj", plain, feed="".join(f"{pc:#x}\n" for pc in executed))
    lines = {(file, int(line)) for file, line in re.findall(r"^(\S+):([1-9]\d*):\d+$", chains, re.M)}
    choose = random.Random(1).sample
    return {
        "functions": sorted(set(functions)),
        "lines": choose(sorted(lines), 2000),
        "addresses": choose(executed, 500),
        "steps": STEPPED,
    }


def session(qemu: str, program: Path, planned: dict[str, Any]) -> Session:
    """Runs lldb_session.py, unless its result lies beside the program."""
    output = program.with_name("lldb.json")
    if not output.exists():
        modules = run("lldb-22", "--python-path").strip()
        python = next(part for part in Path(modules).parts if part.startswith("python3"))
        command = [f"/usr/bin/{python}", str(Path(__file__).with_name("lldb_session.py")), qemu, output.name]
        subprocess.run(
            command,
            cwd=program.parent,
            env={**os.environ, "PYTHONPATH": modules},
            input=json.dumps(planned),
            text=True,
            check=True,
            timeout=600,
        )
    return dict(json.loads(output.read_text()))


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes):,} of {len(outcomes):,}"


def real_frames(frames: list[Frame]) -> list[tuple[str, int, int]]:
    """Each real function with its pc and CFA. lldb makes up the pc of a frame that an inlined one lies in."""
    found, innermost = [], None
    for frame in frames:
        innermost = innermost or frame
        if not frame["inlined"]:
            found.append((frame["function"], innermost["pc"], innermost["cfa"]))
            innermost = None
    return found


def compare(plain: Session, other: Session) -> dict[str, str]:
    """How many of the plain session's observations the other one repeats."""

    def same(kind: str) -> str:
        return share([other[kind][key] == found for key, found in plain[kind].items() if found])

    def same_stops(shown: Callable[[list[Frame]], object]) -> str:
        return share(
            [
                pc in other["stops"] and shown(stop["frames"]) == shown(other["stops"][pc]["frames"])
                for pc, stop in plain["stops"].items()
            ]
        )

    def same_steps(command: str) -> str:
        return share([place in other[command][name] for name, places in plain[command].items() for place in places])

    variables = [
        (value, other["stops"].get(pc, {}).get("variables", {}).get(key))
        for pc, stop in plain["stops"].items()
        for key, value in stop["variables"].items()
    ]
    return {
        "everything is the same": str(plain == other),
        "breakpoints on functions at the same addresses": same("functions"),
        "breakpoints on lines at the same addresses": same("lines"),
        "breakpoints on lines that have any address": share(
            [bool(other["lines"][key]) for key, found in plain["lines"].items() if found]
        ),
        "stops with the same real frames": same_stops(real_frames),
        "stops with the same innermost function": same_stops(lambda frames: frames[0]["function"]),
        "stops with the same inlined frames in all callers too": same_stops(
            lambda frames: [frame["function"] for frame in frames]
        ),
        "stops with the same innermost line": same_stops(lambda frames: frames[0]["line"]),
        "variables in scope": share([theirs is not None for _, theirs in variables]),
        "of those, with the same type and value": share([ours == theirs for ours, theirs in variables if theirs]),
        "places that `next` also stops at": same_steps("next"),
        "places that `step` also stops at": same_steps("step"),
    }
