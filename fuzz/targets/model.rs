#![no_main]

use libfuzzer_sys::fuzz_target;
use opdwarf_fuzz::jobs;

fuzz_target!(|text: &[u8]| {
    _ = jobs::build(text);
});
