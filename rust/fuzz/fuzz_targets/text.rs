//! Text is refused at a place in it, or gives valid bytes whose text reads back the same.
#![no_main]

use tfwire_core::encode::normal_form;
use tfwire_core::transcode::text::{ParseOptions, PrintOptions, parse, print};
use tfwire_fuzz::{AnyTypes, SCHEMA};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(input) = SCHEMA.input(data) else {
        return;
    };
    let (of, text) = (input.of, String::from_utf8_lossy(input.content));
    let options = ParseOptions {
        merge: input.option(0),
        allow_unknown_extension: input.option(1),
        allow_field_number: input.option(2),
        allow_unknown_field: input.option(3),
        lenient: input.option(4),
        max_depth: input.max_depth(),
    };
    let bytes = match parse(of, &text, &[], options, &mut AnyTypes) {
        Ok(bytes) => bytes,
        Err(fault) => return assert!(text.is_char_boundary(fault.at)),
    };
    let bytes = normal_form(of, &bytes, usize::MAX).unwrap();
    let style = PrintOptions {
        as_utf8: input.option(0),
        as_one_line: input.option(1),
        use_field_number: input.option(2),
        use_short_repeated_primitives: input.option(4),
        pointy_brackets: input.option(5),
        ..PrintOptions::default()
    };
    let write = |bytes: &[u8]| String::from_utf8(print(of, bytes, style, None).unwrap()).unwrap();
    let printed = write(&bytes);
    let again = parse(of, &printed, &[], options, &mut AnyTypes).unwrap();
    assert_eq!(
        write(&normal_form(of, &again, usize::MAX).unwrap()),
        printed
    );
    String::from_utf8(print(of, &bytes, style, Some(&mut AnyTypes)).unwrap()).unwrap();
});
