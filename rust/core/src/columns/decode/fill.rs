//! The second step for a column: making values of the spans that `scan` found.
//!
//! A fault's `row` is the place, among the spans, of the value that caused it.

use super::Work;
use super::buffer::Span;
use super::column::{Column, Values};
use super::loops::{count_varints, gather};
use super::values::{Texts, check_size};
use crate::columns::{Fault, Form, Outcome, column_name};
use crate::decode::{Valid, validate};
use crate::encode::normalised;
use crate::schema::{Field, Kind};
use crate::transcode::json::{self, PrintOptions};
use crate::wire::{self, packed};

impl Column<'_> {
    /// `depth` is how many levels may lie below the message that has the field.
    pub fn fill(&mut self, work: &mut Work<'_>, depth: usize) -> Outcome {
        let filled = match (self.field.repeated, self.field.kind.is_number()) {
            (false, true) => return Ok(()),
            (true, true) => self.fill_numbers(work),
            (true, false) => (self.add_offsets(|end| end as usize)).and_then(|()| {
                self.fill_values(work, depth)
                    .map_err(|fault| self.in_list(fault))
            }),
            (false, false) => self.fill_values(work, depth),
        };
        filled.map_err(|fault| fault.inside(column_name(self.field)))
    }

    /// `items` gives the number of items in the first so many spans.
    fn add_offsets(&mut self, items: impl Fn(u32) -> usize) -> Outcome {
        let offsets = self.offsets.as_mut().expect("it is a list");
        let start = offsets[offsets.len() - 1] as usize;
        check_size(start + items(self.spans.len() as u32))?;
        offsets.extend(self.ends.iter().map(|&end| (start + items(end)) as u32));
        Ok(())
    }

    /// Turns the place of an item into its row, and its index there.
    #[cold]
    fn in_list(&self, mut fault: Box<Fault>) -> Box<Fault> {
        let row = self.ends.partition_point(|&end| end as usize <= fault.row);
        let first = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        let index = std::mem::replace(&mut fault.row, row) - first as usize;
        fault.inside(format_args!("[{index}]"))
    }

    fn fill_numbers(&mut self, work: &mut Work<'_>) -> Outcome {
        let Work {
            buffer,
            counts,
            gathered,
            ..
        } = work;
        let (data, field) = (buffer.bytes(), self.field);
        counts.clear();
        counts.resize(self.spans.len() + 1, 0);
        let are_whole = match field.kind.fixed_width() {
            None => count_varints(data, &self.spans, &mut counts[1..]),
            Some(width) => {
                (self.spans.iter().zip(&mut counts[1..])).fold(true, |are_whole, (span, count)| {
                    *count = (span.len() >> width.ilog2()) as u32;
                    are_whole & (span.len() & (width - 1) == 0)
                })
            }
        };
        if !are_whole {
            return Err(Fault::invalid());
        }
        let mut total = 0;
        for count in counts.iter_mut() {
            total += *count;
            *count = total;
        }
        self.add_offsets(|end| counts[end as usize] as usize)?;
        gathered.clear();
        gather(
            data,
            &self.spans,
            self.spans.iter().map(|span| span.len()).sum(),
            gathered,
        );
        if let (Some(_), Values::Numbers(numbers)) = (field.kind.fixed_width(), &mut self.values) {
            numbers.append_fixed(gathered);
            return Ok(());
        }
        let mut outcome = Ok(());
        packed::decode(gathered, |bits| {
            if outcome.is_ok() {
                outcome = self.values.append_numbers(field, bits);
            }
        })
        .map_err(|_| Fault::invalid())?;
        outcome
    }

    fn fill_values(&mut self, work: &mut Work<'_>, depth: usize) -> Outcome {
        let (field, spans) = (self.field, &self.spans[..]);
        let hits = (self.valid.as_ref()).map(|valid| &valid[valid.len() - spans.len()..]);
        let is_set = |at: usize| hits.is_none_or(|hits| hits[at] != 0);
        let below = depth.saturating_sub(1);
        if field.kind.is_message() && depth == 0 && (0..spans.len()).any(is_set) {
            return Err(Fault::invalid());
        }
        match &mut self.values {
            Values::Record(record) => record.read_inside(work, spans, below),
            Values::Times(parts, clock, unit, times) => {
                parts.truncate(0);
                parts.read_inside(work, spans, below)?;
                let parts = parts.columns.iter().filter_map(|part| match &part.values {
                    Values::Numbers(numbers) => Some(numbers),
                    _ => None,
                });
                let parts: smallvec::SmallVec<[_; 4]> = parts.collect();
                times.reserve(spans.len());
                for (at, &span) in spans.iter().enumerate() {
                    let fields = std::array::from_fn(|part| {
                        parts.get(part).map_or(0, |part| part.signed(at))
                    });
                    times.push(match clock.to_arrow(*unit, fields) {
                        Ok(time) => time,
                        Err(_) if !is_set(at) => 0,
                        Err((cause, why)) => return Err(unfit(why, at, span).because(cause)),
                    });
                }
                Ok(())
            }
            Values::Texts(texts) if field.kind.is_message() => {
                let mut spans = spans.iter().enumerate();
                spans.try_for_each(|(at, &span)| match is_set(at) {
                    true => push_message(texts, field, self.plan.form, work, span, below).map_err(
                        |mut fault| {
                            fault.row = at;
                            fault.at(span.start as usize)
                        },
                    ),
                    false => texts.push(&[]),
                })
            }
            Values::Texts(texts) => {
                let data = work.buffer.bytes();
                match self.plan.default.as_ref().map(|default| default.text()) {
                    Some(default @ [_, ..]) if !field.repeated => (spans.iter().zip(&self.ends))
                        .try_for_each(|(span, &hit)| {
                            texts.push(if hit == 0 {
                                default
                            } else {
                                &data[span.range()]
                            })
                        })?,
                    _ => texts.append(data, spans)?,
                }
                if field.kind == Kind::Bytes || texts.ends_with_utf8(spans.len()) {
                    return Ok(());
                }
                let at = spans
                    .iter()
                    .position(|span| wire::utf8(&data[span.range()]).is_none())
                    .unwrap_or(0);
                Err(unfit("it is not UTF-8", at, spans[at]))
            }
            Values::Numbers(_) => unreachable!("the column suits its field"),
        }
    }
}

#[cold]
fn unfit(why: &str, at: usize, span: Span) -> Box<Fault> {
    let mut fault = Fault::new(why).at(span.start as usize);
    fault.row = at;
    fault
}

/// Adds a message as one value: its bytes in normal form, or its JSON.
fn push_message(
    texts: &mut Texts,
    field: &Field,
    form: Form,
    work: &mut Work<'_>,
    span: Span,
    depth: usize,
) -> Outcome {
    let (of, data) = (
        field.message().expect("it is a message"),
        &work.buffer.bytes()[span.range()],
    );
    let report = &validate(of, data, depth).map_err(|_| Fault::invalid())?;
    let normal = &normalised(of, data, report, true);
    if form != Form::Json {
        return texts.push(normal);
    }
    work.saw_others |= Valid { data, report }.may_have_unknown();
    let options = PrintOptions {
        proto_names: true,
        // The column of unknown fields does not reach into an Any's payload.
        whole_any: !work.drops_unknown,
        ..PrintOptions::default()
    };
    let text = json::print(of, normal, &options, work.types).map_err(|fault| match fault.kind {
        json::FaultKind::TypeUrl => Fault::new(format!("the type in its Any, {:?}, is not known; load its schema, or leave the field out of `json`", fault.detail)),
        json::FaultKind::Field => Fault::new(format!("its Any holds a {:?} with fields that the schema lacks, which JSON would lose; load a newer schema, or leave the field out of `json`", fault.detail)),
        kind => Fault::new(format!("JSON cannot hold it ({} {})", kind.name(), fault.detail)),
    })?;
    texts.push(&text)
}
