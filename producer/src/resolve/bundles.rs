//! Checks a bundle and its operations.

use opdwarf_yaml::{Field, Name};

use super::Resolver;
use super::scopes::Ids;
use crate::assembly::Number;
use crate::dwarf::RowFlags;
use crate::literal::is_on;
use crate::model;
use crate::options::Encoding;
use crate::program::{Bundle, Code, CodePoint, CodePoints, Op};

pub const IA64_BUNDLE_SIZE: u64 = 16;
pub const IA64_HELP: &str =
    "without op_index, readers take an IA-64 address's low four bits as the slot";
/// The most views before an instruction. With the instruction's own view that makes 255, the most slots of a bundle.
const MAX_EARLIER_VIEWS: usize = 254;

impl Resolver<'_, '_, '_> {
    /// Checks a bundle, and adds it to the last part of `code`.
    pub(super) fn bundle(
        &mut self,
        stated: &model::Bundle,
        ids: &Ids<'_>,
        code: &mut Code,
        points: &mut CodePoints,
    ) {
        let (index, part) = (code.bundles.len(), code.parts.len() - 1);
        let loses_slots = self.target.encoding == Encoding::Legacy && self.target.max_ops > 1;
        self.check_ops(stated);
        self.add_code_point(&stated.id, index, None, points);
        let mut ops = Vec::with_capacity(stated.ops.items().len());
        for op in stated.ops.items() {
            let views = self.views(op);
            code.has_views |= !views.is_empty();
            for view in views.iter().chain([op]) {
                self.add_code_point(
                    &view.id,
                    index,
                    (!loses_slots).then_some(ops.len().min(255) as u8),
                    points,
                );
                ops.extend(self.op(view, ids));
            }
        }

        code.most_views = code.most_views.max(ops.len().min(255) as u8);

        let bytes = self.bytes(stated);
        let text = |op: &model::Op| op.text.get().map(|text| text.0.clone());
        let has_text = stated.ops.items().iter().any(|op| !op.text.is_absent());
        let texts = if has_text {
            stated.ops.items().iter().map(text).collect()
        } else {
            Box::default()
        };
        let (offset, size) = (
            code.parts[part].size,
            self.bundle_size(stated, bytes.len() as u64),
        );
        let end = Number::from(code.parts[part].label).add((offset + size).into());
        let skipped = ops.len().saturating_sub(stated.ops.items().len());
        for (op, resolved) in stated.ops.items().iter().zip(&ops[skipped..]) {
            // In the legacy encoding the whole bundle is its first operation's.
            let owner = if loses_slots {
                ops[0].owner
            } else {
                resolved.owner
            };
            code.calls
                .extend(op.call.get().map(|call| (owner, self.call_site(call, end))));
        }
        let last = &mut code.parts[part];
        last.bytes
            .extend((!bytes.is_empty()).then_some((offset, bytes)));
        (last.size, last.bundles.end) = (offset + size, index + 1);
        code.bundles.push(Bundle {
            part,
            offset,
            size,
            ops,
            texts,
        });
    }

    fn bytes(&mut self, bundle: &model::Bundle) -> Vec<u8> {
        let of_ops = bundle.ops.items().iter().map(|op| &op.bytes);
        if !bundle.bytes.is_absent() {
            let keys: Vec<_> = of_ops
                .clone()
                .map(|bytes| ("bytes", bytes.span()))
                .collect();
            self.literal.refuse(
                &keys,
                "cannot stand in an operation whose bundle has `bytes`",
            );
        }
        let given = of_ops.chain([&bundle.bytes]).filter_map(Field::get);
        given.flat_map(|bytes| &bytes.0).copied().collect()
    }

    fn check_ops(&mut self, bundle: &model::Bundle) {
        let Some((ops, span)) = bundle.ops.spanned() else {
            return;
        };
        if ops.is_empty() {
            self.mistake(span, "`ops` is empty")
                .help("a bundle needs an operation; give line 0 to one that has no source");
        }
        if let Some(max_ops) = self.limits.max_ops
            && let Some(extra) = ops.get(max_ops as usize)
        {
            let message = format!(
                "this bundle has {} operations, but `max_ops` is {max_ops}",
                ops.len()
            );
            self.mistake(extra.at.span().unwrap_or(span), message);
        }
    }

    fn views<'o>(&mut self, op: &'o model::Op) -> &'o [model::Op] {
        let Some((views, span)) = op.views.spanned() else {
            return &[];
        };
        if self.limits.max_ops > Some(1) {
            self.mistake(span, "`views` needs a target whose `max_ops` is 1");
        } else if views.len() > MAX_EARLIER_VIEWS {
            self.mistake(
                span,
                format!(
                    "an operation has more than the limit of {MAX_EARLIER_VIEWS} views before it"
                ),
            );
        }
        for view in views {
            let keys = [
                ("views", view.views.span()),
                ("bytes", view.bytes.span()),
                ("text", view.text.span()),
                ("call", view.call.span()),
            ];
            self.literal
                .refuse(&keys, "is for the operation, and not for a view before it");
        }
        views
    }

    fn op(&mut self, op: &model::Op, ids: &Ids<'_>) -> Option<Op> {
        let owner = ids.find(&op.r#in, self.literal.decoder.mistakes);
        let word = |field: &Field<model::Word>| field.get().map_or(0, |word| word.0 as u32);
        let flags = RowFlags {
            is_stmt: op.is_stmt.copied(),
            basic_block: is_on(&op.basic_block),
            prologue_end: is_on(&op.prologue_end),
            epilogue_begin: is_on(&op.epilogue_begin),
            isa: word(&op.isa),
            discriminator: word(&op.discriminator),
        };
        Some(Op {
            at: op.at.get()?.clone(),
            owner,
            flags,
        })
    }

    fn add_code_point(
        &mut self,
        id: &Field<Name>,
        bundle: usize,
        slot: Option<u8>,
        points: &mut CodePoints,
    ) {
        if let Some((Name(id), span)) = id.spanned()
            && points
                .insert(id.clone(), CodePoint { bundle, slot, span })
                .is_some()
        {
            self.mistake(
                span,
                format!("this function already has a bundle or operation with the id `{id}`"),
            );
        }
    }

    fn bundle_size(&mut self, bundle: &model::Bundle, bytes: u64) -> u64 {
        let unit = self.limits.min_inst_length.unwrap_or(1);
        let size = bundle
            .size
            .get()
            .map_or(bytes.max(1).next_multiple_of(unit), |size| size.0);
        let span = bundle.size.span().or(bundle.ops.span()).unwrap_or_default();
        if !size.is_multiple_of(unit) {
            self.mistake(
                span,
                format!("the size {size} is not a multiple of `min_inst_length`, which is {unit}"),
            );
        } else if bytes > size {
            self.mistake(
                span,
                format!("this bundle's code has {bytes} bytes, but its size is {size}"),
            );
        } else if self.limits.slot_in_address
            && self.limits.min_inst_length.is_some()
            && !size.is_multiple_of(IA64_BUNDLE_SIZE)
        {
            self.mistake(
                span,
                format!("this bundle's size, {size}, is not a multiple of 16"),
            )
            .help(IA64_HELP);
        }
        size
    }
}
