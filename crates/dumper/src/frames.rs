//! `.debug_frame` (§6.4.1, §7.24).

use std::collections::{HashMap, HashSet};

use gimli::{Encoding, Format, SectionId};
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_vocabulary::{Kind, Language, Opcode};
use opdwarf_yaml::write::{self as yaml, Mapping};

use crate::dumper::Dumper;
use crate::expressions::Context;
use crate::input::{Address, Contribution, unsigned};
use crate::labels::with_size;

struct Entry<'f> {
    rest: Contribution<'f>,
    keys: Mapping,
    /// An FDE's CIE and its first address.
    fde: Option<(usize, Address)>,
}

impl<'d> Dumper<'d> {
    /// With `code`, only the FDEs that start there, and their CIEs.
    pub fn frames(&self, code: Option<&[(Address, u64)]>) -> Vec<Mapping> {
        let Some(section) = self.input.section(SectionId::DebugFrame, false) else {
            return Vec::new();
        };
        let (mut entries, mut start, mut cies) = (Vec::new(), 0, HashMap::new());
        while let Some(entry) = self.frame_entry(section, start, &mut cies) {
            start = entry.rest.end;
            entries.push(entry);
        }
        self.decoded_up_to((section, start));
        if let Some(code) = code {
            entries.retain(|entry| {
                entry
                    .fde
                    .as_ref()
                    .is_none_or(|(_, address)| code.iter().any(|(start, _)| start == address))
            });
            let used: HashSet<usize> = entries
                .iter()
                .filter_map(|entry| Some(entry.fde.as_ref()?.0))
                .collect();
            entries.retain(|entry| entry.fde.is_some() || used.contains(&entry.rest.start));
        }
        entries
            .into_iter()
            .map(|entry| self.finish_frame_entry(section, entry))
            .collect()
    }

    fn frame_entry(
        &self,
        section: usize,
        start: usize,
        cies: &mut HashMap<usize, Format>,
    ) -> Option<Entry<'d>> {
        let address_size = self.input.file.address_size;
        let mut rest = self.input.contribution(section, start, address_size)?;
        let (cursor, mut keys) = (&mut rest.cursor, Mapping::default());
        let id = cursor.operand(Kind::Offset)?.value;
        if id != (1 << (8 * rest.format.word_size())) - 1 {
            let cie = usize::try_from(id)
                .ok()
                .filter(|cie| cies.get(cie) == Some(&rest.format))?;
            let address = self.input.address(section, &cursor.operand(Kind::Address)?);
            keys.put(
                "size",
                yaml::number(yaml::hex(cursor.operand(Kind::Address)?.value)),
            );
            return Some(Entry {
                rest,
                keys,
                fde: Some((cie, address)),
            });
        }
        let version = unsigned(cursor, 1).filter(|version| (1..=4).contains(version))?;
        // An augmentation changes the layout of the FDEs too.
        cursor
            .operand(Kind::String)
            .filter(|augmentation| augmentation.place.is_empty())?;
        if version == 4 {
            (unsigned(cursor, 1)? == u64::from(address_size) && unsigned(cursor, 1)? == 0)
                .then_some(())?;
        }
        keys.put("version", version);
        keys.put_if(rest.format == Format::Dwarf64, "dwarf64", true);
        let register = if version == 1 {
            Kind::Unsigned(1)
        } else {
            Kind::Uleb128
        };
        for (key, kind) in [
            ("code_alignment_factor", Kind::Uleb128),
            ("data_alignment_factor", Kind::Sleb128),
            ("return_address_register", register),
        ] {
            let operand = cursor.operand(kind)?;
            keys.put(
                key,
                yaml::number(with_size(operand.value.to_string(), &operand)),
            );
        }
        cies.insert(start, rest.format);
        Some(Entry {
            rest,
            keys,
            fde: None,
        })
    }

    fn finish_frame_entry(
        &self,
        section: usize,
        Entry {
            mut rest,
            keys,
            fde,
        }: Entry<'_>,
    ) -> Mapping {
        let mut out = match fde {
            Some((cie, address)) => Mapping::default()
                .with("cie", self.label((section, cie), "cie"))
                .with("address", yaml::number(self.address(&address))),
            None => Mapping::default().with("label", self.label((section, rest.start), "cie")),
        };
        out.0.extend(keys.0);
        let context = Context::outside_units(
            section,
            Encoding {
                format: rest.format,
                ..self.input.default_encoding()
            },
        );
        let mut items: Vec<String> =
            std::iter::from_fn(|| self.frame_instruction(&mut rest.cursor, context))
                .flatten()
                .collect();
        items.extend(self.data(section, rest.cursor.offset()..rest.end));

        let size = usize::from(self.input.file.address_size);
        let is_aligned = (rest.end - rest.start).is_multiple_of(size);
        let padding = items
            .iter()
            .rev()
            .take_while(|item| is_aligned && *item == "nop")
            .take(size - 1)
            .count();
        items.truncate(items.len() - padding);
        out.put_some("instructions", items);
        out.put_if(!is_aligned, "padding", false);
        out
    }

    fn frame_instruction(
        &self,
        cursor: &mut Instructions<'_>,
        context: Context<'_>,
    ) -> Option<Vec<String>> {
        let (operations, &code) = (
            self.options.vocabulary.operations(Language::Frame),
            cursor.rest().first()?,
        );
        let Some(operation) = operations.get(Opcode::HighBits(code & 0xc0)) else {
            return Some(self.instruction(&cursor.next(operations).ok()?, context));
        };
        let operands = cursor
            .decode(operation, 1, &operation.operands[1..])
            .ok()?
            .operands;
        let operands: String = operands
            .iter()
            .map(|operand| format!(" {}", self.number(context.section, operand, false)))
            .collect();
        Some(vec![format!(
            "{} {}{operands}",
            operation.name,
            code & 0x3f
        )])
    }
}
