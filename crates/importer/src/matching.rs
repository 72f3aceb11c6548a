//! Gives each encoded operation the location of the machine IR's operation that it came from.

use crate::assembly::{self, Item};
use crate::data::Data;
use crate::image::Function;
use crate::mir::{self, Location};
use crate::target::{Encoded, Target};

/// A packet of the user's file.
pub struct Packet<'m> {
    /// The offset in bytes from the function's start.
    pub offset: u64,
    pub size: u64,
    /// The location that LLVM gave the whole packet.
    pub leader: Location<'m>,
    /// Each operation's text and location, in encoded order. There is at least one.
    pub ops: Vec<(String, Location<'m>)>,
    /// The packet has no real operation, and `ops` holds one entry for its padding.
    pub is_padding: bool,
    /// Why the locations of some of its operations are not known, if any are not.
    pub unmapped: Option<String>,
}

/// A packet as the compiler made it.
struct Source<'t, 'm> {
    leader: Location<'m>,
    ops: Vec<(&'t str, Location<'m>)>,
}

/// Returns packets that cover the whole function, with each operation's location.
/// The disassembly in `section` was made with padding in place of `data`. Unless the function is
/// known to have the same bytes as the compiled one, a packet is mapped only if all its text agrees.
pub fn map<'m>(
    machine: &[mir::MirStep<'m>],
    texts: &[assembly::AsmStep<'_>],
    (section, data): (&[Encoded], &[Data]),
    function: &Function,
    has_same_bytes: bool,
    target: &dyn Target,
) -> Vec<Packet<'m>> {
    let from = |address: u64| section.partition_point(|packet| packet.address < address);
    let end = function.address.saturating_add(function.size);
    let encoded = &section[from(function.address)..from(end)];
    let real: Vec<&Encoded> = encoded
        .iter()
        .filter(|packet| !packet.ops.is_empty())
        .collect();
    let mut sources = sources(machine, texts);
    let cause = if let Some(sources) = &mut sources {
        if !has_same_bytes && sources.len() != real.len() {
            sources.clear();
        }
        "it is none of the packets that the compiler made"
    } else {
        "the function's assembly and its machine IR have different packets"
    };
    let statement = |data: &Data| match machine.get(data.step) {
        Some(&mir::MirStep::InlineAssembly(location)) if sources.is_some() => location,
        _ => None,
    };
    let mut data = data
        .iter()
        .map(|data| (data, statement(data)))
        .collect::<Vec<_>>()
        .into_iter()
        .peekable();
    let sources = sources.unwrap_or_default();
    let has_hidden_data = data.peek().is_none() && texts.iter().any(assembly::AsmStep::has_data);
    let mut paired = align(&sources, &real, has_hidden_data, target).into_iter();

    let mut packets = Vec::new();
    let blank = Encoded {
        address: function.address,
        ops: Vec::new(),
    };
    let lead = encoded
        .first()
        .is_none_or(|first| first.address > function.address)
        .then_some(&blank);
    let ends = encoded
        .iter()
        .map(|packet| packet.address)
        .skip(lead.is_none().into())
        .chain([end]);
    for (packet, end) in lead.into_iter().chain(encoded).zip(ends) {
        let offset = packet.address - function.address;
        while data.next_if(|(data, _)| data.range.end <= offset).is_some() {}
        if let Some(&(data, location)) = data.peek()
            && data.range.contains(&offset)
        {
            packets.extend((offset == data.range.start).then(|| Packet {
                offset,
                size: data.range.end - offset,
                leader: location,
                ops: vec![(data.text.clone(), location)],
                is_padding: false,
                unmapped: None,
            }));
            continue;
        }
        let mut leader = None;
        let (ops, unmapped) = if packet.ops.is_empty() {
            (vec![(target.description().padding.to_owned(), None)], None)
        } else if let Some(source) = paired.next().flatten() {
            leader = source.leader;
            assign(&source.ops, &packet.ops, has_same_bytes, target)
        } else {
            (all_at(None, &packet.ops, target), Some(cause.to_owned()))
        };
        packets.push(Packet {
            offset,
            size: end - packet.address,
            leader,
            ops,
            is_padding: packet.ops.is_empty(),
            unmapped,
        });
    }
    packets
}

fn all_at<'m>(
    location: Location<'m>,
    encoded: &[String],
    target: &dyn Target,
) -> Vec<(String, Location<'m>)> {
    encoded
        .iter()
        .map(|text| (target.text("", text), location))
        .collect()
}

/// Joins each operation's assembly text with its location in the machine IR. None if their packets differ.
fn sources<'t, 'm>(
    machine: &[mir::MirStep<'m>],
    texts: &[assembly::AsmStep<'t>],
) -> Option<Vec<Source<'t, 'm>>> {
    let mut sources = Vec::new();
    for pair in machine.iter().zip(texts) {
        match pair {
            (mir::MirStep::Packet { leader, operations }, assembly::AsmStep::Packet(ops))
                if operations.len() == ops.len() =>
            {
                sources.push(Source {
                    leader: *leader,
                    ops: ops
                        .iter()
                        .copied()
                        .zip(operations.iter().copied())
                        .collect(),
                });
            }
            (mir::MirStep::InlineAssembly(location), assembly::AsmStep::InlineAssembly(items)) => {
                for item in items {
                    if let Item::Packet(ops) = item {
                        sources.push(Source {
                            leader: *location,
                            ops: ops.iter().map(|&op| (op, *location)).collect(),
                        });
                    }
                }
            }
            _ => return None,
        }
    }
    (machine.len() == texts.len()).then_some(sources)
}

/// Pairs packets in order. Where their numbers differ, or some may be data that could not be located,
/// only the runs that match from either end are paired, and not what both runs could claim.
fn align<'s, 't, 'm>(
    sources: &'s [Source<'t, 'm>],
    encoded: &[&Encoded],
    has_hidden_data: bool,
    target: &dyn Target,
) -> Vec<Option<&'s Source<'t, 'm>>> {
    if sources.len() == encoded.len() && !has_hidden_data {
        return sources.iter().map(Some).collect();
    }
    let matches = |(source, packet): &(&Source<'_, '_>, &&Encoded)| {
        !orders(&source.ops, &packet.ops, target).is_empty()
    };
    let front = sources.iter().zip(encoded).take_while(matches).count();
    let back = sources
        .iter()
        .rev()
        .zip(encoded.iter().rev())
        .take_while(matches)
        .count();
    let overlap = (front + back).saturating_sub(sources.len().min(encoded.len()));
    let (front, back) = (front.saturating_sub(overlap), back.saturating_sub(overlap));
    let mut paired: Vec<_> = sources[..front].iter().map(Some).collect();
    paired.resize(encoded.len() - back, None);
    paired.extend(sources[sources.len() - back..].iter().map(Some));
    paired
}

/// Each operation's text and location. If some location is not certain, that operation has none,
/// and the cause comes too.
fn assign<'m>(
    source: &[(&str, Location<'m>)],
    encoded: &[String],
    has_same_bytes: bool,
    target: &dyn Target,
) -> (Vec<(String, Location<'m>)>, Option<String>) {
    let orders = orders(source, encoded, target);
    let cause = |verdict: &str| {
        let texts: Vec<&str> = source.iter().map(|(text, _)| *text).collect();
        let (encoded, compiled) = (encoded.join("; "), texts.join("; "));
        Some(format!(
            "{{ {encoded} }} {verdict} the compiler's {{ {compiled} }}"
        ))
    };
    let Some(first) = orders.first() else {
        // The disassembly spells some operation differently. If all have one location, their order does not matter.
        return match source {
            [(_, location), rest @ ..]
                if has_same_bytes && rest.iter().all(|(_, other)| other == location) =>
            {
                (all_at(*location, encoded, target), None)
            }
            _ => (all_at(None, encoded, target), cause("does not match")),
        };
    };
    let (mut ops, mut is_certain) = (Vec::new(), true);
    for (slot, text) in encoded.iter().enumerate() {
        let (source_text, location) = source[first[slot]];
        if orders.iter().all(|order| source[order[slot]].1 == location) {
            ops.push((target.text(source_text, text), location));
        } else {
            ops.push((target.text("", text), None));
            is_certain = false;
        }
    }
    (
        ops,
        if is_certain {
            None
        } else {
            cause("matches in several ways")
        },
    )
}

/// Every way to give each encoded operation an index of its own in `source`.
fn orders(
    source: &[(&str, Location<'_>)],
    encoded: &[String],
    target: &dyn Target,
) -> Vec<Vec<usize>> {
    if source.len() != encoded.len() || encoded.len() > target.description().max_ops.into() {
        return Vec::new();
    }
    let mut orders = vec![Vec::new()];
    let source: Vec<_> = source
        .iter()
        .map(|(text, _)| target.pattern(text))
        .collect();
    for text in encoded {
        let pattern = target.pattern(text);
        let candidates: Vec<usize> = (0..source.len())
            .filter(|&index| source[index].is_encoded_as(&pattern))
            .collect();
        let may_follow = |order: &[usize], index: usize| {
            order.iter().all(|&earlier| {
                earlier < index
                    || (earlier > index && !target.keeps_order(&source[index], &source[earlier]))
            })
        };
        orders = orders
            .iter()
            .flat_map(|order| {
                candidates
                    .iter()
                    .filter(|&&index| may_follow(order, index))
                    .map(move |&index| [&order[..], &[index]].concat())
            })
            .collect();
    }
    orders
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::hexagon::Hexagon;

    fn assigned(source: &[&'static str], encoded: &[&str]) -> Result<Vec<&'static str>, String> {
        let source: Vec<_> = source
            .iter()
            .zip(["a", "b", "c", "d"])
            .map(|(&text, at)| (text, Some(at)))
            .collect();
        let encoded: Vec<String> = encoded.iter().map(|&text| text.to_owned()).collect();
        match assign(&source, &encoded, true, &Hexagon) {
            (ops, None) => Ok(ops.into_iter().flat_map(|(_, at)| at).collect()),
            (ops, Some(cause)) => {
                assert!(ops.iter().any(|(_, at)| at.is_none()));
                Err(cause)
            }
        }
    }

    #[test]
    fn reordered_operations_keep_their_locations() {
        let source = [
            "allocframe(r29,#48):raw",
            "r3 = ##table+4",
            "if (!p0) jump:nt .LBB1_1",
        ];
        let encoded = [
            "if (!p0) jump:t 0xf8 <f+0xe8>",
            "r3 = ##0x0",
            "allocframe(#0x30)",
        ];
        assert_eq!(assigned(&source, &encoded).unwrap(), ["c", "b", "a"]);
    }

    #[test]
    fn only_stores_are_told_apart_by_their_order() {
        assert_eq!(
            assigned(
                &["memw(gp+#x) = r0", "memw(gp+#y) = r0"],
                &["memw(gp+#0x0) = r0"; 2]
            )
            .unwrap(),
            ["a", "b"]
        );
        let error = assigned(
            &["p0 = cmp.eq(r0,##x)", "p0 = cmp.eq(r0,##y)"],
            &["p0 = cmp.eq(r0,##0x0)"; 2],
        )
        .unwrap_err();
        assert!(error.contains("several ways"), "{error}");
    }

    #[test]
    fn another_constant_or_register_is_no_match() {
        assert!(assigned(&["r0 = #1", "r2 = r3"], &["r0 = #0x2", "r2 = r3"]).is_err());
        assert!(assigned(&["r0 = r1", "r2 = r3"], &["r0 = r10", "r2 = r3"]).is_err());
    }

    #[test]
    fn packets_that_both_ends_could_claim_stay_unpaired() {
        let sources: Vec<Source> = ["r0 = #1", "r1 = #1", "r2 = #1"]
            .map(|text| Source {
                leader: None,
                ops: vec![(text, None)],
            })
            .into();
        let encoded = ["r0 = #1", "r1 = #1", "r1 = #1", "r2 = #1"].map(|text| Encoded {
            address: 0,
            ops: vec![text.to_owned()],
        });
        let paired = align(&sources, &encoded.each_ref(), false, &Hexagon);
        assert_eq!(
            paired.iter().map(Option::is_some).collect::<Vec<_>>(),
            [true, false, false, true]
        );
    }
}
