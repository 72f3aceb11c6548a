//! Checks a program's types, and makes their DIEs (DWARF 5 chapter 5).

use std::collections::HashMap;

use gimli::constants::*;
use opdwarf_vocabulary::Language;
use opdwarf_yaml::{Field, Name, Node, Span, Value as Yaml};

use super::Resolver;
use super::sizes::{self, Measures};
use crate::assembly::Label;
use crate::dwarf::{Attribute, Instruction, Operand, Value};
use crate::literal::Interpreter;
use crate::model;
use crate::program::{PlainDie, declaration};

/// The types of all units, in one list.
pub struct Types {
    labels: Vec<Label>,
    sized: Vec<Measures>,
    /// Where each unit's types start.
    starts: Vec<usize>,
}

/// The keys that say what kind of type it is.
fn kinds(stated: &model::Type) -> [(DwTag, &'static str, Option<Span>, bool); 8] {
    let named = |tag: DwTag, key: &'static str, field: &Field<Name>| {
        (tag, key, field.span(), field.is_absent())
    };
    [
        named(DW_TAG_base_type, "base", &stated.base),
        named(DW_TAG_pointer_type, "pointer", &stated.pointer),
        named(DW_TAG_const_type, "const", &stated.r#const),
        named(DW_TAG_volatile_type, "volatile", &stated.volatile),
        named(DW_TAG_typedef, "typedef", &stated.typedef),
        (
            DW_TAG_structure_type,
            "struct",
            stated.r#struct.span(),
            stated.r#struct.is_absent(),
        ),
        (
            DW_TAG_union_type,
            "union",
            stated.union.span(),
            stated.union.is_absent(),
        ),
        named(DW_TAG_array_type, "array", &stated.array),
    ]
}

impl Types {
    pub fn declare(units: &[model::Unit], literal: &mut Interpreter<'_, '_, '_>) -> Self {
        let (mut labels, mut starts, mut all) = (Vec::new(), Vec::new(), Vec::new());
        for (unit, stated) in units.iter().enumerate() {
            starts.push(labels.len());
            for r#type in stated.types.items() {
                let id = r#type.id.spanned().or(r#type.name.spanned());
                let label = literal
                    .object
                    .named_label(id.map_or("type".into(), |(id, _)| id.0.clone()));
                match id {
                    Some((Name(id), span))
                        if &**id == "void" || !literal.names.types.insert(id, unit, label) =>
                    {
                        literal
                            .mistake(span, format!("this unit already has a type `{id}`"))
                            .help("give this one another `id`");
                    }
                    None if r#type.id.is_absent() && r#type.name.is_absent() => {
                        let span = kinds(r#type)
                            .iter()
                            .find_map(|kind| kind.2)
                            .or(stated.types.span());
                        literal
                            .mistake(span.unwrap_or_default(), "a type needs a `name` or an `id`");
                    }
                    _ => {}
                }
                labels.push(label);
                all.push((unit, r#type));
            }
        }
        let indexes: HashMap<Label, usize> = labels.iter().copied().zip(0..).collect();
        let find = |unit: usize, field: &Field<Name>| {
            indexes
                .get(&literal.names.types.get(&field.get()?.0, Some(unit))?)
                .copied()
        };
        let elements = |stated: &model::Type| {
            counts(&stated.count)
                .iter()
                .map(|node| literal.decoder.integer(node).unwrap_or(0) as u64)
                .fold(1, u64::saturating_mul)
        };
        let shapes: Vec<_> = all
            .iter()
            .map(|&(unit, stated)| {
                sizes::Shape::of(stated, elements(stated), |field| find(unit, field))
            })
            .collect();
        let sized = sizes::lay_out(&shapes, literal.object.machine.address_size, |index| {
            let stated = all[index].1;
            let span = stated.id.span().or(stated.name.span()).unwrap_or_default();
            literal
                .mistake(span, "this type contains itself")
                .help("only a pointer can lead back to it");
        });
        Self {
            labels,
            sized,
            starts,
        }
    }
}

fn counts(field: &Field<Node>) -> &[Node] {
    match field.get() {
        Some(Node {
            value: Yaml::List(items),
            ..
        }) => items,
        Some(node) => std::slice::from_ref(node),
        None => &[],
    }
}

impl Resolver<'_, '_, '_> {
    /// The label of the named type. None for `void`, and for an unknown name, which is reported.
    pub(super) fn find_type(&mut self, field: &Field<Name>) -> Option<Label> {
        let ((name, span), literal) = (
            field.spanned().filter(|(name, _)| &*name.0 != "void")?,
            &mut self.literal,
        );
        literal.names.types.find(
            (&name.0, span),
            literal.unit,
            "type",
            literal.decoder.mistakes,
        )
    }

    pub(super) fn types(
        &mut self,
        stated: &[model::Type],
        unit: usize,
        types: &Types,
    ) -> Vec<PlainDie> {
        let all = stated.iter().zip(types.starts[unit]..);
        all.filter_map(|(stated, index)| {
            self.r#type(stated, types.labels[index], &types.sized[index])
        })
        .collect()
    }

    fn kind(&mut self, stated: &model::Type) -> Option<DwTag> {
        let given: Vec<_> = kinds(stated)
            .into_iter()
            .filter(|&(.., is_absent)| !is_absent)
            .collect();
        let Some(&(tag, key, span, _)) = given.first() else {
            let keys = kinds(stated).map(|(_, key, ..)| key).join("`, `");
            return self
                .mistake(
                    stated.name.span().or(stated.id.span())?,
                    format!("a type needs one of the keys `{keys}`"),
                )
                .none();
        };
        let others: Vec<_> = given[1..]
            .iter()
            .map(|&(_, key, span, _)| (key, span))
            .collect();
        let is_sized = !matches!(
            tag,
            DW_TAG_const_type | DW_TAG_volatile_type | DW_TAG_typedef
        );
        let mut unused = Vec::new();
        if tag != DW_TAG_array_type {
            unused.push(("count", stated.count.span()));
        }
        if !is_sized {
            unused.push(("size", stated.size.span()));
        }
        self.literal.refuse(
            &[&others[..], &unused].concat(),
            &format!("cannot stand beside `{key}`"),
        );
        if let Some(span) = span
            && tag == DW_TAG_base_type
            && stated.size.is_absent()
        {
            self.mistake(span, "a base type needs a `size`");
        }
        Some(tag)
    }

    fn r#type(&mut self, stated: &model::Type, label: Label, sized: &Measures) -> Option<PlainDie> {
        let tag = self.kind(stated)?;
        let mut attributes = declaration(stated.name.get().map(|name| &*name.0), stated.decl.get());
        if let Some(span) = stated.r#struct.span().or(stated.union.span())
            && sized.size == u64::MAX
            && stated.size.is_absent()
        {
            self.mistake(span, "this type's size does not fit in 64 bits");
        }
        if let Some((name, span)) = stated.base.spanned() {
            let encoding = self.literal.vocabulary.values(DW_AT_encoding.0)?.find(
                &name.0,
                span,
                self.literal.decoder.mistakes,
            );
            attributes
                .extend(encoding.map(|encoding| Attribute::constant(DW_AT_encoding, encoding)));
        }
        if matches!(
            tag,
            DW_TAG_pointer_type | DW_TAG_structure_type | DW_TAG_union_type
        ) || !stated.size.is_absent()
        {
            attributes.push(Attribute::constant(DW_AT_byte_size, sized.size));
        }
        for field in [
            &stated.pointer,
            &stated.r#const,
            &stated.volatile,
            &stated.typedef,
            &stated.array,
        ] {
            attributes.extend(
                self.find_type(field)
                    .map(|target| Attribute::reference(DW_AT_type, target)),
            );
        }
        let members = stated
            .r#struct
            .items()
            .iter()
            .chain(stated.union.items())
            .zip(&sized.offsets);
        let mut children: Vec<PlainDie> = members
            .map(|(member, &offset)| self.member(member, offset))
            .collect();
        if tag == DW_TAG_array_type {
            // Each dimension is a subrange (§5.13). An array without `count` gets one with no bound.
            let counts = counts(&stated.count)
                .iter()
                .map(Some)
                .chain(stated.count.is_absent().then_some(None));
            children.extend(counts.map(|node| PlainDie {
                label: None,
                tag: DW_TAG_subrange_type,
                attributes: self.count(node),
                children: Vec::new(),
                overlay: None,
            }));
        }
        Some(PlainDie {
            label: Some(label),
            tag,
            attributes,
            children,
            overlay: self.literal.overlay(&stated.die),
        })
    }

    fn count(&mut self, node: Option<&Node>) -> Vec<Attribute> {
        let decoder = &mut *self.literal.decoder;
        let count = node.and_then(|node| {
            decoder
                .integer(node)
                .filter(|&count| count >= 0)
                .or_else(|| decoder.expected(node, "count", "a number of elements"))
        });
        let attribute = |count: i128| match self.version {
            2 => Attribute::constant(DW_AT_upper_bound, crate::assembly::Number::new(count - 1)),
            _ => Attribute::constant(DW_AT_count, count as u64),
        };
        count.map(attribute).into_iter().collect()
    }

    /// The DIE of a data member (§5.7.6).
    fn member(&mut self, member: &model::Member, offset: u64) -> PlainDie {
        let mut attributes = declaration(member.name.get().map(|name| &*name.0), None);
        attributes.extend(
            self.find_type(&member.r#type)
                .map(|target| Attribute::reference(DW_AT_type, target)),
        );
        let add = || {
            Instruction::derived(
                self.literal.vocabulary,
                Language::Expression,
                "plus_uconst",
                [Operand::Number(offset.into())],
            )
        };
        // DWARF 2 allows only an expression here.
        let location = if self.version == 2 {
            Value::Expression(vec![add()])
        } else {
            Value::Constant(offset.into())
        };
        attributes.push(Attribute::new(DW_AT_data_member_location, location));
        PlainDie {
            label: None,
            tag: DW_TAG_member,
            attributes,
            children: Vec::new(),
            overlay: self.literal.overlay(&member.die),
        }
    }
}
