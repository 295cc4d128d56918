//! What the targets for columns share. The content of an input is payloads with `BETWEEN` between them.

use arrow_data::ArrayData;
use tfwire_core::columns::{self, Decoded, Fault, Form, Options, Plan, Strings, Unknown};
use tfwire_core::schema::{Field, MessageType};

use crate::{AnyTypes, Input, SCHEMA};

/// `fuzz/targets/columns.py` states it too.
const BETWEEN: [u8; 2] = [0xfe, 0x07];
/// How deep messages are structs. Below that they are bytes, as recursive ones are.
const LEVELS: usize = 3;

/// Option 0 repeats the payloads, past the 256 rows that a loop takes at a time.
pub fn payloads<'a>(input: &Input<'a>) -> Vec<&'a [u8]> {
    let (mut rows, mut rest) = (Vec::new(), input.content);
    while let Some(at) = rest.windows(2).position(|pair| pair == BETWEEN) {
        rows.push(&rest[..at]);
        rest = &rest[at + 2..];
    }
    rows.push(rest);
    let is_long = input.option(0) && input.content.len() < 200;
    let count = rows.len() + if is_long { 257 } else { 0 };
    rows.into_iter().cycle().take(count).collect()
}

/// Whether a third of the fields have no column, as with `fields=`.
pub fn is_partial(input: &Input<'_>) -> bool {
    input.option(2) && input.option(3)
}

/// Option 1 gives enums as names.
fn plans(input: &Input<'_>, of: &MessageType, outer: &[&MessageType]) -> Vec<Plan> {
    let outer = [outer, &[of]].concat();
    let is_cut =
        |child| outer.len() >= LEVELS || outer.iter().any(|&outer| std::ptr::eq(outer, child));
    let is_wanted = |field: &&Field| of.map_entry || !(is_partial(input) && field.number % 3 == 0);
    let plan = |field: &Field| {
        let (form, children) = match field.message() {
            Some(child) if field.is_map || !is_cut(child) => {
                (Form::Struct, plans(input, child, &outer))
            }
            None if input.option(1) && field.enum_type().is_some() => (Form::EnumName, Vec::new()),
            _ => (Form::Plain, Vec::new()),
        };
        Plan {
            number: field.number,
            form,
            children,
            default: None,
        }
    };
    let fields = of.fields.iter().chain(SCHEMA.extensions_of(of));
    fields.filter(is_wanted).map(plan).collect()
}

/// A valid table of the first payloads, in which the bad ones are null.
pub fn decode(input: &Input<'_>, payloads: &[&[u8]]) -> Decoded {
    let options = Options {
        max_depth: input.max_depth(),
        confluent: None,
        tolerant: true,
        unknown: if is_partial(input) {
            Unknown::Drop
        } else {
            Unknown::Keep
        },
    };
    let (of, rows) = (input.of, Vec::from_iter(payloads.iter().copied().map(Some)));
    let decoded = columns::decode(of, &plans(input, of, &[]), &rows, &options, &mut AnyTypes);
    let decoded = decoded.expect("the plans fit the type");
    decoded.batch.validate_full().unwrap();
    decoded
}

/// A payload, or a null, for each of these rows.
pub fn encode(
    of: &MessageType,
    table: &ArrayData,
    rows: std::ops::Range<usize>,
) -> Result<Vec<Option<Vec<u8>>>, Box<Fault>> {
    let mut payloads = Vec::new();
    for array in columns::encode(of, table, rows.clone(), &[], &mut AnyTypes)? {
        array.validate_full().unwrap();
        let strings = Strings::new(&array).unwrap();
        let payload = |row| array.is_valid(row).then(|| strings.get(row).to_vec());
        payloads.extend((0..array.len()).map(payload));
    }
    assert_eq!(payloads.len(), rows.len());
    Ok(payloads)
}
