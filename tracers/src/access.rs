//! Follows `a->b.c[1]` through the types, to the offsets that a tracer must add.

use gimli::constants::*;
use opdwarf_reader::internal::{Die, Units};
use opdwarf_variables::internal::{Kind, Member, Type};

use crate::judge::Verdict;
use crate::spec::{Path, Step};

/// Anonymous members nest two or three deep in real code.
const MAX_MEMBER_VISITS: usize = 4096;

#[derive(Clone)]
pub struct Access<'u, 'a> {
    /// The offset in the variable, then that after each pointer that is followed.
    pub offsets: Vec<i64>,
    /// Of what is read in the end.
    pub ty: Type<'u, 'a>,
    pub bits: Option<Bits>,
    pub path: Path,
    /// What perf makes of the path, where it goes astray whatever the location.
    pub perf_fault: Option<Verdict>,
    /// The bit field that perf names, where that is not `bits`.
    pub perf_bits: Option<Bits>,
}

/// A bit field as the kernel takes it, counted from the least significant bit of its container.
#[derive(Clone, Copy, PartialEq)]
pub struct Bits {
    pub size: u64,
    pub offset: u64,
    pub container: u64,
}

/// What `Access::follow` needs of the file.
pub struct Types<'t, 'u, 'a> {
    pub units: &'u Units<'a>,
    /// The definition of a type that its unit only declares.
    pub complete: &'t dyn Fn(Die<'_, 'a>) -> Option<Type<'u, 'a>>,
    pub is_little_endian: bool,
}

impl<'u, 'a> Access<'u, 'a> {
    /// The variable itself.
    pub fn whole(ty: Type<'u, 'a>, name: String) -> Self {
        Self {
            offsets: vec![0],
            ty,
            bits: None,
            path: Path::of(name),
            perf_fault: None,
            perf_bits: None,
        }
    }

    /// `Err` says why the path does not fit the variable's type.
    pub fn follow(
        types: &Types<'_, 'u, 'a>,
        ty: Type<'u, 'a>,
        path: &Path,
    ) -> Result<Self, String> {
        let mut access = Self {
            path: path.clone(),
            ..Self::whole(ty, String::new())
        };
        for (index, step) in path.steps.iter().enumerate() {
            let (before, ty) = (path.text(index), access.ty);
            let stepped = match (step, ty.kind()) {
                (Step::Index(index), Kind::Pointer | Kind::Array) => access.index(*index),
                (Step::Index(_), _) => Err("is no pointer or array".to_owned()),
                (Step::Arrow(name), Kind::Pointer) => {
                    access.offsets.push(0);
                    access.ty = ty.pointee().unwrap_or(ty);
                    access.member(types, name)
                }
                (Step::Arrow(name), Kind::Struct | Kind::Union) => {
                    Err(format!("is no pointer, so write `{before}.{name}`"))
                }
                (Step::Dot(name), Kind::Pointer) => {
                    Err(format!("is a pointer, so write `{before}->{name}`"))
                }
                (Step::Dot(name) | Step::Arrow(name), _) => access.member(types, name),
            };
            stepped.map_err(|why| format!("`{before}`, of type `{}`, {why}", ty.name()))?;
        }
        if access.is_string() {
            access.point_at_text()?;
        }
        Ok(access)
    }

    pub fn is_string(&self) -> bool {
        matches!(self.path.cast.as_deref(), Some("string" | "ustring"))
    }

    fn point_at_text(&mut self) -> Result<(), String> {
        let (ty, text) = (self.ty, self.path.text(self.path.steps.len()));
        let Some(element) = ty.pointee().or_else(|| ty.element()) else {
            return Err(format!("`{text}`, of type `{}`, is no string", ty.name()));
        };
        if ty.kind() == Kind::Pointer {
            self.offsets.push(0);
        }
        if !matches!(&*element.peeled().name(), "char" | "unsigned char") {
            self.fault(Verdict::refused(
                "perf reads a string only from `char` or `unsigned char`",
            ));
        }
        Ok(())
    }

    fn fault(&mut self, verdict: Verdict) {
        self.perf_fault.get_or_insert(verdict);
    }

    fn advance(&mut self, bytes: i64) {
        let last = self.offsets.len() - 1;
        self.offsets[last] = self.offsets[last].wrapping_add(bytes);
    }

    fn index(&mut self, index: i64) -> Result<(), String> {
        let element = self.ty.pointee().or_else(|| self.ty.element());
        let sized = element.and_then(|element| Some((element, element.size()?)));
        let (element, size) = sized.ok_or("has elements of no known size")?;
        if self.ty.kind() == Kind::Pointer {
            self.offsets.push(0);
        }
        if element.kind() == Kind::Array {
            self.fault(Verdict::refused("perf knows only arrays of one dimension"));
        } else if index != 0 && stated_size(element) != Some(size) {
            self.fault(Verdict::wrong(format!(
                "`{}` has no DW_AT_byte_size, so perf takes each element to be -1 bytes long",
                element.name()
            )));
        }
        self.advance(index.wrapping_mul(size as i64));
        self.ty = element;
        Ok(())
    }

    fn member(&mut self, types: &Types<'_, 'u, 'a>, name: &str) -> Result<(), String> {
        let mut ty = self.ty.peeled();
        if !matches!(ty.kind(), Kind::Struct | Kind::Union) {
            return Err("leads to no structure or union".to_owned());
        }
        if ty.is_declaration() {
            let why = format!(
                "this unit only declares `{}`, and perf looks no further",
                ty.name()
            );
            self.fault(Verdict::refused(why));
            ty = (ty.die().and_then(types.complete))
                .ok_or("leads to a type that has no one definition in the file")?;
        }
        let member = ty.member(name).ok_or(format!("has no member `{name}`"))?;
        let die = own_member(types.units, ty, name);
        if die.is_none() {
            self.fault(Verdict::refused(
                "perf does not look for members in base classes",
            ));
        }
        self.ty = member.ty;
        match member.bits {
            Some(_) => self.bit_field(&member, die, types.is_little_endian),
            None => {
                self.advance(member.offset as i64);
                Ok(())
            }
        }
    }

    fn bit_field(
        &mut self,
        member: &Member<'u, 'a>,
        die: Option<Die<'u, 'a>>,
        is_little_endian: bool,
    ) -> Result<(), String> {
        let (first, size) = (member.bits.as_ref()).map_or((0, 0), |it| (it.offset, it.size));
        // The declared type's own unit, unless the structure is packed.
        let sizes = member.ty.size().into_iter().chain([8]);
        let mut sizes = sizes.filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8));
        let container = sizes.find(|bytes| size <= 8 * bytes - first % (8 * bytes));
        let container = 8 * container.ok_or("has it as a bit field that spans two words")?;
        let offset = match is_little_endian {
            true => first % container,
            false => container - first % container - size,
        };
        self.advance((first / container * container / 8) as i64);
        let bits = Bits {
            size,
            offset,
            container,
        };
        self.bits = Some(bits);
        match die.and_then(|die| number(die, DW_AT_bit_offset)) {
            None => self.fault(Verdict::refused(
                "perf knows bit fields only by DW_AT_bit_offset, which DWARF 5 has dropped",
            )),
            Some(stated) if stated == offset => {}
            Some(offset) => {
                self.perf_bits = Some(Bits { offset, ..bits });
                self.fault(Verdict::wrong(
                    "perf passes on DW_AT_bit_offset, which counts from the highest bit, and the \
                    kernel counts from the lowest",
                ));
            }
        }
        Ok(())
    }
}

fn number(die: Die<'_, '_>, name: DwAt) -> Option<u64> {
    die.entry().ok()?.attr(name)?.udata_value()
}

/// perf takes a size only from this attribute, which arrays and LLVM's pointers lack.
pub fn stated_size(ty: Type<'_, '_>) -> Option<u64> {
    number(ty.peeled().die()?, DW_AT_byte_size)
}

pub fn is_signed(ty: Type<'_, '_>) -> bool {
    let encoding = ty.peeled().die().and_then(|it| number(it, DW_AT_encoding));
    [DW_ATE_signed, DW_ATE_signed_char, DW_ATE_signed_fixed]
        .iter()
        .any(|signed| encoding == Some(signed.0.into()))
}

/// The member's DIE where perf looks for it: in the type and its anonymous members.
fn own_member<'u, 'a>(units: &'u Units<'a>, ty: Type<'u, 'a>, name: &str) -> Option<Die<'u, 'a>> {
    let mut waiting = vec![ty.die()?];
    for _ in 0..MAX_MEMBER_VISITS {
        for (_, die) in waiting.pop()?.children().filter(|it| it.0 == DW_TAG_member) {
            match die.declaration(units).name() {
                Some(own) if own == name => return Some(die),
                Some(_) => {}
                None => waiting.extend(Type::of(units, die).peeled().die()),
            }
        }
    }
    None
}
