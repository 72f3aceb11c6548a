//! Turns `DILocation`s into one unit's functions, inlined copies and operations.

use std::collections::{HashMap, HashSet};

use opdwarf_yaml::write::{self, Mapping, Yaml};

use crate::image;
use crate::matching::Packet;
use crate::metadata::{Metadata, Node};
use crate::mir::{Location, Module};
use crate::rows::Row;

/// A function of the user's file, with the location of each of its operations.
pub struct Function<'i, 'm> {
    pub symbol: &'i image::Function,
    pub aliases: Vec<&'i image::Function>,
    pub subprogram: Option<Node<'m>>,
    pub packets: Vec<Packet<'m>>,
    /// The compiler's rows, by their offset from the function's start.
    pub rows: &'i HashMap<u64, Vec<Row>>,
    /// The locations of its `asm` statements.
    pub statements: Vec<&'m str>,
    /// The code refers to addresses outside the function, so it cannot move without relocations.
    pub reaches_outside: bool,
}

pub struct Unit<'u, 'm> {
    metadata: &'u Metadata<'m>,
    node: Option<Node<'m>>,
    name: String,
    directory: Option<String>,
    /// The model's name for each `DISubprogram`.
    names: HashMap<&'m str, String>,
    taken: HashSet<String>,
    /// Each function's name, its `DISubprogram`, and the keys for its code.
    entries: Vec<(String, Option<Node<'m>>, Mapping)>,
    inlined: HashSet<&'m str>,
    local_symbols: HashSet<String>,
}

/// The inlined copies in one function, each known by its callee and its call.
#[derive(Default)]
struct Copies<'m> {
    ids: HashMap<(&'m str, &'m str), String>,
    list: Vec<Mapping>,
}

impl<'u, 'm> Unit<'u, 'm> {
    pub fn new(
        module: &'u Module<'m>,
        node: Option<Node<'m>>,
        functions: &[&Function<'_, 'm>],
    ) -> Self {
        let file = node.and_then(|node| module.metadata.follow(node, "file"));
        Self {
            metadata: &module.metadata,
            node,
            name: file
                .and_then(|file| file.text("filename"))
                .unwrap_or(module.source.clone()),
            directory: file.and_then(|file| file.text("directory")),
            // A function with code has its symbol's name.
            names: functions
                .iter()
                .filter_map(|function| {
                    Some((function.subprogram?.key, function.symbol.name.clone()))
                })
                .collect(),
            taken: functions
                .iter()
                .map(|function| function.symbol.name.clone())
                .collect(),
            entries: Vec::new(),
            inlined: HashSet::new(),
            local_symbols: HashSet::new(),
        }
    }

    pub fn add(&mut self, function: &Function<'_, 'm>, address: u64, code: &[u8]) {
        let nowhere = format!(
            "{}:0",
            function
                .subprogram
                .map_or(self.name.clone(), |subprogram| self.file(subprogram))
        );
        let (mut copies, mut bundles) = (Copies::default(), Vec::new());
        for packet in &function.packets {
            let rows = function
                .rows
                .get(&packet.offset)
                .map_or(&[][..], Vec::as_slice);
            let locations = self.locations(packet, rows, function);
            let mut ops = Vec::new();
            for (slot, ((text, _), &location)) in packet.ops.iter().zip(&locations).enumerate() {
                let mut op = self
                    .operation(location, &mut copies)
                    .unwrap_or_else(|| Mapping::default().with("at", nowhere.as_str()));
                if !function.rows.is_empty() {
                    let own = rows
                        .iter()
                        .filter(|row| self.slot_of(row, &locations).unwrap_or(0) == slot);
                    put_flags(own, &mut op);
                }
                ops.push(op.with("text", text.as_str()));
            }
            let bytes = &code[packet.offset as usize..][..packet.size as usize];
            let mut bundle = Mapping::default();
            bundle.put_if(
                packet.unmapped.is_some(),
                "id",
                format!("unmapped_{:x}", packet.offset),
            );
            bundles.push(
                bundle
                    .with("bytes", write::hex_bytes(bytes))
                    .with("ops", ops),
            );
        }
        let mut keys = Mapping::default().with("address", address_scalar(address));
        if function.symbol.is_local {
            self.local_symbols.insert(function.symbol.name.clone());
        }
        put_linkage(function.symbol, &mut keys);
        let aliases = function.aliases.iter().map(|alias| {
            let mut keys = Mapping::default().with("name", alias.name.as_str());
            put_linkage(alias, &mut keys);
            keys
        });
        keys.put_some("aliases", aliases.collect::<Vec<_>>());
        keys.put_if(function.reaches_outside, "lacks_relocations", true);
        keys.put_some("inlines", copies.list);
        self.entries.push((
            function.symbol.name.clone(),
            function.subprogram,
            keys.with("bundles", bundles),
        ));
    }

    /// Each operation's location. A `nop` is padding, unless a row says that an `asm` statement wrote it.
    fn locations(
        &self,
        packet: &Packet<'m>,
        rows: &[Row],
        function: &Function<'_, 'm>,
    ) -> Vec<Location<'m>> {
        if packet.is_padding
            && let Some(row) = rows.last()
        {
            let mut statements = function
                .statements
                .iter()
                .copied()
                .filter(|&location| self.is_at(Some(location), row));
            let first = statements.next();
            // Inlined copies of one statement have the same line but different chains, so the match must be unique.
            if statements.all(|other| Some(other) == first) {
                return vec![first];
            }
        }
        packet.ops.iter().map(|&(_, location)| location).collect()
    }

    fn is_at(&self, location: Location<'m>, row: &Row) -> bool {
        let node = location.and_then(|location| self.metadata.get(location));
        node.is_some_and(|node| {
            (node.number("line"), node.number("column")) == (row.line, row.column)
        })
    }

    /// The first operation of a packet that has the location of one of the compiler's rows.
    fn slot_of(&self, row: &Row, locations: &[Location<'m>]) -> Option<usize> {
        locations
            .iter()
            .position(|&location| self.is_at(location, row))
    }

    fn operation(&mut self, location: Location<'m>, copies: &mut Copies<'m>) -> Option<Mapping> {
        let location = self.metadata.get(location?)?;
        let chain: Vec<Node<'m>> = self.metadata.chain(location, "inlinedAt").collect();
        let mut owner: Option<String> = None;
        for pair in chain.windows(2).rev() {
            let (callee, call) = (self.metadata.subprogram(pair[0])?, pair[1]);
            if !copies.ids.contains_key(&(callee.key, call.key)) {
                let id = format!("i{}", copies.list.len());
                let mut copy = Mapping::default()
                    .with("id", id.as_str())
                    .with("function", self.inline(callee))
                    .with("call", self.position(call));
                if let Some(owner) = owner {
                    copy.put("in", owner);
                }
                copies.list.push(copy);
                copies.ids.insert((callee.key, call.key), id);
            }
            owner = copies.ids.get(&(callee.key, call.key)).cloned();
        }
        let mut op = Mapping::default().with("at", self.position(location));
        if let Some(owner) = owner {
            op.put("in", owner);
        }
        let discriminator = self
            .metadata
            .follow(location, "scope")?
            .number("discriminator");
        op.put_if(
            discriminator != 0,
            "discriminator",
            u64::from(discriminator),
        );
        Some(op)
    }

    /// Notes that the function is inlined, and returns its name in the model.
    fn inline(&mut self, subprogram: Node<'m>) -> String {
        self.inlined.insert(subprogram.key);
        if let Some(name) = self.names.get(subprogram.key) {
            return name.clone();
        }
        let own = subprogram
            .text("linkageName")
            .or(subprogram.text("name"))
            .unwrap_or("unnamed".into());
        // Static functions of several files meet in one module under LTO.
        let name = if self.taken.contains(&own) {
            format!("{own}{}", subprogram.key)
        } else {
            own
        };
        self.taken.insert(name.clone());
        self.names.insert(subprogram.key, name.clone());
        self.entries
            .push((name.clone(), Some(subprogram), Mapping::default()));
        name
    }

    fn file(&self, scope: Node<'m>) -> String {
        let file = self.metadata.follow(scope, "file");
        let Some(name) = file.and_then(|file| file.text("filename")) else {
            return self.name.clone();
        };
        match file.and_then(|file| file.text("directory")) {
            Some(directory)
                if Some(&directory) != self.directory.as_ref() && !name.starts_with('/') =>
            {
                format!("{}/{name}", directory.trim_end_matches('/'))
            }
            _ => name,
        }
    }

    fn position(&self, location: Node<'m>) -> String {
        let file = self
            .metadata
            .follow(location, "scope")
            .map_or(self.name.clone(), |scope| self.file(scope));
        format!(
            "{file}:{}:{}",
            location.number("line"),
            location.number("column")
        )
    }

    /// What the producer cannot derive from the function's name in the model.
    fn overlay(&self, name: &str, subprogram: Node<'_>) -> Mapping {
        let mut die = Mapping::default();
        if let Some(own) = subprogram.text("name")
            && own != name
        {
            die.put("name", own);
        }
        if let Some(linkage_name) = subprogram.text("linkageName") {
            die.put("linkage_name", linkage_name);
        }
        let is_local = subprogram
            .field("spFlags")
            .is_some_and(|flags| flags.contains("DISPFlagLocalToUnit"));
        die.put_if(is_local, "external", Yaml::Scalar("null".into()));
        // A linker makes a hidden function's symbol local.
        die.put_if(
            !is_local && self.local_symbols.contains(name),
            "external",
            true,
        );
        die
    }

    pub fn finish(mut self) -> Mapping {
        let mut functions = Vec::new();
        for (name, subprogram, code) in std::mem::take(&mut self.entries) {
            let mut function = Mapping::default().with("name", name.as_str());
            if let Some(subprogram) = subprogram {
                let line = subprogram.number("line");
                function.put_if(
                    line != 0,
                    "decl",
                    format!("{}:{line}:0", self.file(subprogram)),
                );
                let has_two_dies = !code.0.is_empty() && self.inlined.contains(subprogram.key);
                function.put_some(
                    if has_two_dies { "abstract_die" } else { "die" },
                    self.overlay(&name, subprogram),
                );
            }
            function.0.extend(code.0);
            functions.push(function);
        }
        let mut unit = Mapping::default().with("name", self.name);
        if let Some(directory) = self.directory {
            unit.put("comp_dir", directory);
        }
        if let Some(die) = self.node.and_then(crate::language::attributes) {
            unit.put("die", die);
        }
        unit.with("functions", functions)
    }
}

/// Gives an operation the flags of the compiler's rows for it. One that has no row starts no statement.
fn put_flags<'r>(rows: impl Iterator<Item = &'r Row> + Clone, op: &mut Mapping) {
    let any = |flag: fn(&Row) -> bool| rows.clone().any(flag);
    op.put("is_stmt", any(|row| row.is_stmt));
    op.put_if(any(|row| row.basic_block), "basic_block", true);
    op.put_if(any(|row| row.prologue_end), "prologue_end", true);
    op.put_if(any(|row| row.epilogue_begin), "epilogue_begin", true);
}

/// A symbol's binding and visibility, where they are not the defaults.
fn put_linkage(symbol: &image::Function, keys: &mut Mapping) {
    if symbol.is_local {
        keys.put("binding", "local");
    } else if symbol.is_weak {
        keys.put("binding", "weak");
    }
    let visibility = ["default", "internal", "hidden", "protected"][usize::from(symbol.visibility)];
    keys.put_if(symbol.visibility != 0, "visibility", visibility);
}

/// An address as a YAML scalar, in hexadecimal.
pub fn address_scalar(value: u64) -> Yaml {
    write::number(write::hex(value))
}
