//! Checks one function's code: its parts, and what refers to bundles and operations in them.

use opdwarf_yaml::{Field, Name, Span};

use super::Resolver;
use super::bundles::IA64_BUNDLE_SIZE;
use super::placement::Placed;
use super::scopes::Ids;
use crate::model;
use crate::program::{Code, CodePoint, CodePoints, EntryPoint, Part};

impl Resolver<'_, '_, '_> {
    /// `declarer` is the function whose variables its blocks may be instances of.
    pub(super) fn code(
        &mut self,
        id: usize,
        declarer: usize,
        stated: &model::Function,
    ) -> (Option<Code>, CodePoints) {
        let mut points = CodePoints::new();
        let ids = Ids::index(stated, self.literal.decoder.mistakes);
        let mut code = Code {
            function: id,
            parts: Vec::new(),
            bundles: Vec::with_capacity(stated.bundles.items().len()),
            scopes: Vec::new(),
            calls: Vec::new(),
            entry: None,
            entry_points: Vec::new(),
            frame_base: stated.frame_base.get().and_then(|node| {
                self.literal
                    .attribute(gimli::DW_AT_frame_base, "frame_base", node)
            }),
            has_views: false,
            most_views: 1,
            frames: Vec::new(),
        };
        let others = stated
            .parts
            .items()
            .iter()
            .map(|part| (&part.address, &part.bundles, &part.cfi));
        let parts = [(&stated.address, &stated.bundles, &stated.cfi)]
            .into_iter()
            .chain(others);
        for ((name, label), (address, bundles, cfi)) in
            std::mem::take(&mut self.functions.parts[id])
                .into_iter()
                .zip(parts)
        {
            let first = code.bundles.len();
            if let Some(span) = bundles.span()
                && bundles.items().is_empty()
                && !code.parts.is_empty()
            {
                self.mistake(span, "`bundles` is empty");
            }
            let address_value = address.get().map_or(0, |address| address.0);
            code.parts.push(Part {
                name,
                label,
                address: address_value,
                size: 0,
                bundles: first..first,
                bytes: Vec::new(),
            });
            bundles
                .items()
                .iter()
                .for_each(|bundle| self.bundle(bundle, &ids, &mut code, &mut points));
            if let Some(span) = address.span() {
                self.place_part(&code, span);
            }
            let frame = self.frame_entry(&code, cfi, bundles.items(), &stated.cie);
            code.frames.extend(frame);
        }
        code.calls.sort_by_key(|(owner, _)| *owner);
        code.scopes = self.scopes(stated, &ids, declarer, &code, &points);
        code.entry = self.find_code_point(&stated.entry, &points);
        let entry_point = |point: &model::EntryPoint| {
            let (place, overlay) = (
                self.find_code_point(&point.entry, &points),
                self.literal.overlay(&point.die),
            );
            Some(EntryPoint {
                name: point.name.get()?.0.clone(),
                place: place?,
                decl: point.decl.get().cloned(),
                overlay,
            })
        };
        code.entry_points = stated
            .entry_points
            .items()
            .iter()
            .filter_map(entry_point)
            .collect();
        ((!code.parts.is_empty()).then_some(code), points)
    }

    fn place_part(&mut self, code: &Code, span: Span) {
        let Some(&Part {
            ref name,
            address,
            size,
            ..
        }) = code.parts.last()
        else {
            return;
        };
        // The two highest addresses mean discarded code, and a range's end must fit too.
        let bits = 8 * self.literal.object.machine.address_size;
        let highest = (u64::MAX >> (64 - bits)) - 2;
        if address.checked_add(size).is_none_or(|end| end > highest) {
            self.mistake(
                span,
                format!("`{name}` would end past {highest:#x}, the limit for {bits}-bit addresses"),
            );
            return;
        }
        if self.limits.slot_in_address && !address.is_multiple_of(IA64_BUNDLE_SIZE) {
            self.mistake(span, "this address is not a multiple of 16")
                .help(super::bundles::IA64_HELP);
        }
        if size > 0 {
            self.placed.push(Placed {
                name: name.clone(),
                address,
                size,
                span,
            });
        }
    }

    pub(super) fn find_code_point(
        &mut self,
        field: &Field<Name>,
        points: &CodePoints,
    ) -> Option<CodePoint> {
        let (Name(id), span) = field.spanned()?;
        let found = points.get(id).map(|&place| CodePoint { span, ..place });
        if found.is_none() {
            let help = || "give a bundle or an operation of this function that `id`".to_owned();
            self.literal.decoder.mistakes.unknown(
                span,
                "bundle or operation",
                id,
                points.keys().map(|id| &**id),
                help,
            );
        }
        found
    }
}
