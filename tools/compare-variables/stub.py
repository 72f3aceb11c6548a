"""A stopped machine for gdb, on standard input and output. The argument is how many bytes its registers take."""

import random
import sys


def main() -> None:
    registers = random.Random(1).randbytes(int(sys.argv[1])).hex()
    packet = ""
    while byte := sys.stdin.read(1):
        packet = "" if byte == "$" else packet + byte
        if packet[-3:-2] != "#":
            continue
        kind, rest, packet, reply = packet[0], packet[1:-3], "", ""
        if kind == "?":
            reply = "S05"
        elif kind == "g":
            reply = registers
        elif kind == "G":
            registers, reply = rest[: len(registers)], "OK"
        elif kind == "m":
            reply = "00" * int(rest.split(",")[1], 16)
        elif kind in "HTD":
            reply = "OK"
        print(f"+${reply}#{sum(reply.encode()) % 256:02x}", end="", flush=True)


if __name__ == "__main__":
    main()
