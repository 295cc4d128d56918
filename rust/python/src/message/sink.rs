//! The two things that the encoder's walk can feed: a count of bytes, and the bytes.

use smallvec::SmallVec;
use tfwire_core::wire::{packed, varint_len};

use crate::ffi::Filler;

pub trait Sink {
    type Mark;
    fn varint(&mut self, value: u64);
    fn varints(&mut self, values: &[u64]);
    fn fixed<const N: usize>(&mut self, values: &[u64], bytes: impl Fn(u64) -> [u8; N]);
    /// Gives the copy, if one was made.
    fn bytes(&mut self, bytes: &[u8]) -> Option<&mut [u8]>;
    /// The length of a payload that follows.
    fn length(&mut self, len: usize);
    /// Takes note of whether a message has its required fields.
    fn require(&mut self, _is_complete: impl FnOnce() -> bool) {}
    /// Starts a payload whose length is not known until `close`.
    fn open(&mut self) -> Self::Mark;
    fn close(&mut self, mark: Self::Mark);
}

pub struct Sizer {
    pub size: usize,
    /// The length of the longest payload.
    pub longest: usize,
    pub complete: bool,
    /// The length of each opened payload, in order of opening.
    lengths: SmallVec<[u32; 16]>,
}

impl Sizer {
    pub fn new() -> Self {
        Self {
            size: 0,
            longest: 0,
            complete: true,
            lengths: SmallVec::new(),
        }
    }
}

impl Sink for Sizer {
    type Mark = (usize, usize);

    #[inline(always)]
    fn require(&mut self, is_complete: impl FnOnce() -> bool) {
        self.complete &= is_complete();
    }

    #[inline(always)]
    fn varint(&mut self, value: u64) {
        self.size += if value < 0x80 { 1 } else { varint_len(value) };
    }

    fn varints(&mut self, values: &[u64]) {
        self.size += packed::encoded_len(values);
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self, values: &[u64], _: impl Fn(u64) -> [u8; N]) {
        self.size += N * values.len();
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> Option<&mut [u8]> {
        self.size += bytes.len();
        None
    }

    #[inline(always)]
    fn length(&mut self, len: usize) {
        self.longest = self.longest.max(len);
        self.size += varint_len(len as u64);
    }

    #[inline(always)]
    fn open(&mut self) -> Self::Mark {
        self.lengths.push(0);
        (self.lengths.len() - 1, self.size)
    }

    #[inline(always)]
    fn close(&mut self, (at, start): Self::Mark) {
        let len = self.size - start;
        self.lengths[at] = len as u32;
        self.length(len);
    }
}

pub struct Writer<'w, 'f> {
    out: &'w mut Filler<'f>,
    lengths: std::slice::Iter<'w, u32>,
}

impl<'w, 'f> Writer<'w, 'f> {
    pub fn new(out: &'w mut Filler<'f>, sizer: &'w Sizer) -> Self {
        Self {
            out,
            lengths: sizer.lengths.iter(),
        }
    }
}

impl Sink for Writer<'_, '_> {
    type Mark = ();

    #[inline(always)]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.out.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.out.byte(value as u8);
    }

    fn varints(&mut self, values: &[u64]) {
        let rest = packed::encode_batches(values, |bits| bits, |bytes| _ = self.out.push(bytes));
        rest.iter().for_each(|&bits| self.varint(bits));
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self, values: &[u64], bytes: impl Fn(u64) -> [u8; N]) {
        self.out.push_each(values, bytes);
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> Option<&mut [u8]> {
        Some(self.out.push(bytes))
    }

    #[inline(always)]
    fn length(&mut self, len: usize) {
        self.varint(len as u64);
    }

    #[inline(always)]
    fn open(&mut self) {
        let len = self
            .lengths
            .next()
            .expect("the sizer opened the same payloads");
        self.varint((*len).into());
    }

    #[inline(always)]
    fn close(&mut self, (): ()) {}
}
