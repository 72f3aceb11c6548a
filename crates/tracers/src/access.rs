//! Follows `a->b.c[1]` through the types, to the offsets that a tracer must add. On the way it notes
//! each step that a tracer refuses or gets wrong, whatever the variable's location.

use gimli::constants::*;
use opdwarf_dwarf::meaning::types::{DataMember, Type, TypeKind};
use opdwarf_dwarf::meaning::{Die, MAX_LINKS, Units};

use crate::Tracer::{self, Bpftrace, Perf, Systemtap};
use crate::attributes::has;
use crate::spec::{PathStep, VariablePath};
use crate::types::{hidden_qualifier, is_reference, number, own_member, stated_size, tag};
use crate::verdict::{Outcome, Verdict};

/// A variable and a path of members and indexes from it, resolved to offsets.
#[derive(Clone)]
pub struct MemberAccess<'u, 'a> {
    /// The offset in the variable, then that after each pointer that is followed.
    pub offsets: Vec<i64>,
    /// The type of the value at the end of the path.
    pub ty: Type<'u, 'a>,
    pub bits: Option<KernelBitField>,
    pub path: VariablePath,
    /// What the path does to each tracer, in the order of its steps. bpftrace's faults apply only where
    /// it takes its types from DWARF.
    faults: Vec<(Tracer, Verdict)>,
    /// The bit field that perf names, where that is not `bits`.
    pub perf_bits: Option<KernelBitField>,
    /// Whether perf adds other offsets than `offsets`.
    pub perf_has_other_offsets: bool,
}

/// A bit field as the kernel takes it, counted from the least significant bit of its container.
#[derive(Clone, Copy, PartialEq)]
pub struct KernelBitField {
    pub size: u64,
    pub offset: u64,
    pub container: u64,
}

/// What `MemberAccess::follow` needs of the file.
pub struct TypeLookup<'t, 'u, 'a> {
    pub units: &'u Units<'a>,
    /// The definition of a type that its unit only declares.
    pub complete: &'t dyn Fn(Die<'_, 'a>) -> Option<Type<'u, 'a>>,
    pub is_little_endian: bool,
}

impl<'u, 'a> MemberAccess<'u, 'a> {
    /// The variable itself, with no regard to its type.
    pub fn whole(ty: Type<'u, 'a>, name: String) -> Self {
        Self {
            offsets: vec![0],
            ty,
            bits: None,
            path: VariablePath::of(name),
            faults: Vec::new(),
            perf_bits: None,
            perf_has_other_offsets: false,
        }
    }

    /// Follows a path from a variable of type `ty`. The error says why the path does not fit that type.
    pub fn follow(
        types: &TypeLookup<'_, 'u, 'a>,
        ty: Type<'u, 'a>,
        path: &VariablePath,
    ) -> Result<Self, String> {
        let mut access = Self {
            path: path.clone(),
            ..Self::whole(ty, String::new())
        };
        for (index, step) in path.steps.iter().enumerate() {
            let (before, ty) = (path.text(index), access.ty);
            let is_element = index > 0 && matches!(path.steps[index - 1], PathStep::Index(_));
            let stepped = access.step(types, step, &before, is_element);
            stepped.map_err(|why| format!("`{before}`, of type `{}`, {why}", ty.name()))?;
        }
        access.check_result(types);
        if access.is_string() {
            access.point_at_text(types)?;
        }
        Ok(access)
    }

    /// The verdict that the path alone earns from a tracer. An error comes before any value, so a
    /// refusal wins.
    pub fn fault(&self, tracer: Tracer) -> Option<&Verdict> {
        let mut own = (self.faults.iter())
            .filter(|(of, _)| *of == tracer)
            .map(|(_, verdict)| verdict);
        let refusal = own
            .clone()
            .find(|verdict| verdict.outcome == Outcome::Refused);
        refusal.or_else(|| own.next())
    }

    pub fn is_string(&self) -> bool {
        matches!(self.path.cast.as_deref(), Some("string" | "ustring"))
    }

    fn refuse(&mut self, tracer: Tracer, why: impl Into<String>) {
        self.faults.push((tracer, Verdict::refused(why)));
    }

    fn misread(&mut self, tracer: Tracer, why: impl Into<String>) {
        self.faults.push((tracer, Verdict::wrong(why)));
    }

    /// `before` is the path so far, and `is_element` says that it ends in an index.
    fn step(
        &mut self,
        types: &TypeLookup<'_, 'u, 'a>,
        step: &PathStep,
        before: &str,
        is_element: bool,
    ) -> Result<(), String> {
        self.check_qualifiers(types);
        if is_reference(self.ty) {
            self.refuse(Perf, "perf does not follow a C++ reference");
            self.refuse(Bpftrace, "bpftrace does not follow a C++ reference");
            self.dereference(types);
        }
        let name = match (step, self.ty.kind()) {
            (PathStep::Index(index), TypeKind::Pointer | TypeKind::Array) => {
                return self.index(types, *index);
            }
            (PathStep::Index(_), _) => return Err("is no pointer or array".to_owned()),
            (PathStep::Dot(name), TypeKind::Pointer) => {
                return Err(format!("is a pointer, so write `{before}->{name}`"));
            }
            (PathStep::Arrow(name), TypeKind::Pointer) => {
                self.dereference(types);
                // SystemTap's `->` follows any number of pointers.
                for _ in 0..MAX_LINKS {
                    if self.ty.kind() != TypeKind::Pointer {
                        break;
                    }
                    self.refuse(
                        Perf,
                        "perf's `->` follows one pointer; write `[0]` for each other",
                    );
                    self.refuse(Bpftrace, "bpftrace's `->` follows one pointer");
                    self.dereference(types);
                }
                name
            }
            (PathStep::Arrow(name), _) => {
                if !self.path.is_systemtap && !is_element {
                    self.refuse(
                        Perf,
                        format!("`{before}` is no pointer, so write `{before}.{name}`"),
                    );
                }
                name
            }
            (PathStep::Dot(name), _) => name,
        };
        self.member(types, name)
    }

    fn dereference(&mut self, types: &TypeLookup<'_, 'u, 'a>) {
        self.offsets.push(0);
        self.ty = self.ty.pointee().unwrap_or(self.ty);
        self.check_qualifiers(types);
    }

    fn check_qualifiers(&mut self, types: &TypeLookup<'_, 'u, 'a>) {
        if let Some(tag) = hidden_qualifier(types.units, self.ty) {
            self.refuse(Perf, format!("perf does not look through a {tag}"));
            self.refuse(
                Systemtap,
                format!("SystemTap does not look through a {tag}"),
            );
        }
    }

    /// What the type at the end of the path does to each tracer.
    fn check_result(&mut self, types: &TypeLookup<'_, 'u, 'a>) {
        let (ty, text) = (self.ty, self.path.text(self.path.steps.len()));
        let has_sized_cast = self.path.cast.as_ref().is_some_and(|cast| cast.len() > 1);
        if !ty.is_known() {
            let verdict = Verdict::unknown("its type is missing or cannot be read");
            self.faults
                .extend([Perf, Systemtap].map(|tracer| (tracer, verdict.clone())));
            return;
        }
        let word = ty.die().map_or(0, |die| die.unit.address_size().into());
        let is_narrow = ty.kind() != TypeKind::Array && ty.size().is_some_and(|size| size < word);
        if self.bits.is_some() && has_sized_cast {
            self.misread(
                Perf,
                "with that type, perf reads the whole word that holds the bit field",
            );
        } else if is_narrow && !has_sized_cast && stated_size(types.units, ty).is_none() {
            self.misread(
                Perf,
                "perf finds no size for its type, so it reads a whole word",
            );
        }
        if is_reference(ty) {
            self.refuse(Bpftrace, "bpftrace has no type for a C++ reference");
        }
        match (hidden_qualifier(types.units, ty), ty.kind()) {
            (Some(tag), _) => self.refuse(
                Systemtap,
                format!("SystemTap does not look through a {tag}"),
            ),
            (_, TypeKind::Struct | TypeKind::Union) if !self.path.is_pretty => self.refuse(
                Systemtap,
                format!(
                    "SystemTap reads no whole structure; name a member, or write `${}$`",
                    text.replace('.', "->")
                ),
            ),
            (_, TypeKind::Base(_) | TypeKind::Enum) if ty.size() > Some(8) => {
                self.refuse(Systemtap, "SystemTap reads no value of more than 64 bits");
            }
            (_, TypeKind::Other | TypeKind::Function | TypeKind::Void) => {
                self.refuse(
                    Systemtap,
                    format!("SystemTap reads no value of the type `{}`", ty.name()),
                );
            }
            _ => {}
        }
    }

    fn point_at_text(&mut self, types: &TypeLookup<'_, 'u, 'a>) -> Result<(), String> {
        let (ty, text) = (self.ty, self.path.text(self.path.steps.len()));
        let Some(element) = ty.pointee().or_else(|| ty.element()) else {
            return Err(format!("`{text}`, of type `{}`, is no string", ty.name()));
        };
        if ty.kind() == TypeKind::Pointer {
            self.offsets.push(0);
        }
        let is_plain = !is_reference(ty) && hidden_qualifier(types.units, ty).is_none();
        if !is_plain || !matches!(&*element.peeled().name(), "char" | "unsigned char") {
            self.refuse(
                Perf,
                "perf reads a string only from `char` or `unsigned char`",
            );
        }
        Ok(())
    }

    fn advance(&mut self, bytes: i64) {
        let last = self.offsets.len() - 1;
        self.offsets[last] = self.offsets[last].wrapping_add(bytes);
    }

    fn index(&mut self, types: &TypeLookup<'_, 'u, 'a>, index: i64) -> Result<(), String> {
        let element = self.ty.pointee().or_else(|| self.ty.element());
        let sized = element.and_then(|element| Some((element, element.size()?)));
        let (element, size) = sized.ok_or("has elements of no known size")?;
        if self.ty.kind() == TypeKind::Pointer {
            self.offsets.push(0);
        }
        // Both tracers index the type's DIE, and so take all its dimensions for one.
        if element.die().map(Die::key) == self.ty.peeled().die().map(Die::key) {
            self.refuse(Perf, "perf knows only arrays of one dimension");
            self.refuse(Systemtap, "SystemTap knows only arrays of one dimension");
        } else if index != 0 && stated_size(types.units, element) != Some(size) {
            let lack = format!("`{}` has no DW_AT_byte_size", element.name());
            self.misread(
                Perf,
                format!("{lack}, so perf takes each element to be -1 bytes long"),
            );
            self.perf_has_other_offsets = true;
            self.refuse(
                Systemtap,
                format!("{lack}, which SystemTap needs to index it"),
            );
        }
        self.advance(index.wrapping_mul(size as i64));
        self.ty = element;
        Ok(())
    }

    fn member(&mut self, types: &TypeLookup<'_, 'u, 'a>, name: &str) -> Result<(), String> {
        let mut ty = self.ty.peeled();
        if !matches!(ty.kind(), TypeKind::Struct | TypeKind::Union) {
            return Err("leads to no structure or union".to_owned());
        }
        if ty.is_declaration() {
            self.refuse(
                Perf,
                format!(
                    "this unit only declares `{}`, and perf looks no further",
                    ty.name()
                ),
            );
            ty = (ty.die().and_then(types.complete))
                .ok_or("leads to a type that has no one definition in the file")?;
        }
        let member = ty.member(name).ok_or(format!("has no member `{name}`"))?;
        let die = own_member(types.units, ty, name);
        if !matches!(tag(ty), Some(DW_TAG_structure_type | DW_TAG_union_type)) {
            self.refuse(
                Perf,
                "perf takes members of a `struct` or `union`, but not of a `class`",
            );
            self.refuse(Bpftrace, "bpftrace has no type for a `class`");
        } else if die.is_none() {
            self.refuse(Perf, "perf does not look for members in base classes");
            self.refuse(
                Bpftrace,
                "bpftrace does not look for members in base classes",
            );
        }
        let is_direct = die.and_then(Die::parent).map(Die::key) == ty.die().map(Die::key);
        if tag(self.ty) != Some(DW_TAG_structure_type) || !is_direct {
            let why = "bpftrace looks a structure up by its type's name, which can fail for a \
                typedef, a qualified type, a union or an anonymous member; a cast avoids that";
            self.faults.push((Bpftrace, Verdict::unknown(why)));
        }
        self.ty = member.ty;
        if member.bits.is_some() {
            return self.bit_field(&member, die, types.is_little_endian);
        }
        self.advance(member.offset as i64);
        Ok(())
    }

    fn bit_field(
        &mut self,
        member: &DataMember<'u, 'a>,
        die: Option<Die<'u, 'a>>,
        is_little_endian: bool,
    ) -> Result<(), String> {
        let (first, size) = (member.bits.as_ref()).map_or((0, 0), |bits| (bits.offset, bits.size));
        // The declared type's own unit, unless the structure is packed.
        let sizes = member.ty.size().into_iter().chain([8]);
        let mut sizes = sizes.filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8));
        let container = sizes.find(|bytes| size <= 8 * bytes - first % (8 * bytes));
        let container = 8 * container.ok_or("has it as a bit field that spans two words")?;
        let offset = if is_little_endian {
            first % container
        } else {
            container - first % container - size
        };
        self.advance((first / container * container / 8) as i64);
        let bits = KernelBitField {
            size,
            offset,
            container,
        };
        self.bits = Some(bits);
        if member.ty.size() != Some(container / 8) {
            self.misread(
                Systemtap,
                "the bit field lies in two units of its type, and SystemTap reads one",
            );
        } else if !is_little_endian
            && die.is_some_and(|die| has(die, DW_AT_data_bit_offset))
            && offset != first % container
        {
            self.misread(Systemtap, "SystemTap counts DW_AT_data_bit_offset from the lowest bit, even on a big-endian machine");
        }
        if self.path.cast.as_ref().is_some_and(|cast| cast.len() > 1)
            && die.is_some_and(|die| has(die, DW_AT_data_member_location))
        {
            return Ok(());
        }
        match die.and_then(|die| number(die, DW_AT_bit_offset)) {
            None => self.refuse(
                Perf,
                "perf knows bit fields only by DW_AT_bit_offset, which DWARF 5 has dropped",
            ),
            Some(stated) if stated == offset => {}
            Some(offset) => {
                self.perf_bits = Some(KernelBitField { offset, ..bits });
                self.misread(
                    Perf,
                    "perf passes on DW_AT_bit_offset, which counts from the highest bit, and the \
                    kernel counts from the lowest",
                );
            }
        }
        Ok(())
    }
}
