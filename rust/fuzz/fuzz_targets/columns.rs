//! The loops that decode columns against the validator, and the way back against the normaliser.
#![no_main]

use std::collections::BTreeSet;

use tfwire_core::columns::Cause;
use tfwire_core::decode::validate;
use tfwire_core::encode::Order;
use tfwire_fuzz::columns::{decode, encode, is_partial, payloads};
use tfwire_fuzz::{SCHEMA, normalise};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(input) = SCHEMA.input(data) else {
        return;
    };
    let (of, payloads) = (input.of, payloads(&input));
    let decoded = decode(&input, &payloads);
    let table = &decoded.batch;
    let payloads = &payloads[..table.len()];
    let count = decoded.faults.map_or(0, |(count, _)| count);
    let is_invalid = |payload: &&[u8]| validate(of, payload, input.max_depth()).is_err();
    let mut bad = Vec::from_iter(payloads.iter().copied().filter(is_invalid));
    if bad.len() != count {
        // A valid message has no row only if a proto2 string in it is not UTF-8.
        let distinct = BTreeSet::from_iter(payloads.iter().copied());
        for payload in distinct.into_iter().filter(|payload| !is_invalid(payload)) {
            if let Some((_, fault)) = decode(&input, &[payload]).faults {
                assert!(fault.cause == Cause::Value && !payload.is_ascii());
                bad.push(payload);
            }
        }
    }
    assert_eq!(
        payloads.iter().filter(|row| bad.contains(row)).count(),
        count
    );
    let together = encode(of, table, 0..table.len());

    for (row, &payload) in payloads.iter().enumerate() {
        if bad.contains(&payload) {
            assert!(table.child_data().iter().all(|column| column.is_null(row)));
            continue;
        }
        if is_partial(&input) {
            continue;
        }
        let (normal, complete) = normalise(of, payload, Order::Deterministic);
        let again = match &together {
            Ok(all) => Ok(all[row].clone()),
            Err(_) if row >= 8 => continue, // one at a time is slow
            Err(_) => encode(of, table, row..row + 1).map(|mut one| one.remove(0)),
        };
        match again {
            Ok(again) if complete => assert_eq!(again, Some(normal)),
            Ok(again) => assert!(again.is_some()),
            Err(fault) => assert!(!complete, "{fault:?}"),
        }
    }
});
