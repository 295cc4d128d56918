//! Confluent's headers, for Python and as columns.

use std::sync::Arc;

use arrow_array::builder::{Int64Builder, ListBuilder, StringBuilder};
use arrow_array::{Array, ArrayRef, StructArray};
use arrow_schema::Field;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tfwire_core::columns::confluent::Header;

use super::batch::Batch;
use super::on_foreign;

/// The message indexes and the length of a payload's header, if it has one.
#[pyfunction]
pub fn header(payload: &[u8]) -> Option<(Vec<u32>, usize)> {
    Header::read(payload).map(|header| (header.indexes.to_vec(), header.len))
}

/// The columns of the headers of some payloads, before those of `decoded`, which has the same rows.
/// `tfwire.columns._confluent.COLUMNS` lists them too.
#[pyfunction]
#[pyo3(signature = (payloads, start, end, decoded=None))]
pub fn headers(
    py: Python<'_>,
    payloads: &Batch,
    start: usize,
    end: usize,
    decoded: Option<&Batch>,
) -> PyResult<Batch> {
    on_foreign(py, || {
        let (mut ids, mut guids) = (Int64Builder::new(), StringBuilder::new());
        let mut indexes = ListBuilder::new(Int64Builder::new());
        for payload in payloads.payloads(start..end)? {
            let header = payload.and_then(Header::read);
            let schema = header.as_ref().map_or(&[][..], |header| header.schema);
            ids.append_option(
                schema
                    .try_into()
                    .ok()
                    .map(|id| u32::from_be_bytes(id).into()),
            );
            guids.append_option(schema.try_into().ok().map(guid));
            let steps = header.map(|header| header.indexes.into_iter());
            indexes.append_option(steps.map(|steps| steps.map(|index| Some(index.into()))));
        }
        let (mut fields, mut columns, nulls) = match decoded {
            Some(batch) => {
                let (fields, columns, nulls) = StructArray::from(batch.0.clone()).into_parts();
                (fields.to_vec(), columns, nulls)
            }
            None => Default::default(),
        };
        let added: [(_, ArrayRef); 3] = [
            ("_schema_id", Arc::new(ids.finish())),
            ("_schema_guid", Arc::new(guids.finish())),
            ("_message_indexes", Arc::new(indexes.finish())),
        ];
        for (name, column) in added.into_iter().rev() {
            fields.insert(0, Field::new(name, column.data_type().clone(), true).into());
            columns.insert(0, column);
        }
        let batch = StructArray::try_new(fields.into(), columns, nulls)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(Batch(batch.into_data()))
    })
}

/// As the registry spells it.
fn guid(bytes: [u8; 16]) -> String {
    let mut text = format!("{:032x}", u128::from_be_bytes(bytes));
    [8, 13, 18, 23]
        .into_iter()
        .for_each(|at| text.insert(at, '-'));
    text
}
