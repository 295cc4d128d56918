//! `str` and `repr` of a small message.

use tfwire_core::transcode::text::print;

use super::{Methods, Outcome, positional};
use crate::ffi::{Args, Node, Obj};
use crate::formats::text::{LONG, like_upb};
use crate::tree::encode::{Order, encode};

pub static METHODS: Methods = methods! { c"tfwire.protobuf.message":
    [c"_as_text"], c"__str__($self, /)\n--\n\nThe fields in text format.", as_text;
    [c"_as_text"], c"__repr__($self, /)\n--\n\nThe fields in text format.", as_text;
};

/// A long message is left to Python's method, which lets other threads run and Ctrl-C end it.
fn as_text(node: &Node, args: Args<'_>) -> Outcome {
    let [] = or_defer!(positional(args).filter(|_| node.span().get().len() < LONG));
    let (data, _) = encode(node, Order::Any)?;
    or_defer!((data.len() < LONG).then_some(()));
    let text = or_defer!(print(node.class().table(), &data, like_upb(), None).ok());
    Obj::decode(node.gil(), &text).map(Some)
}
