//! What Linux accepts as a kprobe or uprobe, whichever tracer asks for it. This follows releases
//! 6.1 and 6.12.

pub mod instructions;
pub mod patches;
pub mod syntax;
mod tables;
pub mod text;

/// Why the kernel takes no probe at an address, or may take none.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub reason: String,
}

/// Tracers reach the kernel in different ways, so each kind stops only some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObstacleKind {
    /// The code is outside the kernel's permanent text.
    NotText,
    /// The code is freed once its module is loaded.
    ModuleInit,
    Blacklist,
    /// The function has no ftrace call, which probe events and fentry programs need.
    Notrace,
    /// Only this instruction cannot be probed.
    Instruction,
    /// The address is not the start of an instruction.
    Misaligned,
    /// The kernel rewrites this code when it starts, so the file does not show what runs.
    Patched,
    /// The file lacks what is needed to tell.
    Unknown,
}

impl ObstacleKind {
    fn because(self, reason: impl Into<String>) -> Obstacle {
        Obstacle {
            kind: self,
            reason: reason.into(),
        }
    }
}
