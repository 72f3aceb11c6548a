//! The message and the excerpt of a fault in a frame's rows.

use opdwarf_machine::{CodeFde, Machine, Register, Value};

use super::fault::{Claim, Fault, Found};
use crate::code::Code;
use crate::file_context::FileContext;
use crate::report::FileReport;

pub fn report(
    file: &FileContext<'_, '_>,
    code: &Code<'_, '_>,
    fde: &CodeFde,
    fault: &Fault,
    report: &mut FileReport<'_, '_>,
) {
    let Ok(image) = code.image() else { return };
    let (said, truth) = Words(image.machine).contrast(fault);
    let message = format!(
        "at {}, the CFI says that {said}, but {truth}",
        code.place(fault.address)
    );
    let finding = report.at(code.fdes().section(fde).id, fde.offset, message);
    finding.function = (code.symbols().at(fde.code.start)).map(|symbol| symbol.name.to_owned());
    // An object's addresses are shown as a disassembler does, from the start of their section.
    let layout = file.units.layout();
    let section = layout
        .code_at(fault.address)
        .filter(|_| layout.is_relocatable);
    let start = section.map_or(0, |section| section.address);
    for &address in &fault.path {
        finding.show((address - start) as usize, code.text(address), None);
    }
    let label = format!("before this runs, {truth}");
    finding.show(
        (fault.address - start) as usize,
        code.text(fault.address),
        Some(&label),
    );
}

struct Words(Machine);

impl Words {
    /// What the row says, and what is true, as clauses.
    fn contrast(&self, fault: &Fault) -> (String, String) {
        let name = |register| self.0.register_name(register);
        let (register, place) = match (fault.claim, fault.found) {
            (_, Found::Signed) => {
                let truth = "it is signed, and the FDE has no DW_CFA_AARCH64_negate_ra_state";
                return (
                    "the return address is not signed".to_owned(),
                    truth.to_owned(),
                );
            }
            (Claim::Cfa(base, offset), found) => {
                let truth = match found {
                    Found::Value(Value::Cfa(distance)) => {
                        format!("the CFA is {}{:+}", name(base), -i64::from(distance))
                    }
                    _ => format!("{} {}", name(base), self.holds(found)),
                };
                return (format!("the CFA is {}{offset:+}", name(base)), truth);
            }
            (Claim::InSlot(register, offset), _) => (register, format!("at CFA{offset:+}")),
            (Claim::InRegister(register, holder), _) => (register, format!("in {}", name(holder))),
        };
        let truth = match (fault.claim, fault.found) {
            (Claim::InRegister(_, holder), found) => {
                format!("{} {}", name(holder), self.holds(found))
            }
            (_, Found::Value(Value::Other)) => "that slot does not hold it".to_owned(),
            (_, found) => format!("that slot {}", self.holds(found)),
        };
        let saved = (fault.saved_at).map(|offset| format!(", and it is saved at CFA{offset:+}"));
        (
            format!("{} is {place}", self.entry_value(register)),
            truth + &saved.unwrap_or_default(),
        )
    }

    fn entry_value(&self, register: Register) -> String {
        if register == self.0.return_address() {
            "the return address".to_owned()
        } else {
            format!("the caller's {}", self.0.register_name(register))
        }
    }

    fn holds(&self, found: Found) -> String {
        match found {
            Found::Value(Value::Entry(register)) => format!("holds {}", self.entry_value(register)),
            Found::Value(Value::Cfa(offset)) => format!("holds the address CFA{offset:+}"),
            Found::Value(Value::Other | Value::Unknown) | Found::Signed => {
                "has been overwritten".to_owned()
            }
            Found::Moved => "has moved by an amount that the row does not count".to_owned(),
            Found::Clobbered => "does not survive the call".to_owned(),
        }
    }
}
