//! Strings, and the cache that lets repeats share one object.

use std::cell::Cell;
use std::ptr;

use pyo3::ffi::*;

use super::object::OnGil;
use super::{Obj, Raised, Res};

/// Op names, attr keys and the inputs that name a recent node all repeat within a few thousand
/// strings. A slot is simply overwritten on a miss, so no input can make the cache slow or large.
const CACHE_BITS: u32 = 12;
const LONGEST_CACHED: usize = 128;

static CACHE: OnGil<[Cell<Option<Cached>>; 1 << CACHE_BITS]> =
    OnGil([const { Cell::new(None) }; 1 << CACHE_BITS]);

/// An ASCII string. Up to 16 bytes, its ends and length identify it.
#[derive(Clone, Copy)]
struct Cached {
    ends: [u64; 2],
    len: usize,
    object: ptr::NonNull<PyObject>,
}

/// The first and last bytes of `text`: all of them, if there are 16 or fewer.
#[inline(always)]
fn ends(text: &[u8]) -> [u64; 2] {
    if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        [u64::from_le_bytes(*first), u64::from_le_bytes(*last)]
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        [
            u32::from_le_bytes(*first).into(),
            u32::from_le_bytes(*last).into(),
        ]
    } else if let (Some(&first), Some(&last)) = (text.first(), text.last()) {
        [
            first.into(),
            u16::from_le_bytes([text[text.len() / 2], last]).into(),
        ]
    } else {
        [0, 0]
    }
}

/// A hash of all of `text`, and the union of all its bytes' bits.
#[inline(always)]
fn digest(text: &[u8], ends: [u64; 2]) -> (usize, u64) {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let (mut hash, mut bits) = (ends[0] ^ text.len() as u64, ends[0] | ends[1]);
    if text.len() > 16 {
        for word in text[8..].as_chunks().0 {
            let word = u64::from_le_bytes(*word);
            hash = hash.rotate_left(23).wrapping_add(word);
            bits |= word;
        }
    }
    let hash = (hash.wrapping_mul(ODD).rotate_left(31) ^ ends[1]).wrapping_mul(ODD);
    ((hash >> (64 - CACHE_BITS)) as usize, bits)
}

impl Obj {
    pub fn str(text: &str) -> Res<Self> {
        Self::decode(text.as_bytes())
    }

    /// Raises `UnicodeDecodeError` unless `bytes` is UTF-8.
    pub fn decode(bytes: &[u8]) -> Res<Self> {
        // SAFETY: the call reads `bytes`, and returns a new reference or raises.
        unsafe {
            Self::owned(PyUnicode_DecodeUTF8(
                bytes.as_ptr().cast(),
                bytes.len() as isize,
                ptr::null(),
            ))
        }
    }

    pub fn interned(text: &str) -> Res<Self> {
        let mut pointer = Self::str(text)?.into_ptr();
        // SAFETY: the call swaps one owned reference to a string for another.
        unsafe {
            PyUnicode_InternInPlace(&mut pointer);
            Self::owned(pointer)
        }
    }

    /// A string for `text`, if it is short and ASCII.
    #[inline(always)]
    pub fn short_ascii(text: &[u8]) -> Res<Option<Self>> {
        if text.len() > LONGEST_CACHED {
            return Ok(None);
        }
        let (ends, len) = (ends(text), text.len());
        let (at, bits) = digest(text, ends);
        let slot = &CACHE.0[at];
        if let Some(cached) = slot.get()
            && (cached.ends, cached.len) == (ends, len)
        {
            // SAFETY: the cache owns a reference to it.
            let object = unsafe { Self::borrowed(cached.object.as_ptr()) };
            if len <= 16 || object.ascii() == Some(text) {
                return Ok(Some(object));
            }
        }
        if bits & 0x8080_8080_8080_8080 != 0 {
            return Ok(None);
        }
        // SAFETY: the new string has room for `len` ASCII bytes, and the cache owned the old one.
        unsafe {
            let object = Self::owned(PyUnicode_New(len as isize, 0x7f))?;
            ptr::copy_nonoverlapping(text.as_ptr(), PyUnicode_DATA(object.as_ptr()).cast(), len);
            let kept = ptr::NonNull::new_unchecked(object.clone().into_ptr());
            if let Some(old) = slot.replace(Some(Cached {
                ends,
                len,
                object: kept,
            })) {
                Py_DECREF(old.object.as_ptr());
            }
            Ok(Some(object))
        }
    }

    #[inline(always)]
    pub fn is_exact_str(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { PyUnicode_CheckExact(self.as_ptr()) != 0 }
    }

    /// The bytes of an exact string, where they can be had without a call.
    #[inline(always)]
    fn ascii(&self) -> Option<&[u8]> {
        // The flags are a C bit field, whose layout PyO3 only vouches for before 3.14.
        #[cfg(not(Py_3_14))]
        // SAFETY: a compact ASCII string's bytes follow its header, and never change while shared.
        unsafe {
            let pointer = self.as_ptr();
            (self.is_exact_str() && PyUnicode_IS_COMPACT_ASCII(pointer) != 0).then(|| {
                let header = pointer.cast::<PyASCIIObject>();
                std::slice::from_raw_parts(header.add(1).cast(), (*header).length as usize)
            })
        }
        #[cfg(Py_3_14)]
        self.utf8()
            .map_err(|error| error.catch(&[super::Exc::Value]))
            .ok()
            .flatten()
    }

    /// The UTF-8 of any `str`. Raises if it holds a surrogate.
    #[inline(always)]
    pub fn text(&self) -> Res<Option<&[u8]>> {
        self.ascii()
            .map_or_else(|| self.utf8(), |ascii| Ok(Some(ascii)))
    }

    fn utf8(&self) -> Res<Option<&[u8]>> {
        let mut len = 0;
        // SAFETY: the type is checked first, and a string keeps its UTF-8 while it lives.
        unsafe {
            if PyUnicode_Check(self.as_ptr()) == 0 {
                return Ok(None);
            }
            let first = PyUnicode_AsUTF8AndSize(self.as_ptr(), &mut len);
            if first.is_null() {
                return Err(Raised::by_python());
            }
            Ok(Some(std::slice::from_raw_parts(first.cast(), len as usize)))
        }
    }
}
