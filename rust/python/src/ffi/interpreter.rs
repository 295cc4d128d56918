//! Letting Python code run, and keeping it from running.

use std::hint::black_box;

use pyo3::ffi::*;
use tfwire_core::stack;

use super::{Exc, Raised, Res, fail};

/// Runs `work` while other Python threads run.
pub fn without_gil<R>(work: impl FnOnce() -> R + Send) -> R {
    struct Released(*mut PyThreadState);
    impl Drop for Released {
        fn drop(&mut self) {
            // SAFETY: this is the state that this thread gave up.
            unsafe { PyEval_RestoreThread(self.0) }
        }
    }
    // SAFETY: the GIL is held, and a `Send` closure holds no `Obj`.
    let _released = Released(unsafe { PyEval_SaveThread() });
    work()
}

/// Runs `work` with the cyclic collector off, so that its allocations start no finaliser.
pub fn without_collector<R>(work: impl FnOnce() -> R) -> R {
    struct Paused;
    impl Drop for Paused {
        fn drop(&mut self) {
            // SAFETY: the GIL is held.
            unsafe { PyGC_Enable() };
        }
    }
    // SAFETY: the GIL is held.
    let _paused = (unsafe { PyGC_Disable() } != 0).then(|| Paused);
    work()
}

/// Makes one CPython call that may run Python code. `call` must own nothing and not panic.
///
/// Before 3.14, CPython ends a daemon thread that wants the GIL during shutdown by unwinding its
/// stack, and unwinding into Rust aborts the process. This stops the thread for good instead, as
/// later versions do. The call is hidden from the compiler, which would know it not to unwind.
#[inline(always)]
pub(super) fn calling_python<R>(call: &dyn Fn() -> R) -> R {
    struct Stop;
    impl Drop for Stop {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }
    let stop = Stop;
    let result = black_box(call)();
    std::mem::forget(stop);
    result
}

/// Runs one level of a recursion over Python objects, which may contain themselves. It ends at
/// Python's recursion limit or near the end of the thread's stack, whichever comes first.
pub fn recurse<T>(level: impl FnOnce() -> Res<T>) -> Res<T> {
    struct Entered;
    impl Drop for Entered {
        fn drop(&mut self) {
            // SAFETY: this pairs with the call that succeeded.
            unsafe { Py_LeaveRecursiveCall() }
        }
    }
    if stack::is_nearly_spent() {
        return fail(Exc::Recursion, "the arguments of a message nest too deeply");
    }
    // SAFETY: the GIL is held.
    if unsafe { Py_EnterRecursiveCall(c" while building a message".as_ptr()) } != 0 {
        return Err(Raised::by_python());
    }
    let _entered = Entered;
    level()
}
