//! A test that builds its own DWARF. Run it with `cargo test --example fixture-in-a-test`.
//!
//! The code under test stands in for your debugger's or linker's: here it lists variables with gimli.

use std::error::Error;

use object::{Object, ObjectSection};

/// A unit of this DWARF version, whose variable has its name in this form.
fn fixture(version: u16, name: &str) -> Result<Vec<u8>, opdwarf_producer::InvalidModel> {
    let model = format!(
        "
        version: 1
        target: {{machine: x86-64}}
        units:
          - version: {version}
            dies:
              - tag: compile_unit
                children:
                  - {{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}}
                  - {{tag: variable, name: {name}, type: int, location: addr 0x2000}}
        "
    );
    Ok(opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes)
}

fn variable_names(elf: &[u8]) -> Result<Vec<String>, Box<dyn Error>> {
    let elf = object::File::parse(elf)?;
    let dwarf = gimli::Dwarf::load(|id| {
        let data = elf
            .section_by_name(id.name())
            .map_or(Ok(&[][..]), |section| section.data());
        data.map(|data| gimli::EndianSlice::new(data, gimli::LittleEndian))
    })?;
    let unit = dwarf.unit(dwarf.units().next()?.ok_or("no unit")?)?;
    let (mut dies, mut names) = (unit.entries(), Vec::new());
    while let Some(die) = dies.next_dfs()? {
        if die.tag() == gimli::DW_TAG_variable
            && let Some(name) = die.attr_value(gimli::DW_AT_name)
        {
            names.push(dwarf.attr_string(&unit, name)?.to_string()?.to_owned());
        }
    }
    Ok(names)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{:?}", variable_names(&fixture(5, "x")?)?);
    Ok(())
}

#[test]
fn a_name_is_found_in_every_form() {
    for (version, name) in [
        (2, "{string: x}"),
        (4, "{strp: x}"),
        (5, "{strx3: x}"),
        (5, "{indirect: {line_strp: x}}"),
    ] {
        assert_eq!(
            variable_names(&fixture(version, name).unwrap()).unwrap(),
            ["x"]
        );
    }
}

#[test]
fn a_name_past_the_string_section_is_an_error() {
    assert!(variable_names(&fixture(5, "{strp: {raw: 0x9999}}").unwrap()).is_err());
}
