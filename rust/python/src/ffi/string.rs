//! Strings, and the cache that lets repeats share one object.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr;
use std::slice::from_raw_parts_mut;

use pyo3::ffi::*;

use super::{Gil, Obj, Raised, Res};

/// Op names and attr keys repeat throughout a model, and most long strings name a recent node. The
/// two have a cache each, so that the stream of new names does not push the short ones out. Both
/// are small enough that a string which is replaced is still in the processor's cache. A slot is
/// simply overwritten on a miss, so no input can make a cache slow or large. A first walk of a graph
/// takes 38% longer without the short cache, and 10% without the long one.
const CACHE_BITS: u32 = 9;
const LONGEST_SHORT: usize = 16;
const LONGEST_CACHED: usize = 256;

type Caches = [[Cell<Option<Cached>>; 1 << CACHE_BITS]; 2];
const fn no_strings() -> Caches {
    [const { [const { Cell::new(None) }; 1 << CACHE_BITS] }; 2]
}

#[cfg(not(Py_GIL_DISABLED))]
static CACHES: super::object::OnGil<Caches> = super::object::OnGil(no_strings());

#[cfg(Py_GIL_DISABLED)]
use per_thread::CACHES;

/// A thread that ends can no longer free its strings, so it leaves its caches to a later one.
#[cfg(Py_GIL_DISABLED)]
mod per_thread {
    use std::mem::ManuallyDrop;
    use std::sync::Mutex;

    use super::{Caches, no_strings};

    pub struct Lent(&'static Caches);
    // SAFETY: one thread at a time has the caches, and strings may be shared.
    unsafe impl Send for Lent {}

    static SPARE: Mutex<Vec<ManuallyDrop<Lent>>> = Mutex::new(Vec::new());

    impl Drop for Lent {
        fn drop(&mut self) {
            if let Ok(mut spare) = SPARE.try_lock() {
                spare.push(ManuallyDrop::new(Self(self.0)));
            }
        }
    }

    impl std::ops::Deref for Lent {
        type Target = Caches;

        fn deref(&self) -> &Caches {
            self.0
        }
    }

    thread_local! {
        pub static CACHES: Lent = match SPARE.try_lock().ok().and_then(|mut spare| spare.pop()) {
            Some(spare) => Lent(spare.0),
            None => Lent(Box::leak(Box::new(no_strings()))),
        };
    }
}

/// An ASCII string. A short one is identified by its sample and length.
#[derive(Clone, Copy)]
pub struct Cached {
    sample: [u64; 2],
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

/// Two words that tell most strings apart: `ends`, with some of a long string's middle mixed in.
#[inline(always)]
fn sample(text: &[u8]) -> [u64; 2] {
    let [mut first, last] = ends(text);
    if text.len() > LONGEST_SHORT {
        for at in [text.len() / 3, text.len() / 2, text.len() - 16] {
            let word = text[at..].first_chunk().expect("eight bytes follow");
            first = first
                .rotate_left(23)
                .wrapping_add(u64::from_le_bytes(*word));
        }
    }
    [first, last]
}

/// Writes the code points of valid UTF-8, which has as many as `out` has places.
#[inline(always)]
fn spell<T>(mut text: &[u8], mut out: &mut [MaybeUninit<T>], narrow: impl Fn(u32) -> T) {
    let low = |byte: u8| u32::from(byte & 0x3f);
    loop {
        let (code, rest) = match *text {
            [a @ ..0x80, ref rest @ ..] => {
                if let Some((run, rest)) = text.split_first_chunk::<8>()
                    && u64::from_ne_bytes(*run) & 0x8080_8080_8080_8080 == 0
                {
                    let (places, others) = out.split_at_mut(8);
                    for (place, &byte) in places.iter_mut().zip(run) {
                        place.write(narrow(byte.into()));
                    }
                    (text, out) = (rest, others);
                    continue;
                }
                (a.into(), rest)
            }
            [a @ ..0xe0, b, ref rest @ ..] => (low(a) << 6 | low(b), rest),
            [a @ ..0xf0, b, c, ref rest @ ..] => (low(a & 0xf) << 12 | low(b) << 6 | low(c), rest),
            [a, b, c, d, ref rest @ ..] => {
                (low(a & 7) << 18 | low(b) << 12 | low(c) << 6 | low(d), rest)
            }
            _ => return assert!(out.is_empty()),
        };
        let (place, others) = out.split_first_mut().expect("each character has a place");
        place.write(narrow(code));
        (text, out) = (rest, others);
    }
}

impl Obj {
    /// CPython's decoder would check the text again, and guess its width and length, which costs it
    /// up to three allocations.
    pub fn str(gil: Gil, text: &str) -> Res<Self> {
        let bytes = text.as_bytes();
        if bytes.len() <= 2 {
            return Self::decode(gil, bytes); // CPython shares the strings of one Latin-1 character
        }
        // The largest first byte of a character tells how wide the widest is.
        let (widest, len) = match bytes.iter().fold(0, |top, &byte| byte.max(top)) {
            ..0x80 => (0x7f, bytes.len()),
            0x80..0xc4 => (0xff, text.chars().count()),
            0xc4..0xf0 => (0xffff, text.chars().count()),
            _ => (0x10_ffff, text.chars().count()),
        };
        // SAFETY: the new string has room for `len` characters of that width, all of which are
        // written before anything else sees it.
        unsafe {
            let made = Self::owned(PyUnicode_New(len as isize, widest))?;
            let data = PyUnicode_DATA(made.as_ptr());
            match widest {
                0x7f => ptr::copy_nonoverlapping(bytes.as_ptr(), data.cast(), len),
                0xff => spell(bytes, from_raw_parts_mut(data.cast(), len), |c| c as u8),
                0xffff => spell(bytes, from_raw_parts_mut(data.cast(), len), |c| c as u16),
                _ => spell(bytes, from_raw_parts_mut(data.cast(), len), |c| c),
            }
            Ok(made)
        }
    }

    /// Raises `UnicodeDecodeError` unless `bytes` is UTF-8.
    pub fn decode(_: Gil, bytes: &[u8]) -> Res<Self> {
        // SAFETY: the call reads `bytes`, and returns a new reference or raises.
        unsafe {
            Self::owned(PyUnicode_DecodeUTF8(
                bytes.as_ptr().cast(),
                bytes.len() as isize,
                ptr::null(),
            ))
        }
    }

    pub fn interned(gil: Gil, text: &str) -> Res<Self> {
        let mut pointer = Self::str(gil, text)?.into_ptr();
        // SAFETY: the call swaps one owned reference to a string for another.
        unsafe {
            PyUnicode_InternInPlace(&mut pointer);
            Self::owned(pointer)
        }
    }

    /// A string for `text`, if it is short and ASCII.
    #[inline(always)]
    pub fn short_ascii(gil: Gil, text: &[u8]) -> Res<Option<Self>> {
        CACHES.with(
            #[inline(always)]
            |caches| Self::look_up(gil, text, caches),
        )
    }

    #[inline(always)]
    fn look_up(gil: Gil, text: &[u8], caches: &Caches) -> Res<Option<Self>> {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let (sample, len) = (sample(text), text.len());
        let hash = ((sample[0] ^ len as u64).wrapping_mul(ODD).rotate_left(31) ^ sample[1])
            .wrapping_mul(ODD);
        let slot = &caches[usize::from(len > LONGEST_SHORT)][(hash >> (64 - CACHE_BITS)) as usize];
        if let Some(cached) = slot.get()
            // As one word: compared as an array, the sample would take a slow trip through memory.
&& cached.sample[0] ^ sample[0] | cached.sample[1] ^ sample[1] | (cached.len ^ len) as u64 == 0
        {
            // SAFETY: the cache owns a reference to it.
            let object = unsafe { Self::borrowed(cached.object.as_ptr()) };
            if len <= LONGEST_SHORT || object.ascii() == Some(text) {
                return Ok(Some(object));
            }
        }
        Self::cache_ascii(gil, text, slot)
    }

    #[inline(never)]
    fn cache_ascii(_: Gil, text: &[u8], slot: &Cell<Option<Cached>>) -> Res<Option<Self>> {
        let (sample, len) = (sample(text), text.len());
        if len > LONGEST_CACHED || !text.is_ascii() {
            return Ok(None);
        }
        // SAFETY: the new string has room for `len` ASCII bytes, and the cache owned the old one.
        unsafe {
            let made = Self::owned(PyUnicode_New(len as isize, 0x7f))?;
            ptr::copy_nonoverlapping(text.as_ptr(), PyUnicode_DATA(made.as_ptr()).cast(), len);
            let object = ptr::NonNull::new_unchecked(made.clone().into_ptr());
            if let Some(old) = slot.replace(Some(Cached {
                sample,
                len,
                object,
            })) {
                Py_DECREF(old.object.as_ptr());
            }
            Ok(Some(made))
        }
    }

    #[inline(always)]
    pub fn is_exact_str(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { PyUnicode_CheckExact(self.as_ptr()) != 0 }
    }

    /// Python's hash of an exact string, which keeps it.
    #[inline(always)]
    pub fn str_hash(&self) -> Option<usize> {
        // SAFETY: an exact string begins with this header, and hashing it cannot fail.
        self.is_exact_str().then(|| unsafe {
            match (*self.as_ptr().cast::<PyASCIIObject>()).hash {
                -1 => PyObject_Hash(self.as_ptr()) as usize,
                known => known as usize,
            }
        })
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

    /// The UTF-8 of an exact `str` that has one.
    #[inline(always)]
    pub fn exact_text(&self) -> Option<&[u8]> {
        self.is_exact_str().then_some(())?;
        self.text().map_err(Raised::ignore).ok()?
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
                return Err(Raised::by_python(self.gil()));
            }
            Ok(Some(std::slice::from_raw_parts(first.cast(), len as usize)))
        }
    }
}
