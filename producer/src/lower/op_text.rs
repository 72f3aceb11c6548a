//! Writes the operations' text, in the format that `docs/program-model.md` gives.

use crate::assembly::{Fragment, Number, Object, Shape};
use crate::program::{Bundle, Program};

const SECTION: &str = ".debug_op_text";
const VERSION: u8 = 1;

/// One entry for each part that has any text, so that a linker can drop or move each alone.
pub fn write(program: &Program, object: &mut Object) {
    let address_size = object.machine.address_size;
    for code in program.units.iter().flat_map(|unit| &unit.code) {
        for part in &code.parts {
            let bundles = &code.bundles[part.bundles.clone()];
            if bundles.iter().all(|bundle| bundle.texts.is_empty()) {
                continue;
            }
            let out = &mut object.section(SECTION).contents;
            entry(
                out,
                (part.label.into(), address_size),
                bundles,
                code.has_views,
            );
        }
    }
}

/// The entry for the contiguous bundles at an address of this size.
pub fn entry(
    out: &mut Fragment,
    (address, address_size): (Number, u8),
    bundles: &[Bundle],
    has_views: bool,
) {
    out.comment("version").u8(VERSION);
    out.comment("address size").u8(address_size);
    out.comment("address")
        .number(address, Shape::Data(address_size), "an address");
    out.comment("bundles").uleb128(bundles.len());
    for bundle in bundles {
        let count = if has_views { 1 } else { bundle.ops.len() };
        out.comment("size").uleb128(bundle.size);
        out.comment("operations").u8(count as u8);
        for index in 0..count {
            let text = bundle.texts.get(index).and_then(Option::as_deref);
            out.string(text.unwrap_or_default().as_bytes());
        }
    }
}
