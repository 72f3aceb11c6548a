#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use opdwarf_fuzz::mutate_elf;
use opdwarf_tools::jobs;

fuzz_target!(|bytes: &[u8]| {
    _ = jobs::lint(bytes);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_elf(data, size, max_size, seed)
});
