//! Memory for messages, lists, maps and iterators.
//!
//! Reading a model makes and frees objects by the hundred thousand, and the cost is mostly cache
//! misses. A slab hands out blocks of one size in address order, and starts again once it is empty,
//! so a tree lies in memory in the order in which it is read. CPython's allocator reuses blocks in
//! the order in which they were freed, and mixes them with other objects.
//!
//! If `PYTHONMALLOC` is set, CPython's allocator is used instead, so that its debug hooks, its
//! counters and valgrind see each object.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::LazyLock;

use pyo3::ffi::{PyObject_Free, PyObject_Malloc};
use tfwire_core::wire::prefetch;

use super::object::OnGil;

/// The size and the alignment of a slab.
const SLAB: usize = 64 << 10;
const LAYOUT: Layout = match Layout::from_size_align(SLAB, SLAB) {
    Ok(layout) => layout,
    Err(_) => unreachable!(),
};
const FIRST_BLOCK: usize = size_of::<Slab>().next_multiple_of(64);
const LARGEST_BLOCK: usize = 512;
/// Up to 16 MiB of empty slabs wait to be used again.
const MOST_SPARE: usize = 256;

/// The start of a slab. Each slab is its bin's current one, full, in its bin's `partial` list, or
/// empty and in `Heap::spare`.
struct Slab {
    /// Freed blocks, each of which begins with the address of the next.
    free: *mut u8,
    /// Where the blocks that were never used begin.
    fresh: usize,
    /// The blocks in use, and one more while it is current.
    live: usize,
    is_full: bool,
    previous: *mut Slab,
    next: *mut Slab,
}

/// The slabs of one block size.
struct Bin {
    current: Cell<*mut Slab>,
    partial: Cell<*mut Slab>,
}

struct Heap {
    bins: [Bin; LARGEST_BLOCK / 8 + 1],
    spare: Cell<*mut Slab>,
    spare_count: Cell<usize>,
}

static HEAP: OnGil<Heap> = OnGil(Heap {
    bins: [const {
        Bin {
            current: Cell::new(null_mut()),
            partial: Cell::new(null_mut()),
        }
    }; LARGEST_BLOCK / 8 + 1],
    spare: Cell::new(null_mut()),
    spare_count: Cell::new(0),
});

static BYPASSED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("PYTHONMALLOC").is_some());

/// The bin for this size, if slabs serve it. Once a bin has a current slab, it always has one.
#[inline(always)]
fn active_bin(size: usize) -> Option<&'static Bin> {
    let bin = HEAP.0.bins.get(size / 8)?;
    (!bin.current.get().is_null()).then_some(bin)
}

/// Memory of `size` bytes, which is a multiple of eight and not zero; null if there is none.
#[inline(always)]
pub(super) fn allocate(size: usize) -> *mut u8 {
    debug_assert!(size > 0 && size.is_multiple_of(8));
    let Some(bin) = active_bin(size) else {
        return refill(size);
    };
    // SAFETY: a current slab is alive, and its blocks have this size.
    unsafe {
        let slab = bin.current.get();
        let mut block = (*slab).free;
        if !block.is_null() {
            (*slab).free = *block.cast();
        } else if (*slab).fresh + size <= SLAB {
            block = slab.byte_add((*slab).fresh).cast();
            (*slab).fresh += size;
            prefetch(block.wrapping_add(512));
        } else {
            return refill(size);
        }
        (*slab).live += 1;
        block
    }
}

/// Gives the bin another current slab, and allocates from that.
#[cold]
#[inline(never)]
fn refill(size: usize) -> *mut u8 {
    let Some(bin) = HEAP.0.bins.get(size / 8).filter(|_| !*BYPASSED) else {
        // SAFETY: the GIL is held.
        return unsafe { PyObject_Malloc(size).cast() };
    };
    // SAFETY: the lists hold live slabs. The old current one has no block left, so it is full.
    unsafe {
        let mut slab = bin.partial.get();
        if slab.is_null() {
            slab = empty_slab();
        } else {
            unlink(bin, slab);
        }
        if slab.is_null() {
            return null_mut();
        }
        (*slab).live += 1;
        if let Some(old) = bin.current.replace(slab).as_mut() {
            old.live -= 1;
            old.is_full = true;
        }
    }
    allocate(size)
}

fn empty_slab() -> *mut Slab {
    let heap = &HEAP.0;
    // SAFETY: a spare slab is alive and unused, and a new one has room for its header.
    unsafe {
        let mut slab = heap.spare.get();
        if slab.is_null() {
            slab = alloc::alloc(LAYOUT).cast();
        } else {
            heap.spare.set((*slab).next);
            heap.spare_count.update(|count| count - 1);
        }
        if !slab.is_null() {
            slab.expose_provenance();
            slab.write(Slab {
                free: null_mut(),
                fresh: FIRST_BLOCK,
                live: 0,
                is_full: false,
                previous: null_mut(),
                next: null_mut(),
            });
        }
        slab
    }
}

/// # Safety
/// `block` came from `allocate(size)`, and is not used again.
#[inline(always)]
pub(super) unsafe fn free(block: *mut u8, size: usize) {
    // SAFETY: a block of an active bin lies in a slab, which is aligned to its size.
    unsafe {
        let Some(bin) = active_bin(size) else {
            return PyObject_Free(block.cast());
        };
        let slab = ptr::with_exposed_provenance_mut::<Slab>(block.addr() & !(SLAB - 1));
        *block.cast() = (*slab).free;
        (*slab).free = block;
        (*slab).live -= 1;
        if (*slab).live == 0 || (*slab).is_full {
            refile(bin, slab);
        }
    }
}

/// # Safety
/// `slab` belongs to `bin`, and a block of it was just freed, which left it empty or not full.
#[cold]
#[inline(never)]
unsafe fn refile(bin: &Bin, slab: *mut Slab) {
    let heap = &HEAP.0;
    // SAFETY: a slab has many blocks, so it is in the partial list before it can be empty.
    unsafe {
        if (*slab).is_full {
            (*slab).is_full = false;
            (*slab).previous = null_mut();
            (*slab).next = bin.partial.replace(slab);
            if let Some(next) = (*slab).next.as_mut() {
                next.previous = slab;
            }
            return;
        }
        unlink(bin, slab);
        if heap.spare_count.get() == MOST_SPARE {
            return alloc::dealloc(slab.cast(), LAYOUT);
        }
        (*slab).next = heap.spare.replace(slab);
        heap.spare_count.update(|count| count + 1);
    }
}

/// # Safety
/// `slab` is in the partial list of `bin`.
unsafe fn unlink(bin: &Bin, slab: *mut Slab) {
    // SAFETY: the neighbours in a list are live slabs.
    unsafe {
        let Slab { previous, next, .. } = *slab;
        match previous.as_mut() {
            Some(previous) => previous.next = next,
            None => bin.partial.set(next),
        }
        if let Some(next) = next.as_mut() {
            next.previous = previous;
        }
    }
}
