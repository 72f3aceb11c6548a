"""Prints the chain of inlined calls for each query on standard input.

Usage: python3 reader.py FILE

A query is a line with an address in hexadecimal and an op_index in decimal, such as "0x1000 1".
Each answer is a line of JSON, as docs/conformance.md describes.
"""

import json
import re
import signal
import sys
from dataclasses import asdict
from pathlib import Path

try:
    from elftools.common.exceptions import ELFError
except ImportError:
    sys.exit(f"reader.py: {sys.executable} lacks pyelftools. Install it with pip or apt-get")

from dwarf_sections import ReadError
from dwarf_units import Program
from op_masks import Index, NoSuchSlot

QUERY = re.compile(rb"\s*(?:0[xX])?([0-9a-fA-F]{1,16})\s+([0-9]{1,3})\s*")


def answer_query(index: Index, line: bytes) -> dict[str, object]:
    if not (query := QUERY.fullmatch(line)):
        return {"frames": [], "error": "expected an address and an op_index, as in 0x1000 1"}
    try:
        answer = index.lookup(int(query[1], 16), int(query[2]))
    except NoSuchSlot as error:
        return {"frames": [], "error": str(error)}
    frames, *others = [[asdict(frame) for frame in chain] for chain in answer.chains or [[]]]
    return {"frames": frames, "exact": answer.exact, "alternatives": others}


def answer_queries(index: Index) -> int:
    status = 0
    for line in sys.stdin.buffer:
        result = answer_query(index, line)
        print(json.dumps(result), flush=True)
        if "error" in result:
            status = 1
    return status


def main(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(__doc__, end="")
        return 0
    if len(arguments) != 1:
        print(__doc__, end="", file=sys.stderr)
        return 2
    try:
        return answer_queries(Index(Program(Path(arguments[0]))))
    except (ReadError, ELFError) as error:
        message = str(error)
    except OSError as error:
        message = error.strerror or str(error)
    except Exception as error:
        # pyelftools checks little, so damage also surfaces as KeyError, zlib.error and the like.
        message = f"the file seems to be damaged ({type(error).__name__}: {error})"
    print(f"reader.py: {arguments[0]}: {message}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    # The default actions end the reader without a traceback on Ctrl-C or a closed pipe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main(sys.argv[1:]))
