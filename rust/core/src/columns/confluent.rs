//! The header that Confluent's Kafka serializers put before each message.

use smallvec::SmallVec;

use super::{Cause, Fault, Outcome};
use crate::wire::{Reader, zigzag_decode};

pub struct Header<'a> {
    /// The schema's id, in 4 bytes, or its GUID, in 16.
    pub schema: &'a [u8],
    /// The way to the message's type in its file: `[1, 0]` is the first type inside the second.
    pub indexes: SmallVec<[u32; 4]>,
    pub len: usize,
}

impl<'a> Header<'a> {
    pub fn read(payload: &'a [u8]) -> Option<Self> {
        let mut reader = Reader::new(payload);
        let schema = match reader.take(1).ok()? {
            [0] => reader.take(4).ok()?,
            [1] => reader.take(16).ok()?,
            _ => return None,
        };
        let mut next = || u32::try_from(zigzag_decode(reader.varint().ok()?)).ok();
        let indexes = match next()? {
            // The commonest, the first type of the file, is written as an empty list.
            0 => SmallVec::from_slice(&[0]),
            count => (0..count).map(|_| next()).collect::<Option<_>>()?,
        };
        Some(Self {
            schema,
            indexes,
            len: reader.pos(),
        })
    }

    /// The length of a payload's header, which must have these indexes.
    pub(super) fn expect(payload: &[u8], indexes: &[u32]) -> Outcome<usize> {
        let header = Header::read(payload)
            .ok_or_else(|| Fault::new("it does not start with Confluent's header"))?;
        if header.indexes[..] == *indexes {
            return Ok(header.len);
        }
        let problem = format!(
            "its header has the message indexes {:?}, not {indexes:?}",
            header.indexes
        );
        Err(Fault::new(problem).because(Cause::OtherType))
    }
}
