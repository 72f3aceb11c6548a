#!/usr/bin/env python3
"""Compares `dwlint --probe` with `stap -p2`, which resolves a script and builds nothing.

For a sample of modules' functions, it compares whether a script can read each parameter.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=600)


def make_build_tree(tree: Path) -> None:
    """All that stap reads of a kernel's build before it compiles."""
    (tree / "include/config").mkdir(parents=True)
    (tree / "include/config/kernel.release").write_text("6.1.0\n")
    (tree / ".config").write_text("CONFIG_KPROBES=y\n")
    (tree / "Module.symvers").touch()
    (tree / "System.map").touch()


def predictions(dwlint: str, module: str, function: str) -> dict[str, set[str]]:
    """Each parameter's outcomes, over all copies."""
    flags = ["--for", "systemtap", "--format", "json", "--allow-incomplete"]
    ran = run(dwlint, module, *flags, "--probe", function)
    if ran.returncode not in (0, 1):
        sys.exit(f"dwlint failed on `{function}`: {ran.stderr}")
    outcomes: dict[str, set[str]] = defaultdict(set)
    for point in map(json.loads, ran.stdout.splitlines()):
        for variable in point["variables"]:
            if variable["type"]:
                outcomes[variable["name"]].add(variable["tracers"]["systemtap"]["outcome"])
    return outcomes


def complaint(tree: str, module: str, function: str, names: list[str]) -> str | None:
    body = " ".join(f"println(${name});" for name in names)
    script = f'probe module("{module}").function("{function}") {{ {body} }}'
    ran = run("stap", "-r", tree, "--disable-cache", "-w", "-p2", "-e", script)
    return " ".join(ran.stderr.split())[:300] if ran.returncode else None


def functions(module: str) -> list[str]:
    """Those that are inlined too, which have no symbol."""
    dump = run("llvm-dwarfdump-22", "--debug-info", module).stdout
    names: set[str] = set()
    for die in dump.split("\n\n"):
        if "DW_TAG_inlined_subroutine" in die or ("DW_TAG_subprogram" in die and "_pc" in die):
            lines = (it for it in die.splitlines() if "DW_AT_name" in it or "_origin" in it)
            names.update(line.split('"')[1] for line in lines if '"' in line)
    return sorted(names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path, nargs="+", help="x86-64 modules, with their DWARF")
    parser.add_argument("--functions", type=int, default=50, help="how many of each module")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--dwlint", default="dwlint")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as tree:
        make_build_tree(Path(tree))
        for module in (str(it.absolute()) for it in args.modules):
            known = functions(module)
            for function in random.Random(args.seed).sample(known, min(args.functions, len(known))):
                outcomes = predictions(args.dwlint, module, function)
                good = [name for name, it in outcomes.items() if it - {"skipped"} == {"usable"}]
                # One failure ends a script, so each doubtful parameter gets a run.
                all_good = bool(good) and not complaint(tree, module, function, good)
                for name, found in outcomes.items():
                    is_settled = name in good and all_good
                    said = None if is_settled else complaint(tree, module, function, [name])
                    ours = "usable" if name in good else min(found)
                    counts[f"stap {'refuses' if said else 'reads'} it, dwlint says {ours}"] += 1
                    if (name in good) == bool(said):
                        print(f"{function} {name}: {ours}; {said or 'stap reads it'}", flush=True)
    for kind, count in sorted(counts.items()):
        print(f"{count:8} {kind}")


if __name__ == "__main__":
    main()
