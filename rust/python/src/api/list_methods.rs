//! The Python methods of lists. Each converts its arguments first, which may run Python code, and
//! only then looks at the list.

use smallvec::SmallVec;

use super::{accept, arrays, containers::spec, iterator};
use super::{assign, list_order};
use crate::ffi::{Args, Exc, Gil, Method, Node, Obj, Res, View, Word, fail};
use crate::tree::copy::copy;
use crate::tree::list::{List, Numbers, Target, Words};
use crate::tree::scalars::from_bits;

pub fn define_types(gil: Gil) -> Res<[(&'static str, Obj); 2]> {
    let define = |variant, name, own: Method| {
        let methods = [
            Method::one_arg(c"append($self, value, /)\n--\n\n", append),
            Method::one_arg(c"extend($self, values, /)\n--\n\n", |list, values| {
                extend(list, values).map(|()| Obj::none(list.gil()))
            }),
            Method::any_args(c"insert($self, index, value, /)\n--\n\n", insert),
            Method::no_args(c"clear($self, /)\n--\n\n", clear),
            Method::any_args(c"pop($self, index=-1, /)\n--\n\n", pop),
            Method::one_arg(c"remove($self, value, /)\n--\n\n", remove),
            Method::any_args(
                c"sort($self, /, *, key=None, reverse=False)\n--\n\n",
                list_order::sort,
            ),
            Method::no_args(c"reverse($self, /)\n--\n\n", |list: &List| {
                list.reverse();
                Ok(Obj::none(list.gil()))
            }),
            own,
        ];
        let spec = spec(gil, name)
            .methods(&methods)
            .attribute(c"_field", |list: &List| Ok(list.member.descriptor.clone()))
            .len(|list: &List| Ok(list.len()))
            .iter(iterator::over_list)
            .contains(|list, value| Ok(list_order::find(list, value)?.is_some()))
            .equality(list_order::equals)
            .sequence(item)
            .get_item(subscript)
            .set_item(assign);
        Ok((name, List::define(variant, spec)?))
    };
    Ok([
        define(
            0,
            "RepeatedScalarContainer",
            Method::no_args(c"_to_buffer($self, /)\n--\n\n", to_buffer),
        )?,
        define(
            1,
            "RepeatedCompositeContainer",
            Method::any_args(c"add($self, /, **fields)\n--\n\n", add),
        )?,
    ])
}

/// A value that is ready to be stored in this list.
#[inline(always)]
pub fn to_word(list: &List, value: &Obj) -> Res<Word> {
    Ok(match list.member.class() {
        Some(class) => {
            // As in upb, the copy of an ancestor has the stubs that this write makes present.
            list.touch();
            Word::child(&copy(&*assign::require_class(class, value)?)?)
        }
        None => Word::scalar(accept::scalar(list.member.field(), value)?.0),
    })
}

fn to_words(list: &List, values: &Obj) -> Res<Words> {
    let mut words = Words::new();
    values.for_each(|value| to_word(list, &value).map(|word| words.push(word)))?;
    Ok(words)
}

fn to_numbers(list: &List, values: &Obj) -> Res<Numbers> {
    let field = list.member.field();
    if let Some(numbers) = arrays::from_array(field, values)? {
        return Ok(numbers.into());
    }
    let mut numbers = Numbers::new();
    values.for_each(|value| accept::number(field, &value).map(|bits| numbers.push(bits)))?;
    Ok(numbers)
}

/// As in upb, a write that fails still makes the message present.
#[inline(always)]
fn or_touch<T>(list: &List, result: Res<T>) -> Res<T> {
    result.inspect_err(|_| list.touch())
}

fn append(list: &List, value: &Obj) -> Res<Obj> {
    if list.member.kind.is_number() {
        let bits = or_touch(list, accept::number(list.member.field(), value))?;
        list.edit_numbers().push(bits);
    } else {
        let word = or_touch(list, to_word(list, value))?;
        // As in upb, a list of messages gives the copy that it now holds.
        let copy = list.member.kind.is_message().then(|| word.object());
        list.push_word(word);
        if let Some(copy) = copy.flatten() {
            return Ok(copy);
        }
    }
    Ok(Obj::none(list.gil()))
}

pub fn extend(list: &List, values: &Obj) -> Res {
    if list.member.kind.is_number() {
        let new = or_touch(list, to_numbers(list, values))?;
        let mut numbers = list.edit_numbers();
        if numbers.is_empty() {
            *numbers = new
        } else {
            numbers.extend_from_slice(&new)
        }
    } else if list.member.kind.is_message() && List::cast(values).is_none() {
        // As in upb, each message is added before the next is asked for, so a generator sees the
        // earlier ones. A repeated field goes the other way, since it may be this very list.
        list.touch();
        values.for_each(|value| to_word(list, &value).map(|word| list.push_word(word)))?;
    } else {
        let new = or_touch(list, to_words(list, values))?;
        list.extend_words(new);
    }
    Ok(())
}

fn insert(list: &List, args: Args<'_>) -> Res<Obj> {
    let [Some(index), Some(value)] = args.bind(["index", "value"], 2, 2)? else {
        unreachable!()
    };
    let index = or_touch(list, index.index())?;
    let place = |len: usize| {
        (if index < 0 {
            index + len as i128
        } else {
            index
        })
        .clamp(0, len as i128) as usize
    };
    if list.member.kind.is_number() {
        let bits = or_touch(list, accept::number(list.member.field(), value))?;
        let mut numbers = list.edit_numbers();
        let at = place(numbers.len());
        numbers.insert(at, bits);
    } else {
        let word = or_touch(list, to_word(list, value))?;
        list.insert_word(place(list.len()), word);
    }
    Ok(Obj::none(list.gil()))
}

fn add(list: &List, args: Args<'_>) -> Res<Obj> {
    let child = Node::new(list.member.child())?;
    or_touch(list, assign::init(&child, args))?;
    list.push_message(&child);
    Ok(child.into())
}

fn pop(list: &List, args: Args<'_>) -> Res<Obj> {
    let [index] = args.bind(["index"], 0, 1)?;
    let mut index = index.map_or(Ok(-1), Obj::index)?;
    if position(list, index) >= list.len() && !list.is_empty() {
        let warn = Obj::import(list.gil(), c"tfwire._runtime.shared.lists", c"warn_of_pop")?;
        warn.call(&[])?;
        index = -1;
    }
    let popped = item(list, index)?;
    list.delete(Target::Index(index));
    Ok(popped)
}

fn remove(list: &List, value: &Obj) -> Res<Obj> {
    let Some(at) = list_order::find(list, value)? else {
        return fail(list.gil(), Exc::Value, "the value is not in the list");
    };
    match list.delete(Target::Index(at as i128)) {
        Some(()) => Ok(Obj::none(list.gil())),
        None => out_of_range(list.gil()),
    }
}

fn clear(list: &List) -> Res<Obj> {
    list.clear();
    Ok(Obj::none(list.gil()))
}

/// The position that an index means, which may be past the end.
#[inline(always)]
fn position(list: &List, index: i128) -> usize {
    usize::try_from(if index < 0 {
        index + list.len() as i128
    } else {
        index
    })
    .unwrap_or(usize::MAX)
}

#[cold]
fn out_of_range<T>(gil: Gil) -> Res<T> {
    fail(gil, Exc::Index, "list index out of range")
}

#[inline(always)]
fn item(list: &List, index: i128) -> Res<Obj> {
    list.get(position(list, index))?
        .map_or_else(|| out_of_range(list.gil()), Ok)
}

fn subscript(list: &List, index: &Obj) -> Res<Obj> {
    match index.as_slice()? {
        Some(bounds) => slice(list, bounds.positions(list.len()).1),
        None => item(list, index.index()?),
    }
}

/// A `list` of the items at these positions, all of which exist.
#[inline(always)]
pub fn slice(list: &List, positions: impl ExactSizeIterator<Item = usize>) -> Res<Obj> {
    // All items first: making the `list` can start the collector, and so run Python code.
    let mut items = SmallVec::<[Obj; 32]>::new();
    items.reserve_exact(positions.len());
    let (gil, kind) = (list.gil(), list.member.kind);
    if kind.is_number() {
        for bits in positions.filter_map(|at| list.number(at)) {
            items.push(from_bits(gil, kind, bits)?);
        }
    } else {
        for at in positions {
            items.push(list.get(at)?.expect("the position exists"));
        }
    }
    Obj::list(list.gil(), items.drain(..))
}

fn assign(list: &List, index: &Obj, value: Option<&Obj>) -> Res {
    if value.is_some() && list.member.kind.is_message() {
        return fail(
            list.gil(),
            Exc::Type,
            "a list of messages does not support assignment; use CopyFrom on the item",
        );
    }
    list.touch();
    let target = index.as_slice()?.map_or_else(
        || index.index().map(Target::Index),
        |slice| Ok(Target::Slice(slice)),
    )?;
    let outcome = match (value, target, list.member.kind.is_number()) {
        (None, ..) => list.delete(target),
        (Some(value), Target::Index(_), true) => {
            let new = Numbers::from_elem(accept::number(list.member.field(), value)?, 1);
            list.replace_numbers(target, new)
        }
        (Some(value), Target::Index(_), false) => {
            let new = Words::from_iter([to_word(list, value)?]);
            list.replace_words(target, new)
        }
        (Some(values), _, true) => {
            let new = to_numbers(list, values)?;
            list.replace_numbers(target, new)
        }
        (Some(values), _, false) => {
            let new = to_words(list, values)?;
            list.replace_words(target, new)
        }
    };
    match (outcome, target) {
        (Some(()), _) => Ok(()),
        (None, Target::Index(_)) => out_of_range(list.gil()),
        (None, _) => fail(
            list.gil(),
            Exc::Value,
            "an extended slice takes a sequence of its own length",
        ),
    }
}

/// A writable copy of the numbers and its NumPy dtype; `None` for strings and bytes.
fn to_buffer(list: &List) -> Res<Obj> {
    if !list.member.kind.is_number() {
        return Ok(Obj::none(list.gil()));
    }
    let (buffer, dtype) =
        arrays::to_buffer(list.gil(), list.member.kind, list.count_numbers(), |sink| {
            list.each_batch(sink)
        })?;
    Obj::pair(buffer, Obj::str(list.gil(), dtype)?)
}
