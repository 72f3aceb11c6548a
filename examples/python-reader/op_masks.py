"""The op-mask proposal, spec/op-masks.md: which chain of inlined calls owns an operation."""

from collections.abc import Iterator
from dataclasses import dataclass

from dwarf_lines import Row, Sequence
from dwarf_units import Entry, Program, Range, Unit

DW_AT_VLIW_op_masks = 0x3C70
DW_AT_VLIW_version = 0x3C71
BLOCK_FORMS = ("DW_FORM_block", "DW_FORM_block1", "DW_FORM_block2", "DW_FORM_block4")
MASKED_TAGS = ("DW_TAG_inlined_subroutine", "DW_TAG_lexical_block")
EVERY_SLOT = -1


@dataclass(frozen=True)
class Frame:
    function: str | None
    file: str | None
    line: int | None


@dataclass
class Answer:
    chains: list[list[Frame]]
    """Every possible chain, each with its innermost frame first."""
    exact: bool


@dataclass
class Scope:
    entry: Entry
    ranges: list[tuple[Range, int]]
    """Each range of code that the linker kept, with its mask."""
    stale: bool
    children: list["Scope"]

    def has(self, pc: int, op: int) -> bool:
        """Applies rule 3, but for the parent, which the descent has already tested."""
        return any(r.start <= pc < r.end and mask >> op & 1 for r, mask in self.ranges)


def read_masks(entry: Entry, count: int) -> list[int] | None:
    """Returns a mask for each of `count` ranges, or None if they are stale (rule 9)."""
    form, value = entry.attributes[DW_AT_VLIW_op_masks]
    if form not in BLOCK_FORMS:
        return None
    block = bytes(value)
    start = next((i + 1 for i, byte in enumerate(block) if byte < 0x80), 0)
    width = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(block[:start]))
    if not 1 <= width <= 32 or len(block) - start != count * width:
        return None
    return [int.from_bytes(block[i : i + width], "little") for i in range(start, len(block), width)]


class UnitIndex:
    """The line sequences and the scopes of one unit."""

    def __init__(self, unit: Unit, program: Program) -> None:
        self.unit = unit
        self.program = program
        self.masked = unit.root.constant(DW_AT_VLIW_version) == 1
        self.unknown_version = not self.masked and DW_AT_VLIW_version in unit.root.attributes
        self.sequences = [s for s in unit.lines.sequences if not self.is_discarded(s.start)]
        self.subprograms: list[tuple[int, Scope]] = []
        self.read_scopes(unit.root, 0)

    def is_tombstone(self, address: int) -> bool:
        return address in (self.unit.max_address, self.unit.max_address - 1)

    def is_discarded(self, address: int) -> bool:
        return self.is_tombstone(address) or address < self.program.lowest_code_address

    def is_kept(self, r: Range) -> bool:
        """Applies rule 2's test for code that the linker discarded."""
        if r.base is not None:
            harmless = r.base == 0 and (r.base_is_units or self.unit.version < 5)
            if self.is_discarded(r.base) and not harmless:
                return False
            if self.is_tombstone(r.start - r.base) and self.is_tombstone(r.end - r.base):
                return False
        return not self.is_discarded(r.start)

    def read_scopes(self, parent: Entry, depth: int) -> list[Scope]:
        """Returns the scopes under `parent`. Subprograms go in their own list, however deep."""
        scopes = []
        for entry in parent.children:
            children = self.read_scopes(entry, depth + 1)
            ranges = entry.ranges()
            if ranges is None:
                if entry.tag == "DW_TAG_lexical_block":
                    scopes += children
                continue
            masks = every_slot = [EVERY_SLOT] * len(ranges)
            stale = False
            if self.masked and entry.tag in MASKED_TAGS and DW_AT_VLIW_op_masks in entry.attributes:
                found = read_masks(entry, len(ranges))
                masks, stale = found or every_slot, found is None
            # Empty and discarded entries take a mask too, so pairing comes before filtering.
            kept = [(r, mask) for r, mask in zip(ranges, masks) if self.is_kept(r)]
            scope = Scope(entry, kept, stale, children)
            if entry.tag == "DW_TAG_subprogram":
                self.subprograms.append((depth, scope))
            else:
                scopes.append(scope)
        return scopes

    def find_row(self, sequence: Sequence, pc: int, op: int) -> Row | None:
        """Step 1 of the lookup."""
        if self.masked and (last := sequence.last_row_up_to(pc, 255)):
            pc = last.address
        return sequence.last_row_up_to(pc, op)

    def lookup(self, pc: int, op: int) -> Answer | None:
        """Returns None if no subprogram of the unit covers the address."""
        if self.program.machine == "EM_IA_64" and self.unit.lines.max_ops == 1:
            pc, op = min(pc + op, pc | 15), 0
        covering = [(depth, scope) for depth, scope in self.subprograms if scope.has(pc, op)]
        if not covering:
            return None
        _, subprogram = max(covering, key=lambda pair: pair[0])
        sequence = next((s for s in self.sequences if s.start <= pc < s.end), None)
        row = self.find_row(sequence, pc, op) if sequence else None

        paths = list(descend(subprogram, pc, op))
        chains: list[list[Frame]] = []
        for path in paths:
            if (chain := self.frames(path, row)) not in chains:
                chains.append(chain)
        return Answer(chains, exact=len(paths) == 1 and not self.unknown_version)

    def frames(self, path: list[Entry], row: Row | None) -> list[Frame]:
        """Step 3 of the lookup."""
        file, line = (row.file, row.line) if row else (None, None)
        chain = []
        for entry in reversed(path):
            if entry.tag in ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine"):
                chain.append(Frame(entry.name(), self.unit.lines.file_name(file), line))
                file, line = entry.constant("DW_AT_call_file"), entry.constant("DW_AT_call_line")
        return chain


def descend(scope: Scope, pc: int, op: int) -> Iterator[list[Entry]]:
    """Step 2 of the lookup: yields each possible path from `scope` to the operation's owner."""
    claimants = [child for child in scope.children if child.has(pc, op)]
    for child in claimants:
        for path in descend(child, pc, op):
            yield [scope.entry, *path]
    # The path ends here if no child claims the slot, and may end here if every claim is stale.
    if all(child.stale for child in claimants):
        yield [scope.entry]


class Index:
    def __init__(self, program: Program) -> None:
        self.units = [UnitIndex(unit, program) for unit in program.units]

    def lookup(self, pc: int, op: int) -> Answer:
        for unit in self.units:
            if answer := unit.lookup(pc, op):
                return answer
        return Answer([[]], exact=True)
