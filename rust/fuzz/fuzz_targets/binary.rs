//! The validator's fast pass against its slow one, and against the expander.
#![no_main]

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use tfwire_core::decode::{Cursor, Report, each_field, runs, split_entry, validate};
use tfwire_core::encode::{sort_maps, unknown_equal};
use tfwire_core::schema::{Field, FieldSpec, Kind, MessageType};
use tfwire_core::wire::{self, Reader, Value, put_bytes, put_varint};
use tfwire_core::{json, text};
use tfwire_fuzz::{AnyTypes, SCHEMA, Schema};

/// The same types, each with one more required field. The fast pass gives up on them.
static SLOW: LazyLock<Schema> = LazyLock::new(|| {
    Schema::load(|spec| {
        if !spec.map_entry && !spec.message_set {
            spec.fields.push(FieldSpec {
                number: 0x0123_4567,
                presence: true,
                required: true,
                ..FieldSpec::default()
            });
        }
    })
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (Some(input), Some(slow)) = (SCHEMA.input(data), SLOW.input(data)) else {
        return;
    };
    let (of, data, depth) = (input.of, input.content, input.max_depth());
    let report = match (validate(of, data, depth), validate(slow.of, data, depth)) {
        (Ok(report), Ok(_)) => report,
        (Err(fast), Err(slow)) => {
            assert_eq!((fast.cause, fast.offset), (slow.cause, slow.offset));
            assert!(fast.offset <= data.len() && !fast.to_string().is_empty());
            return;
        }
        (fast, slow) => panic!("the fast pass gives {fast:?}, the slow one {slow:?}"),
    };
    visit(of, data, 0..data.len(), &report);
    if report.is_plain(0) && input.option(0) {
        text::print(of, data, Default::default(), Some(&mut AnyTypes)).unwrap();
        if let Ok(json) = json::print(of, data, &Default::default(), &mut AnyTypes) {
            str::from_utf8(&json).unwrap();
        }
    }
});

/// Checks every message that the report calls plain.
fn visit(of: &MessageType, data: &[u8], span: Range<usize>, report: &Report) {
    if !report.is_plain(span.start) {
        return visit_children(of, data, span, report);
    }
    let plain = &data[span];
    assert_eq!(rewrite(of, plain, report), plain);
    let mut sorted = plain.to_vec();
    sort_maps(of, plain, &mut sorted);
    assert_eq!(rewrite(of, &sorted, report), sorted);
}

fn visit_children(of: &MessageType, data: &[u8], span: Range<usize>, report: &Report) {
    let mut reader = Reader::within(data, span);
    while !reader.is_empty() {
        let tag = reader.tag().unwrap();
        let start = reader.pos();
        let len = reader.value(tag).unwrap().bytes().len();
        if let Some(field) = of.field_for(tag, report.extensions)
            && let Some(child) = field.message()
        {
            let payload = reader.pos() - len..reader.pos();
            match field.kind {
                Kind::Group => visit_children(child, data, start..start + len, report),
                _ if field.is_map => visit_children(child, data, payload, report),
                _ => visit(child, data, payload, report),
            }
        }
    }
}

/// What a writer makes of the values that the expander finds.
fn rewrite(of: &MessageType, plain: &[u8], report: &Report) -> Vec<u8> {
    let (mut out, mut numbers, mut oneofs) = (Vec::new(), Vec::new(), HashSet::new());
    let mut end = 0;
    each_field(of, plain, |field, span| {
        let first = Cursor::within(plain, span.clone()).record();
        end = span.end;
        numbers.push(field.number);
        assert!(field.oneof.is_none_or(|oneof| oneofs.insert(oneof)));
        let is_zero = first.number() == 0 && first.bytes().is_empty();
        assert!(!is_zero || field.presence || field.repeated && !field.packed);
        let mut keys = HashSet::new();
        for (at, (_, value)) in wire::records(&plain[span]).enumerate() {
            assert!(at == 0 || field.repeated && !field.packed);
            if let Some((key_field, value_field)) = field.entry() {
                let ((key, value), mut entry) = (split_entry(value.bytes()), Vec::new());
                assert!(keys.insert((key.number(), key.bytes())));
                put(&mut entry, key_field, key, report);
                put(&mut entry, value_field, value, report);
                put_bytes(&mut out, field.number, &entry);
            } else {
                put(&mut out, field, value, report);
            }
        }
    });
    assert!(numbers.is_sorted_by(|a, b| a < b));
    assert!(
        runs(of, plain)
            .map(|run| run.field.number)
            .eq(numbers.iter().copied())
    );
    let mut required = of.fields.iter().filter(|field| field.required);
    assert!(required.all(|field| numbers.contains(&field.number)));

    let mut unknown = Reader::new(&plain[end..]);
    while !unknown.is_empty() {
        let tag = unknown.tag().unwrap();
        unknown.value(tag).unwrap();
        assert!(report.has_unknown && of.field_for(tag, report.extensions).is_none());
    }
    let copy = plain[end..].to_vec();
    assert!(unknown_equal(&plain[end..], &copy));
    [out, copy].concat()
}

fn put(out: &mut Vec<u8>, field: &Field, value: Value<'_>, report: &Report) {
    assert_ne!(field.kind, Kind::Group);
    let Value::Bytes(bytes) = value else {
        put_varint(out, field.tag.into());
        return put_number(out, field, value.number());
    };
    let mut payload = Vec::new();
    if let Some(child) = field.message() {
        payload = rewrite(child, bytes, report);
    } else if field.packed {
        let mut reader = Reader::new(bytes);
        while !reader.is_empty() {
            let value = reader.value(field.kind.wire_type() as u32).unwrap();
            put_number(&mut payload, field, value.number());
        }
    } else {
        assert!(field.kind == Kind::Bytes || !field.check_utf8 || str::from_utf8(bytes).is_ok());
        payload.extend(bytes);
    }
    put_bytes(out, field.number, &payload);
}

fn put_number(out: &mut Vec<u8>, field: &Field, bits: u64) {
    assert!(field.accepts(bits));
    match field.kind.fixed_width() {
        Some(width) => out.extend(&bits.to_le_bytes()[..width]),
        None => put_varint(out, field.kind.domain().fit(bits)),
    }
}
