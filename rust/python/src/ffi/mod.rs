//! Every raw CPython call, behind small safe types.
//!
//! Five rules make them safe:
//!
//! 1. Each function takes proof that the thread is attached: a `Gil`, or an object, which has one.
//! 2. Messages, lists and maps own only each other, their pool and exact `int`, `float`, `bool`, `str`
//!    and `bytes` objects, and none of them is tracked by the cyclic collector. So making or
//!    dropping one never runs Python code. Whatever can run it says so.
//! 3. Only `Linked::attach` and `Word::move_to`, which are unsafe, point a child at its parent.
//! 4. A borrow of a class or a field lasts no longer than an object that holds its pool.
//! 5. A message, list or map is used only with the lock of its tree; see `lock`.
#![allow(unsafe_code)]

mod args;
pub mod arrow;
mod bound_field;
mod buffer;
mod bytes;
mod calling;
mod class;
mod class_info;
mod clock;
mod content;
mod deferral;
mod family;
mod input;
mod instance;
mod interpreter;
mod lock;
mod memo;
mod memory;
mod node;
mod number;
mod object;
mod plain;
mod pool;
mod sequence;
mod slots;
mod string;
mod type_spec;
mod word;

pub use args::Args;
pub use bound_field::{BoundField, FieldParts, OwnedField, Role};
pub use buffer::{Buffer, Element};
pub use bytes::{Bytes, Filler, bytearray};
pub use class::Class;
pub use class_info::{ClassInfo, Form, Named};
pub use clock::Clock;
pub use content::Content;
pub use deferral::Deferral;
pub use family::{Family, is_declared};
pub use input::{Input, InputData, Keeper};
pub use instance::{Instance, Kinds, Payload};
pub use interpreter::{Gil, attach, is_main_interpreter, recurse, without_collector, without_gil};
pub use lock::{Lock, keep_for_good, reset_locks};
pub use memo::memoize;
pub use node::{Node, State};
pub use number::Slice;
pub use object::{Exc, Obj, Raised, Res, fail};
pub use plain::NewDict;
pub use pool::Pool;
pub use slots::{Method, View};
pub use type_spec::TypeSpec;
pub use word::{Held, Item, Linked, Span, Word};
