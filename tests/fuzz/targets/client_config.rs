#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| larder_fuzz::client_config(input));
