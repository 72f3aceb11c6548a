//! Our decoding of each instruction against llvm-objdump's text for it.

use std::collections::BTreeMap;

use opdwarf_machine::{Flow, Instruction, Machine};

use super::Random;
use super::steps::{self, Printed};
use super::text::{Said, aarch64, power, starts, x86};
use crate::support::Dir;

fn agrees(said: &Said, ours: &Instruction, target: Option<u64>) -> bool {
    let is_same = match (said.memory, ours.memory) {
        (Some((address, size, direction)), Some(ours)) => {
            address == ours.address
                && size.is_none_or(|size| Some(size) == ours.size)
                && direction.is_none_or(|theirs| theirs == ours.direction)
        }
        (said, ours) => said.is_none() && ours.is_none(),
    };
    let goes_there = match ours.flow {
        Flow::Branch(Some(to)) | Flow::Jump(Some(to)) | Flow::Call(Some(to)) => {
            target.is_none_or(|address| address == to)
        }
        _ => true,
    };
    is_same
        && goes_there
        && said
            .written
            .iter()
            .all(|register| ours.written >> register & 1 == 1)
}

/// Counts of outcomes, and an example of each mnemonic that differs.
fn compare(
    dir: &Dir,
    file: &str,
    machine: Machine,
) -> (BTreeMap<&'static str, usize>, BTreeMap<String, String>) {
    let flags = match machine {
        Machine::X86 => "-M intel",
        Machine::Aarch64 => "",
        Machine::Power { .. } => "--mcpu=pwr10 -mllvm --ppc-asm-full-reg-names",
    };
    let listing = dir
        .run(&format!(
            "llvm-objdump-22 -d --no-print-imm-hex {flags} {file}"
        ))
        .ok();
    let (mut counts, mut differences) = (BTreeMap::new(), BTreeMap::new());
    for line in listing.lines() {
        let hex = |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok();
        let Some(((address, bytes), text)) = line
            .split_once('\t')
            .and_then(|(a, b)| Some((a.split_once(": ")?, b)))
        else {
            continue;
        };
        let text = text.split(" <").next().unwrap().split("  ").next().unwrap();
        let text = text
            .split(" # ")
            .next()
            .unwrap()
            .split("//")
            .next()
            .unwrap()
            .trim();
        let (mnemonic, operands) = text.split_once(['\t', ' ']).unwrap_or((text, ""));
        let bytes = bytes
            .split_whitespace()
            .flat_map(|word| hex(word).unwrap().to_le_bytes()[..word.len() / 2].to_vec());
        let (bytes, Some(address)) = (bytes.collect::<Vec<u8>>(), hex(address)) else {
            continue;
        };
        let target = operands
            .rsplit(' ')
            .next()
            .filter(|operand| operand.starts_with("0x"))
            .and_then(hex);
        // LLVM prints some x86 prefixes on lines of their own.
        if starts(mnemonic, "< .") {
            continue;
        }
        let Some(ours) = machine.decode(&bytes, address) else {
            continue;
        };
        let read = || match machine {
            Machine::X86 => x86(mnemonic, operands, address + bytes.len() as u64),
            Machine::Aarch64 => aarch64(mnemonic, operands, target),
            Machine::Power { .. } => power(mnemonic, operands, address),
        };
        let said = ours.is_known.then(read);
        // AArch64's steps have a decoder of their own, which also knows SVE and later extensions.
        // Our reading of the text does not cover the unprivileged and checked forms, or `stgp`.
        let has_step = match machine {
            Machine::X86 => false,
            Machine::Aarch64 => ours.is_known || !starts(mnemonic, "rcw ldt stt stlt stgp"),
            Machine::Power { .. } => ours.is_known,
        };
        if has_step && let Some(said) = &read() {
            let mut decoded = Vec::new();
            machine.steps(&bytes, address, &mut decoded);
            let printed = Printed {
                mnemonic,
                operands,
                target,
            };
            *counts.entry("steps").or_default() += 1;
            if let Some(part) = steps::difference(machine, &decoded[0], &printed, said) {
                let example = format!("{line}: {part} differs in {:?}", decoded[0]);
                differences.insert(format!("{mnemonic} {part}"), example);
            }
        }
        let outcome = match said {
            None => "not known to us",
            Some(None) => "not compared",
            Some(Some(said))
                if agrees(&said, &ours, target) && usize::from(ours.length) == bytes.len() =>
            {
                if said.memory.is_some() {
                    "same access"
                } else {
                    "same other"
                }
            }
            Some(Some(said)) => {
                differences.insert(
                    mnemonic.to_owned(),
                    format!("{line}: {said:?}, but {ours:?}"),
                );
                "different"
            }
        };
        *counts.entry(outcome).or_default() += 1;
    }
    (counts, differences)
}

fn check(dir: &Dir, file: &str) -> bool {
    let header = opdwarf_dwarf::container::map(&dir.path(file)).unwrap();
    let machine = match header.as_ref()[18..20] {
        [62, 0] => Machine::X86,
        [183, 0] => Machine::Aarch64,
        [low, _] => Machine::Power {
            is_big_endian: low == 0,
        },
        _ => unreachable!(),
    };
    let (counts, differences) = compare(dir, file, machine);
    println!("{file} {machine:?}: {counts:?}");
    differences
        .values()
        .for_each(|difference| println!("{difference}"));
    differences.is_empty() && counts["same access"] > 100
}

/// `ACCESS_FILES` names more files to compare, such as kernels.
#[test]
#[ignore = "needs clang-22 and llvm-objdump-22"]
fn instructions_decode_as_llvm_prints_them() {
    let (dir, mut random) = (Dir::new(), Random(1));
    let mut is_same = true;
    for (target, directive) in [
        ("aarch64", ".inst"),
        ("powerpc64le", ".long"),
        ("powerpc64", ".long"),
    ] {
        let word = |index| match random.next() as u32 {
            // Most of PowerPC's instructions share one primary opcode.
            word if directive == ".long" && index % 2 == 0 => word >> 6 & !1 | 31 << 26,
            word => word,
        };
        let words = (0..100_000)
            .map(word)
            .map(|word| format!("{directive} {word:#x}\n"));
        dir.write("words.s", words.collect::<String>());
        dir.run(&format!("clang-22 --target={target}-linux-gnu -c words.s"))
            .ok();
        is_same &= check(&dir, "words.o");
    }
    dir.write("a.c", super::programs::generate(60).0);
    for target in [
        "x86_64-linux-gnu -march=haswell",
        "powerpc64le-linux-gnu -mcpu=pwr10",
    ] {
        dir.run(&format!("clang-22 --target={target} -O2 -c a.c"))
            .ok();
        is_same &= check(&dir, "a.o");
    }
    for file in std::env::var("ACCESS_FILES")
        .unwrap_or_default()
        .split_whitespace()
    {
        is_same &= check(&dir, file);
    }
    assert!(is_same);
}
