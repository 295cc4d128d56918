//! The methods of `google.protobuf.Any`.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;
use tfwire_core::schema::Kind;

use super::{Methods, Outcome, done, positional, two_fields};
use crate::api::DEFAULT_DEPTH;
use crate::ffi::{Args, BoundField, Input, Node, Obj, View};
use crate::tree::encode::{Order, encode};
use crate::tree::merge::merge;

pub static METHODS: Methods = methods! { c"tfwire.protobuf._well_known.any":
    [c"Any", c"Pack"], c"Pack($self, /, msg, type_url_prefix='type.googleapis.com/', deterministic=None)\n--\n\nStores `msg` and the name of its type.", pack;
    [c"Any", c"Unpack"], c"Unpack($self, /, msg)\n--\n\nOverwrites `msg` with the stored message if that has its type; tells whether it did.", unpack;
    [c"Any", c"Is"], c"Is($self, /, descriptor)\n--\n\nWhether the stored message has this type.", is;
    [c"Any", c"TypeName"], c"TypeName($self, /)\n--\n\nThe full name of the stored message's type.", type_name;
};

fn fields(any: &Node) -> Option<&[BoundField; 2]> {
    two_fields(any, [("type_url", Kind::String), ("value", Kind::Bytes)])
}

/// What follows the last slash of a type's URL.
fn name_in(url: &Obj) -> Option<&[u8]> {
    let url = url.exact_text()?;
    Some(&url[url.iter().rposition(|&byte| byte == b'/')? + 1..])
}

fn pack(any: &Node, args: Args<'_>) -> Outcome {
    let [url, value] = or_defer!(fields(any));
    let [message, prefix, sorted] = args.bind(["msg", "type_url_prefix", "deterministic"], 1, 3)?;
    let message = or_defer!(message.and_then(Node::cast));
    let prefix = or_defer!(prefix.map_or(Some(&b"type.googleapis.com"[..]), Obj::exact_text));
    let order = match or_defer!(
        sorted
            .filter(|it| !it.is_none())
            .map_or(Some(false), Obj::as_bool)
    ) {
        true => Order::Deterministic,
        false => Order::Any,
    };
    let (data, is_complete) = message.lock().hold(|| encode(message, order))?;
    or_defer!(is_complete.then_some(()));
    let mut text = SmallVec::<[u8; 128]>::from_slice(prefix.strip_suffix(b"/").unwrap_or(prefix));
    text.push(b'/');
    text.extend_from_slice(message.class().table().full_name.as_bytes());
    any.store(url, Obj::decode(any.gil(), &text)?, false);
    let is_empty = data.is_empty();
    any.store(value, data.into(), is_empty);
    done(any)
}

fn unpack(any: &Node, args: Args<'_>) -> Outcome {
    let ([url, value], [message]) = or_defer!(fields(any).zip(positional(args)));
    let message = or_defer!(Node::cast(message));
    let of = message.class().table();
    let fits = name_in(&any.read(url)?) == Some(of.full_name.as_bytes());
    if fits {
        let data = or_defer!(any.read(value)?.frozen_bytes()?);
        message.lock().hold(|| {
            let input = Input::validate(of, data, DEFAULT_DEPTH.load(Ordering::Relaxed))?;
            message.clear();
            merge(message, &input, input.whole())
        })?;
    }
    Ok(Some(Obj::bool(any.gil(), fits)))
}

fn is(any: &Node, args: Args<'_>) -> Outcome {
    let ([url, _], [descriptor]) = or_defer!(fields(any).zip(positional(args)));
    let url = any.read(url)?;
    let (name, wanted) = (or_defer!(name_in(&url)), descriptor.attr(c"full_name")?);
    Ok(wanted
        .exact_text()
        .map(|wanted| Obj::bool(any.gil(), name == wanted)))
}

fn type_name(any: &Node, args: Args<'_>) -> Outcome {
    let ([url, _], []) = or_defer!(fields(any).zip(positional(args)));
    Obj::decode(any.gil(), or_defer!(name_in(&any.read(url)?))).map(Some)
}
