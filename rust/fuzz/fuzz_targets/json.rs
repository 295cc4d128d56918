//! JSON is refused at a place in it, or gives valid bytes whose JSON reads back the same.
#![no_main]

use tfwire_core::encode::normal_form;
use tfwire_core::transcode::json::{ParseOptions, PrintOptions, parse, print};
use tfwire_fuzz::{AnyTypes, SCHEMA};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(input) = SCHEMA.input(data) else {
        return;
    };
    let (of, text) = (input.of, String::from_utf8_lossy(input.content));
    let options = ParseOptions {
        ignore_unknown: input.option(0),
        track: input.option(1),
        lenient: input.option(2),
        max_depth: input.max_depth(),
    };
    let bytes = match parse(of, &text, &options, &mut AnyTypes) {
        Ok(parsed) => parsed.bytes,
        Err(fault) => return assert!(text.is_char_boundary(fault.offset)),
    };
    let bytes = normal_form(of, &bytes, usize::MAX).unwrap();
    let style = PrintOptions {
        indent: input.option(0).then_some(" "),
        ensure_ascii: input.option(2),
        proto_names: input.option(3),
        enum_numbers: input.option(4),
        bare_int64: input.option(5),
        ..PrintOptions::default()
    };
    let write = |bytes: &[u8]| {
        let json = print(of, bytes, &style, &mut AnyTypes).ok()?;
        Some(String::from_utf8(json).unwrap())
    };
    let Some(printed) = write(&bytes) else {
        return;
    };
    let again = parse(of, &printed, &options, &mut AnyTypes).unwrap().bytes;
    assert_eq!(
        write(&normal_form(of, &again, usize::MAX).unwrap()),
        Some(printed)
    );
});
