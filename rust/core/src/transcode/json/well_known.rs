//! Parsing the well-known types that have a form of their own.

use super::FaultKind;
use super::fault::{Inside, Outcome, Step, fail, fail_with};
use super::parser::Parser;
use super::source::Source;
use super::{scalars, strings, type_name};
use crate::schema::json_layout::{Form, Layout};
use crate::schema::{Kind, MessageType};

/// The number in a Value.
#[inline]
fn value_number(source: &mut impl Source) -> Outcome<u64> {
    let start = source.at();
    match source.not_finite() {
        Some(value) => Ok(value.to_bits()),
        None => scalars::float(source.number(FaultKind::Value)?, Kind::Double, start),
    }
}

impl<S: Source> Parser<'_, S> {
    #[inline(never)]
    pub fn well_known(&mut self, form: Form, of: &MessageType, depth: usize) -> Outcome {
        if form == Form::Any && self.source.empty_object()? {
            return Ok(());
        }
        self.replacing(depth, 0, |parser| match form {
            Form::Any => parser.any(of, depth),
            Form::Value => parser.value(of, depth),
            Form::Timestamp => parser.time(of, strings::parse_timestamp, FaultKind::Timestamp),
            Form::Duration => parser.time(of, strings::parse_duration, FaultKind::Duration),
            Form::FieldMask => parser.field_mask(),
            Form::Bare | Form::Object => parser.field(&of.fields[0], depth).map(drop),
        })
    }

    fn time(
        &mut self,
        of: &MessageType,
        parse: fn(&[u8]) -> Option<(i64, i64)>,
        kind: FaultKind,
    ) -> Outcome {
        let start = self.source.at();
        let judge = |text: &[u8]| parse(text).map_or_else(|| fail(kind, start), Ok);
        let (seconds, nanos) =
            (self.source.string(kind).and_then(|text| judge(&text))).or_else(|fault| {
                self.respelled(kind.name(), start, |s| judge(&s.string(kind)?))
                    .ok_or(fault)
            })?;
        for (field, value) in of.fields.iter().zip([seconds, nanos]) {
            if value != 0 {
                self.put_number(field, value as u64);
            }
        }
        Ok(())
    }

    fn field_mask(&mut self) -> Outcome {
        let start = self.source.at();
        let text = self.source.string(FaultKind::FieldMask)?;
        if text.is_empty() {
            return Ok(());
        }
        let base = self.out.bytes.len();
        for path in text.split(|&byte| byte == b',') {
            let mark = self.open(1);
            if strings::parse_path(path, &mut self.out.bytes).is_none() {
                self.out.split_off(base);
                return fail(FaultKind::FieldMask, start);
            }
            self.close(mark)?;
        }
        Ok(())
    }

    fn value(&mut self, of: &MessageType, depth: usize) -> Outcome {
        let [null, number, string, bool, object, list] = &*of.fields else {
            unreachable!("the layout checked the fields");
        };
        let source = &mut self.source;
        let start = source.at();
        let (field, bits) = match source.peek() {
            Some(b'{') => return self.element(object, depth).map(drop),
            Some(b'[') => return self.element(list, depth).map(drop),
            Some(b'"') => return self.element(string, depth).map(drop),
            _ if source.null() => (null, 0),
            _ => match source.bool() {
                Some(truth) => (bool, truth.into()),
                None => {
                    let bits = value_number(source).or_else(|fault| {
                        self.respelled("value", start, |s| value_number(s))
                            .ok_or(fault)
                    })?;
                    (number, bits)
                }
            },
        };
        self.put_number(field, bits);
        Ok(())
    }

    /// An Any whose object is not empty.
    fn any(&mut self, any: &MessageType, depth: usize) -> Outcome {
        let (url_start, url) = self
            .source
            .type_url(self.most_brackets(), self.options.lenient)?;
        let url = String::from_utf8_lossy(&url);
        let found = self.types.find(type_name(&url));
        let Some(of) = found.as_deref() else {
            return fail_with(FaultKind::TypeUrl, url_start, &url);
        };
        let url_base = self.out.bytes.len();
        self.put_text(1, url.as_bytes())?;
        let base = self.out.bytes.len();
        let mark = self.open(2);
        let outcome = match Layout::of(of).form {
            Form::Object => self.fields(of, depth, true),
            _ => self.boxed(any, of, depth),
        };
        if self.close(mark)? == 0 {
            self.out.bytes.truncate(base);
        }
        outcome.inspect_err(|_| drop(self.out.split_off(url_base)))
    }

    /// An Any that holds a type with a form of its own, under the key "value".
    fn boxed(&mut self, any: &MessageType, of: &MessageType, depth: usize) -> Outcome {
        let object_start = self.source.at();
        let (mut typed, mut found) = (false, false);
        let mut more = self.source.open_object()?;
        while more {
            let start = self.source.at();
            match &*self.source.key()? {
                b"@type" => self.pass_type_url(&mut typed, start)?,
                b"value" if found => return fail(FaultKind::Duplicate, start),
                b"value" => {
                    found = true;
                    (self.message(of, depth + 1)).inside(|| Step::Field("value".into()))?;
                }
                _ if self.options.lenient => self.skip()?,
                _ => self.unknown(any, start)?,
            }
            more = self.source.next_member()?;
        }
        match found {
            true => Ok(()),
            false => fail_with(FaultKind::NoValue, object_start, &of.full_name),
        }
    }
}
