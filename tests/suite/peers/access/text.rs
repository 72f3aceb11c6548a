//! What llvm-objdump's text says about an instruction's operand in memory and the registers it writes.

use opdwarf_machine::{Base, Direction, Sum};

/// What the text says. A size or direction is None where it does not say.
#[derive(Debug, Default)]
pub struct Said {
    pub memory: Option<(Sum, Option<u32>, Option<Direction>)>,
    pub written: Vec<u8>,
}

pub fn number(text: &str) -> Option<i64> {
    let text = text.trim().trim_start_matches('#');
    text.parse::<i128>().ok().map(|value| value as i64)
}

pub fn starts(text: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| text.starts_with(prefix))
}

pub fn power(mnemonic: &str, operands: &str, address: u64) -> Option<Said> {
    let operands: Vec<&str> = operands.split(", ").collect();
    let register = |text: &str| text.strip_prefix('r')?.parse::<u8>().ok();
    let name = mnemonic
        .strip_prefix('p')
        .filter(|rest| starts(rest, "l st"))
        .unwrap_or(mnemonic);
    let is_memory = starts(name, "l st") && !starts(name, "li la lvsl lvsr lwsync");
    let only_reads = starts(name, "st cmp tw td mt dcb icb") && name != "cmpb";
    let is_nop = starts(name, "ori xori") && operands[0] == operands[1] && operands[2] == "0";
    let mut said = Said::default();
    if !only_reads && !is_nop {
        said.written.extend(register(operands[0]));
    }
    if starts(name, "lq") {
        said.written
            .extend(register(operands[0]).map(|first| first ^ 1));
    }
    if is_memory {
        let base = |text| register(text).filter(|&number| number != 0);
        let address = match operands[1].trim_end_matches(')').split_once('(') {
            Some((offset, _)) if operands.get(2) == Some(&"1") => {
                Sum::address(address.wrapping_add_signed(number(offset)?))
            }
            Some((offset, text)) => Sum::new(
                base(text).map_or(Base::Zero, Base::Register),
                number(offset)?,
            ),
            None => match (base(operands[1]), register(operands[2])?) {
                (Some(base), index) => Sum {
                    index: Some((index, 1)),
                    ..Sum::register(base, 0)
                },
                (None, index) => Sum::register(index, 0),
            },
        };
        let rest = name.strip_prefix("st").unwrap_or(&name[1..]);
        let sizes = [
            ("b veb xsib", 1),
            ("h veh xsih", 2),
            ("w fs fiw vew xsiw xssp xvws", 4),
            ("d fd xsd xvds", 8),
            ("xvp", 32),
            ("q vx xv", 16),
        ];
        let size = sizes.iter().find(|(prefixes, _)| starts(rest, prefixes))?.1;
        let direction = if name.starts_with('l') {
            Direction::Load
        } else {
            Direction::Store
        };
        said.memory = Some((address, Some(size), Some(direction)));
        if let (Base::Register(base), true) = (address.base, rest.contains('u')) {
            said.written.push(base);
        }
    }
    Some(said)
}

pub fn aarch64(mnemonic: &str, operands: &str, target: Option<u64>) -> Option<Said> {
    let register = |text: &str| match text.trim() {
        "sp" | "wsp" => Some(31),
        text => text.strip_prefix(['x', 'w'])?.parse::<u8>().ok(),
    };
    let is_memory = starts(mnemonic, "ld st cas swp");
    let (data, inside) = operands.rsplit_once(", [").unwrap_or((operands, ""));
    let data: Vec<&str> = data.split(", ").collect();
    let is_atomic = starts(
        &mnemonic[2.min(mnemonic.len())..],
        "add clr eor set smax smin umax umin",
    );
    let is_atomic = is_memory && (is_atomic || starts(mnemonic, "cas swp"));
    let results = match mnemonic {
        _ if starts(mnemonic, "casp") => &data[..2],
        _ if starts(mnemonic, "cas stx stlx") => &data[..1],
        _ if is_atomic => &data[1..],
        _ if starts(mnemonic, "ld") => &data[..],
        _ if starts(
            mnemonic,
            "st cmp cmn tst ccm cb tbz tbnz br bl ret setf rmif",
        ) =>
        {
            &[]
        }
        _ => &data[..1],
    };
    let written = results
        .iter()
        .filter_map(|operand| register(operand))
        .collect();
    let mut said = Said {
        memory: None,
        written,
    };
    if !is_memory {
        return Some(said);
    }
    let (inside, after) = inside.split_once(']').unwrap_or_default();
    let parts: Vec<&str> = inside.split(", ").collect();
    let address = match (register(parts[0]), parts.get(1)) {
        (None, _) => Sum::address(target?),
        (Some(base), Some(index)) if register(index).is_some() => {
            let shift = parts
                .get(2)
                .and_then(|part| number(part.split_once(' ')?.1));
            Sum {
                index: Some((register(index)?, 1 << shift.unwrap_or(0))),
                ..Sum::register(base, 0)
            }
        }
        (Some(base), offset) => {
            Sum::register(base, offset.and_then(|text| number(text)).unwrap_or(0))
        }
    };
    if !after.is_empty() {
        said.written.extend(register(parts[0]));
    }
    let moved = data[usize::from(starts(mnemonic, "stx stlx"))];
    let size = match (mnemonic.as_bytes(), moved.as_bytes()[0]) {
        (_, b'{') => None,
        (b"ldrab", _) => Some(8),
        ([.., b'b'], _) | (_, b'b') => Some(1),
        ([.., b'h'], _) | (_, b'h') => Some(2),
        ([.., b's', b'w'], _) | (_, b'w' | b's') => Some(4),
        (_, b'q') => Some(16),
        _ => Some(8),
    };
    let is_pair = starts(mnemonic, "ldp stp ldnp stnp ldxp stxp ldaxp stlxp casp");
    let direction = match mnemonic {
        _ if is_atomic => Direction::Modify,
        _ if mnemonic.starts_with("ld") => Direction::Load,
        _ => Direction::Store,
    };
    said.memory = Some((
        address,
        size.map(|bytes| bytes << u32::from(is_pair)),
        Some(direction),
    ));
    Some(said)
}

pub fn x86(mnemonic: &str, operands: &str, end: u64) -> Option<Said> {
    const NAMES: &str = "ax dx cx bx si di bp sp 8 9 10 11 12 13 14 15";
    let register = |text: &str| {
        let name = text.strip_prefix(['r', 'e'])?.trim_end_matches('d');
        NAMES
            .split(' ')
            .position(|known| known == name)
            .map(|index| index as u8)
    };
    // These instructions' operands are implied, or named though they are not read.
    if starts(
        mnemonic,
        "push pop leave rep movs stos lods scas cmps ins outs nop prefetch clflush clwb invlpg ud",
    ) && !starts(mnemonic, "movsx popcnt")
    {
        return None;
    }
    let mut said = Said::default();
    let only_reads = ["cmp", "test", "bt", "call", "jmp", "mul", "div", "idiv"].contains(&mnemonic)
        || !operands.contains(',')
        || starts(mnemonic, "out inv vmwrite");
    if !only_reads {
        said.written.extend(register(operands.split(',').next()?));
    }
    if mnemonic == "lea" {
        return Some(said);
    }
    let Some((before, inside)) = operands.split_once('[') else {
        return Some(said);
    };
    let mut sum = Sum::new(Base::Zero, 0);
    for term in inside.split_once(']')?.0.replace("- ", "+ -").split(" + ") {
        match (term.split_once('*'), register(term)) {
            _ if term == "rip" => sum = Sum::address(end),
            _ if term.starts_with('e') || term.ends_with('d') || term.ends_with("iz") => {
                return None;
            }
            (Some((scale, index)), _) => sum.index = Some((register(index)?, scale.parse().ok()?)),
            (_, Some(base)) if sum.base == Base::Zero => sum.base = Base::Register(base),
            (_, Some(index)) => sum.index = Some((index, 1)),
            _ => sum.offset = sum.offset.wrapping_add(number(term)?),
        }
    }
    let sizes = [
        ("byte", 1),
        ("word", 2),
        ("dword", 4),
        ("qword", 8),
        ("xmmword", 16),
        ("ymmword", 32),
    ];
    let size = sizes
        .iter()
        .find(|(name, _)| before.split(' ').any(|word| word == *name));
    let direction = if before.contains(',') {
        Direction::Load
    } else {
        Direction::Store
    };
    said.memory = Some((
        sum,
        size.map(|size| size.1),
        starts(mnemonic, "mov").then_some(direction),
    ));
    Some(said)
}
