//! The validator, the walker, its sketches, the normaliser and equality against each other.
#![no_main]

use std::sync::LazyLock;

use tfwire_core::decode::{Entries, ITEM_TAG, Level, Sketch, Valid, read_item, validate};
use tfwire_core::encode::{Order, equal};
use tfwire_core::schema::{FieldSpec, Kind, MessageType};
use tfwire_core::transcode::{json, text};
use tfwire_core::wire::{Reader, Value};
use tfwire_fuzz::{AnyTypes, SCHEMA, Schema, normalise};

/// The same types, each with one more required field. Every message is then odd, and is rewritten.
static ODD: LazyLock<Schema> = LazyLock::new(|| {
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
    let (Some(input), Some(odd)) = (SCHEMA.input(data), ODD.input(data)) else {
        return;
    };
    let (of, data, depth) = (input.of, input.content, input.max_depth());
    let outcome = validate(of, data, depth);
    assert_eq!(
        outcome.is_ok(),
        accept(of, &mut Reader::new(data), depth, None).is_some()
    );
    let report = &match outcome {
        Ok(report) => report,
        Err(error) => return assert!(error.offset <= data.len() && !error.to_string().is_empty()),
    };
    // The tag of that field, which the two schemas read differently.
    if data
        .windows(3)
        .any(|bytes| bytes == [0xd6, 0xe8, 0xc8] || bytes == [0xd6, 0xe8, 0x48])
    {
        return;
    }
    let valid = Valid { data, report };
    compare_sketches(valid, of, data);

    for order in [Order::Any, Order::Deterministic] {
        let (normal, complete) = normalise(of, data, order);
        assert_eq!(normalise(odd.of, data, order).0, normal);
        assert_eq!(normalise(of, &normal, order), (normal.clone(), complete));
        let report = &validate(of, &normal, usize::MAX).unwrap();
        let rewritten = Valid {
            data: &normal,
            report,
        };
        assert!(equal(of, (valid, &[data]), (rewritten, &[&normal]), 0));
        assert!(complete || !report.is_normal());
        if input.option(0) {
            text::print(of, &normal, Default::default(), Some(&mut AnyTypes)).unwrap();
            if let Ok(json) = json::print(of, &normal, &Default::default(), &mut AnyTypes) {
                str::from_utf8(&json).unwrap();
            }
        }
    }

    // Two halves that are each valid are equal just if they normalise alike.
    let (a, b) = data.split_at(data.len() / 2);
    if let (Ok(first), Ok(second)) = (validate(of, a, depth), validate(of, b, depth)) {
        let sides = [(a, &first), (b, &second)].map(|(data, report)| Valid { data, report });
        let same = normalise(of, a, Order::Deterministic) == normalise(of, b, Order::Deterministic);
        let unknown = sides.iter().any(|side| side.may_have_unknown());
        let found = equal(of, (sides[0], &[a]), (sides[1], &[b]), 0);
        assert!(found == same || found && unknown);
    }
});

/// What upb accepts, stated plainly.
fn accept(of: &MessageType, reader: &mut Reader<'_>, depth: usize, end: Option<u32>) -> Option<()> {
    while !reader.is_empty() || end.is_some() {
        let tag = reader.tag().ok()?;
        if Some(tag) == end {
            break;
        }
        let field = of.field_for(tag, usize::MAX);
        match (field, field.and_then(|field| field.message())) {
            (_, Some(child)) if tag & 7 == 3 => {
                accept(child, reader, depth.checked_sub(1)?, Some(tag + 1))?
            }
            (_, Some(child)) => accept(
                child,
                &mut Reader::new(reader.bytes().ok()?),
                depth.checked_sub(1)?,
                None,
            )?,
            (Some(field), None) => match reader.value(tag).ok()? {
                Value::Bytes(numbers) if field.kind.is_number() => {
                    let mut numbers = Reader::new(numbers);
                    while !numbers.is_empty() {
                        numbers.value(field.kind.wire_type() as u32).ok()?;
                    }
                }
                Value::Bytes(text) if field.kind == Kind::String && field.check_utf8 => {
                    _ = str::from_utf8(text).ok()?
                }
                _ => {}
            },
            (None, _) if of.message_set && tag == ITEM_TAG => {
                if let Some(item) = read_item(reader, depth).ok()?
                    && let Some(child) = of.extension(item.number).and_then(|field| field.message())
                {
                    let payload = &reader.since(0)[item.payload];
                    accept(
                        child,
                        &mut Reader::new(payload),
                        depth.checked_sub(2)? + 1,
                        None,
                    )?;
                }
            }
            (None, _) => _ = reader.value_within(tag, depth).ok()?,
        }
    }
    Some(())
}

/// At every depth, a sketch finds what the walker does, and a field reads the same from its records.
fn compare_sketches<'a>(valid: Valid<'a>, of: &'a MessageType, part: &'a [u8]) {
    let (mut level, mut sketch) = (Level::new(valid, of), Sketch::<4>::new(part));
    level.read(&[part]);
    if sketch.read(valid, of) {
        let set = level.fields().filter(|found| found.is_set());
        assert!(
            sketch
                .fields()
                .map(|field| field.0)
                .eq(set.map(|found| found.records()))
        );
        assert_eq!(
            sketch.unknown().collect::<Vec<_>>().concat(),
            level.unknown_bytes()
        );
    }
    for found in level.fields() {
        let visit = |parts: &[&'a [u8]], of| {
            parts
                .iter()
                .for_each(|part| compare_sketches(valid, of, part))
        };
        valid.with_field(of, found.field, found.records(), |again| {
            match (
                found.field.entry(),
                found.field.message(),
                found.field.repeated,
            ) {
                (Some((_, value)), ..) => {
                    let mut entries = Entries::new();
                    again.entries(&mut entries);
                    for (entry, of) in entries
                        .iter()
                        .filter_map(|entry| Some((entry, value.message()?)))
                    {
                        entry.with_parts(|parts| visit(parts, of));
                    }
                }
                (_, Some(of), true) => again.each_payload(|item| visit(&[item], of)),
                (_, Some(of), false) => again.with_parts(|parts| visit(parts, of)),
                (_, None, true) => assert!(again.values().eq(found.values())),
                (_, None, false) => assert_eq!(again.value(), found.value()),
            }
        });
    }
}
