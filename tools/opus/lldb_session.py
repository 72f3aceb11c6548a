"""Records what lldb shows of ./opus under qemu, as JSON. debugger.py runs it with lldb's Python.

Arguments: the qemu program, and the file to write. Standard input is JSON with the `functions` and
`lines` to set breakpoints on, the `addresses` to stop at, and the functions to step through, `steps`.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import lldb

STEPS = 25


@contextmanager
def attached(qemu: str, target: lldb.SBTarget) -> Iterator[lldb.SBProcess]:
    with tempfile.TemporaryDirectory() as directory:
        socket = Path(directory, "gdb")
        # With one name, environment and seed, every build has the same bytes on its stack.
        stub = subprocess.Popen(
            [qemu, "-seed", "1", "-g", socket, "./opus"], env={}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        try:
            while not socket.exists() and stub.poll() is None:
                time.sleep(0.05)
            debugger, result = target.GetDebugger(), lldb.SBCommandReturnObject()
            debugger.GetCommandInterpreter().HandleCommand(f"process connect unix-connect://{socket}", result)
            if not result.Succeeded():
                raise SystemExit(f"lldb cannot attach to {qemu}: {result.GetError()}")
            yield target.GetProcess()
            target.GetProcess().Kill()
            target.DeleteAllBreakpoints()
        finally:
            stub.kill()
            stub.wait()


def addresses(target: lldb.SBTarget, breakpoint: lldb.SBBreakpoint) -> list[int]:
    found = sorted(location.GetAddress().GetFileAddress() for location in breakpoint)
    target.BreakpointDelete(breakpoint.GetID())
    return found


def position(frame: lldb.SBFrame) -> str:
    entry = frame.GetLineEntry()
    return f"{entry.GetFileSpec().GetFilename()}:{entry.GetLine()}"


def stop(thread: lldb.SBThread) -> dict[str, Any]:
    """The backtrace, and the variables of the frames in the two innermost real functions."""
    frames, variables, depth = [], {}, 0
    for frame in thread:
        frames.append(
            {
                "function": frame.GetFunctionName(),
                "line": position(frame),
                "inlined": frame.IsInlined(),
                "pc": frame.GetPC(),
                "cfa": frame.GetCFA(),
            }
        )
        for value in frame.GetVariables(True, True, False, True) if depth < 2 else []:
            # The call's position tells the copies of one inlined function apart.
            block = frame.GetFrameBlock()
            call = f"{block.GetInlinedCallSiteLine()}:{block.GetInlinedCallSiteColumn()}"
            key = f"{depth} {frame.GetFunctionName()} {call} {value.GetName()}:{value.GetDeclaration().GetLine()}"
            data = bytes(value.GetData().uint8s[:16]).hex() if value.GetError().Success() else None
            variables[key] = [value.GetTypeName(), data]
        depth += not frame.IsInlined()
    return {"frames": frames, "variables": variables}


def main() -> None:
    qemu, output = sys.argv[1:]
    plan = json.load(sys.stdin)
    debugger = lldb.SBDebugger.Create()
    debugger.SetAsync(False)
    target = debugger.CreateTarget("opus")
    seen: dict[str, dict[str, Any]] = {"stops": {}, "next": {}, "step": {}}
    seen["functions"] = {name: addresses(target, target.BreakpointCreateByName(name)) for name in plan["functions"]}
    seen["lines"] = {
        f"{file}:{line}": addresses(target, target.BreakpointCreateByLocation(file, line)) for file, line in plan["lines"]
    }
    with attached(qemu, target) as process:
        for address in plan["addresses"]:
            target.BreakpointCreateByAddress(address).SetOneShot(True)
        while process.Continue().Success() and process.GetState() == lldb.eStateStopped:
            thread = process.GetSelectedThread()
            seen["stops"][hex(thread.GetFrameAtIndex(0).GetPC())] = stop(thread)
    for command in ["next", "step"]:
        for name in plan["steps"]:
            with attached(qemu, target) as process:
                target.BreakpointCreateByName(name).SetOneShot(True)
                process.Continue()
                places = seen[command][name] = []
                while len(places) < STEPS and process.GetState() == lldb.eStateStopped:
                    thread = process.GetSelectedThread()
                    frame = thread.GetSelectedFrame()
                    places.append([frame.GetPC(), frame.GetFunctionName(), position(frame)])
                    thread.StepOver() if command == "next" else thread.StepInto()
    Path(output).write_text(json.dumps(seen))


if __name__ == "__main__":
    main()
