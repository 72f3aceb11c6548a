//! Writes a unit's DIEs as a tree.

use std::collections::HashSet;

use gimli::constants::*;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{Kind, Set};

use crate::Error;
use crate::attributes::Owner;
use crate::model::Dumper;
use crate::names::with_size;
use crate::parse::{Entry, Unit, Value};
use crate::select::Keep;
use crate::yaml::{self, Mapping, Yaml, hex_bytes};

/// Deeper DIEs follow their parents in one list, since YAML's nesting has a limit.
const MAX_NESTING: usize = 200;
/// A larger code takes more than one byte.
const MAX_SHORT_CODE: u64 = 127;

impl Dumper<'_> {
    /// The items of `dies`, whose dashes are at `indent`.
    pub fn dies(&self, unit: &Unit, indent: usize, out: &mut String) -> Result<(), Error> {
        let entries = self.input.entries(unit);
        // For each open DIE, whether its children are nested in it.
        let mut open: Vec<bool> = Vec::new();
        let mut index = 0;
        while let Some(entry) = entries.list.get(index) {
            self.check_size(out.len())?;
            let is_nested = open.len() < MAX_NESTING;
            let indent = indent + 4 * open.len().min(MAX_NESTING);
            let Some(abbreviation) = &entry.abbreviation else {
                // Those past the last DIE are padding.
                let is_extra = |entry: &&Entry| open.is_empty() && entry.abbreviation.is_none();
                let count = entries.list[index..]
                    .iter()
                    .take_while(is_extra)
                    .count()
                    .max(1);
                if open.pop() != Some(true) {
                    Yaml::from(Mapping::default().with("bytes", hex_bytes(&vec![0; count])))
                        .write_item(out, indent);
                }
                index += count;
                continue;
            };
            let place = (unit.section, entry.offset);
            if self.relocated_dies.borrow().contains(&place) {
                let label = Mapping::default().with("label", self.label(place, "relocated"));
                Yaml::from(label).write_item(out, indent);
            }
            let mut keys = self.die(unit, index, is_nested || !abbreviation.has_children);
            if abbreviation.has_children && is_nested {
                let last = &entries.list[entry.next - 1];
                keys.put_if(
                    last.abbreviation.is_some() || last.parent != Some(index),
                    "terminator",
                    false,
                );
                match entries.children(index).next() {
                    Some(_) => {
                        keys.write_open_item(out, indent);
                        out.extend([&" ".repeat(indent + 2), "children:\n"]);
                    }
                    None => Yaml::from(keys.with("children", Yaml::List(Vec::new())))
                        .write_item(out, indent),
                }
            } else {
                keys.put_if(abbreviation.has_children, "has_children", true);
                Yaml::from(keys).write_item(out, indent);
            }
            open.extend(abbreviation.has_children.then_some(is_nested));
            index += 1;
        }
        if entries.end < unit.end {
            self.assume(Aspect::Dies);
            self.assume(Aspect::Strings);
            self.warn_of_bytes(
                (unit.section, entries.end),
                "the rest of the unit does not decode",
            );
            Yaml::from(
                Mapping::default().with("data", self.data(unit.section, entries.end..unit.end)),
            )
            .write_item(out, indent);
        }
        Ok(())
    }

    /// The same for the DIEs that one function keeps, in flow style so that they fill few lines.
    pub fn kept_dies(&self, unit: &Unit, indent: usize, out: &mut String) -> Result<(), Error> {
        let entries = self.input.entries(unit);
        let is_kept = |index: &usize| {
            self.keep((unit.section, entries.list[*index].offset))
                .is_some()
        };
        // None ends a DIE's children.
        let (mut pending, mut depth) = (vec![Some(0)], 0);
        while let Some(step) = pending.pop() {
            self.check_size(out.len())?;
            let margin = |depth: usize| " ".repeat(indent + 2 + 2 * depth.min(MAX_NESTING));
            let Some(index) = step else {
                depth -= 1;
                match depth < MAX_NESTING {
                    true => out.push_str("]}"),
                    false => out.extend([",\n", &margin(depth), "{bytes: \"00\"}"]),
                }
                continue;
            };
            let lead = if out.ends_with('[') { "\n" } else { ",\n" };
            out.push_str(&if index == 0 {
                " ".repeat(indent) + "- "
            } else {
                lead.to_owned() + &margin(depth)
            });
            let children: Vec<usize> = entries.children(index).filter(is_kept).collect();
            let end = match children[..] {
                [] => "}",
                _ if depth < MAX_NESTING => ", children: [",
                _ => ", has_children: true}",
            };
            self.die(unit, index, false)
                .write_wrapped(out, margin(depth).len() + 1);
            out.push_str(end);
            if !children.is_empty() {
                depth += 1;
                pending.push(None);
                pending.extend(children.into_iter().rev().map(Some));
            }
        }
        out.push('\n');
        Ok(())
    }

    /// Its keys, without its children.
    pub fn die(&self, unit: &Unit, index: usize, knows_next: bool) -> Mapping {
        let entries = self.input.entries(unit);
        let (entry, mut keys) = (&entries.list[index], Mapping::default());
        let Some(abbreviation) = &entry.abbreviation else {
            return keys;
        };
        let place = (unit.section, entry.offset);
        let tag = self
            .options
            .vocabulary
            .names(Set::Tag)
            .name(abbreviation.tag.0);
        keys.put(
            "tag",
            tag.map_or_else(|| yaml::number(yaml::hex(abbreviation.tag.0)), Yaml::from),
        );
        if let Some(label) = self.names.borrow().dies.get(&place) {
            keys.put("label", label.as_str());
        }
        let mut values = self.input.values(unit, entry);
        if self.options.function.is_none() {
            // Either keeps the DIE's size, and with it the offsets that undecoded bytes may hold.
            let code = self
                .input
                .cursor(unit.section, entry.offset..unit.end, unit.encoding)
                .operand(Kind::Uleb128);
            let code = code.map_or(String::new(), |code| {
                with_size(code.value.to_string(), &code)
            });
            let is_padded = code.contains(':');
            keys.put_if(
                self.keeps_abbreviations() || is_padded,
                "code",
                yaml::number(code),
            );
            keys.put_if(
                !self.keeps_abbreviations() && (is_padded || abbreviation.code > MAX_SHORT_CODE),
                "abbrev",
                abbreviation.code,
            );
        } else if self.keep(place) == Some(Keep::Declaration) {
            let names = self
                .input
                .names(unit, values)
                .into_iter()
                .zip(["name", "linkage_name"]);
            keys.0
                .extend(names.filter_map(|(name, key)| Some((key.to_owned(), yaml::text(name?)))));
            return keys.with("declaration", true);
        } else {
            values.retain(|value| !describes_the_rest(value, index == 0));
        }

        let next = entries
            .list
            .get(entry.next)
            .map_or(entries.end, |next| next.offset);
        let owner = Owner {
            unit,
            values: &values,
            next: knows_next.then_some(next),
        };
        let mut seen = HashSet::new();
        let first_repeat = values
            .iter()
            .position(|value| !seen.insert(value.name))
            .unwrap_or(values.len());
        let mut all = values.iter().map(|value| {
            (
                self.attribute_name(unit, value.name),
                self.attribute(&owner, value),
            )
        });
        keys.0.extend(all.by_ref().take(first_repeat));
        if index == 0 {
            keys.put_some("ranges", self.kept_ranges(unit));
        }
        keys.put_some(
            "attributes",
            all.map(|attribute| Mapping(vec![attribute]))
                .collect::<Vec<_>>(),
        );
        keys
    }
}

/// Whether it is about the parts of the file that one function leaves out, or is derived anew.
fn describes_the_rest(value: &Value, is_root: bool) -> bool {
    match value.name {
        DW_AT_sibling | opdwarf_vocabulary::DW_AT_LLVM_stmt_sequence => true,
        DW_AT_stmt_list
        | DW_AT_addr_base
        | DW_AT_GNU_addr_base
        | DW_AT_str_offsets_base
        | DW_AT_rnglists_base
        | DW_AT_loclists_base
        | DW_AT_macros
        | DW_AT_GNU_macros
        | DW_AT_macro_info
        | DW_AT_ranges
        | DW_AT_high_pc => is_root,
        _ => false,
    }
}
