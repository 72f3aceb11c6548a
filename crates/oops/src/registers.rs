//! Reads the registers that a kernel prints with a saved program counter. The formats are those of
//! `__show_regs` for x86-64, arm64 and 64-bit PowerPC.

use std::collections::BTreeMap;

use crate::patterns::patterns;

patterns! {
    /// x86-64's `RSP: 0018:ffffc90000013e08` and `R08: ...`, and arm64's `x2 : ...` and `sp : ...`.
    NAMED = r"\b(R[A-D]X|R[SD]I|R[BS]P|R[01]\d|x\d\d?|sp) ?: (?:[0-9a-f]{4}:)?([0-9a-f]{16})\b";
    /// A row of PowerPC's registers, with the number of its first.
    ROW = r"^GPR(\d\d):((?: [0-9a-f]{16}\b)+)";
    /// The line that starts PowerPC's registers.
    NIP = r"^NIP: +([0-9a-f]{16})\b";
}

/// The general registers of one saved program counter.
#[derive(Clone, Debug, Default)]
pub struct Registers {
    values: BTreeMap<String, u64>,
    /// The program counter, where the log prints it before the frame that names it.
    address: Option<u64>,
    /// A register came twice, so the lines of two processors are mixed.
    is_mixed: bool,
}

/// Whether the message's first frame is a saved program counter.
pub(crate) fn names_program_counter(message: &str) -> bool {
    (["RIP: ", "pc : ", "NIP ["].iter()).any(|label| message.starts_with(label))
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

impl Registers {
    /// The value of the register with this name, such as `rdi`, `x0` or `r3`, if the log has it.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.values.get(name).copied().filter(|_| !self.is_mixed)
    }

    /// An empty set, if this message is the first of a set of registers.
    pub(crate) fn started_by(message: &str) -> Option<Self> {
        if message.starts_with("NIP:") {
            let address = NIP.captures(message).and_then(|nip| hexadecimal(&nip[1]));
            return Some(Self {
                address,
                ..Self::default()
            });
        }
        (message.starts_with("RIP: ") || message.starts_with("pc : ")).then(Self::default)
    }

    /// Whether these are the registers of the program counter in this message, at this address.
    pub(crate) fn belong_to(&self, message: &str, address: Option<u64>) -> bool {
        !message.starts_with("NIP") || (address.is_some() && address == self.address)
    }

    /// Adds any registers that the message has.
    pub(crate) fn read(&mut self, message: &str) {
        if message.starts_with("GPR")
            && let Some(row) = ROW.captures(message)
            && let Ok(first) = row[1].parse::<u32>()
        {
            for (digits, number) in row[2].split_whitespace().zip(first..) {
                self.add(format!("r{number}"), digits);
            }
        } else if message.starts_with(['R', 'x', 's']) {
            for found in NAMED.captures_iter(message) {
                self.add(found[1].to_lowercase().replace("r0", "r"), &found[2]);
            }
        }
    }

    fn add(&mut self, name: String, digits: &str) {
        if let Some(value) = hexadecimal(digits) {
            self.is_mixed |= self.values.insert(name, value).is_some();
        }
    }
}
