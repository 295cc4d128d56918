//! Wire bytes to JSON text.

use super::fault::{Inside, Outcome, Step};
use super::rules::{self, Digits, Scalar, Stand};
use super::writer::{Open, Writer};
use crate::decode::{Run, runs, split_entry};
use crate::schema::json_layout::{Form, Layout};
use crate::schema::{Field, MessageType};
use crate::stack::descend_at;
use crate::transcode::Types;
use crate::transcode::float::{write_f32, write_f64};
use crate::wire::Value;

#[derive(Default)]
pub struct PrintOptions<'a> {
    /// What each level adds at the start of a line. Without it, the text is one line.
    pub indent: Option<&'a str>,
    pub sort_keys: bool,
    pub ensure_ascii: bool,
    /// Name fields as the schema does.
    pub proto_names: bool,
    pub enum_numbers: bool,
    /// Also write the unset fields that have no presence.
    pub defaults: bool,
    /// Leave the quotes off a 64-bit integer that a double holds exactly.
    pub bare_int64: bool,
    /// Fail with `FaultKind::Field` at an Any whose message has unknown fields, which JSON leaves out.
    pub whole_any: bool,
}

/// The UTF-8 text of a message in normal form.
pub fn print(
    of: &MessageType,
    data: &[u8],
    options: &PrintOptions<'_>,
    types: &mut dyn Types,
) -> Outcome<Vec<u8>> {
    let mut printer = Printer {
        out: Writer::new(options, data.len() * 2 + 128),
        options,
        types,
    };
    printer.message(of, data, 0)?;
    Ok(printer.out.bytes)
}

struct Printer<'a> {
    out: Writer<'a>,
    options: &'a PrintOptions<'a>,
    types: &'a mut dyn Types,
}

impl Printer<'_> {
    fn message(&mut self, of: &MessageType, data: &[u8], depth: usize) -> Outcome {
        descend_at(depth, || match Layout::of(of).form {
            Form::Object => {
                let object = self.out.open(b'{');
                self.fields(of, data, object, depth)
            }
            form => self.well_known(form, of, data, depth),
        })
    }

    /// Writes a message's fields into `object`, and closes it.
    fn fields(&mut self, of: &MessageType, data: &[u8], mut object: Open, depth: usize) -> Outcome {
        let layout = Layout::of(of);
        for run in runs(of, data) {
            let field = run.field;
            self.key(&mut object, layout, field)?;
            self.field(run, depth).inside(|| Step::field(field))?;
        }
        if self.options.defaults {
            self.defaults(of, data, &mut object)?;
        }
        self.out.close(object, b'}')
    }

    #[inline(never)]
    fn defaults(&mut self, of: &MessageType, data: &[u8], object: &mut Open) -> Outcome {
        for field in rules::unset(of, data).filter(|field| !field.presence) {
            self.key(object, Layout::of(of), field)?;
            self.unset(field)?;
        }
        Ok(())
    }

    fn unset(&mut self, field: &Field) -> Outcome {
        match (field.is_map, field.repeated) {
            (true, _) => self.out.raw("{}"),
            (_, true) => self.out.raw("[]"),
            _ => self.scalar(field, rules::ZERO)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, object: &mut Open, layout: &Layout, field: &Field) -> Outcome {
        if field.is_extension {
            return self.text_key(object, &format!("[{}]", field.name));
        }
        let own = self.options.proto_names;
        let name = if own { &field.name } else { &field.json_name };
        let ready = layout.keys[field.index][usize::from(own)].as_ref();
        self.out.key(object, name.as_bytes(), ready)
    }

    #[inline(never)]
    fn text_key(&mut self, object: &mut Open, name: &str) -> Outcome {
        self.out.key(object, name.as_bytes(), None)
    }

    #[inline(always)]
    fn field(&mut self, run: Run<'_, '_>, depth: usize) -> Outcome {
        match run.field.repeated {
            true => self.collection(run.field, run.values(), depth),
            false => self.element(run.field, run.first, depth),
        }
    }

    /// A list or a map.
    fn collection<'v>(
        &mut self,
        field: &Field,
        values: impl Iterator<Item = Value<'v>>,
        depth: usize,
    ) -> Outcome {
        let Some((key_field, value_field)) = field.entry() else {
            let mut list = self.out.open(b'[');
            for (index, value) in values.enumerate() {
                self.out.item(&mut list)?;
                (self.element(field, value, depth)).inside(|| Step::Index(index))?;
            }
            return self.out.close(list, b']');
        };
        let mut object = self.out.open(b'{');
        let mut digits = Digits::new();
        for entry in values {
            let (key, value) = split_entry(entry.bytes());
            let key = rules::map_key(key_field.kind, key, &mut digits);
            self.out.key(&mut object, key, None)?;
            (self.element(value_field, value, depth)).inside(|| Step::key(key))?;
        }
        self.out.close(object, b'}')
    }

    #[inline(always)]
    fn element(&mut self, field: &Field, value: Value<'_>, depth: usize) -> Outcome {
        match field.message() {
            Some(of) => self.message(of, value.bytes(), depth + 1),
            None => self.scalar(field, value),
        }
    }

    fn scalar(&mut self, field: &Field, value: Value<'_>) -> Outcome {
        let out = &mut self.out;
        match rules::scalar(field, value, self.options) {
            Scalar::Null => out.raw("null"),
            Scalar::Bool(value) => out.raw(if value { "true" } else { "false" }),
            Scalar::Signed(value, quoted) => out.integer(value, quoted),
            Scalar::Unsigned(value, quoted) => out.integer(value, quoted),
            Scalar::Double(value) => write_f64(&mut out.bytes, value),
            Scalar::Float(value) => write_f32(&mut out.bytes, value),
            Scalar::Text(text) => out.string(text)?,
            Scalar::Base64(data) => out.base64(data),
        }
        Ok(())
    }

    #[inline(never)]
    fn well_known(&mut self, form: Form, of: &MessageType, data: &[u8], depth: usize) -> Outcome {
        match rules::well_known(form, of, data, depth)? {
            Stand::Null => self.out.raw("null"),
            Stand::Empty => self.out.raw("{}"),
            Stand::Text(text) => self.out.string(&text)?,
            Stand::Field(run) => self.field(run, depth)?,
            Stand::Unset(field) => self.unset(field)?,
            Stand::Packed(url, payload) => self.any(url, payload, depth)?,
        }
        Ok(())
    }

    fn any(&mut self, url: &str, payload: &[u8], depth: usize) -> Outcome {
        let found = self.types.find(rules::packed_name(url));
        let (of, payload) = rules::unpack(url, found.as_deref(), payload, self.options)?;
        let mut object = self.out.open(b'{');
        self.text_key(&mut object, "@type")?;
        self.out.string(url.as_bytes())?;
        if Layout::of(of).form == Form::Object {
            return self.fields(of, &payload, object, depth);
        }
        self.text_key(&mut object, "value")?;
        (self.message(of, &payload, depth + 1)).inside(rules::packed_step)?;
        self.out.close(object, b'}')
    }
}
