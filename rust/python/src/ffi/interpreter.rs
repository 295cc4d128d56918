//! Being attached to the interpreter, letting Python code run, and keeping it from running.

use std::marker::PhantomData;

use pyo3::Python;
use pyo3::ffi::*;
use tfwire_core::stack;

use super::{Exc, Raised, Res, fail};

/// Proof that this thread is attached. It comes from PyO3's token, or from an object. Neither it
/// nor an object is `Send`, so none gets into `without_gil` or out of `attach`.
#[derive(Clone, Copy, Debug)]
pub struct Gil(PhantomData<*mut ()>);

impl Gil {
    /// # Safety
    /// The thread is attached.
    #[inline(always)]
    pub(super) unsafe fn assume() -> Self {
        Self(PhantomData)
    }
}

impl From<Python<'_>> for Gil {
    #[inline(always)]
    fn from(_: Python<'_>) -> Self {
        Self(PhantomData)
    }
}

/// Types and caches are statics, so no other interpreter may use them.
pub fn is_main_interpreter(_: Gil) -> bool {
    // SAFETY: the thread is attached.
    unsafe { PyInterpreterState_Get() == PyInterpreterState_Main() }
}

/// Runs `work` attached, from any thread. Nothing if Python is shutting down.
///
/// PyO3 counts its own attachments, and trusts that count. But a library that we called may have
/// given the GIL up before it calls back, as DuckDB does to release a query. So ask CPython first.
#[expect(clippy::disallowed_methods, reason = "this adds the bound on `R`")]
pub fn attach<R: Send>(work: impl FnOnce(Python<'_>) -> R) -> Option<R> {
    struct Ensured(PyGILState_STATE);
    impl Drop for Ensured {
        fn drop(&mut self) {
            // SAFETY: this pairs with the call that gave the state, on the same thread.
            unsafe { PyGILState_Release(self.0) }
        }
    }
    // SAFETY: any thread may make these calls, the second while Python is initialised.
    let _ensured = unsafe { (Py_IsInitialized() != 0).then(|| Ensured(PyGILState_Ensure()))? };
    Python::try_attach(work)
}

/// Runs `work` while other Python threads run.
pub fn without_gil<R>(gil: Gil, work: impl FnOnce() -> R + Send) -> R {
    super::Lock::NONE.hold(|| detached(gil, work))
}

/// As `without_gil`, but it keeps the lock of a tree.
pub(super) fn detached<R>(_: Gil, work: impl FnOnce() -> R + Send) -> R {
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
pub fn without_collector<R>(_: Gil, work: impl FnOnce() -> R) -> R {
    struct Paused;
    impl Drop for Paused {
        fn drop(&mut self) {
            // SAFETY: the GIL is held.
            unsafe { PyGC_Enable() };
        }
    }
    // SAFETY: the GIL is held. From 3.12 on, the collector starts only between bytecodes.
    let _paused = (cfg!(not(Py_3_12)) && unsafe { PyGC_Disable() } != 0).then(|| Paused);
    work()
}

/// Runs one level of a recursion over Python objects, which may contain themselves. It ends at
/// Python's recursion limit or near the end of the thread's stack, whichever comes first.
pub fn recurse<T>(gil: Gil, level: impl FnOnce() -> Res<T>) -> Res<T> {
    struct Entered;
    impl Drop for Entered {
        fn drop(&mut self) {
            // SAFETY: this pairs with the call that succeeded.
            unsafe { Py_LeaveRecursiveCall() }
        }
    }
    if stack::is_nearly_spent() {
        return fail(
            gil,
            Exc::Recursion,
            "the arguments of a message nest too deeply",
        );
    }
    // SAFETY: the GIL is held.
    if unsafe { Py_EnterRecursiveCall(c" while building a message".as_ptr()) } != 0 {
        return Err(Raised::by_python(gil));
    }
    let _entered = Entered;
    level()
}
