//! Fuzzes the Fun front end.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| brolga_fuzz::compile_input("fun", bytes));
