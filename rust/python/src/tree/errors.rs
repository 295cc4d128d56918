//! Raising tfwire's own exceptions, which are defined in Python. All of this runs Python code.

use crate::ffi::{Bytes, Gil, Obj, Res};

#[cold]
pub fn decode_error<T>(gil: Gil, message: &str, offset: usize, path: &str) -> Res<T> {
    let arguments = [
        Obj::str(gil, message)?,
        Obj::uint(gil, offset as u64)?,
        Obj::str(gil, path)?,
    ];
    Err(Obj::import(gil, c"tfwire._base.errors", c"DecodeError")?
        .call(&arguments)?
        .raise())
}

/// As `decode_error`, with better advice if `input` is in some other encoding.
#[cold]
pub fn parse_error<T>(
    message: &str,
    offset: usize,
    path: &str,
    input: &Bytes,
    too_deep: bool,
) -> Res<T> {
    let arguments = [
        Obj::str(input.gil(), message)?,
        Obj::uint(input.gil(), offset as u64)?,
        Obj::str(input.gil(), path)?,
        input.clone().into(),
        Obj::uint(input.gil(), too_deep.into())?,
    ];
    Err(Obj::import(
        input.gil(),
        c"tfwire._runtime.shared.misread",
        c"parse_error",
    )?
    .call(&arguments)?
    .raise())
}

#[cold]
pub fn encode_error<T>(gil: Gil, message: &str) -> Res<T> {
    Err(Obj::import(gil, c"tfwire._base.errors", c"EncodeError")?
        .call(&[Obj::str(gil, message)?])?
        .raise())
}
