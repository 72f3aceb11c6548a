//! Compares perf's name for a sample with the symbols of the file.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use opdwarf_demangle::demangle_or_keep;
use opdwarf_reader::Image;

/// However a file is moved, it is by whole pages.
const PAGE_SIZE: u64 = 4096;

/// Whether perf's symbol for a sample agrees with the file's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Differs,
    NoEvidence,
    Agrees,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The name without spaces, and with one comma for each run of the punctuation of template arguments.
/// Demanglers nest the arguments of GCC's former mangling of packs differently.
fn flattened(name: &str) -> String {
    let mut flat = String::new();
    for character in name.chars().filter(|character| !character.is_whitespace()) {
        let operators = [
            "operator",
            "operator<",
            "operator>",
            "operator-",
            "operator<=",
        ];
        let is_operator = operators.iter().any(|start| flat.ends_with(start));
        if !"<>,".contains(character) || is_operator {
            flat.push(character);
        } else if !flat.ends_with(',') {
            flat.push(',');
        }
    }
    flat
}

/// A name without a symbol's version, a clone's suffix such as `.isra.0`, or PowerPC's leading dot.
fn stem(name: &str) -> &str {
    let name = name.split('@').next().unwrap_or(name);
    let name = name.strip_prefix('.').unwrap_or(name);
    const CLONES: [&str; 6] = [
        ".isra.",
        ".constprop.",
        ".part.",
        ".cold",
        ".llvm.",
        ".lto_priv.",
    ];
    let suffixes = CLONES.iter().filter_map(|suffix| name.find(suffix));
    &name[..suffixes.min().unwrap_or(name.len())]
}

/// The last identifier of a demangled name, outside its template arguments and parameters. The
/// mangled name has it too, unless it is an operator's.
pub fn own_identifier(name: &str) -> &str {
    let (mut depth, mut start, mut last) = (0usize, 0, "");
    for (at, character) in name.char_indices().chain([(name.len(), ' ')]) {
        if is_in_word(character) {
            continue;
        }
        let word = &name[start..at];
        if word == "operator" && depth == 0 {
            return "";
        } else if depth == 0 && !word.is_empty() && word != "const" {
            last = word;
        }
        start = at + character.len_utf8();
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    last
}

/// Whether every demangler spells this name alike. They differ on lambdas, literals, expressions and
/// the standard library's abbreviations.
fn has_one_spelling(name: &str) -> bool {
    let name = name
        .replace("(anonymous namespace)", "")
        .replace("operator()", "");
    let mut words = name.split(|character| !is_in_word(character));
    let is_disputed = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_digit())
            || [
                "string", "istream", "ostream", "iostream", "thunk", "for", "true", "false",
            ]
            .contains(&word)
    };
    !name.contains(['(', '{', '\'', '$', '.', '"']) && !words.any(is_disputed)
}

/// Whether a demangled name is perf's, which has no return type and no parameters.
fn has_whole_name(demangled: &str, perf_name: &str) -> bool {
    // Only a template's name has its return type.
    let may_have_return_type = perf_name.ends_with('>');
    let (ours, perf_name) = (flattened(demangled), flattened(perf_name));
    ours.match_indices(&perf_name).any(|(at, _)| {
        let (before, after) = (&ours[..at], &ours[at + perf_name.len()..]);
        (before.is_empty() || (may_have_return_type && !before.ends_with(':')))
            && (after.is_empty() || after.starts_with('(') || after.starts_with("[clone"))
    })
}

/// Removes the parameters that `perf -v` prints, from a name that is a plain path of identifiers.
fn without_parameters(name: &str) -> &str {
    let Some((path, _)) = name.split_once('(') else {
        return name;
    };
    let is_identifier =
        |part: &str| !part.is_empty() && part != "operator" && part.chars().all(is_in_word);
    if path.split("::").all(is_identifier) {
        path
    } else {
        name
    }
}

/// Whether perf may print this name for this symbol.
pub fn is_name_of(perf_name: &str, symbol: &str) -> bool {
    let symbol = opdwarf_text::plain(symbol);
    let perf_name = perf_name.split('@').next().unwrap_or(perf_name);
    if perf_name == symbol || (stem(perf_name) == perf_name && perf_name == stem(&symbol)) {
        return true;
    }
    let is_cpp = symbol.starts_with("_Z") && !symbol.contains("17h");
    let is_mangled = ["_Z", "_R", "_D", "caml"]
        .iter()
        .any(|prefix| symbol.starts_with(prefix));
    if !is_mangled || perf_name.starts_with("_Z") || perf_name.starts_with("_R") {
        return perf_name.strip_prefix('.') == Some(&symbol);
    }
    let identifier = own_identifier(stem(perf_name));
    let demangled = demangle_or_keep(stem(&symbol));
    let qualified = without_parameters(perf_name);
    if is_cpp && demangled != stem(&symbol) && has_one_spelling(qualified) {
        return has_whole_name(&demangled, qualified);
    }
    if identifier.is_empty() && perf_name.contains("operator") && demangled != stem(&symbol) {
        return demangled.contains("operator");
    }
    symbol.contains(identifier) || demangled.contains(identifier)
}

pub struct SymbolMatcher<'n, 'a> {
    image: &'n Image<'a>,
    /// A cache for `size_at`, since many samples are in the same symbol.
    sizes: RefCell<HashMap<(u64, &'n str), Option<u64>>>,
    /// perf's symbols are those of `/proc/kallsyms`, each of which ends where the next starts.
    has_kernel_sizes: bool,
    /// The addresses of the code's symbols, by their offsets in a page.
    by_page_offset: OnceCell<HashMap<u64, Vec<u64>>>,
}

impl<'n, 'a> SymbolMatcher<'n, 'a> {
    pub fn new(image: &'n Image<'a>, has_kernel_sizes: bool) -> Self {
        Self {
            image,
            sizes: RefCell::default(),
            has_kernel_sizes,
            by_page_offset: OnceCell::new(),
        }
    }

    /// The size of the symbol that has this name and this start. One without a size has no end.
    fn size_at(&self, name: &'n str, start: u64) -> Option<u64> {
        let mut sizes = self.sizes.borrow_mut();
        *sizes.entry((start, name)).or_insert_with(|| {
            let aliases = self
                .image
                .symbolizer
                .units()
                .symbols()
                .within(start..=start);
            let named = aliases.iter().filter(|alias| is_name_of(name, alias.name));
            named
                .map(|alias| {
                    if alias.size == 0 {
                        u64::MAX
                    } else {
                        alias.size
                    }
                })
                .max()
        })
    }

    /// Compares perf's symbol, and the offset in it, with the file's at this address of its layout.
    pub fn verdict(&self, address: u64, name: &'n str, offset: Option<u64>) -> Verdict {
        let symbols = self.image.symbolizer.units().symbols();
        let before = symbols.within(0..=address);
        // A label without a size may lie inside a function, and one function inside another.
        let nearby = || before.iter().rev().take(64);
        let function = nearby().find(|symbol| address - symbol.address < symbol.size);
        // perf makes up the symbols of the procedure linkage table.
        if name.ends_with("@plt") || name.starts_with(".plt") {
            let section = self.image.symbolizer.units().layout().code_at(address);
            let is_elsewhere =
                function.is_some() && section.is_some_and(|section| !section.name.contains("plt"));
            return if is_elsewhere {
                Verdict::Differs
            } else {
                Verdict::NoEvidence
            };
        }
        let is_kernel_padding = self.has_kernel_sizes && function.is_none();
        let holds_address = |start: u64| {
            let size = self.size_at(name, start);
            size.is_some_and(|size| address - start < size || is_kernel_padding)
        };
        let namesakes = || symbols.named(name.split('@').next().unwrap_or(name));
        let agrees = match offset {
            Some(offset) => address.checked_sub(offset).is_some_and(holds_address),
            // perf extends a symbol without a size up to the next that it knows.
            None => {
                let mut nearest = before.last().into_iter().chain(function);
                nearest.any(|symbol| holds_address(symbol.address))
                    || namesakes().iter().any(|symbol| {
                        let distance = address.checked_sub(symbol.address);
                        distance.is_some_and(|distance| symbol.size == 0 || distance < symbol.size)
                    })
            }
        };
        if agrees {
            Verdict::Agrees
        } else if symbols.at(address).is_none() && function.is_none() && namesakes().is_empty() {
            // perf may have read a fuller symbol table than this file has.
            Verdict::NoEvidence
        } else {
            Verdict::Differs
        }
    }

    /// The addresses of the symbols that may be the one of this name at this address of a process.
    pub fn moved_symbols(&self, name: &'n str, start: u64) -> Vec<u64> {
        let symbols = self.image.symbolizer.units().symbols();
        let by_page_offset = self.by_page_offset.get_or_init(|| {
            let mut index: HashMap<u64, Vec<u64>> = HashMap::new();
            for aliases in symbols
                .within(0..=u64::MAX)
                .chunk_by(|a, b| a.address == b.address)
            {
                if aliases.iter().any(|alias| alias.section.is_code) {
                    let address = aliases[0].address;
                    index.entry(address % PAGE_SIZE).or_default().push(address);
                }
            }
            index
        });
        // Most names are ruled out without demangling them.
        let identifier = own_identifier(stem(name));
        let may_match = |&address: &u64| {
            let mut aliases = symbols.within(address..=address).iter();
            aliases.any(|alias| alias.name.contains(identifier) || alias.name.starts_with("_ZNS"))
        };
        let addresses = by_page_offset
            .get(&(start % PAGE_SIZE))
            .into_iter()
            .flatten()
            .copied();
        let has_name = |&address: &u64| self.size_at(name, address).is_some();
        let likely = Vec::from_iter(addresses.clone().filter(may_match).filter(has_name));
        if !likely.is_empty() {
            return likely;
        }
        // A mangled name may lack the identifier, as where `Sd` stands for `std::basic_iostream`.
        addresses.filter(has_name).collect()
    }

    /// The file's symbol at an address, as perf would print it.
    pub fn describe(&self, address: u64) -> String {
        match self.image.symbolizer.units().symbols().at(address) {
            Some(symbol) => format!(
                "{:.200}+{:#x}",
                demangle_or_keep(symbol.name),
                address - symbol.address
            ),
            None => "no symbol".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_name_of;

    #[test]
    fn perfs_names_are_those_of_their_symbols_and_of_no_other() {
        let names = [
            ("hot", "hot"),
            ("cfree@GLIBC_2.2.5", "cfree"),
            ("scan.part.0", "scan.part.0"),
            ("cl", "_ZL2clli.constprop.0"),
            ("ns::hot", "_ZN2ns3hotEi"),
            ("other::hot(int)", "_ZN5other3hotEi"),
            ("_ZN1C3runEv", "_ZN1C3runEv"),
            ("work<int>", "_Z4workIiET_S0_i"),
            ("work<long>", "_Z4workIlET_S0_i"),
            ("make<A<A> >", "_Z4makeI1AJS0_EEvv"),
            ("B::B", "_ZN1BC2El"),
            ("B::~B", "_ZN1BD2Ev"),
            ("tagged[abi:cxx11]", "_Z6taggedB5cxx11i"),
            (
                "(anonymous namespace)::A::operator<",
                "_ZNK12_GLOBAL__N_11AltERKS0_",
            ),
            (
                "(anonymous namespace)::A::operator()",
                "_ZNK12_GLOBAL__N_11AclEl",
            ),
            ("std::ostream::flush", "_ZNSo5flushEv"),
            ("core::mem::swap", "_ZN4core3mem4swap17h0123456789abcdefE"),
            ("mycrate::foo", "_RNvC7mycrate3foo"),
        ];
        for (index, (perf_name, _)) in names.iter().enumerate() {
            for (other, (_, symbol)) in names.iter().enumerate() {
                assert_eq!(
                    is_name_of(perf_name, symbol),
                    index == other,
                    "{perf_name} and {symbol}"
                );
            }
        }
    }
}
