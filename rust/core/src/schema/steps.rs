//! The tables that drive the validator's fast loop: one step for each field number.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::schema::{Field, Kind, MessageType};
use crate::wire::WireType;
use crate::wire::packed::Domain;

/// Field numbers below this have one-byte tags.
const SHORT_NUMBERS: usize = 16;
/// Field numbers below this have steps. Their tags have at most two bytes.
const LISTED_NUMBERS: u32 = 2000;

/// How to check a field's value. The commonest actions have a bit each. The loop tests those bits
/// one by one, which is predicted better than a jump through a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Message = 0x80,
    /// A string that must be UTF-8.
    Text = 0x40,
    Varint = 0x20,
    Map = 0x10,
    Bytes = 0,
    Fixed32,
    Fixed64,
    /// Packed varints, any of which is normal if it has one byte.
    PackedVarints,
    PackedFixed32,
    PackedFixed64,
    /// A message whose type `is_tallied`.
    Tallied,
    Group,
    /// Anything else; the field itself is consulted.
    Other,
    /// No field or extension can have this number.
    Unknown,
}

impl Action {
    /// For a packed list, the wire type that its numbers have when a writer leaves them unpacked.
    #[inline(always)]
    pub fn unpacked(self) -> Option<WireType> {
        match self {
            Self::PackedVarints => Some(WireType::Varint),
            Self::PackedFixed32 => Some(WireType::ThirtyTwoBit),
            Self::PackedFixed64 => Some(WireType::SixtyFourBit),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Step {
    /// The field's tag. Where there is no field, one that no input can match.
    pub tag: u16,
    /// The lowest tag that may follow in normal form.
    pub next: u16,
    pub action: Action,
    /// The least value or length that is normal. It is 1 where a writer leaves out a zero.
    pub least: u8,
    /// How many one-byte varints from `least` up are normal: 2 for a proto2 bool, say.
    pub short_varints: u8,
    /// Which longer varints are normal. `Bool` has none, so a closed enum's are looked up.
    pub long_varints: Domain,
    /// The table of the field's message type, which is set before `link` returns.
    pub child: AtomicPtr<Steps>,
}

impl Step {
    /// Whether its field can have several records in normal form.
    #[inline(always)]
    pub fn repeats(&self) -> bool {
        self.next == self.tag || self.action == Action::Map
    }

    /// Whether a varint that starts with this byte is that one byte, and normal.
    #[inline(always)]
    pub fn is_short_varint(&self, first: u8) -> bool {
        first.wrapping_sub(self.least) < self.short_varints
    }

    /// Whether a string's length or a varint that is zero is valid, and an oddity.
    #[inline(always)]
    pub fn zero_is_odd(&self) -> bool {
        self.least != 0 && (self.action == Action::Text || self.long_varints != Domain::Bool)
    }
}

/// What the order of a message's tags cannot show, counted over its records.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// Required fields. Both parts of a map entry count as such.
    needed: u32,
    /// Members of oneofs that have other fields between them. With members 1 and 3, the tags 1, 2, 3
    /// are in order although 3 replaces 1.
    in_split_oneofs: u32,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.needed += other.needed;
        self.in_split_oneofs += other.in_split_oneofs;
    }

    #[inline(always)]
    pub fn has_all_needed(self, of: &MessageType) -> bool {
        self.needed as usize == if of.map_entry { 2 } else { of.required }
    }

    #[inline(always)]
    pub fn may_switch_oneof(self) -> bool {
        self.in_split_oneofs > 1
    }
}

/// Whether checking a message of this type takes a `Tally`.
#[inline(always)]
pub(crate) fn is_tallied(of: &MessageType) -> bool {
    of.map_entry || of.required > 0 || of.has_split_oneof
}

/// A type's steps, indexed by field number.
///
/// The steps of a map entry describe it inside a map, which writes both parts even if they are zero.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct Steps {
    /// Those of one-byte tags, which need no check of bounds. Number 0 is no field.
    pub short: [Step; SHORT_NUMBERS],
    long: Box<[Step]>,
    /// What a record of each number adds to a tally. Empty unless the type `is_tallied`.
    tallies: Box<[Tally]>,
    /// The type that owns this table.
    pub owner: AtomicPtr<MessageType>,
}

impl Steps {
    /// Gives each of a batch of linked types its table.
    pub(crate) fn compile(types: &[&MessageType]) {
        for &of in types {
            super::built(&of.steps, || Self::new(of));
        }
        for of in types {
            for field in &of.fields {
                if let Some(step) = Self::of(of).get(field.number as usize)
                    && let Some(child) = field.message()
                {
                    let table = ptr::from_ref(Self::of(child)).cast_mut();
                    step.child.store(table, Ordering::Release);
                }
            }
        }
    }

    fn new(of: &MessageType) -> Self {
        let numbers = of.fields.iter().map(|field| field.number);
        let highest = numbers.take_while(|&number| number < LISTED_NUMBERS).last();
        let end = highest.map_or(0, |highest| highest + 1);
        let tally = |field: &Field| Tally {
            needed: (field.required || of.map_entry).into(),
            in_split_oneofs: field.in_split_oneof.into(),
        };
        let tallied = (0..end).take_while(|_| is_tallied(of));
        Self {
            short: std::array::from_fn(|number| step(of, number as u32)),
            long: (SHORT_NUMBERS as u32..end)
                .map(|number| step(of, number))
                .collect(),
            tallies: tallied
                .map(|number| of.field(number).map(tally).unwrap_or_default())
                .collect(),
            owner: AtomicPtr::new(ptr::from_ref(of).cast_mut()),
        }
    }

    #[inline]
    pub(crate) fn of(of: &MessageType) -> &Self {
        of.steps.get().expect("linking compiles every type")
    }

    #[inline(always)]
    pub fn get(&self, number: usize) -> Option<&Step> {
        (self.short.get(number)).or_else(|| self.long.get(number - SHORT_NUMBERS))
    }

    #[inline(always)]
    pub fn tally(&self, number: usize) -> Tally {
        self.tallies.get(number).copied().unwrap_or_default()
    }
}

fn step(of: &MessageType, number: u32) -> Step {
    let mut step = Step {
        tag: u16::MAX,
        next: 0,
        action: Action::Other,
        least: 0,
        short_varints: 0,
        long_varints: Domain::Bool,
        child: AtomicPtr::default(),
    };
    if let Some(field) = of.field(number)
        && let Ok(next @ ..0x4000) = field.next_tag.try_into()
    {
        (step.tag, step.next, step.action) = (field.tag as u16, next, action(field));
        step.least = (field.omits_zero() && !of.map_entry || field.packed).into();
        if step.action == Action::Varint {
            let is_normal = |&n: &u64| field.accepts(n) && field.domain.fit(n) == n;
            let least = (step.least.into()..0x80).find(is_normal).unwrap_or(0x80);
            step.least = least as u8;
            step.short_varints = (least..0x80).take_while(is_normal).count() as u8;
        }
        if matches!(step.action, Action::Varint | Action::PackedVarints) && !field.is_closed_enum()
        {
            step.long_varints = field.domain;
        }
    } else if number != 0 && !of.may_have_number(number) && !of.map_entry && !of.message_set {
        step.action = Action::Unknown;
    }
    step
}

fn action(field: &Field) -> Action {
    match (field.kind, field.message()) {
        _ if field.is_map => Action::Map,
        (_, Some(of)) if of.map_entry => Action::Other,
        (Kind::Group, _) => Action::Group,
        (Kind::Message, Some(of)) if is_tallied(of) => Action::Tallied,
        (Kind::Message, _) => Action::Message,
        (Kind::String, _) if field.check_utf8 => Action::Text,
        (Kind::Bool, _) if field.packed => Action::Other,
        (kind, _) => match (kind.wire_type(), field.packed) {
            (WireType::Varint, true) if !field.is_closed_enum() => Action::PackedVarints,
            (WireType::Varint, true) => Action::Other,
            (WireType::ThirtyTwoBit, true) => Action::PackedFixed32,
            (_, true) => Action::PackedFixed64,
            (WireType::Varint, _) => Action::Varint,
            (WireType::ThirtyTwoBit, _) => Action::Fixed32,
            (WireType::SixtyFourBit, _) => Action::Fixed64,
            _ => Action::Bytes,
        },
    }
}
