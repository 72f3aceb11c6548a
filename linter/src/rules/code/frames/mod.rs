//! Follows the code of every FDE once, for the four rules about frames.

mod fault;
mod judge;
mod whole_function;
mod wording;

use std::collections::HashSet;

use super::program_code::ProgramCode;
use fault::Fault;
pub use fault::Kind;
use judge::Judge;
use opdwarf_machine::Execution;
use opdwarf_machine::outline::InstructionSet;
use rayon::prelude::*;

use crate::file_context::{FileAnalysis, FileContext};
use crate::report::FileReport;

/// Fewer FDEs than this are not worth another thread's buffers.
const FDES_PER_TASK: usize = 256;

/// Each fault, with the index of its FDE.
struct FrameFaults(Vec<(usize, Fault)>);

impl FileAnalysis for FrameFaults {
    /// This uses rayon, so the first call must come from a `Check::Alone`.
    fn new(file: &FileContext<'_, '_>) -> Self {
        let code = file.code.filter(|_| !file.units.is_split());
        let Some((code, Ok(image))) = code.map(|code| (code, code.image())) else {
            return Self(Vec::new());
        };
        let fdes = code.fdes();
        let program = ProgramCode {
            file: code,
            set: InstructionSet::Decoded(image.machine),
            image: Some(image),
        };
        let tasks = fdes.all().par_chunks(FDES_PER_TASK).enumerate();
        let by_task = tasks.flat_map_iter(|(task, chunk)| {
            let (mut execution, mut faults) = (Execution::default(), Vec::new());
            for (index, fde) in (task * FDES_PER_TASK..).zip(chunk) {
                if execution.run(image, fdes, fde) {
                    let found = Judge::new(program, image, fdes.cie(fde), &execution).faults(fde);
                    faults.extend(found.map(|fault| (index, fault)));
                }
            }
            faults
        });
        let mut faults: Vec<(usize, Fault)> = by_task.collect();
        // `.debug_frame` and `.eh_frame` may have the same rows.
        let mut seen = HashSet::new();
        faults.retain(|(_, fault)| seen.insert((fault.kind, fault.address)));
        Self(faults)
    }
}

/// Finds the faults, with the FDEs in parallel.
pub fn follow(file: &FileContext<'_, '_>) {
    file.analysis::<FrameFaults>();
}

/// Reports the faults of one kind.
pub fn report(kind: Kind, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    for (index, fault) in &file.analysis::<FrameFaults>().0 {
        if fault.kind == kind
            && let Some(code) = file.code
        {
            wording::report(file, code, &code.fdes().all()[*index], fault, report);
        }
    }
}
