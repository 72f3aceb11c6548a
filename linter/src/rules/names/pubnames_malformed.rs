use gimli::SectionId;
use opdwarf_dwarf::tables::contributions::Contribution;
use opdwarf_dwarf::tables::public_names::PublicNameSet;

use super::public_names::PublicSet;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "pubnames-malformed",
    severity: Severity::Error,
    summary: "A set in `.debug_pubnames`, `.debug_pubtypes` or one of their GNU forms does not \
        decode.",
    why: "A consumer loses its names, as does a linker that builds `.gdb_index` from them.",
    details: "The length must fit the section, the version must be 2, and the names must end \
        with an offset of 0. Zeros may follow that. Anything else there is a warning, since GCC \
        writes an offset of 0 for some types that it moves to a type unit: LLVM and lld then lose \
        the names that follow. The section may not hold only zeros.",
    reference: "DWARF 4 §6.1.1 and §7.19",
};

pub fn malformed(offset: usize, cause: &str) -> Fault {
    Fault::new(
        &RULE,
        offset,
        format!("the set of public names cannot be read: {cause}"),
    )
}

/// Reads a set up to its first terminator, and gives a warning too if more than padding follows that.
pub fn read_set(
    section: SectionId,
    contribution: Contribution<'_>,
) -> Result<(PublicSet<'_>, Option<Fault>), Fault> {
    let header = PublicNameSet::read(section, contribution);
    let header = header.map_err(|_| malformed(contribution.start, "it ends inside its header"))?;
    if header.version != 2 {
        let cause = format!("its version is {}, not 2", header.version);
        return Err(malformed(header.start, &cause));
    }
    let (mut cursor, mut names) = (header.names, Vec::new());
    let terminator = loop {
        let offset = cursor.offset();
        match header.read_name(&mut cursor) {
            Ok(Some(name)) => names.push(name),
            Ok(None) => break offset,
            Err(_) => return Err(malformed(offset, "it does not end with an offset of 0")),
        }
    };
    let early_end = cursor.rest().iter().any(|&byte| byte != 0).then(|| {
        let size = cursor.rest().len();
        let cause = format!("{size:#x} bytes that are not all zero follow its terminator");
        malformed(terminator, &cause).graded(Severity::Warning)
    });
    Ok((PublicSet { header, names }, early_end))
}
