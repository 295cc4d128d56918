//! Bytes in normal form to Python's values, by Python's rules or by JSON's.
//! `tfwire._runtime.pure.dicts` is its twin.

use pyo3::prelude::*;
use tfwire_core::decode::{Run, runs, split_entry};
use tfwire_core::schema::{Field, Kind};
use tfwire_core::stack::descend_at;
use tfwire_core::transcode::float::shortest_f32;
use tfwire_core::transcode::json::rules::{self, Digits, Form, Scalar, Stand};
use tfwire_core::transcode::json::{JsonFault, PrintOptions, Step};
use tfwire_core::wire::Value;

use super::read_times::NanoClasses;
use crate::ffi::{
    BoundField, Bytes, Class, Gil, Held, NewDict, Node, Obj, Raised, Role, View, without_collector,
};
use crate::formats::Resolver;
use crate::formats::json::raise;
use crate::tree::encode::{Order, encode};
use crate::tree::scalars;

/// The walk has failed: `Reader::fault` says why, or else an exception is set.
struct Stop;

impl From<Raised> for Stop {
    fn from(_: Raised) -> Self {
        Self
    }
}

type Made<T = Obj> = Result<T, Stop>;

/// From this many bytes, finding a string that exists is quicker than decoding it again.
const LONG_TEXT: usize = 1024;

/// The strings in a message's own slots.
fn strings_of(node: &Node) -> Vec<(*const BoundField, Obj)> {
    let members = node.class().members().iter();
    members
        .filter(|member| member.role == Role::SlotScalar && member.kind == Kind::String)
        .filter_map(|member| match node.peek(member) {
            Held::Object(text) if text.is_exact_str() => Some((std::ptr::from_ref(member), text)),
            _ => None,
        })
        .collect()
}

struct Reader<'py, const JSON: bool> {
    py: Python<'py>,
    options: PrintOptions<'static>,
    /// With JSON's rules, the types that an Any may hold.
    types: Option<Resolver>,
    /// With Python's rules, the classes of times.
    times: Option<&'static NanoClasses>,
    /// The items of the open lists. After a failure it has the open dicts too, so that deep values
    /// are freed on the thread's own stack, the only one whose end Python 3.14 can see.
    items: Vec<Obj>,
    /// The root's strings, which its parse has decoded already.
    decoded: Vec<(*const BoundField, Obj)>,
    base64: Vec<u8>,
    fault: Option<Box<JsonFault>>,
}

impl<'py, const JSON: bool> Reader<'py, JSON> {
    fn new(py: Python<'py>, options: PrintOptions<'static>) -> Self {
        Self {
            py,
            options,
            types: None,
            times: None,
            items: Vec::new(),
            decoded: Vec::new(),
            base64: Vec::new(),
            fault: None,
        }
    }

    fn read(mut self, message: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, message) = (self.py, Obj::from(message));
        let node = Node::require(&message)?;
        let (class, normal) = node.lock().hold(|| {
            let normal = node.normal_bytes();
            if normal
                .as_ref()
                .is_some_and(|(_, span)| span.len() >= LONG_TEXT)
            {
                self.decoded = strings_of(node);
            }
            (node.class(), normal)
        });
        let written;
        let data = match &normal {
            Some((input, span)) => input.part(*span),
            None => {
                written = node.lock().hold(|| encode(node, Order::Any))?.0;
                &written[..]
            }
        };
        // New values hold no cycle, so searching them for one is time lost.
        let made = without_collector(py.into(), || self.message(class, data, 0));
        if let Some(types) = self.types {
            types.finish()?;
        }
        match (made, self.fault) {
            (Ok(made), _) => Ok(made.into_bound(py)),
            (_, Some(fault)) => raise(py, *fault, ""),
            _ => Err(PyErr::fetch(py)),
        }
    }

    #[inline(always)]
    fn gil(&self) -> Gil {
        self.py.into()
    }

    #[inline(always)]
    fn check<T>(&mut self, outcome: Result<T, Box<JsonFault>>) -> Made<T> {
        outcome.map_err(|fault| {
            self.fault = Some(fault);
            Stop
        })
    }

    /// Notes a step of a failure's path, and keeps the dict that it leaves unfinished.
    #[cold]
    fn unwind<T>(&mut self, open: Option<NewDict>, step: impl FnOnce() -> Step) -> Made<T> {
        self.items.extend(open.map(Obj::from));
        if let Some(fault) = &mut self.fault {
            fault.steps.push(step());
        }
        Err(Stop)
    }

    #[inline(always)]
    fn message(&mut self, class: &Class, data: &[u8], depth: usize) -> Made {
        descend_at(
            depth,
            #[inline(always)]
            || match rules::form(class.table()) {
                Form::Object => self.fields(class, data, NewDict::new(self.gil())?, depth),
                form => self.well_known(form, class, data, depth),
            },
        )
    }

    #[inline(never)]
    fn fields(&mut self, class: &Class, data: &[u8], dict: NewDict, depth: usize) -> Made {
        for run in runs(&**class.table(), data) {
            let member = class.member(run.field);
            let Ok(value) = self.field(member, run, depth) else {
                return self.unwind(Some(dict), || Step::field(run.field));
            };
            dict.set(self.key(member)?, &value)?;
        }
        if self.options.defaults {
            self.defaults(class, data, &dict)?;
        }
        Ok(dict.into())
    }

    #[inline(always)]
    fn key<'m>(&self, member: &'m BoundField) -> Made<&'m Obj> {
        match member.slot().is_some() && (!JSON || self.options.proto_names) {
            true => Ok(&member.name),
            false => Ok(member.json_key()?),
        }
    }

    #[inline(never)]
    fn defaults(&mut self, class: &Class, data: &[u8], dict: &NewDict) -> Made<()> {
        let of = class.table();
        // The oneof that stands for proto3's `optional` has one member, which is no choice.
        let mut sizes = vec![0; if JSON { 0 } else { of.oneofs.len() }];
        for oneof in of
            .fields
            .iter()
            .filter_map(|field| field.oneof.filter(|_| !JSON))
        {
            sizes[usize::from(oneof)] += 1;
        }
        let is_choice = |field: &Field| field.oneof.is_some_and(|at| sizes[usize::from(at)] > 1);
        for field in rules::unset(of, data) {
            if !field.presence || !JSON && !field.kind.is_message() && !is_choice(field) {
                let member = class.member(field);
                dict.set(self.key(member)?, &self.unset(member)?)?;
            }
        }
        Ok(())
    }

    fn unset(&mut self, member: &BoundField) -> Made {
        match member.role {
            Role::Map => Ok(NewDict::new(self.gil())?.into()),
            Role::List => Ok(Obj::list(self.gil(), [].into_iter())?),
            _ if JSON => self.scalar(member, rules::ZERO),
            _ if member.kind == Kind::Enum => {
                self.scalar(member, scalars::to_wire(member.kind, &member.default))
            }
            _ => Ok(member.default.clone()),
        }
    }

    #[inline(always)]
    fn field(&mut self, member: &BoundField, run: Run<'_, '_>, depth: usize) -> Made {
        match member.role {
            Role::SlotScalar if depth == 0 => self.root_scalar(member, run.first),
            Role::SlotScalar | Role::LazyScalar => self.scalar(member, run.first),
            Role::Message => self.message(member.child(), run.first.bytes(), depth + 1),
            Role::List => self.list(member, run.values(), depth),
            Role::Map => self.map(member, run.values(), depth),
        }
    }

    #[inline(never)]
    fn root_scalar(&mut self, member: &BoundField, value: Value<'_>) -> Made {
        let is_long = matches!(value, Value::Bytes(text) if text.len() >= LONG_TEXT);
        let decoded = if is_long { &self.decoded[..] } else { &[] };
        match decoded.iter().find(|(of, _)| std::ptr::eq(*of, member)) {
            Some((_, text)) => Ok(text.clone()),
            None => self.scalar(member, value),
        }
    }

    #[inline(always)]
    fn element(&mut self, member: &BoundField, value: Value<'_>, depth: usize) -> Made {
        match member.class() {
            Some(class) => self.message(class, value.bytes(), depth + 1),
            None => self.scalar(member, value),
        }
    }

    #[inline(never)]
    fn list<'v>(
        &mut self,
        member: &BoundField,
        values: impl Iterator<Item = Value<'v>>,
        depth: usize,
    ) -> Made {
        let start = self.items.len();
        for (index, value) in values.enumerate() {
            match self.element(member, value, depth) {
                Ok(item) => self.items.push(item),
                Err(Stop) => return self.unwind(None, || Step::Index(index)),
            }
        }
        Ok(Obj::list(self.gil(), self.items.drain(start..))?)
    }

    #[inline(never)]
    fn map<'v>(
        &mut self,
        member: &BoundField,
        entries: impl Iterator<Item = Value<'v>>,
        depth: usize,
    ) -> Made {
        let (keys, values) = member.entry();
        let (dict, mut digits) = (NewDict::new(self.gil())?, Digits::new());
        for entry in entries {
            let (wire_key, value) = split_entry(entry.bytes());
            let key = match JSON {
                true => self.text(rules::map_key(keys.kind, wire_key, &mut digits)),
                false => self.scalar(keys, wire_key),
            };
            let Ok(key) = key else {
                self.items.push(dict.into());
                return Err(Stop);
            };
            let Ok(value) = self.element(values, value, depth) else {
                let step = || Step::key(rules::map_key(keys.kind, wire_key, &mut digits));
                return self.unwind(Some(dict), step);
            };
            dict.set(&key, &value)?;
        }
        Ok(dict.into())
    }

    #[inline(always)]
    fn scalar(&mut self, member: &BoundField, value: Value<'_>) -> Made {
        let gil = self.gil();
        Ok(match member.kind {
            Kind::String => self.text(value.bytes())?,
            _ if JSON => self.json_scalar(member.field(), value)?,
            Kind::Bytes => Bytes::new(gil, value.bytes())?.into(),
            Kind::Enum if !self.options.enum_numbers => self.enum_name(member.field(), value)?,
            kind => scalars::from_bits(gil, kind, value.number())?,
        })
    }

    #[inline(never)]
    fn enum_name(&mut self, field: &Field, value: Value<'_>) -> Made {
        let (number, mut digits) = (value.number() as i32, Digits::new());
        let name = field.enum_type().and_then(|of| of.name(number));
        self.text(name.unwrap_or_else(|| digits.format(number)).as_bytes())
    }

    #[inline(never)]
    fn json_scalar(&mut self, field: &Field, value: Value<'_>) -> Made {
        let (gil, mut digits) = (self.gil(), Digits::new());
        Ok(match rules::scalar(field, value, &self.options) {
            Scalar::Null => Obj::none(gil),
            Scalar::Bool(value) => Obj::bool(gil, value),
            Scalar::Signed(value, false) => Obj::int(gil, value)?,
            Scalar::Unsigned(value, false) => Obj::uint(gil, value)?,
            Scalar::Signed(value, true) => self.fresh_text(digits.format(value).as_bytes())?,
            Scalar::Unsigned(value, true) => self.fresh_text(digits.format(value).as_bytes())?,
            Scalar::Double(value) => Obj::float(gil, value)?,
            Scalar::Float(value) => Obj::float(gil, shortest_f32(value))?,
            Scalar::Text(text) => self.text(text)?,
            Scalar::Base64(data) => {
                self.base64.clear();
                rules::write_base64(data, &mut self.base64);
                Obj::fresh_str(gil, &self.base64)?.expect("base64 is ASCII")
            }
        })
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8]) -> Made {
        Obj::short_ascii(self.gil(), text)?.map_or_else(|| self.fresh_text(text), Ok)
    }

    /// By Python's rules, a string that is not UTF-8 is `bytes`, as it is in a message.
    #[inline(never)]
    fn fresh_text(&mut self, text: &[u8]) -> Made {
        match Obj::fresh_str(self.gil(), text)? {
            Some(made) => Ok(made),
            None if JSON => self.check(rules::not_utf8()),
            None => Ok(Bytes::new(self.gil(), text)?.into()),
        }
    }

    #[inline(never)]
    fn well_known(&mut self, form: Form, class: &Class, data: &[u8], depth: usize) -> Made {
        let of = &**class.table();
        let stand = match form {
            _ if JSON => self.check(rules::well_known(form, of, data, depth))?,
            Form::Bare | Form::Value => rules::content(form, of, data),
            _ => return self.time_or_fields(form, class, data, depth),
        };
        match stand {
            Stand::Field(run) => self.field(class.member(run.field), run, depth),
            Stand::Unset(field) => self.unset(class.member(field)),
            Stand::Null => Ok(Obj::none(self.gil())),
            Stand::Text(text) => self.fresh_text(&text),
            Stand::Packed(url, payload) => self.any(url, payload, depth),
            Stand::Empty => Ok(NewDict::new(self.gil())?.into()),
        }
    }

    #[inline(never)]
    fn time_or_fields(&mut self, form: Form, class: &Class, data: &[u8], depth: usize) -> Made {
        if let (Form::Timestamp | Form::Duration, Some(times)) = (form, self.times) {
            let [seconds, nanos] = rules::pair(class.table(), data).map(Value::number);
            if let Some(time) = times.time(self.py, form, seconds as i64, nanos as i32)? {
                return Ok(time);
            }
        }
        self.fields(class, data, NewDict::new(self.gil())?, depth)
    }

    #[inline(never)]
    fn any(&mut self, url: &str, payload: &[u8], depth: usize) -> Made {
        let (py, name) = (self.py, rules::packed_name(url));
        let found = self.types.as_mut().and_then(|types| types.class(name));
        let found = found.map(|class| Obj::from(class.bind(py)));
        let class = found.as_ref().map(Class::require).transpose()?;
        let table = class.map(|class| &**class.table());
        let (of, payload) = self.check(rules::unpack(url, table, payload, &self.options))?;
        let class = class.expect("its table was found");
        let dict = NewDict::new(self.gil())?;
        dict.set(&self.text(b"@type")?, &self.text(url.as_bytes())?)?;
        if rules::form(of) == Form::Object {
            return self.fields(class, &payload, dict, depth);
        }
        let Ok(value) = self.message(class, &payload, depth + 1) else {
            return self.unwind(None, rules::packed_step);
        };
        dict.set(&self.text(b"value")?, &value)?;
        Ok(dict.into())
    }
}

#[pyfunction]
fn to_dict<'py>(
    message: &Bound<'py, PyAny>,
    enum_numbers: bool,
    defaults: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let options = PrintOptions {
        enum_numbers,
        defaults,
        ..PrintOptions::default()
    };
    let mut reader = Reader::<false>::new(message.py(), options);
    reader.times = Some(NanoClasses::get(message.py())?);
    reader.read(message)
}

#[pyfunction]
fn to_json_values<'py>(
    message: &Bound<'py, PyAny>,
    resolve: Py<PyAny>,
    proto_names: &Bound<'py, PyAny>,
    enum_numbers: &Bound<'py, PyAny>,
    defaults: &Bound<'py, PyAny>,
    bare_int64: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = PrintOptions {
        proto_names: proto_names.is_truthy()?,
        enum_numbers: enum_numbers.is_truthy()?,
        defaults: defaults.is_truthy()?,
        bare_int64: bare_int64.is_truthy()?,
        ..PrintOptions::default()
    };
    let mut reader = Reader::<true>::new(message.py(), options);
    reader.types = Some(Resolver::new(resolve));
    reader.read(message)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(to_dict, module)?)?;
    module.add_function(wrap_pyfunction!(to_json_values, module)?)
}
