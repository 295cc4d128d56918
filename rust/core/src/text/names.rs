//! The names of a type's fields, laid out for finding and for copying.

use crate::schema::{Field, MessageType};

/// Made for a type when text first meets it.
pub(crate) struct Names {
    pub(super) is_any: bool,
    /// By field index.
    labels: Box<[Label]>,
    /// An open hash table, at most a quarter full, of each name that text may use.
    slots: Box<[Option<(&'static str, &'static Field)>]>,
}

/// A short name with what follows it in the default style, padded so that its copy has a fixed size.
pub(super) struct Label {
    pub bytes: [u8; Label::ROOM],
    /// Zero if it does not fit, or differs between styles.
    pub len: u8,
}

impl Label {
    pub const ROOM: usize = 47;

    fn new(field: &Field) -> Self {
        let after = if field.kind.is_message() {
            " {\n"
        } else {
            ": "
        };
        let text = [&field.name, after].concat();
        let mut label = Self {
            bytes: [0; Self::ROOM],
            len: 0,
        };
        if text.len() <= Self::ROOM && field.name == field.text_name {
            label.bytes[..text.len()].copy_from_slice(text.as_bytes());
            label.len = text.len() as u8;
        }
        label
    }
}

#[inline(always)]
fn hash(name: &[u8]) -> usize {
    let mix = |sum: u32, &byte: &u8| sum.wrapping_mul(33) ^ u32::from(byte);
    (name.iter().fold(0, mix).wrapping_mul(0x9e37_79b1) >> 12) as usize
}

impl Names {
    #[inline(always)]
    pub(super) fn of(of: &'static MessageType) -> &'static Self {
        of.text.get_or_init(|| Self::new(of))
    }

    fn new(of: &'static MessageType) -> Self {
        let mut slots = vec![None; (4 * of.fields.len()).next_power_of_two()];
        let groups = of
            .fields
            .iter()
            .filter(|field| field.name != field.text_name);
        let names = of.fields.iter().map(|field| (field.name.as_str(), field));
        for entry in names.chain(groups.map(|field| (field.text_name.as_str(), field))) {
            let mut probes = (hash(entry.0.as_bytes())..).map(|at| at & (slots.len() - 1));
            let free = probes.find(|&at| slots[at].is_none());
            slots[free.expect("the table is never full")] = Some(entry);
        }
        Self {
            is_any: of.full_name == "google.protobuf.Any",
            labels: of.fields.iter().map(Label::new).collect(),
            slots: slots.into(),
        }
    }

    /// The ordinary field with this name. A group also goes by the name of its type.
    #[inline(always)]
    pub(super) fn find(&self, name: &[u8]) -> Option<&'static Field> {
        let mut at = hash(name);
        loop {
            let (candidate, field) = self.slots[at & (self.slots.len() - 1)]?;
            if candidate.as_bytes() == name {
                return Some(field);
            }
            at += 1;
        }
    }

    #[inline(always)]
    pub(super) fn label(&self, field: &Field) -> Option<&Label> {
        self.labels
            .get(field.index)
            .filter(|label| label.len > 0 && !field.is_extension)
    }
}
