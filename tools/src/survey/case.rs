//! Takes the line table cases from the conformance kit.

use opdwarf_kit::Group;

use super::row::Row;
use crate::Result;

pub struct Case {
    pub name: String,
    pub elf: Vec<u8>,
    pub expected: Vec<Row>,
}

pub fn cases() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for case in opdwarf_kit::cases(&[Group::Lines.name()])? {
        let expected = case.rows.iter().map(|row| Row {
            address: row.address,
            op_index: Some(row.op_index.into()),
            line: row.line,
        });
        cases.push(Case {
            name: case.name.to_owned(),
            elf: case.build()?.elf,
            expected: expected.collect(),
        });
    }
    Ok(cases)
}
