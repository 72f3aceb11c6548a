"""The op-mask proposal, spec/op-masks.md: which chain of inlined calls owns an operation."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dwarf_lines import Row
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
    chains: list[list[Frame]] = field(default_factory=list)
    """Every possible chain, each with its innermost frame first."""
    exact: bool = True


class NoSuchSlot(Exception):
    """The op_index of a query is not below the number of slots."""


@dataclass
class Scope:
    entries: list[Entry]
    """The entries that were looked through to reach the scope, and then its own."""
    ranges: list[tuple[Range, int]]
    """Each range of code that the linker kept, with its mask."""
    stale: bool
    children: list["Scope"]

    def has(self, pc: int, op: int) -> bool:
        """Applies rule 3, but for the parent, which the descent has already tested."""
        return any(r.start <= pc < r.end and mask >> op & 1 for r, mask in self.ranges)


def read_masks(entry: Entry, count: int) -> list[int] | None:
    """Returns a mask for each of `count` ranges, or None if they are stale (rule 9)."""
    if DW_AT_VLIW_op_masks not in entry.attributes:
        return [EVERY_SLOT] * count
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
        self.subprograms: list[Scope] = []
        self.read_scopes(unit.root)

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

    def read_scopes(self, parent: Entry) -> list[Scope]:
        """Returns the scopes under `parent`. Subprograms go in their own list, however deep."""
        scopes = []
        for entry in parent.children:
            children = self.read_scopes(entry)
            if entry.tag == "DW_TAG_subprogram":
                kept = [(r, EVERY_SLOT) for r in entry.ranges() or [] if self.is_kept(r)]
                if kept:
                    self.subprograms.append(Scope([entry], kept, False, children))
            elif entry.tag not in MASKED_TAGS or (ranges := entry.ranges()) is None:
                scopes += [replace(child, entries=[entry, *child.entries]) for child in children]
            else:
                masks = read_masks(entry, len(ranges)) if self.masked else []
                # Empty and discarded entries take a mask too, so pairing comes before filtering.
                pairs = zip(ranges, masks or [EVERY_SLOT] * len(ranges))
                kept = [(r, mask) for r, mask in pairs if self.is_kept(r)]
                scopes.append(Scope([entry], kept, masks is None, children))
        return scopes

    def lookup(self, pc: int, op: int) -> Iterator[tuple[list[Frame], bool]]:
        """Yields each chain that the unit allows, and whether anything puts it in doubt."""
        slots, address, slot = self.unit.lines.max_ops, pc, op
        if self.program.machine == "EM_IA_64" and slots == 1:
            slots, address, slot = 3, min(pc + op, pc | 15), 0
        covering = [scope for scope in self.subprograms if scope.has(address, slot)]
        if covering and op >= slots:
            raise NoSuchSlot(f"a bundle at {pc:#x} has the slots 0 to {slots - 1}")
        for subprogram in covering:
            if any(subprogram.entries[0].contains(other.entries[0]) for other in covering):
                continue
            for path, stale in descend(subprogram, address, slot):
                for row in self.rows(address, slot) or [None]:
                    yield self.frames(path, row), stale or self.unknown_version

    def rows(self, pc: int, op: int) -> list[Row | None]:
        """Step 1 of the lookup: returns the row of each sequence that covers the address."""
        rows = []
        for sequence in self.sequences:
            if sequence.start <= pc < sequence.end:
                last = sequence.last_row_up_to(pc, 255) if self.masked else None
                rows.append(sequence.last_row_up_to(last.address if last else pc, op))
        return rows

    def spare_sequences(self, pc: int) -> int:
        """Returns how many more sequences than subprograms cover the address."""
        return len(self.rows(pc, 0)) - sum(scope.has(pc, 0) for scope in self.subprograms)

    def frames(self, path: list[Entry], row: Row | None) -> list[Frame]:
        """Step 3 of the lookup."""
        file, line = (row.file, row.line) if row else (None, None)
        chain = []
        for entry in reversed(path):
            if entry.tag in ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine"):
                chain.append(Frame(entry.name(), self.unit.lines.file_name(file), line))
                file, line = entry.constant("DW_AT_call_file"), entry.constant("DW_AT_call_line")
        return chain


def descend(scope: Scope, pc: int, op: int) -> Iterator[tuple[list[Entry], bool]]:
    """Step 2 of the lookup: yields each path to a possible owner, and whether it is stale."""
    claimants = [child for child in scope.children if child.has(pc, op)]
    for child in claimants:
        for path, stale in descend(child, pc, op):
            yield scope.entries + path, stale or child.stale
    # The path ends here if no child claims the slot, and may end here if every claim is stale.
    if all(child.stale for child in claimants):
        yield scope.entries, False


class Index:
    """The units of a program. Its `lookup` is the way into this module."""

    def __init__(self, program: Program) -> None:
        self.units = [UnitIndex(unit, program) for unit in program.units]

    def lookup(self, pc: int, op: int) -> Answer:
        answer = Answer()
        for unit in self.units:
            for chain, in_doubt in unit.lookup(pc, op):
                if chain not in answer.chains:
                    answer.chains.append(chain)
                if in_doubt or len(answer.chains) > 1:
                    answer.exact = False
        # A linker may leave only the rows of a function that it folded into another.
        if answer.chains and sum(unit.spare_sequences(pc) for unit in self.units) > 0:
            answer.exact = False
        return answer
