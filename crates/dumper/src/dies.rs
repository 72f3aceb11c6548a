//! Writes a unit's `dies` as a tree (§2.3).

use std::collections::HashSet;

use gimli::constants::*;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{DW_AT_LLVM_stmt_sequence, DW_AT_str_offsets, Set};
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml, hex, hex_bytes};

use crate::attributes::DieContext;
use crate::dumper::{Dumper, Keep};
use crate::error::{Error, check_size};
use crate::input::Unit;
use crate::labels::with_size;

/// Deeper DIEs follow their parents in one list, since YAML's nesting has a limit.
const MAX_NESTING: usize = 200;
/// A larger abbreviation code takes more than one byte.
const MAX_SHORT_CODE: i128 = 127;

impl Dumper<'_> {
    /// Writes the items of `dies` for a whole unit, with their dashes at `indent`.
    pub fn write_dies(&self, unit: &Unit, indent: usize, out: &mut String) -> Result<(), Error> {
        let tree = self.input.tree(unit);
        let (mut index, mut depth) = (0, 0);
        while let Some(entry) = tree.entries.get(index) {
            check_size(out.len())?;
            let indent = indent + 4 * depth.min(MAX_NESTING);
            let mut count = 1;
            if entry.tag.is_some() {
                self.write_die(unit, index, depth < MAX_NESTING, indent, out);
                depth += usize::from(entry.has_children);
            } else if (1..=MAX_NESTING).contains(&depth) {
                // The end of `children` implies this null entry.
                depth -= 1;
            } else {
                // Outside all DIEs, null entries are padding, and a run of them is one item.
                if depth == 0 {
                    count = tree.entries[index..]
                        .iter()
                        .take_while(|entry| entry.tag.is_none())
                        .count();
                }
                let zeros = Mapping::default().with("bytes", hex_bytes(&vec![0; count]));
                Yaml::from(zeros).write_item(out, indent);
                depth = depth.saturating_sub(1);
            }
            index += count;
        }
        if tree.end < unit.end {
            self.assume(Aspect::Dies);
            self.assume(Aspect::Strings);
            self.warn_of_bytes(
                (unit.section, tree.end),
                "the rest of the unit does not decode",
            );
            let rest = self.data(unit.section, tree.end..unit.end);
            Yaml::from(Mapping::default().with("data", rest)).write_item(out, indent);
        }
        Ok(())
    }

    /// Writes one DIE. With `nests_children` it ends in the key `children`, whose items the caller adds.
    fn write_die(
        &self,
        unit: &Unit,
        index: usize,
        nests_children: bool,
        indent: usize,
        out: &mut String,
    ) {
        let tree = self.input.tree(unit);
        let entry = &tree.entries[index];
        let die = (unit.section, entry.offset);
        if self.relocated_dies.borrow().contains(&die) {
            let label = Mapping::default().with("label", self.label(die, "relocated"));
            Yaml::from(label).write_item(out, indent);
        }
        let mut keys = self.die_keys(unit, index, nests_children || !entry.has_children);
        if !entry.has_children || !nests_children {
            keys.put_if(entry.has_children, "has_children", true);
            return Yaml::from(keys).write_item(out, indent);
        }
        let last = &tree.entries[entry.next - 1];
        let is_terminated = last.tag.is_none() && last.parent == Some(index);
        keys.put_if(!is_terminated, "terminator", false);
        if tree.children(index).next().is_some() {
            keys.write_open_item(out, indent);
            out.extend([&" ".repeat(indent + 2), "children:\n"]);
        } else {
            Yaml::from(keys.with("children", Yaml::List(Vec::new()))).write_item(out, indent);
        }
    }

    /// Writes the items of `dies` for an excerpt, in flow style so that they take few lines.
    pub fn write_kept_dies(
        &self,
        unit: &Unit,
        indent: usize,
        out: &mut String,
    ) -> Result<(), Error> {
        let tree = self.input.tree(unit);
        let is_kept = |index: &usize| {
            self.kept((unit.section, tree.entries[*index].offset))
                .is_some()
        };
        let margin = |depth: usize| " ".repeat(indent + 2 + 2 * depth.min(MAX_NESTING));
        // The stack has the indexes of DIEs, and a None where a DIE's children end.
        let (mut pending, mut depth) = (vec![Some(0)], 0);
        while let Some(next) = pending.pop() {
            check_size(out.len())?;
            let Some(index) = next else {
                depth -= 1;
                if depth < MAX_NESTING {
                    out.push_str("]}");
                } else {
                    out.extend([",\n", &margin(depth), "{bytes: \"00\"}"]);
                }
                continue;
            };
            if index == 0 {
                out.extend([&" ".repeat(indent), "- "]);
            } else {
                let separator = if out.ends_with('[') { "\n" } else { ",\n" };
                out.extend([separator, &margin(depth)]);
            }
            self.die_keys(unit, index, false)
                .write_wrapped(out, margin(depth).len() + 1);
            let children: Vec<usize> = tree.children(index).filter(is_kept).collect();
            if children.is_empty() {
                out.push('}');
                continue;
            }
            out.push_str(if depth < MAX_NESTING {
                ", children: ["
            } else {
                ", has_children: true}"
            });
            depth += 1;
            pending.push(None);
            pending.extend(children.into_iter().rev().map(Some));
        }
        out.push('\n');
        Ok(())
    }

    /// A DIE's keys, without its children. `may_use_next` allows `sibling: next`, which needs the
    /// children to be nested in the DIE.
    pub fn die_keys(&self, unit: &Unit, index: usize, may_use_next: bool) -> Mapping {
        let tree = self.input.tree(unit);
        let (entry, mut keys) = (&tree.entries[index], Mapping::default());
        let Some(tag) = entry.tag else {
            return keys;
        };
        let die = (unit.section, entry.offset);
        let tag_name = self.code_name(Set::Tag, tag.0);
        keys.put(
            "tag",
            tag_name.map_or_else(|| yaml::number(hex(tag.0)), Yaml::from),
        );
        if let Some(label) = self.names.borrow().dies.get(&die) {
            keys.put("label", label.as_str());
        }
        let mut values = self.input.attributes(unit, entry.offset);
        if !self.is_excerpt() {
            self.put_abbreviation_code(unit, entry.offset, &mut keys);
        } else if self.kept(die) == Some(Keep::Declaration) {
            let names = self.input.names(unit, entry.offset);
            for (key, name) in ["name", "linkage_name"].into_iter().zip(names) {
                if let Some(name) = name {
                    keys.put(key, yaml::text(name));
                }
            }
            return keys.with("declaration", true);
        } else {
            values.retain(|value| !is_stale_in_excerpt(value.name, index == 0));
            values.retain(|value| !self.leads_to_declared_section(unit, value));
        }

        let next_sibling = tree
            .entries
            .get(entry.next)
            .map_or(tree.end, |next| next.offset);
        let context = DieContext {
            unit,
            values: &values,
            next_sibling: may_use_next.then_some(next_sibling),
        };
        // A mapping cannot repeat a key, so from the first repeated attribute on they form a list.
        let mut seen = HashSet::new();
        let first_repeat = values.iter().position(|value| !seen.insert(value.name));
        let mut written = values.iter().map(|value| {
            (
                self.attribute_name(unit, value.name),
                self.attribute(&context, value),
            )
        });
        keys.0
            .extend(written.by_ref().take(first_repeat.unwrap_or(values.len())));
        if index == 0 {
            keys.put_some("ranges", self.kept_ranges(unit));
        }
        let listed = written.map(|attribute| Mapping(vec![attribute]));
        keys.put_some("attributes", listed.collect::<Vec<_>>());
        keys
    }

    /// Adds the keys that keep the size of a DIE's code, and with it the offsets that undecoded bytes
    /// may hold.
    fn put_abbreviation_code(&self, unit: &Unit, offset: usize, keys: &mut Mapping) {
        let Some(code) = self.input.abbreviation_code(unit, offset) else {
            return;
        };
        let is_padded = code.padded_size().is_some();
        if self.keeps_abbreviations() || is_padded {
            keys.put(
                "code",
                yaml::number(with_size(code.value.to_string(), &code)),
            );
        }
        if !self.keeps_abbreviations() && (is_padded || code.value > MAX_SHORT_CODE) {
            keys.put("abbrev", code.value);
        }
    }

    /// In an excerpt, the entries of a range list for the code that it keeps of this unit.
    fn kept_ranges(&self, unit: &Unit) -> Vec<String> {
        let selection = self.selection.borrow();
        let code = selection.code.get(&unit.index).into_iter().flatten();
        code.filter(|(_, size)| *size > 0)
            .map(|(start, size)| format!("start_length {} {}", self.address(start), hex(*size)))
            .collect()
    }
}

/// Whether the attribute describes parts of the file that an excerpt leaves out or lays out anew.
fn is_stale_in_excerpt(name: DwAt, is_root: bool) -> bool {
    match name {
        DW_AT_sibling | DW_AT_LLVM_stmt_sequence => true,
        DW_AT_stmt_list
        | DW_AT_addr_base
        | DW_AT_GNU_addr_base
        | DW_AT_str_offsets_base
        | DW_AT_str_offsets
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
