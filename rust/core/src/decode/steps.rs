//! The tables that drive the validator's fast pass: one step for each field number.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::schema::{Field, Kind, MessageType};
use crate::wire::WireType;
use crate::wire::packed::Domain;

/// Field numbers below this have one-byte tags, and a step in every table.
pub(super) const SHORT_NUMBERS: usize = 16;
/// Field numbers below this have tags of at most two bytes.
const TWO_BYTE_NUMBERS: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// A message that needs no `Steps::tracked`.
    Message,
    /// A string that must be UTF-8.
    Text,
    Varint,
    /// A map from such strings to such messages.
    TextToMessage,
    Bytes,
    Fixed32,
    Fixed64,
    /// Anything else; the field itself is consulted.
    Other,
}

#[derive(Debug)]
pub(super) struct Step {
    /// The field's tag. Where there is no field, one that no input can match.
    pub tag: u16,
    /// The lowest tag that may follow.
    pub next: u16,
    pub action: Action,
    /// The least one-byte varint or length, or fixed value, that is plain.
    pub least: u8,
    /// How many one-byte varints from `least` up are plain.
    pub count: u8,
    /// The longer varints that are plain, unless the field itself must be consulted.
    pub long: Option<Domain>,
    /// The first step of the child's table, which is set before `link` returns.
    pub child: AtomicPtr<Step>,
}

/// A type's steps, indexed by field number. There are at least `SHORT_NUMBERS`. Number 0 is no
/// field, so its step describes the table: `next` is its length and `child` is the `MessageType`.
#[derive(Debug)]
pub(crate) struct Steps {
    pub(super) steps: Box<[Step]>,
    /// Whether the order of tags is not enough to check the type, because it has required fields
    /// or a oneof whose members have other fields between them.
    pub(super) tracked: bool,
}

impl Steps {
    /// Gives each of a batch of linked types its table.
    pub(crate) fn compile(types: &[&'static MessageType]) {
        let mut tracked: Vec<_> = types
            .iter()
            .map(|&of| (ptr::from_ref(of), is_tracked(of)))
            .collect();
        tracked.sort_unstable();
        let is_tracked = |of: &MessageType| match of.steps.get() {
            Some(table) => table.tracked,
            None => tracked.binary_search(&(ptr::from_ref(of), true)).is_ok(),
        };
        for &of in types {
            let table = Self {
                steps: steps(of, is_tracked),
                tracked: is_tracked(of),
            };
            of.steps.get_or_init(|| table);
        }
        for of in types {
            for (step, field) in Self::of(of)
                .steps
                .iter()
                .filter_map(|step| Some((step, of.field(u32::from(step.tag) >> 3)?)))
            {
                let child = field.entry().map_or(field, |(_, value)| value).message();
                if let Some(child) = child.filter(|_| u32::from(step.tag) == field.tag) {
                    step.child
                        .store(Self::of(child).steps.as_ptr().cast_mut(), Ordering::Release);
                }
            }
        }
    }

    #[inline]
    pub(super) fn of(of: &MessageType) -> &Self {
        of.steps.get().expect("linking compiles every type")
    }
}

fn is_tracked(of: &MessageType) -> bool {
    let mut seen = vec![false; of.oneofs.len()];
    let mut groups = of
        .fields
        .chunk_by(|a, b| a.oneof == b.oneof)
        .filter_map(|run| run[0].oneof);
    groups.any(|oneof| std::mem::replace(&mut seen[usize::from(oneof)], true))
        || of.fields.iter().any(|field| field.required)
}

/// The lowest tag that may follow `field` in normal form.
pub(super) fn next_tag(of: &MessageType, field: &Field) -> u32 {
    if field.repeated && !field.packed && !field.is_map {
        return field.tag;
    }
    let in_oneof = |other: &&Field| field.oneof.is_some() && other.oneof == field.oneof;
    let last = of.fields[field.index..]
        .iter()
        .take_while(in_oneof)
        .last()
        .unwrap_or(field);
    last.tag + 1
}

fn steps(of: &'static MessageType, is_tracked: impl Fn(&MessageType) -> bool) -> Box<[Step]> {
    let numbers = of.fields.iter().map(|field| field.number);
    let highest = numbers
        .take_while(|&number| number < TWO_BYTE_NUMBERS)
        .last()
        .unwrap_or(0);
    let len = SHORT_NUMBERS.max(highest as usize + 1);
    let step = |number: u32| {
        let mut step = Step {
            tag: u16::MAX,
            next: 0,
            action: Action::Other,
            least: 0,
            count: 0,
            long: None,
            child: AtomicPtr::default(),
        };
        if number == 0 {
            step.next = len as u16;
            step.child = AtomicPtr::new(ptr::from_ref(of).cast_mut().cast());
        } else if let Some(field) = of.field(number)
            && let Ok(next) = next_tag(of, field).try_into()
        {
            step.tag = field.tag as u16;
            step.next = next;
            step.action = action(field, &is_tracked);
            step.least = (!field.presence && !field.repeated).into();
            if step.action == Action::Varint {
                let is_plain = |&n: &u64| field.accepts(n) && field.kind.domain().fit(n) == n;
                let least = (step.least.into()..0x80).find(is_plain).unwrap_or(0x80);
                step.least = least as u8;
                step.long = (!field.is_closed_enum()).then(|| field.kind.domain());
                step.count = (least..0x80).take_while(is_plain).count() as u8;
            }
        }
        step
    };
    (0..len as u32).map(step).collect()
}

fn action(field: &Field, is_tracked: impl Fn(&MessageType) -> bool) -> Action {
    let is_text = |field: &Field| field.kind == Kind::String && field.check_utf8;
    let is_simple_message = |field: &Field| {
        field.kind == Kind::Message && field.message().is_some_and(|of| !is_tracked(of))
    };
    match field.entry() {
        Some((key, value)) if is_text(key) && is_simple_message(value) => Action::TextToMessage,
        Some(_) => Action::Other,
        None if field.packed => Action::Other,
        None if is_text(field) => Action::Text,
        None if is_simple_message(field) => Action::Message,
        None if field.kind.is_message() => Action::Other,
        None => match field.kind.wire_type() {
            WireType::Varint => Action::Varint,
            WireType::ThirtyTwoBit => Action::Fixed32,
            WireType::SixtyFourBit => Action::Fixed64,
            _ => Action::Bytes,
        },
    }
}
