//! Reads the CIEs and FDEs that a model states.

use std::collections::HashMap;

use gimli::Encoding;
use opdwarf_vocabulary::Language;
use opdwarf_yaml::{Field, Span};

use super::{Interpreter, is_off, is_on, units};
use crate::assembly::Label;
use crate::dwarf::{FrameEntry, FrameKind};
use crate::model;

impl Interpreter<'_, '_, '_> {
    pub fn frames(&mut self, stated: &Field<Vec<model::Frame>>) -> Vec<FrameEntry> {
        let address_size = self.object.machine.address_size;
        let mut cies: HashMap<Label, Encoding> = HashMap::new();
        let (mut last_cie, mut entries) = (None, Vec::new());
        for frame in stated.items() {
            let span = frame
                .address
                .span()
                .or(frame.label.span())
                .or(frame.instructions.span())
                .or(stated.span())
                .unwrap_or_default();
            let label = self.label(&frame.label, "frame");
            let version = frame.version.get().map_or(4, |version| version.0 as u16);
            let mut encoding = Encoding {
                version,
                format: units::format(is_on(&frame.dwarf64)),
                address_size,
            };
            let kind = if frame.address.is_absent() {
                last_cie = Some(label);
                cies.insert(label, encoding);
                self.cie(frame, span)
            } else {
                self.fde(frame, last_cie, span)
            };
            if let FrameKind::Fde { cie, .. } = &kind
                && frame.dwarf64.is_absent()
            {
                encoding = cie
                    .label()
                    .and_then(|cie| cies.get(&cie).copied())
                    .unwrap_or(encoding);
            }
            entries.push(FrameEntry {
                label,
                encoding,
                header: self.header(&frame.header),
                kind,
                instructions: frame
                    .instructions
                    .get()
                    .map(|node| self.instructions(node, "instructions", Language::Frame))
                    .unwrap_or_default(),
                lacks_padding: is_off(&frame.padding),
            });
        }
        entries
    }

    fn cie(&mut self, frame: &model::Frame, span: Span) -> FrameKind {
        self.refuse(
            &[("cie", frame.cie.span()), ("size", frame.size.span())],
            "is for an FDE, which has an `address`",
        );
        if frame.return_address_register.is_absent() {
            self.mistake(span, "a CIE needs `return_address_register`");
        }
        FrameKind::Cie {
            augmentation: frame
                .augmentation
                .get()
                .map(|text| text.0.clone())
                .unwrap_or_default(),
            code_alignment_factor: self
                .optional_number(&frame.code_alignment_factor, "code_alignment_factor")
                .unwrap_or(1.into()),
            data_alignment_factor: self
                .optional_number(&frame.data_alignment_factor, "data_alignment_factor")
                .unwrap_or(1.into()),
            return_address_register: self
                .optional_register(&frame.return_address_register, "return_address_register")
                .unwrap_or_default(),
        }
    }

    fn fde(&mut self, frame: &model::Frame, last_cie: Option<Label>, span: Span) -> FrameKind {
        let of_cies = [
            ("version", frame.version.span()),
            ("augmentation", frame.augmentation.span()),
            ("code_alignment_factor", frame.code_alignment_factor.span()),
            ("data_alignment_factor", frame.data_alignment_factor.span()),
            (
                "return_address_register",
                frame.return_address_register.span(),
            ),
        ];
        self.refuse(&of_cies, "is for a CIE, which has no `address`");
        if frame.size.is_absent() || (frame.cie.is_absent() && last_cie.is_none()) {
            self.mistake(
                span,
                "an FDE needs a `size`, and a CIE before it or in `cie`",
            );
        }
        FrameKind::Fde {
            cie: self
                .optional_number(&frame.cie, "cie")
                .or(last_cie.map(Into::into))
                .unwrap_or_default(),
            address: self
                .optional_number(&frame.address, "address")
                .unwrap_or_default(),
            size: self
                .optional_number(&frame.size, "size")
                .unwrap_or_default(),
        }
    }
}
