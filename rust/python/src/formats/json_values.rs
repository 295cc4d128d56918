//! Python's dicts, lists and scalars as a source for the JSON parser.

use std::borrow::Cow;
use std::ffi::CStr;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use pyo3::PyErr;
use smallvec::SmallVec;
use tfwire_core::stack;
use tfwire_core::transcode::json::{FaultKind, Numeral, Outcome, Source, fail};

use crate::ffi::{self, Exc, Obj, Raised, Res};

/// An exact `str` that has UTF-8.
#[derive(Clone)]
pub struct Text(Obj);

impl Text {
    #[inline(always)]
    fn new(string: &Obj, at: usize) -> Outcome<Self> {
        match string.exact_text() {
            Some(_) => Ok(Self(string.clone())),
            None => fail(FaultKind::Surrogate, at),
        }
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.0.exact_text().unwrap_or_default()
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.str_hash() == other.0.str_hash() && **self == **other
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.0.str_hash().unwrap_or_default());
    }
}

/// An open dict or list, and the position of its next item.
struct Level(Obj, isize);

/// A place is twice the number of open levels, plus one for a key.
pub struct Values {
    levels: SmallVec<[Level; 8]>,
    /// A dict that holds itself has no end.
    most_levels: usize,
    key: Obj,
    on_key: bool,
    /// An exact built-in, unless it has no JSON form.
    value: Obj,
    /// The first byte of its JSON; `0` for any number, `t` for any bool.
    first: Option<u8>,
    /// What the caller gave, if `value` was made from it.
    given: Option<Obj>,
    last_called: Option<(&'static CStr, Obj)>,
    /// The first exception, which has to wait until the parser returns.
    pub raised: Option<PyErr>,
}

#[inline(always)]
fn first_byte(value: &Obj) -> Option<u8> {
    Some(match () {
        () if value.is_exact_str() => b'"',
        () if value.is_exact_dict() => b'{',
        () if value.is_exact_int() || value.as_float().is_some() => b'0',
        () if value.sequence_items().is_some() => b'[',
        () if value.as_bool().is_some() => b't',
        () if value.is_none() => b'n',
        () => return None,
    })
}

/// NumPy's usual numbers, which come by the thousand, need no call of Python.
fn numpy_number(value: &Obj) -> Option<Res<Obj>> {
    let gil = value.gil();
    if value.type_is_named(c"numpy.int64") || value.type_is_named(c"numpy.int32") {
        return Some(value.index().and_then(|whole| Obj::int(gil, whole as i64)));
    }
    let is_real = value.type_is_named(c"numpy.float64") || value.type_is_named(c"numpy.float32");
    is_real.then(|| Obj::float(gil, value.to_float()?))
}

fn too_deep<T>(value: &Obj) -> Res<T> {
    ffi::fail(value.gil(), Exc::Recursion, "the values nest too deeply")
}

impl Values {
    pub fn new(root: Obj, most_levels: usize) -> Self {
        let mut values = Self {
            levels: SmallVec::new(),
            most_levels,
            key: Obj::none(root.gil()),
            on_key: false,
            value: Obj::none(root.gil()),
            first: None,
            given: None,
            last_called: None,
            raised: None,
        };
        values.load(root);
        values
    }

    /// The key or the value at the place of a fault.
    pub fn culprit(&self, at: usize) -> &Obj {
        match self.levels.get(at / 2) {
            _ if at % 2 == 1 => &self.key,
            Some(level) => &level.0,
            None => &self.value,
        }
    }

    fn keep<T>(&mut self, result: Res<T>) -> Option<T> {
        result
            .map_err(|raised| self.raised.get_or_insert(raised.into()))
            .ok()
    }

    /// Calls a function of `json_values.py`, which knows the objects that are no exact built-ins.
    #[cold]
    fn ask(&mut self, function: &'static CStr, value: Obj) -> Option<Obj> {
        self.raised.is_none().then_some(())?;
        // Python 3.14 judges its depth by the address of the stack, so it must run on a thread's own.
        let answer = match cfg!(Py_3_14) && stack::is_grown() {
            true => too_deep(&value),
            false => self.call(function, value),
        };
        self.keep(answer)
    }

    fn call(&mut self, name: &'static CStr, value: Obj) -> Res<Obj> {
        let function = match self.last_called.take() {
            Some((last, function)) if last == name => function,
            _ => Obj::import(value.gil(), c"tfwire._runtime.shared.json_values", name)?,
        };
        self.last_called.insert((name, function)).1.call(&[value])
    }

    #[inline(always)]
    fn load(&mut self, value: Obj) {
        (self.first, self.value, self.given) = (first_byte(&value), value, None);
        if self.first.is_none() {
            self.convert();
        }
    }

    #[cold]
    fn convert(&mut self) {
        let plain = match numpy_number(&self.value) {
            Some(number) => self.keep(number),
            None => self.ask(c"plain", self.value.clone()),
        };
        if let Some(plain) = plain {
            self.first = first_byte(&plain);
            self.given = Some(std::mem::replace(&mut self.value, plain));
        }
    }

    #[cold]
    fn convert_key(&mut self) {
        let text = match self.key.as_int().filter(|&number| number != i128::MAX) {
            Some(number) => self.keep(Obj::str(self.key.gil(), &number.to_string())),
            None => self.ask(c"plain_key", self.key.clone()),
        };
        if let Some(text) = text {
            self.key = text;
        }
    }

    #[inline(always)]
    fn require(&self, first: u8, kind: FaultKind) -> Outcome {
        match self.first == Some(first) {
            true => Ok(()),
            false => fail(kind, self.at()),
        }
    }

    #[inline(always)]
    fn open(&mut self, first: u8, kind: FaultKind) -> Outcome {
        self.require(first, kind)?;
        if self.levels.len() >= self.most_levels {
            self.keep(too_deep::<()>(&self.value));
            return fail(FaultKind::Depth, self.at());
        }
        self.levels.push(Level(self.value.clone(), 0));
        Ok(())
    }

    #[inline(always)]
    fn close(&mut self) -> Outcome<bool> {
        self.value = self.levels.pop().expect("a level is open").0;
        Ok(false)
    }
}

impl Source for Values {
    type Text = Text;

    #[inline(always)]
    fn at(&self) -> usize {
        2 * self.levels.len() + usize::from(self.on_key)
    }

    fn seek(&mut self, _: usize) {}

    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.first
    }

    #[inline(always)]
    fn null(&mut self) -> bool {
        self.first == Some(b'n')
    }

    #[inline(always)]
    fn bool(&mut self) -> Option<bool> {
        self.value.as_bool()
    }

    #[inline(always)]
    fn number(&mut self, kind: FaultKind) -> Outcome<Numeral<'_>> {
        match (self.value.as_int(), self.value.as_float()) {
            (Some(i128::MAX), _) => {
                let real = self.value.to_float().map_err(Raised::ignore);
                // Rounding must not bring -2**63 - 1 into the range of an int64.
                Ok(Numeral::Real(match real.unwrap_or(f64::INFINITY) {
                    edge if edge == i64::MIN as f64 => return Ok(Numeral::Whole(edge as i128 - 1)),
                    real => real,
                }))
            }
            (Some(whole), _) => Ok(Numeral::Whole(whole)),
            (_, Some(real)) if real.is_finite() => Ok(Numeral::Real(real)),
            _ => fail(kind, self.at()),
        }
    }

    #[inline(always)]
    fn not_finite(&mut self) -> Option<f64> {
        self.value.as_float().filter(|real| !real.is_finite())
    }

    #[inline(always)]
    fn string(&mut self, kind: FaultKind) -> Outcome<Text> {
        self.require(b'"', kind)?;
        Text::new(&self.value, self.at())
    }

    #[inline(always)]
    fn open_object(&mut self) -> Outcome<bool> {
        self.open(b'{', FaultKind::Object)?;
        self.next_member()
    }

    #[inline(always)]
    fn key(&mut self) -> Outcome<Text> {
        let at = self.at();
        self.on_key = false;
        if !self.key.is_exact_str() {
            self.convert_key();
            if !self.key.is_exact_str() {
                return fail(FaultKind::Key, at);
            }
        }
        Text::new(&self.key, at)
    }

    #[inline(always)]
    fn next_member(&mut self) -> Outcome<bool> {
        let Level(dict, position) = self.levels.last_mut().expect("a dict is open");
        let Some((key, value)) = dict.dict_next(position) else {
            return self.close();
        };
        (self.key, self.on_key) = (key, true);
        self.load(value);
        Ok(true)
    }

    #[inline(always)]
    fn open_list(&mut self) -> Outcome<bool> {
        self.open(b'[', FaultKind::List)?;
        self.next_element()
    }

    #[inline(always)]
    fn next_element(&mut self) -> Outcome<bool> {
        let Level(list, position) = self.levels.last_mut().expect("a list is open");
        let Some(item) = list.sequence_item(*position as usize) else {
            return self.close();
        };
        *position += 1;
        self.load(item);
        Ok(true)
    }

    fn pass(&mut self, _: usize, _: bool) -> Outcome {
        Ok(())
    }

    fn scalar_at(&mut self, start: usize) -> Option<Cow<'_, str>> {
        let value = match start % 2 {
            0 => self.given.as_ref().unwrap_or(&self.value),
            _ => &self.key,
        };
        let token = self.ask(c"lenient_token", value.clone())?;
        Some(str::from_utf8(token.exact_text()?).ok()?.to_owned().into())
    }

    fn empty_object(&mut self) -> Outcome<bool> {
        self.require(b'{', FaultKind::Object)?;
        Ok(self.value.dict_items().next().is_none())
    }

    fn type_url(&mut self, _: usize, _: bool) -> Outcome<(usize, Text)> {
        let (start, object) = (self.at(), self.value.clone());
        let is_type = |key: &Obj| matches!(key.text().map_err(Raised::ignore), Ok(Some(b"@type")));
        let Some((_, url)) = object.dict_items().find(|(key, _)| is_type(key)) else {
            return fail(FaultKind::NoType, start);
        };
        self.load(url);
        let url = self.string(FaultKind::String)?;
        self.load(object);
        Ok((start, url))
    }

    fn is_new_key(&mut self, _: usize, _: usize, _: &[u8]) -> Outcome<bool> {
        Ok(true)
    }

    fn end(&self) -> Outcome {
        Ok(())
    }
}
