//! The first step for a column: finding its field in each of the rows in hand.
//!
//! A singular number goes straight to the column. Of anything else only the spans are noted, since
//! the rows may yet have to be normalised and read again.

use smallvec::SmallVec;

use super::MOST_ROWS;
use super::buffer::Span;
use super::column::{Column, Values};
use super::loops::{self, Tag, next_group, next_number, next_payload};
use crate::columns::Outcome;
use crate::schema::{Field, Kind};
use crate::wire::{self, Reader, WireType, packed};

impl Column<'_> {
    /// Sets `hits` to 1 for each row that has the field, unless that is a list.
    pub fn scan(
        &mut self,
        data: &[u8],
        rows: &mut [Span],
        depth: usize,
        bits: &mut [u64; MOST_ROWS],
        hits: &mut [u8],
    ) -> Outcome {
        let (field, tag) = (self.field, self.tag);
        if field.repeated {
            self.scan_list(data, rows, depth);
            return Ok(());
        }
        if field.kind.is_number() {
            self.scan_number(data, rows, &mut bits[..rows.len()], hits)?;
        } else {
            self.spans.resize(rows.len(), Span::default());
            if field.kind == Kind::Group {
                for ((row, span), hit) in rows.iter_mut().zip(&mut self.spans).zip(&mut *hits) {
                    let content = next_group(data, tag, row, depth);
                    (*span, *hit) = (content.unwrap_or_default(), content.is_some().into());
                }
            } else {
                loops::payloads(data, tag, rows, &mut self.spans, hits);
            }
            if self.plan.default.is_some() {
                self.ends.clear();
                self.ends.extend(hits.iter().map(|&hit| u32::from(hit)));
            }
        }
        if let Some(valid) = &mut self.valid {
            valid.extend_from_slice(hits);
        }
        Ok(())
    }

    fn scan_number(
        &mut self,
        data: &[u8],
        rows: &mut [Span],
        bits: &mut [u64],
        hits: &mut [u8],
    ) -> Outcome {
        let field = self.field;
        match field.kind.fixed_width() {
            Some(width) => loops::fixed(data, self.tag, width as u32, rows, bits, hits),
            None => loops::varints(data, self.tag, rows, bits, hits),
        }
        if let Some(listed) = field.enum_type().filter(|listed| listed.closed) {
            for ((row, &bits), &hit) in rows.iter_mut().zip(&*bits).zip(&*hits) {
                if !listed.accepts(bits as i32) & (hit != 0) {
                    row.give_up();
                }
            }
        }
        if let Some(default) = &self.plan.default {
            let default = default.bits(field.kind);
            (bits.iter_mut().zip(&*hits))
                .for_each(|(bits, &hit)| *bits = if hit == 0 { default } else { *bits });
        }
        self.values.append_numbers(field, bits)
    }

    fn scan_list(&mut self, data: &[u8], rows: &mut [Span], depth: usize) {
        let (field, tag) = (self.field, self.tag);
        if field.kind == Kind::Group {
            return self.collect(rows, |row| next_group(data, tag, row, depth));
        }
        if field.kind.is_number() {
            // A parser takes both forms, whichever the schema declares.
            let [packed, single] = [WireType::LengthDelimited, field.kind.wire_type()]
                .map(|wire_type| Tag::new(wire::tag(field.number, wire_type)));
            self.collect(rows, |row| {
                next_payload(data, packed, row).or_else(|| next_number(data, single, row))
            });
        } else {
            self.collect(rows, |row| next_payload(data, tag, row));
        }
        if field.is_map {
            self.require(rows, |entries| is_plain_map(field, data, entries));
        } else if field.is_closed_enum() {
            self.require(rows, |lists| {
                lists
                    .iter()
                    .all(|list| is_listed(field, &data[list.range()]))
            });
        }
    }

    #[inline(never)]
    fn collect(&mut self, rows: &mut [Span], next: impl Fn(&mut Span) -> Option<Span>) {
        let (mut spans, ends) = (std::mem::take(&mut self.spans), &mut self.ends);
        spans.clear();
        ends.resize(rows.len(), 0);
        for (row, end) in rows.iter_mut().zip(ends) {
            let mut cursor = *row;
            while let Some(span) = next(&mut cursor) {
                spans.push(span);
            }
            (*row, *end) = (cursor, spans.len() as u32);
        }
        self.spans = spans;
    }

    /// Gives up on each row whose spans need a rule of parsing.
    fn require(&self, rows: &mut [Span], is_plain: impl Fn(&[Span]) -> bool) {
        let mut start = 0;
        for (row, &end) in rows.iter_mut().zip(&self.ends) {
            if start != end && !is_plain(&self.spans[start as usize..end as usize]) {
                row.give_up();
            }
            start = end;
        }
    }
}

impl Values<'_> {
    /// Appends numbers, or their names, from their wire forms.
    pub fn append_numbers(&mut self, field: &Field, bits: &[u64]) -> Outcome {
        match self {
            Self::Numbers(numbers) => numbers.append(field.kind, bits),
            Self::Texts(names) => {
                for number in bits.iter().map(|&bits| bits as i32) {
                    // A number that an open enum does not name is written in digits, and so kept.
                    let mut digits = itoa::Buffer::new();
                    let name = field.enum_type().and_then(|values| values.name(number));
                    names.push(name.unwrap_or_else(|| digits.format(number)).as_bytes())?;
                }
            }
            _ => unreachable!("the column suits its field"),
        }
        Ok(())
    }
}

fn is_listed(field: &Field, numbers: &[u8]) -> bool {
    let mut is_listed = true;
    let decoded = packed::decode(numbers, |some| {
        is_listed &= some.iter().all(|&bits| field.accepts(bits))
    });
    decoded.is_ok() && is_listed
}

/// Whether the keys differ, and each entry has nothing but at most one key and one known value.
fn is_plain_map(map: &Field, data: &[u8], entries: &[Span]) -> bool {
    let (key, value) = map.entry().expect("it is a map");
    let key_of = |entry: &Span| {
        let (mut reader, mut found, mut has_value) =
            (Reader::new(&data[entry.range()]), None, false);
        while !reader.is_empty() {
            let tag = reader.tag().ok()?;
            let part = reader.value(tag).ok()?;
            if tag == key.tag && found.is_none() {
                found = Some((key.domain.fit(part.number()), part.bytes()));
            } else if tag == value.tag && !has_value && value.accepts(part.number()) {
                has_value = true;
            } else {
                return None;
            }
        }
        // A closed enum's default need not be zero.
        (has_value || !value.is_closed_enum()).then(|| found.unwrap_or_default())
    };
    let Some(mut keys) = entries
        .iter()
        .map(key_of)
        .collect::<Option<SmallVec<[_; 8]>>>()
    else {
        return false;
    };
    // By length first, which settles most comparisons.
    keys.sort_unstable_by_key(|&(number, text)| (number, text.len(), text));
    keys.windows(2).all(|pair| pair[0] != pair[1])
}
