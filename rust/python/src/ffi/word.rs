//! One machine word for a value: a span of the input, an object, or a link to a child.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;

use pyo3::ffi::PyObject;
use tfwire_core::wire::prefetch;

use super::input::Foreign;
use super::{Input, Instance, Lock, Node, Obj, Res, View};

const LAZY: u64 = 1;
const CHILD: u64 = 2;
/// It points at a `Foreign`.
const FOREIGN: u64 = 4;

/// A part of an input, which is under 4 GiB.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }
}

impl From<Range<usize>> for Span {
    #[inline(always)]
    fn from(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            len: (range.end - range.start) as u32,
        }
    }
}

/// How every message, list and map begins.
#[repr(C)]
pub(super) struct Head {
    pub object: PyObject,
    /// The object that holds the link to this one, or null. It is not a reference: dropping the
    /// link clears it, and the parent drops its links before it is freed.
    pub parent: Cell<*mut PyObject>,
    pub lock: Lock,
}

/// A message, a list or a map.
///
/// # Safety
/// `object` gives an object that begins with a `Head`.
pub unsafe trait Linked {
    fn object(&self) -> &Obj;

    /// Becomes the parent of the word's child, if it has one. Nothing else sets a back pointer.
    ///
    /// # Safety
    /// The word is dropped before `self` is freed, as it is if it is stored there and stays there.
    #[inline(always)]
    unsafe fn attach(&self, word: Word) -> Word {
        if word.0 & (LAZY | CHILD) == CHILD {
            // SAFETY: the word owns a reference, and a child begins with a `Head`.
            let parent = unsafe { &(*word.pointer().cast::<Head>()).parent };
            let old = parent.replace(self.object().as_ptr());
            debug_assert!(old.is_null());
        }
        word
    }
}

/// The parent of an object that begins with a `Head`. The result is no reference, and must not be
/// made one: with no GIL, the parent may have lost its last, and be waiting for the lock to be freed.
///
/// # Safety
/// `object` begins with a `Head`, and the result is dropped before Python code runs.
#[inline(always)]
pub(super) unsafe fn parent(object: &Obj) -> Option<ManuallyDrop<Obj>> {
    // SAFETY: a parent that is not null is not yet freed, as `Head::parent` explains.
    unsafe {
        let parent = (*object.as_ptr().cast::<Head>()).parent.get();
        (!parent.is_null()).then(|| ManuallyDrop::new(Obj::owned(parent).unwrap_unchecked()))
    }
}

/// What a place holds.
pub enum Held {
    Empty,
    /// Bytes of its holder's input that nobody has read yet.
    Lazy(Span),
    Object(Obj),
}

/// What a list holds at a position, or a map at a key.
pub enum Item<'a> {
    Lazy(&'a Input, Span),
    Object(Obj),
}

/// An owned value. One that holds an object other than a child is exactly that object's pointer,
/// so CPython can read it as a member slot.
#[repr(transparent)]
pub struct Word(u64, PhantomData<Obj>);

impl Word {
    /// Nothing if the span is 2 GiB or longer, which no single value is.
    #[inline(always)]
    pub fn lazy(span: Span) -> Option<Self> {
        let bits = u64::from(span.start) << 32 | u64::from(span.len) << 1 | LAZY;
        (span.len < 1 << 31).then(|| Self(bits, PhantomData))
    }

    /// As `lazy`, for the payload of one value.
    #[inline(always)]
    pub fn item(span: Span) -> Self {
        Self::lazy(span).expect("a payload is under 2 GiB")
    }

    /// As `item`, for a list or a map whose own input is `holder`. If it has none, it takes this.
    #[inline(always)]
    pub fn item_of(input: &Input, span: Span, holder: &mut Option<Input>) -> Res<Self> {
        if holder.get_or_insert_with(|| input.clone()).is(input) {
            return Ok(Self::item(span));
        }
        let input = input.clone();
        let foreign = Obj::from(Instance::new(input.gil(), 0, Foreign { input, span })?).into_ptr();
        Ok(Self(
            foreign.expose_provenance() as u64 | FOREIGN,
            PhantomData,
        ))
    }

    /// For an exact `int`, `float`, `bool`, `str` or `bytes`.
    #[inline(always)]
    pub fn scalar(object: Obj) -> Self {
        Self(object.into_ptr().expose_provenance() as u64, PhantomData)
    }

    /// For a message, list or map that has no parent. Storing the word gives it one.
    #[inline(always)]
    pub fn child(child: &impl Linked) -> Self {
        let pointer = child.object().clone().into_ptr();
        Self(pointer.expose_provenance() as u64 | CHILD, PhantomData)
    }

    /// # Safety
    /// `bits` came from `into_bits`, and are not used as a word again.
    #[inline(always)]
    pub(super) unsafe fn from_bits(bits: u64) -> Self {
        Self(bits, PhantomData)
    }

    #[inline(always)]
    pub(super) fn into_bits(self) -> u64 {
        ManuallyDrop::new(self).0
    }

    #[inline(always)]
    fn pointer(&self) -> *mut PyObject {
        ptr::with_exposed_provenance_mut((self.0 & !(CHILD | FOREIGN)) as usize)
    }

    #[inline(always)]
    pub(super) fn is_scalar(&self) -> bool {
        self.0 & (LAZY | CHILD | FOREIGN) == 0
    }

    /// Gives its child, if it has one, another parent.
    ///
    /// # Safety
    /// As `Linked::attach`.
    #[inline(always)]
    pub(super) unsafe fn move_to(&self, parent: &Obj) {
        if self.0 & (LAZY | CHILD) == CHILD {
            // SAFETY: the word owns a reference, and a child begins with a `Head`.
            unsafe { (*self.pointer().cast::<Head>()).parent.set(parent.as_ptr()) };
        }
    }

    /// Hints that its object, if it is one, will soon be used.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        if self.0 & LAZY == 0 {
            prefetch(self.pointer().cast());
            prefetch(self.pointer().cast::<u8>().wrapping_add(64));
        }
    }

    /// As `prefetch`, for each field of the message that it may be.
    #[inline(always)]
    pub fn prefetch_fields(&self) {
        if self.0 & (LAZY | CHILD) == CHILD {
            let pointer = self.pointer();
            // SAFETY: the word owns a reference.
            if let Some(node) = Node::cast(unsafe { Obj::view(&pointer) }) {
                node.prefetch_fields();
            }
        }
    }

    /// The span, if it is lazy and in the input of its holder.
    #[inline(always)]
    pub fn span(&self) -> Option<Span> {
        (self.0 & LAZY != 0).then_some(Span {
            start: (self.0 >> 32) as u32,
            len: self.0 as u32 >> 1,
        })
    }

    /// The object, unless it is lazy.
    #[inline(always)]
    pub fn object(&self) -> Option<Obj> {
        // SAFETY: the word owns a reference.
        (self.0 & (LAZY | FOREIGN) == 0).then(|| unsafe { Obj::borrowed(self.pointer()) })
    }

    /// What it holds as an item of a list or a map whose own input is `holder`.
    #[inline(always)]
    pub fn get<'a>(&'a self, holder: &'a Option<Input>) -> Item<'a> {
        if let Some(object) = self.object() {
            Item::Object(object)
        } else if let Some(span) = self.span() {
            Item::Lazy(holder.as_ref().expect("a span has an input"), span)
        } else {
            // SAFETY: the word owns a reference to a `Foreign`, which never changes.
            let foreign = unsafe {
                let instance = Instance::<Foreign>::borrowed(self.pointer());
                &*ptr::from_ref(std::ops::Deref::deref(&instance))
            };
            Item::Lazy(&foreign.input, foreign.span)
        }
    }
}

impl Drop for Word {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0 & LAZY == 0 {
            // SAFETY: the word owns a reference, and a child begins with a `Head`.
            unsafe {
                if self.0 & CHILD != 0 {
                    (*self.pointer().cast::<Head>()).parent.set(ptr::null_mut());
                }
                pyo3::ffi::Py_DECREF(self.pointer());
            }
        }
    }
}
