//! The loops that decode columns against the validator, and the way back against the normaliser.
#![no_main]

use tfwire_core::columns::Cause;
use tfwire_core::decode::validate;
use tfwire_core::encode::Order;
use tfwire_fuzz::columns::{decode, encode, payloads};
use tfwire_fuzz::{SCHEMA, normalise};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(input) = SCHEMA.input(data) else {
        return;
    };
    let (of, payloads) = (input.of, payloads(&input));
    let decoded = decode(&input, &payloads);
    let table = &decoded.batch;
    let bad = decoded.faults.map_or(0, |(count, _)| count);
    assert_eq!(bad, table.null_count());
    let together = encode(of, table, 0..table.len());

    for (row, &payload) in payloads.iter().enumerate().take(table.len()) {
        let is_valid = validate(of, payload, input.max_depth()).is_ok();
        if table.is_null(row) {
            // A valid message has no row only if a proto2 string in it is not UTF-8.
            if is_valid && !payloads[..row].contains(&payload) {
                let (_, fault) = decode(&input, &[payload]).faults.unwrap();
                assert!(fault.cause == Cause::Value && fault.problem.contains("UTF-8"));
                assert!(!payload.is_ascii());
            }
            continue;
        }
        assert!(is_valid);
        let (normal, complete) = normalise(of, payload, Order::Deterministic);
        let again = match &together {
            Ok(all) => Ok(all[row].clone()),
            Err(_) => encode(of, table, row..row + 1).map(|mut one| one.remove(0)),
        };
        match again {
            Ok(again) if complete => assert_eq!(again, Some(normal)),
            Ok(again) => assert!(again.is_some()),
            Err(fault) => assert!(!complete, "{fault:?}"),
        }
    }
});
