//! The memory of a message: a header, then a slot for each field.

mod extensions;
mod freeing;

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::mem::ManuallyDrop;
use std::ptr;

use pyo3::ffi::*;
use smallvec::SmallVec;

pub(super) use self::freeing::dealloc;
use super::BoundField;
use super::instance::initialise;
use super::memory::allocate;
use super::word::{self, Head, Linked};
use super::{Bytes, Class, Gil, Held, Input, Lock, Obj, Res, Span, View, Word};

/// Where a message stands between its input and its edits.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    /// Its span is an encoding of it, though perhaps not in normal form.
    Clean,
    /// It or something below it was changed. Its ancestors are all dirty too.
    Dirty,
    /// Made by reading a field that is not set; the first write sets it.
    Stub,
}

/// What a clean message remembers of writing its span again; see `tree::encode`.
#[derive(Default)]
pub struct Rewritten {
    pub was_before: bool,
    /// For each order, the bytes and whether they have every required field.
    pub kept: [Option<(Bytes, bool)>; 2],
}

/// What few messages have.
#[derive(Default)]
struct Extra {
    input: Option<Input>,
    unknown: Vec<u8>,
    is_scattered: bool,
    rewritten: Rewritten,
    /// In the order in which they were set. The fields belong to the message's own pool.
    extensions: SmallVec<[(&'static BoundField, Word); 2]>,
}

/// Marks a `Header::backing` that points at a `RefCell<Extra>`.
const EXTRA: usize = 1;

/// After it come the slots, and then the words of `occupied` for fields past the first 32.
#[repr(C)]
pub(super) struct Header {
    head: Head,
    /// Null, an owned `Input`, or a boxed `Extra` that holds the input in its place.
    backing: Cell<*mut PyObject>,
    span: Cell<Span>,
    state: Cell<State>,
    unknown_in_span: Cell<bool>,
    /// For a stub in a oneof, the oneof's index plus one.
    oneof: Cell<u16>,
    /// A bit for each slot that owns a `Word`. The others hold the class's template.
    occupied: Cell<u32>,
}

pub(super) const fn slot_offset(index: usize) -> usize {
    size_of::<Header>().next_multiple_of(8) + 8 * index
}

pub(super) const fn size_for(slots: usize) -> usize {
    slot_offset(slots) + (slots.saturating_sub(1) / 32 * 4).next_multiple_of(8)
}

/// A reference to a message.
#[derive(Clone)]
#[repr(transparent)]
pub struct Node(Obj);

impl Node {
    /// An empty message.
    #[inline(always)]
    pub fn new(class: &Class) -> Res<Self> {
        let template = class.template();
        let size = size_for(template.len());
        let memory = allocate(class.gil(), size)?.cast::<Head>().as_ptr();
        // SAFETY: the memory has the class's size. Zero is right for all but the head and slots.
        unsafe {
            let rest = memory.add(1).cast::<u8>();
            rest.write_bytes(0, slot_offset(0) - size_of::<Head>());
            let slots = memory.byte_add(slot_offset(0)).cast::<u64>();
            slots.copy_from_nonoverlapping(template.as_ptr(), template.len());
            if template.len() > 32 {
                let end = slot_offset(template.len());
                memory.byte_add(end).cast::<u8>().write_bytes(0, size - end);
            }
            // The class, and so its whole pool, lasts as long as the message.
            Py_INCREF(class.type_ptr().cast());
            Ok(Self(initialise(memory, class.type_ptr())))
        }
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        debug_assert!(self.lock() == Lock::held());
        // SAFETY: the object begins with a `Header`.
        unsafe { &*self.0.as_ptr().cast() }
    }

    #[inline(always)]
    pub fn class(&self) -> &Class {
        // SAFETY: a message's type is a defined class, and the message keeps it alive.
        unsafe { Class::of_type(self.0.type_ptr()) }
    }

    #[inline(always)]
    pub fn gil(&self) -> Gil {
        self.0.gil()
    }

    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.0.is(&other.0)
    }

    #[inline(always)]
    pub fn state(&self) -> &Cell<State> {
        &self.header().state
    }

    /// The message that it was expanded from.
    #[inline(always)]
    pub fn span(&self) -> &Cell<Span> {
        &self.header().span
    }

    /// Whether its unknown fields are those of its span, and were not yet copied from there.
    #[inline(always)]
    pub fn unknown_in_span(&self) -> &Cell<bool> {
        &self.header().unknown_in_span
    }

    /// For a stub in a oneof, the oneof's index plus one.
    #[inline(always)]
    pub fn oneof(&self) -> &Cell<u16> {
        &self.header().oneof
    }

    /// Shows `visit` this message and its owner, then that one and its own, while it returns true.
    /// An owner holds its message directly or in a list or map. `visit` must not keep either.
    #[inline(always)]
    pub fn climb(&self, mut visit: impl FnMut(&Self, Option<&Self>) -> bool) {
        // SAFETY: only `Linked` objects are parents, and `visit` runs no Python code.
        let owner = |node: &Self| unsafe {
            let parent = word::parent(&node.0)?;
            let owner = if Self::cast(&parent).is_some() {
                parent
            } else {
                word::parent(&parent)?
            };
            Self::cast(&owner).map(|owner| ManuallyDrop::new(ptr::read(owner)))
        };
        let mut above: Option<ManuallyDrop<Self>> = None;
        loop {
            let node = above.as_deref().unwrap_or(self);
            let next = owner(node);
            if !visit(node, next.as_deref()) || next.is_none() {
                return;
            }
            above = next;
        }
    }

    #[inline(always)]
    fn extra(&self) -> Option<&RefCell<Extra>> {
        let backing = self.header().backing.get();
        // SAFETY: once made, the box lasts as long as the message.
        (backing.addr() & EXTRA != 0).then(|| unsafe { &*backing.byte_sub(EXTRA).cast() })
    }

    fn ensure_extra(&self) -> &RefCell<Extra> {
        if self.extra().is_none() {
            let extra = Extra {
                input: self.input(),
                ..Extra::default()
            };
            self.set_input(None);
            let boxed = Box::into_raw(Box::new(RefCell::new(extra)));
            self.header()
                .backing
                .set(boxed.wrapping_byte_add(EXTRA).cast());
        }
        self.extra().expect("it was just made")
    }

    /// Whether it may have extensions, or unknown fields outside its span.
    #[inline(always)]
    pub fn has_extra(&self) -> bool {
        self.extra().is_some()
    }

    /// Whether the records of its lazy fields lie among each other; see `tree::scattered`.
    #[inline(always)]
    pub fn is_scattered(&self) -> bool {
        self.extra()
            .is_some_and(|extra| extra.borrow().is_scattered)
    }

    pub fn set_scattered(&self, is_scattered: bool) {
        if is_scattered != self.is_scattered() {
            self.ensure_extra().borrow_mut().is_scattered = is_scattered;
        }
    }

    /// It is reset with the input.
    pub fn rewritten(&self) -> RefMut<'_, Rewritten> {
        RefMut::map(self.ensure_extra().borrow_mut(), |extra| {
            &mut extra.rewritten
        })
    }

    /// The unknown fields that it keeps outside its span.
    #[inline]
    pub fn kept_unknown(&self) -> Option<Ref<'_, Vec<u8>>> {
        Some(Ref::map(self.extra()?.borrow(), |extra| &extra.unknown))
    }

    pub fn edit_unknown(&self) -> RefMut<'_, Vec<u8>> {
        RefMut::map(self.ensure_extra().borrow_mut(), |extra| &mut extra.unknown)
    }

    /// The bytes that its span and its lazy slots refer to.
    #[inline(always)]
    pub fn input(&self) -> Option<Input> {
        if let Some(extra) = self.extra() {
            return extra.borrow().input.clone();
        }
        let backing = self.header().backing.get();
        // SAFETY: the header owns a reference to this input.
        (!backing.is_null()).then(|| unsafe { Input::borrowed(backing) })
    }

    #[inline(always)]
    pub fn set_input(&self, input: Option<Input>) {
        if let Some(extra) = self.extra() {
            let extra = &mut *extra.borrow_mut();
            (extra.input, extra.rewritten) = (input, Rewritten::default());
        } else {
            let new = input.map_or(ptr::null_mut(), |input| Obj::from(input).into_ptr());
            // SAFETY: the header owned a reference to the old one, if there was one.
            unsafe { Py_XDECREF(self.header().backing.replace(new)) }
        }
    }

    #[inline(always)]
    fn slots(&self) -> &[Cell<u64>] {
        let count = self.class().template().len();
        // SAFETY: the class says how many slots follow the header.
        unsafe {
            std::slice::from_raw_parts(self.0.as_ptr().byte_add(slot_offset(0)).cast(), count)
        }
    }

    /// The word of `occupied` that covers slot `index`, which must exist unless it is 0.
    #[inline(always)]
    fn occupied(&self, index: usize) -> &Cell<u32> {
        if index < 32 {
            return &self.header().occupied;
        }
        let count = self.slots().len();
        assert!(index < count);
        // SAFETY: `size_for` leaves room for a word for each further 32 slots.
        unsafe {
            &*self
                .0
                .as_ptr()
                .byte_add(slot_offset(count))
                .cast::<Cell<u32>>()
                .add(index / 32 - 1)
        }
    }

    /// Whether the field holds anything, even a stub or an empty list.
    #[inline(always)]
    pub fn holds(&self, member: &BoundField) -> bool {
        match member.slot() {
            Some(index) => self.occupied(index).get() >> (index % 32) & 1 != 0,
            None => !matches!(self.peek_extension(member), Held::Empty),
        }
    }

    #[inline(always)]
    pub fn peek(&self, member: &BoundField) -> Held {
        let Some(index) = member.slot() else {
            return self.peek_extension(member);
        };
        if !self.holds(member) {
            return Held::Empty;
        }
        // SAFETY: an occupied slot holds a word, which is only looked at.
        held(&ManuallyDrop::new(unsafe {
            Word::from_bits(self.slots()[index].get())
        }))
    }

    /// Stores a word and drops the old one. A member slot takes only a scalar.
    #[inline(always)]
    pub fn put(&self, member: &BoundField, word: Word) {
        // SAFETY: the word is stored here, and no method hands one out.
        let word = unsafe { self.attach(word) };
        let Some(index) = member.slot() else {
            return self.put_extension(member, Some(word));
        };
        assert!(word.is_scalar() || self.class().template()[index] == 0);
        let old = self.slots()[index].replace(word.into_bits());
        let (occupied, bit) = (self.occupied(index), 1 << (index % 32));
        if occupied.replace(occupied.get() | bit) & bit != 0 {
            // SAFETY: the slot owned the old word.
            drop(unsafe { Word::from_bits(old) });
        }
    }

    /// `put`, for a field that holds nothing, of a class that the caller has at hand.
    #[inline(always)]
    pub fn put_first(&self, class: &Class, member: &BoundField, word: Word) {
        let index = member.slot().unwrap_or(usize::MAX);
        if index >= 32 || self.0.type_ptr() != class.type_ptr() || self.holds(member) {
            return self.put_slowly(member, word);
        }
        let template = class.template()[index];
        assert!(word.is_scalar() || template == 0);
        // SAFETY: the class is this message's, and has the slot, which holds no word.
        unsafe {
            let slot = self.0.as_ptr().byte_add(slot_offset(index));
            *slot.cast() = self.attach(word).into_bits();
        }
        self.header().occupied.update(|bits| bits | 1 << index);
    }

    #[inline(never)]
    fn put_slowly(&self, member: &BoundField, word: Word) {
        self.put(member, word);
    }

    #[inline]
    pub fn remove(&self, member: &BoundField) {
        let Some(index) = member.slot() else {
            return self.put_extension(member, None);
        };
        if self.holds(member) {
            let old = self.slots()[index].replace(self.class().template()[index]);
            self.occupied(index)
                .update(|bits| bits & !(1 << (index % 32)));
            // SAFETY: the slot owned the old word.
            drop(unsafe { Word::from_bits(old) });
        }
    }

    /// Moves here all ordinary fields of another message of its class. It must hold none itself.
    pub fn take_members(&self, other: &Self) {
        assert!(self.0.type_ptr() == other.0.type_ptr() && self.occupied_slots().next().is_none());
        let (slots, others) = (self.slots(), other.slots());
        for index in other.occupied_slots() {
            slots[index].swap(&others[index]);
            // SAFETY: the slot holds a word, which stays here; a child begins with a `Head`.
            unsafe { ManuallyDrop::new(Word::from_bits(slots[index].get())).move_to(&self.0) };
        }
        for index in (0..slots.len()).step_by(32) {
            self.occupied(index).swap(other.occupied(index));
        }
    }

    /// The ordinary fields that hold anything, in number order.
    #[inline(always)]
    pub fn members(&self) -> impl Iterator<Item = &BoundField> {
        let members = self.class().members();
        self.occupied_slots().map(|index| &members[index])
    }

    /// True only if the same fields hold something in another message of its class.
    #[inline(always)]
    pub fn holds_same_fields(&self, other: &Self) -> bool {
        let is_same = |index| self.occupied(index).get() == other.occupied(index).get();
        (self.extension_at(0).or(other.extension_at(0))).is_none()
            && is_same(0)
            && (32..self.slots().len()).step_by(32).all(is_same)
    }

    #[inline(always)]
    fn occupied_slots(&self) -> impl Iterator<Item = usize> {
        let (mut base, mut bits) = (0, self.occupied(0).get());
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while bits == 0 {
                    base += 32;
                    bits = (base < self.slots().len()).then(|| self.occupied(base).get())?;
                }
                let index = base + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                Some(index)
            },
        )
    }

    #[inline(always)]
    pub(super) fn prefetch_fields(&self) {
        // A fixed count, since a loop over the occupied slots would be mispredicted.
        for slot in self.slots().iter().take(8) {
            // SAFETY: a slot holds a word, a default or zero, and a prefetch reads through none.
            ManuallyDrop::new(unsafe { Word::from_bits(slot.get()) }).prefetch();
        }
    }
}

#[inline(always)]
fn held(word: &Word) -> Held {
    match word.span() {
        Some(span) => Held::Lazy(span),
        None => word.object().map_or(Held::Empty, Held::Object),
    }
}

impl View for Node {
    #[inline(always)]
    fn cast(object: &Obj) -> Option<&Self> {
        // SAFETY: the type is checked, and `Node` is a transparent `Obj`.
        unsafe { Class::made(object.type_ptr()).then(|| &*ptr::from_ref(object).cast()) }
    }

    #[inline(always)]
    fn lock(&self) -> Lock {
        // SAFETY: the object begins with a `Head`, whose lock never changes.
        unsafe { (*self.0.as_ptr().cast::<Head>()).lock }
    }
}

impl From<Node> for Obj {
    #[inline(always)]
    fn from(node: Node) -> Self {
        node.0
    }
}

// SAFETY: a `Header` begins with a `Head`.
unsafe impl Linked for Node {
    #[inline(always)]
    fn object(&self) -> &Obj {
        &self.0
    }
}
