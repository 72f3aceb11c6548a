//! A file as a running system shows it, for those who read its logs and profiles.

mod machine;

use std::path::PathBuf;

use opdwarf_dwarf::container::{
    CodeSegment, DebugFile, Error, Linkage, Program, SizeMatch, is_hidden_suffix,
};
use opdwarf_dwarf::meaning::Position;

use crate::address::Address;
use crate::chain::Chain;
use crate::symbolizer::Symbolizer;
pub use machine::Machine;

/// A symbolizer, with what is needed to match a running system's addresses and names to its file.
pub struct Image<'a> {
    /// Looks up the file's addresses.
    pub symbolizer: Symbolizer<'a>,
    program: Program<'a>,
    segments: Vec<CodeSegment>,
    /// Whether it is a PIE or a library, so it never runs at the addresses that it states.
    pub is_movable: bool,
    /// The family of machines that runs it.
    pub machine: Machine,
    /// How many bytes before a return address the call that it returns from lies. There are
    /// several where the file does not settle it.
    pub call_distances: &'static [u8],
}

/// One of the symbols that a kernel may have meant by a name.
pub struct KernelSymbol<'a> {
    /// The symbol's address.
    pub start: Address<'a>,
    /// Its size as a kernel would print it.
    pub size: u64,
    /// How well it matches the size that was printed.
    pub size_match: SizeMatch,
}

/// A function, and where it is declared.
pub struct Declared {
    /// Its demangled name.
    pub name: Option<String>,
    /// The position of its declaration.
    pub position: Position,
    /// The position's file as every unit would spell it, whatever its compilation directory.
    pub whole_path: Option<PathBuf>,
}

impl<'a> Image<'a> {
    /// Indexes the file's units and code segments.
    pub fn new(file: &'a DebugFile) -> Self {
        let program = Program::new(file);
        let machine = Machine::of(file.header().architecture);
        Self {
            machine,
            call_distances: machine.call_distances(program.header().abi_flags),
            segments: program.code_segments(),
            is_movable: program.header().linkage == Linkage::PositionIndependent,
            program,
            symbolizer: Symbolizer::new(file),
        }
    }

    /// The GNU build id in hexadecimal. Empty if there is none.
    pub fn build_id(&self) -> String {
        let bytes = self.symbolizer.units().file.build_id().iter();
        bytes.map(|byte| format!("{byte:02x}")).collect()
    }

    /// All the bytes of the file that has the DWARF.
    pub fn bytes(&self) -> &'a [u8] {
        self.symbolizer.units().file.bytes()
    }

    /// Whether the file says at which offsets its code lies. A separate debug file does not.
    pub fn has_file_offsets(&self) -> bool {
        !self.segments.is_empty()
    }

    /// The address of the code at this offset in the file.
    pub fn at_file_offset(&self, offset: u64) -> Option<u64> {
        let segment =
            (self.segments.iter()).find(|segment| segment.file_range.contains(&offset))?;
        segment
            .address
            .checked_add(offset - segment.file_range.start)
    }

    /// Whether the number is an address of code or, in an object, an offset in a code section.
    pub fn is_code(&self, value: u64) -> bool {
        let layout = self.symbolizer.units().layout();
        if layout.code_sections().next().is_none() {
            true
        } else if layout.is_relocatable {
            layout.code_sections().any(|section| value < section.size)
        } else {
            layout
                .code_at(value)
                .is_some_and(|section| value < section.end())
        }
    }

    /// The demangled name of the symbol that holds the address.
    pub fn symbol_at(&self, address: &Address<'a>) -> Option<String> {
        let symbol = self.symbolizer.units().symbols().at(address.placed()?)?;
        Some(opdwarf_demangle::demangle_or_keep(symbol.name))
    }

    /// The code symbols of this name, and how well each matches the size that was printed with it.
    pub fn kernel_symbols(&self, name: &str, size: Option<u64>) -> Vec<KernelSymbol<'a>> {
        let units = self.symbolizer.units();
        let symbols = units.symbols();
        let mut named = symbols.named(name);
        for prefix in [format!("{name}."), format!("{name}$")] {
            let longer = symbols.starting_with(&prefix);
            named.extend(longer.filter(|symbol| is_hidden_suffix(&symbol.name[name.len()..])));
        }
        // Under 64-bit PowerPC's first ABI, a kernel puts a dot before a function's name.
        if named.is_empty()
            && let Some(name) = name.strip_prefix('.')
        {
            named = symbols.named(name);
        }
        let code = named.into_iter().filter(|symbol| symbol.section.is_code);
        code.map(|symbol| KernelSymbol {
            start: Address::of_symbol(units.layout(), symbol),
            size: symbols.kernel_size(symbol),
            size_match: size.map_or(SizeMatch::Kernel, |size| symbols.match_size(symbol, size)),
        })
        .collect()
    }

    /// Whether a symbol of this name lies outside the code.
    pub fn has_variable(&self, name: &str) -> bool {
        let named = self.symbolizer.units().symbols().named(name);
        named.iter().any(|symbol| !symbol.section.is_code)
    }

    /// The address of the first symbol of this name.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        Some(
            self.symbolizer
                .units()
                .symbols()
                .named(name)
                .first()?
                .address,
        )
    }

    /// A kernel's `Linux version` line. A debug file may have its symbol without its bytes.
    pub fn kernel_banner(&self) -> Option<&'a str> {
        let bytes = self.bytes_from(self.symbol("linux_banner")?)?;
        std::ffi::CStr::from_bytes_until_nul(bytes)
            .ok()?
            .to_str()
            .ok()
    }

    /// The name of the kernel module that the file is, if it is one.
    pub fn module_name(&self) -> Option<&'a str> {
        self.symbolizer.units().file.module_name()
    }

    /// The release of the kernel that a module was built for: the first word of its `vermagic`.
    pub fn module_release(&self) -> Option<&'a str> {
        self.program.module_info("vermagic")?.split(' ').next()
    }

    /// Whether the instruction before this address is a system call.
    pub fn follows_system_call(&self, address: u64) -> bool {
        let before = address
            .checked_sub(4)
            .and_then(|start| self.bytes_from(start));
        let before = before.and_then(<[u8]>::first_chunk);
        before.is_some_and(|&before| self.machine.ends_in_system_call(before))
    }

    /// Whether a call of x86 or RISC-V starts at this address of a linked file, and no direct one ends there.
    pub fn starts_call(&self, address: u64) -> bool {
        let bytes = address
            .checked_sub(5)
            .and_then(|start| self.bytes_from(start));
        let bytes = bytes.and_then(<[u8]>::first_chunk);
        bytes.is_some_and(|&bytes| self.machine.starts_call(bytes))
    }

    /// Whether the code of a linked file shows that no call returns to this address.
    pub fn follows_no_call(&self, address: u64) -> bool {
        let before = address
            .checked_sub(7)
            .and_then(|start| self.bytes_from(start));
        let before = before.and_then(<[u8]>::first_chunk);
        before.is_some_and(|&before| self.machine.ends_in_call(before) == Some(false))
    }

    /// The bytes of a linked file from this address to the end of its section.
    fn bytes_from(&self, address: u64) -> Option<&'a [u8]> {
        let (section, bytes) = self.program.section_and_bytes_at(address)?;
        (!self.symbolizer.units().file.is_object() && section.address != 0).then_some(bytes)
    }

    /// The name of each function in a chain, innermost first, and where it is declared.
    pub fn declarations(&self, chain: &Chain<'a>) -> Vec<Declared> {
        let Some(point) = self.symbolizer.point(chain, 0) else {
            return Vec::new();
        };
        let declare = |id: opdwarf_dwarf::meaning::ScopeId| {
            let die = point.unit.die(point.scopes.list[id].offset);
            let declaration = die.declaration(point.units);
            let mut position = declaration.position();
            if position.file.is_none() {
                position = declaration.class_position(point.units).unwrap_or(position);
            }
            let unit = declaration.declaring_unit().unwrap_or(die.unit);
            Declared {
                name: declaration.name(),
                whole_path: position.file.as_deref().map(|file| unit.whole_path(file)),
                position,
            }
        };
        point.scopes.calls(point.scope).map(declare).collect()
    }

    /// Whether any unit's bundles have more than one slot.
    pub fn has_bundles(&self) -> bool {
        let units = self.symbolizer.units();
        let mut all = (0..units.count()).filter_map(|index| units.open(index).ok());
        all.any(|unit| unit.is_vliw() || unit.has_slot_in_address())
    }

    /// How many operations the bundle has, as far as the file shows.
    pub fn operation_count(&self, address: &Address<'a>) -> Result<u8, Error> {
        self.symbolizer.operation_count(address)
    }
}
