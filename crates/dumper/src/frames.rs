//! Writes `.debug_frame` as the model's `frames` (§6.4.1, §7.24).

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gimli::{Encoding, Format, SectionId};
use opdwarf_dwarf::Field;
use opdwarf_dwarf::tables::frames::{Cie, FrameEntry, FrameSection};
use opdwarf_dwarf::tables::operands::{Decoded, Instructions, Operand};
use opdwarf_vocabulary::{Kind, Language, Opcode, is_register_operand};
use opdwarf_yaml::write::{self as yaml, Mapping};

use crate::dumper::Dumper;
use crate::expressions::Context;
use crate::input::{Address, fits_in_model};
use crate::labels::with_size;

/// A CIE or an FDE that the model can state.
struct DecodedEntry {
    entry: FrameEntry,
    /// The model's keys for the header's fields.
    keys: Mapping,
    instructions: Range<usize>,
    /// For an FDE, the offset of its CIE and its first address.
    fde: Option<(usize, Address)>,
}

/// A header's field as an operand, so that its padding and its relocation can be written.
fn operand(kind: Kind, field: &Field) -> Operand {
    let value = match kind {
        Kind::Sleb128 => (field.value as i64).into(),
        _ => field.value.into(),
    };
    Operand {
        kind,
        place: field.place.clone(),
        value,
    }
}

impl Dumper<'_> {
    /// The items of `frames`. With `code`, only the FDEs that start there, and their CIEs.
    pub fn frames(&self, code: Option<&[(Address, u64)]>) -> Vec<Mapping> {
        let Some(section) = self.input.section(SectionId::DebugFrame, false) else {
            return Vec::new();
        };
        let mut entries = self.decode_frame_entries(section);
        self.decoded_up_to((
            section,
            entries.last().map_or(0, |last| last.entry.place.end),
        ));
        if let Some(code) = code {
            let is_wanted =
                |(_, address): &(usize, Address)| code.iter().any(|(start, _)| start == address);
            entries.retain(|decoded| decoded.fde.as_ref().is_none_or(is_wanted));
            let fdes = entries.iter().filter_map(|decoded| decoded.fde.as_ref());
            let used_cies: HashSet<usize> = fdes.map(|&(cie, _)| cie).collect();
            entries.retain(|decoded| {
                decoded.fde.is_some() || used_cies.contains(&decoded.entry.place.start)
            });
        }
        entries
            .into_iter()
            .map(|decoded| self.write_frame_entry(section, decoded))
            .collect()
    }

    /// The entries before the first that the model cannot state.
    fn decode_frame_entries(&self, section: usize) -> Vec<DecodedEntry> {
        let frames = FrameSection {
            id: SectionId::DebugFrame,
            bytes: self.input.slice(section),
            address: 0,
            address_size: self.input.file.address_size,
            has_isa_bit: false,
            extensions: None,
        };
        let (mut start, mut cies) = (0, HashMap::new());
        let next = || {
            let entry = frames.entry_at(start).ok()?;
            start = entry.place.end;
            let Some(cie_offset) = entry.cie_offset else {
                let cie = frames.cie(&entry).ok()?;
                let (keys, instructions) = (
                    cie_keys(
                        &frames,
                        &cie,
                        self.register_name(cie.return_address_register.value),
                    )?,
                    cie.instructions.clone(),
                );
                cies.insert(entry.place.start as u64, cie);
                return Some(DecodedEntry {
                    entry,
                    keys,
                    instructions,
                    fde: None,
                });
            };
            let cie = cies
                .get(&cie_offset)
                .filter(|cie| cie.format == entry.format)?;
            let fde = frames.fde(&entry, cie).ok()?;
            let address = self
                .input
                .address(section, &operand(Kind::Address, &fde.initial_location));
            Some(DecodedEntry {
                entry,
                keys: Mapping::default()
                    .with("size", yaml::number(yaml::hex(fde.address_range.value))),
                instructions: fde.instructions,
                fde: Some((cie_offset as usize, address)),
            })
        };
        std::iter::from_fn(next).collect()
    }

    fn write_frame_entry(&self, section: usize, decoded: DecodedEntry) -> Mapping {
        let FrameEntry { place, format, .. } = decoded.entry;
        let mut out = match decoded.fde {
            Some((cie, address)) => Mapping::default()
                .with("cie", self.label((section, cie), "cie"))
                .with("address", yaml::number(self.address(&address))),
            None => Mapping::default().with("label", self.label((section, place.start), "cie")),
        };
        out.0.extend(decoded.keys.0);
        let encoding = Encoding {
            format,
            ..self.input.default_encoding()
        };
        let context = Context::outside_units(section, encoding);
        let mut cursor = self.input.cursor(
            section,
            decoded.instructions,
            Encoding {
                version: 5,
                ..encoding
            },
        );
        let mut items: Vec<String> =
            std::iter::from_fn(|| self.frame_instruction(&mut cursor, context))
                .flatten()
                .collect();
        items.extend(self.data(section, cursor.offset()..place.end));

        let size = usize::from(self.input.file.address_size);
        let is_aligned = place.len().is_multiple_of(size);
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

    /// Writes one instruction by the vocabulary's table, which gives the model's names.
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
        let Decoded {
            operands, place, ..
        } = cursor.decode(operation, 1, &operation.operands[1..]).ok()?;
        if !operands.iter().all(fits_in_model) {
            return Some(self.data(context.section, place));
        }
        let operands: String = operands
            .iter()
            .map(|operand| format!(" {}", self.number(context.section, operand, false)))
            .collect();
        let first = u64::from(code & 0x3f);
        let register = self
            .register_name(first)
            .filter(|_| is_register_operand(operation.prefix, &operation.name, 0));
        let first = register.map_or(first.to_string(), str::to_owned);
        Some(vec![format!("{} {first}{operands}", operation.name)])
    }
}

/// The model's keys for a CIE's header. `None` if it has a field that the model has no key for.
fn cie_keys(
    frames: &FrameSection<'_>,
    cie: &Cie<'_>,
    return_register: Option<&str>,
) -> Option<Mapping> {
    if !cie.augmentation.is_empty()
        || cie.address_size != frames.address_size
        || cie.segment_selector_size != 0
    {
        return None;
    }
    let mut keys = Mapping::default();
    keys.put("version", u64::from(cie.version));
    keys.put_if(cie.format == Format::Dwarf64, "dwarf64", true);
    let register_kind = if cie.version == 1 {
        Kind::Unsigned(1)
    } else {
        Kind::Uleb128
    };
    for (key, kind, field) in [
        (
            "code_alignment_factor",
            Kind::Uleb128,
            &cie.code_alignment_factor,
        ),
        (
            "data_alignment_factor",
            Kind::Sleb128,
            &cie.data_alignment_factor,
        ),
        (
            "return_address_register",
            register_kind,
            &cie.return_address_register,
        ),
    ] {
        let operand = operand(kind, field);
        if !fits_in_model(&operand) {
            return None;
        }
        let name = return_register
            .filter(|_| key == "return_address_register" && operand.padded_size().is_none());
        let number = || yaml::number(with_size(operand.value.to_string(), &operand));
        keys.put(key, name.map_or_else(number, Into::into));
    }
    Some(keys)
}
