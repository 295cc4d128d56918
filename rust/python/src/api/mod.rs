//! The `messages` submodule: Python's methods, and what their arguments become.
//! `tfwire._runtime.pure.messages` is its twin.

pub mod accept;
pub mod arrays;
mod assign;
pub mod build;
mod containers;
mod define;
mod iterator;
mod list_methods;
mod list_order;
mod map_methods;
mod message_methods;
mod submodule;

pub use define::Enum;
pub use message_methods::DEFAULT_DEPTH;
pub use submodule::{message_type, register};
