use crate::rule::Group;

pub static GROUP: Group = Group {
    name: "tables",
    summary: "The tables behind indexed forms",
    rules: &[],
};

pub fn entry_count(
    context: &crate::context::Context<'_, '_>,
    _section: gimli::SectionId,
) -> Option<u64> {
    context.unit.has_addresses().then_some(u64::MAX)
}
