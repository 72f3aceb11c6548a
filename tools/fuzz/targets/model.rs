#![no_main]

use libfuzzer_sys::fuzz_target;
use opdwarf_tools::jobs;

fuzz_target!(|text: &[u8]| {
    _ = jobs::build(text);
});
