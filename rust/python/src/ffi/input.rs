//! The validated bytes that lazy values refer to.

use std::cell::RefCell;

use smallvec::SmallVec;
use tfwire_core::decode::{Report, Valid};

use super::{Content, Gil, Instance, Kinds, Obj, Payload, Res, Span, TypeSpec};

/// It is an object only so that a message can hold it in one word. Python code never sees it.
pub type Input = Instance<InputData>;

pub struct InputData {
    pub bytes: Content,
    pub report: Report,
}

impl Payload for InputData {
    #[inline(always)]
    fn kinds() -> &'static Kinds<Self> {
        static KINDS: Kinds<InputData> = Kinds::new();
        &KINDS
    }
}

/// A lazy item that was merged into a list or a map from another input than that one's own.
pub(super) struct Foreign {
    pub input: Input,
    pub span: Span,
}

impl Payload for Foreign {
    #[inline(always)]
    fn kinds() -> &'static Kinds<Self> {
        static KINDS: Kinds<Foreign> = Kinds::new();
        &KINDS
    }
}

impl Input {
    pub fn define_types(gil: Gil) -> Res {
        Instance::<Foreign>::define(0, TypeSpec::new(gil, "tfwire._native.Foreign"))?;
        Self::define(0, TypeSpec::new(gil, "tfwire._native.Input")).map(drop)
    }
}

impl InputData {
    #[inline(always)]
    pub fn valid(&self) -> Valid<'_> {
        Valid {
            data: &self.bytes,
            report: &self.report,
        }
    }

    #[inline(always)]
    pub fn part(&self, span: Span) -> &[u8] {
        &self.bytes[span.range()]
    }

    /// Whether a string or bytes of this size is copied each time that it is read, and not kept.
    /// Otherwise a loop over the tensors of a mapped file would end with all of them in memory.
    #[inline(always)]
    pub fn is_read_afresh(&self, len: usize) -> bool {
        len >= 1024 && self.bytes.is_mapped()
    }

    /// The place of a slice of these bytes.
    #[inline(always)]
    pub fn span_of(&self, part: &[u8]) -> Span {
        let start = self.valid().offset(part);
        (start..start + part.len()).into()
    }
}

/// Keeps objects alive, so that their content can be borrowed for longer than a look at them.
#[derive(Default)]
pub struct Keeper(RefCell<SmallVec<[Obj; 4]>>);

impl Keeper {
    #[inline(always)]
    fn keep(&self, object: &Obj) {
        let mut kept = self.0.borrow_mut();
        if !kept.last().is_some_and(|last| last.is(object)) {
            kept.push(object.clone());
        }
    }

    #[inline(always)]
    pub fn input(&self, input: &Input) -> &InputData {
        self.keep(super::word::Linked::object(input));
        // SAFETY: the data lies in the object, which now lives as long as `self`, and never changes.
        unsafe { &*std::ptr::from_ref(std::ops::Deref::deref(input)) }
    }

    /// The content of a `str` or `bytes`.
    pub fn payload(&self, object: &Obj) -> Res<&[u8]> {
        self.keep(object);
        let content = object.text()?.or_else(|| object.as_bytes());
        // SAFETY: as above. A string keeps its UTF-8 while it lives.
        Ok(unsafe { &*std::ptr::from_ref(content.unwrap_or_default()) })
    }
}
