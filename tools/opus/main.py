#!/usr/bin/env python3
"""Builds Opus for Hexagon with and without `dwgen cc`, and compares the builds. See ../README.md."""

import argparse
import shutil
import sys
from pathlib import Path

import builds
import debugger
import files
import profiles
from files import run

ENCODINGS = ["portable", "compact", "legacy"]


def show(outcomes: dict[str, str]) -> None:
    for name, outcome in outcomes.items():
        print(f"  {name}: {outcome}", flush=True)


def check_level(source: Path, work: Path, qemu: str, level: str, encodings: list[str], checksum: str) -> bool:
    """Prints every measurement, and returns whether all that must hold does."""
    plain = builds.hexagon(source, work, level, "plain")
    packets = profiles.trace(qemu, plain)
    plan = debugger.plan(plain, list(packets))
    plain_session, plain_dies = debugger.session(qemu, plain, plan), files.dies(plain)
    plain_size = sum(files.debug_sizes(plain).values())
    print(
        f"-{level}, plain: {sum(packets.values()):,} packets executed, {plain_size:,} bytes of DWARF, {plain_dies.total():,} DIEs"
    )
    plain_findings = files.findings(plain)
    show(
        {
            "sections": str(files.debug_sizes(plain)),
            "dwlint": files.summary(plain_findings, 2),
            "LLVM's verifier": files.verify(plain),
        }
    )
    is_sound = True
    for encoding in encodings:
        program = builds.hexagon(source, work, level, encoding)
        print(f"-{level}, {encoding}")
        dies, sizes, new_findings = files.dies(program), files.debug_sizes(program), files.findings(program) - plain_findings
        session = debugger.session(qemu, program, plan)
        musts = {
            "same code and data": files.loaded(program) == files.loaded(plain),
            "same call frame information": files.frames(program) == files.frames(plain),
            "native checksum": run(qemu, program) == checksum,
            "every DIE is kept": not plain_dies - dies,
            "dwlint finds no new error": all(severity != "error" for severity, *_ in new_findings),
            "LLVM's verifier finds no error": files.verify(program) == "No errors.",
        }
        if encoding == "legacy":
            musts["lldb shows the same"] = session == plain_session
        else:
            chains = run("check-import", "--annotated", program, plain, plain.with_name("stderr.txt"), check=False)
            program.with_name("chains.txt").write_text(chains)
            summary = chains.strip().rpartition("\n")[2]
            show({"chains": summary, **profiles.compare(profiles.profile(plain, packets), profiles.profile(program, packets))})
            musts["no chain is wrong or unchecked"] = " 0 unchecked" in summary and " 0 wrong" in summary
        size, text = sum(sizes.values()), sizes.get(".debug_op_text", 0)
        growth = f"{size:,} ({size / plain_size - 1:+.1%}); without the operations' text {size - text:,} ({(size - text) / plain_size - 1:+.1%})"
        show({"bytes of DWARF": growth, "sections": str(sizes), "new findings": files.summary(new_findings, 2)})
        show({"DIEs lost": files.summary(plain_dies - dies, 1), "DIEs added": files.summary(dies - plain_dies, 1)})
        show({f"lldb, {name}": outcome for name, outcome in debugger.compare(plain_session, session).items()})
        show({name: "yes" if holds else "NO" for name, holds in musts.items()})
        is_sound &= all(musts.values())
    return is_sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the unpacked source of Opus 1.3.1")
    parser.add_argument("work", type=Path, help="keeps the builds and their results; delete a build to make it again")
    parser.add_argument("--qemu", default="qemu-hexagon")
    parser.add_argument("--levels", nargs="+", choices=["O2", "Os"], default=["O2", "Os"])
    parser.add_argument("--encodings", nargs="*", choices=ENCODINGS, default=ENCODINGS)
    args = parser.parse_args()
    source, work = args.source.resolve(), args.work.resolve()
    qemu = str(Path(shutil.which(args.qemu) or parser.error(f"{args.qemu} is not installed")).resolve())
    checksum = run(builds.native(source, work))
    outcomes = [check_level(source, work, qemu, level, args.encodings, checksum) for level in args.levels]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
