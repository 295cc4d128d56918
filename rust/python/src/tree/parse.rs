//! Validating bytes, and making inputs of them.

use tfwire_core::decode::{DecodeError, Report, validate, validate_as_of};
use tfwire_core::encode::{Normaliser, Order};
use tfwire_core::schema::MessageType;
use tfwire_core::wire::Writer;

use super::errors::parse_error;
use crate::ffi::{Bytes, Gil, Input, InputData, Res, Span, without_gil};

/// Getting the GIL back can take 5 ms if another thread is busy, so small inputs keep it.
const RELEASE_GIL_FROM: usize = 512 << 10;

impl Input {
    /// Other threads may run meanwhile.
    #[inline]
    pub fn validate(of: &MessageType, bytes: Bytes, max_depth: usize) -> Res<Self> {
        let data = &*bytes;
        let check = || validate(of, data, max_depth);
        let outcome = match data.len() {
            ..RELEASE_GIL_FROM => check(),
            _ => without_gil(bytes.gil(), check),
        };
        Self::judged(of, bytes, outcome)
    }

    #[inline]
    fn judged(
        of: &MessageType,
        bytes: Bytes,
        outcome: Result<Report, Box<DecodeError>>,
    ) -> Res<Self> {
        match outcome {
            Ok(report) => Self::new(
                bytes.gil(),
                0,
                InputData {
                    bytes: bytes.into(),
                    report,
                },
            ),
            Err(error) => {
                let message = format!("Error parsing message with type '{of:?}': {error}");
                parse_error(
                    &message,
                    error.offset,
                    &error.path(),
                    &bytes,
                    error.is_too_deep(),
                )
            }
        }
    }

    /// An input for bytes that hold a message of this one, and so know the same extensions.
    fn derive(&self, of: &MessageType, bytes: Bytes) -> Res<Self> {
        let outcome = validate_as_of(of, &bytes, usize::MAX, self.report.extensions);
        Self::judged(of, bytes, outcome)
    }

    /// An input that holds only one message of this one or, with no type, one packed list.
    pub fn copy_part(&self, of: Option<&MessageType>, span: Span) -> Res<Self> {
        let part = self.part(span);
        let bytes = Bytes::new(self.gil(), part)?;
        let report = match (of, self.report.for_normal_part()) {
            (Some(_), Some(report)) if self.valid().is_normal(part) => report,
            (Some(of), _) => return self.derive(of, bytes),
            (None, _) => Report::default(),
        };
        Self::new(
            self.gil(),
            0,
            InputData {
                bytes: bytes.into(),
                report,
            },
        )
    }

    /// An input that holds, in normal form, the message that these parts of this one make.
    pub fn rewrite(&self, of: &MessageType, parts: &[&[u8]], keeps_unknown: bool) -> Res<Self> {
        let mut normaliser = Normaliser::new(Order::Any, 0);
        normaliser.keeps_unknown = keeps_unknown;
        normaliser.message(self.valid(), of, parts);
        self.derive(of, Bytes::written(self.gil(), &mut normaliser.out)?)
    }

    #[inline(always)]
    pub fn whole(&self) -> Span {
        (0..self.bytes.len()).into()
    }
}

impl Bytes {
    /// Empties a writer into a new object.
    #[inline]
    pub fn written(gil: Gil, writer: &mut Writer<'_>) -> Res<Self> {
        Self::build(gil, writer.size(), |out| {
            writer.drain(|piece| out.push(piece))
        })
    }
}
