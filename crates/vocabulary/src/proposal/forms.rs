//! Declares forms (DWARF 5 §7.5.6).

use std::sync::Arc;

use gimli::constants::*;
use opdwarf_codes::{Class, Classes, Form, FormMeaning, Kind, Opcode, Operation};

use super::claims::Claim;
use super::declarer::{Declarer, suits_unit};
use super::format;
use crate::names::Set;

/// Whether all that a value in this standard form stores is one number.
fn stores_number(form: DwForm) -> bool {
    let is_block = Classes::of_form(form, 3).has(Class::Exprloc);
    !is_block
        && ![
            DW_FORM_string,
            DW_FORM_data16,
            DW_FORM_flag_present,
            DW_FORM_implicit_const,
            DW_FORM_indirect,
        ]
        .contains(&form)
}

impl Declarer<'_> {
    pub fn form(&mut self, form: &format::Form) -> Option<()> {
        let claim = Claim::new(&form.name, &form.code, &form.replaces)?;
        let operands = self.operands(&form.operands, "a form", suits_unit)?;
        let layout = Operation::new("DW_FORM_", claim.name("DW_FORM_"), Opcode::None, operands);
        let declared = Form {
            meaning: self.meaning(form, operands)?,
            layout: Arc::new(layout),
        };
        let is_alike =
            (self.tables.extensions.forms.get(&claim.code)).is_none_or(|known| **known == declared);
        self.claim_code(Set::Form, &claim, is_alike)?;
        self.extensions()
            .forms
            .insert(claim.code, Arc::new(declared));
        Some(())
    }

    fn meaning(&mut self, form: &format::Form, operands: &[Kind]) -> Option<FormMeaning> {
        if form.like.is_absent() == form.class.is_absent() {
            let help = "`like: strp` gives one number the meaning of that form, and `class: constant` leaves its meaning to the proposal";
            self.mistakes
                .add(form.name.span()?, "a form needs either `like` or `class`")
                .help(help);
            return None;
        }
        let Some(name) = form.like.get() else {
            return form.class.copied().map(FormMeaning::Opaque);
        };
        let like = DwForm(self.find_standard(Set::Form, name)?);
        if !stores_number(like) {
            return self.refuse(
                name.1,
                format!("{like} is not just a number, so give a `class` in place of `like`"),
            );
        }
        if !matches!(operands, [only] if only.is_plain_number()) {
            let span = form.operands.span().unwrap_or(name.1);
            return self.refuse(
                span,
                "a form with `like` has one operand, which is an integer, an address or an offset",
            );
        }
        Some(FormMeaning::Like(like))
    }
}
