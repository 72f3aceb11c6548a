//! `.debug_frame` (§6.4.1, §7.24).

use gimli::SectionId;

use super::header::Fields;
use super::{Context, Encoder};
use crate::assembly::{Number, Shape};
use crate::dwarf::{FrameEntry, FrameKind};

impl Encoder<'_> {
    pub(super) fn frame_entry(&mut self, entry: &FrameEntry) {
        let gimli::Encoding {
            version,
            address_size,
            format,
        } = entry.encoding;
        let context = Context::outside_units(gimli::Encoding {
            version: 5,
            ..entry.encoding
        });
        let mut out = self.object.fragment();
        out.label(entry.label);
        let mut fields = Fields::new(&entry.header, out, Some("length"), format, self.object);
        match &entry.kind {
            FrameKind::Cie {
                augmentation,
                code_alignment_factor,
                data_alignment_factor,
                return_address_register,
            } => {
                fields.write(
                    "CIE_id",
                    Number::new(*context.offset().range().end()),
                    context.offset(),
                );
                fields.byte("version", version);
                fields.out.comment("augmentation").string(augmentation);
                if version >= 4 {
                    fields.address_sizes(address_size);
                }
                fields.write(
                    "code_alignment_factor",
                    *code_alignment_factor,
                    Shape::Uleb128,
                );
                fields.write(
                    "data_alignment_factor",
                    *data_alignment_factor,
                    Shape::Sleb128,
                );
                let shape = if version == 1 {
                    Shape::Unsigned(1)
                } else {
                    Shape::Uleb128
                };
                fields.write("return_address_register", *return_address_register, shape);
            }
            FrameKind::Fde { cie, address, size } => {
                fields.write("CIE_pointer", *cie, context.offset());
                fields.write("initial_location", *address, context.address());
                fields.write("address_range", *size, context.address());
            }
        }
        self.instructions(&mut fields.out, &entry.instructions, &context);
        let size = fields.out.known_size().unwrap_or(0);
        let padding = size.next_multiple_of(address_size.into()) - size;
        if padding > 0 && !entry.lacks_padding {
            fields
                .out
                .comment("DW_CFA_nop, as padding")
                .write(&vec![0; padding]);
        }
        let out = fields.finish(self.mistakes);
        self.add_to(SectionId::DebugFrame.name(), out);
    }
}
