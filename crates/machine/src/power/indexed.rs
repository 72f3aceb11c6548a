//! PowerPC's primary opcode 31: the X-form loads and stores, and arithmetic on registers.

use super::word::{Data::*, Transfer, Word, transfer};
use crate::instruction::Direction::{Load, Store};
use crate::instruction::{Instruction, Source, Sum};

fn x_form(extended: u32) -> Option<Transfer> {
    let (direction, data) = match extended {
        // Each row has the indexed form, then those with update, reservation and no caching.
        87 | 119 | 52 | 853 => (Load, General(1)),
        279 | 311 | 116 | 821 => (Load, General(2)),
        23 | 55 | 20 | 789 => (Load, General(4)),
        21 | 53 | 84 | 885 => (Load, General(8)),
        215 | 247 | 694 | 981 => (Store, General(1)),
        407 | 439 | 726 | 949 => (Store, General(2)),
        151 | 183 | 150 | 917 => (Store, General(4)),
        149 | 181 | 214 | 1013 => (Store, General(8)),
        343 | 375 => (Load, General(2)), // lhax, lhaux
        341 | 373 => (Load, General(4)), // lwax, lwaux
        790 => (Load, Changed(2)),       // lhbrx
        534 => (Load, Changed(4)),       // lwbrx
        532 => (Load, Changed(8)),       // ldbrx
        276 => (Load, Changed(16)),      // lqarx
        918 => (Store, Changed(2)),      // sthbrx
        662 => (Store, Changed(4)),      // stwbrx
        660 => (Store, Changed(8)),      // stdbrx
        182 => (Store, Changed(16)),     // stqcx.
        // Floating point, then VMX, then VSX.
        7 | 781 => (Load, Other(1)),
        39 | 813 => (Load, Other(2)),
        535 | 567 | 855 | 887 | 71 | 12 | 76 | 364 | 524 => (Load, Other(4)),
        599 | 631 | 332 | 588 => (Load, Other(8)),
        103 | 359 | 268 | 780 | 812 | 844 | 876 => (Load, Other(16)),
        135 | 909 => (Store, Other(1)),
        167 | 941 => (Store, Other(2)),
        663 | 695 | 983 | 199 | 140 | 652 => (Store, Other(4)),
        727 | 759 | 716 => (Store, Other(8)),
        231 | 487 | 396 | 908 | 940 | 972 | 1004 => (Store, Other(16)),
        _ => return None,
    };
    const WITH_UPDATE: [u32; 14] = [
        53, 55, 119, 181, 183, 247, 311, 373, 375, 439, 567, 631, 695, 759,
    ];
    Some((direction, data, WITH_UPDATE.contains(&extended)))
}

pub fn decode(word: Word, decoded: &mut Instruction) -> Option<()> {
    let (extended, rt, ra, rb) = (word.field(1, 10), word.rt(), word.ra(), word.rb());
    if let Some(how) = x_form(extended) {
        let address = match ra {
            0 => Sum::register(rb, 0),
            _ => Sum::register(ra, 0).plus(rb, 1),
        };
        transfer(decoded, word, address, how);
        return Some(());
    }
    match extended {
        444 if rt == rb => decoded.assign(ra, Source::Sum(Sum::register(rt, 0))), // mr
        266 => decoded.assign(rt, Source::Sum(Sum::register(ra, 0).plus(rb, 1))), // add
        986 => decoded.assign(ra, Source::Narrow(Sum::register(rt, 0))),          // extsw
        890 | 891 => {
            let shift = word.field(11, 5) | word.field(1, 1) << 5; // extswsli
            decoded.assign(ra, Source::Narrow(Sum::scaled(rt, 1 << shift)));
        }
        339 => decoded.assign(rt, Source::System), // mfspr
        // Logic; shifts; extensions, counts and permutations; moves from vector registers.
        28 | 60 | 124 | 284 | 316 | 412 | 444 | 476 => decoded.write(ra),
        24 | 27 | 536 | 539 | 792 | 794 | 824 | 826 | 827 => decoded.write(ra),
        922 | 954 | 26 | 58 | 538 | 570 | 122 | 378 | 506 | 154 | 186 | 252 | 508 => {
            decoded.write(ra)
        }
        51 | 115 | 307 => decoded.write(ra),
        // Sums and differences; products; quotients and remainders; moves from special registers.
        8 | 10 | 40 | 104 | 136 | 138 | 200 | 202 | 232 | 234 => decoded.write(rt),
        9 | 11 | 73 | 75 | 233 | 235 => decoded.write(rt),
        393 | 395 | 425 | 427 | 457 | 459 | 489 | 491 | 265 | 267 | 777 | 779 => decoded.write(rt),
        19 | 83 | 128 | 371 | 384 | 416 | 448 | 480 | 755 => decoded.write(rt),
        _ if extended & 31 == 15 => decoded.write(rt), // isel
        // Comparisons and traps; moves to other registers; barriers and caches.
        0 | 32 | 192 | 224 | 4 | 68 => {}
        144 | 146 | 178 | 467 | 179 | 211 | 243 | 403 | 435 | 6 | 38 => {}
        598 | 854 | 54 | 86 | 246 | 278 | 982 | 1014 => {}
        _ => return None,
    }
    Some(())
}
