"""Compares `inline-chain --vars` with gdb at random instructions of a 64-bit little-endian file.

    ADDRESSES=300 gdb-multiarch -nx -batch -x gdb_vars.py vmlinux

Nothing runs. gdb talks through a pipe to stub.py, whose registers all differ, so a variable's
value or address shows which register and offset gdb took. `inline-chain` must be on the PATH.
"""

import json
import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import gdb

# The bytes of gdb's packet of registers, up to the pc or, on PowerPC, the link register.
REGISTER_BYTES = {"i386:x86-64": 8 * 17, "aarch64": 8 * 33, "powerpc:common64": 8 * 67 + 4}
MASK = (1 << 64) - 1
INHERITED = {gdb.SYMBOL_LOC_OPTIMIZED_OUT: "with no location", gdb.SYMBOL_LOC_STATIC: "static"}


def addresses(path: str, count: int) -> list[int]:
    """One instruction in each of so many functions."""
    symbols = subprocess.check_output(["nm", "-S", "--defined-only", path], text=True)
    rows = [row for row in map(str.split, symbols.splitlines()) if len(row) == 4 and row[2] in "tT"]
    chooser, architecture = random.Random(1), gdb.selected_inferior().architecture()
    found = []
    for row in chooser.sample(rows, min(count, len(rows))):
        start, size = int(row[0], 16), int(row[1], 16)
        found.append(chooser.choice(architecture.disassemble(start, start + size - 1))["addr"])
    return found


def scopes(pc: int) -> list[dict[str, gdb.Symbol]]:
    """For each frame, the innermost variable of each name."""
    frames: list[dict[str, gdb.Symbol]] = [{}]
    block = gdb.block_for_pc(pc)
    while block and not block.is_static and not block.is_global:
        for symbol in block:
            is_enumerator = symbol.is_constant and symbol.type.code == gdb.TYPE_CODE_ENUM and any(
                field.name == symbol.name for field in symbol.type.fields())
            is_other = symbol.addr_class in (
                gdb.SYMBOL_LOC_TYPEDEF, gdb.SYMBOL_LOC_LABEL, gdb.SYMBOL_LOC_BLOCK, gdb.SYMBOL_LOC_UNRESOLVED)
            if not is_enumerator and not is_other:
                frames[-1].setdefault(symbol.name, symbol)
        if block.function:
            frames.append({})
        block = block.superblock
    return frames[:-1]


def words(type_name: str) -> list[str]:
    """gdb writes `long unsigned int` as `unsigned long`."""
    return sorted(word for word in re.findall(r"\w+|\S", type_name) if word != "int")


def same_place(variable: dict[str, Any], symbol: gdb.Symbol) -> bool | None:
    """None for a kind of location that this does not compare."""
    frame, storage = gdb.newest_frame(), variable["storage"]
    kind = storage and storage["kind"]
    simple = re.fullmatch(r"value ([a-z]\w*)([+-]\w+)?", variable["location"] or "")
    if kind not in (None, "register", "memory", "static", "constant") and not simple:
        return None
    value = symbol.value(frame)
    if kind is None:
        return value.is_optimized_out

    def register(name: str) -> int:
        return int(frame.read_register(name))

    if kind in ("memory", "static"):
        place = int(storage["address"], 16) if kind == "static" else register(storage["register"]) + storage["offset"]
        return value.address is not None and (int(value.address) - place) & MASK == 0
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION, gdb.TYPE_CODE_ARRAY):
        return None
    if simple:
        expected = register(simple[1]) + int(simple[2] or "0", 0)
    else:
        expected = register(storage["register"]) if kind == "register" else int(storage["value"])
    return not value.is_optimized_out and (int(value) - expected) % (1 << 8 * value.type.sizeof) == 0


def compare(pc: int, frames: list[dict[str, Any]], counts: Counter[str]) -> None:
    def count(what: str, is_same: bool | None, detail: object) -> None:
        counts[f"{what}: { {True: 'same', False: 'DIFFERENT', None: 'not compared'}[is_same] }"] += 1
        if is_same is False:
            print(f"{pc:#x}: {what}: {detail}")

    gdb.execute(f"set $pc = {pc:#x}")
    theirs = scopes(pc)
    if not theirs and not any(frame["variables"] for frame in frames):
        return
    count("frames", len(frames) == len(theirs), (len(frames), len(theirs)))
    for frame, symbols in zip(frames, theirs) if len(frames) == len(theirs) else []:
        # Blocks without addresses can put one name in a scope twice. Both sides take the first.
        ours = {it["name"]: it for it in reversed(frame["variables"]) if it["name"] and not it.get("shadowed")}
        for name in symbols.keys() - ours.keys():
            # gdb gives a copy the labels of its abstract instance, and the variables of all its blocks.
            if kind := INHERITED.get(symbols[name].addr_class):
                counts[f"listed: only by gdb, {kind}"] += 1
            else:
                count("listed", False, f"only gdb has {name}")
        for name, variable in ours.items():
            if name not in symbols:
                count("listed", False if variable["location"] else None, f"only we have {name}")
                continue
            count("listed", True, name)
            symbol, kind = symbols[name], (variable["storage"] or {}).get("kind", "optimised out")
            count("type", words(variable["type"]) == words(str(symbol.type)), (variable["type"], str(symbol.type)))
            try:
                count(f"location, {kind}", same_place(variable, symbol), (name, variable["location"]))
            except gdb.error as error:
                count(f"location, {kind}", False, (name, variable["location"], error))


def main() -> None:
    path = gdb.current_progspace().filename
    pcs = addresses(path, int(os.environ.get("ADDRESSES", "300")))
    queries = "".join(f"{pc:#x}\n" for pc in pcs)
    command = ["inline-chain", path, "--vars", "--format", "json"]
    answers = subprocess.run(command, input=queries, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    size = REGISTER_BYTES[gdb.selected_inferior().architecture().name()]
    gdb.execute(f"target remote | python3 {Path(__file__).with_name('stub.py')} {size}")
    counts: Counter[str] = Counter()
    for pc, answer in zip(pcs, answers, strict=True):
        compare(pc, json.loads(answer)["frames"], counts)
    for what, number in sorted(counts.items()):
        print(f"{number:8} {what}")


main()
