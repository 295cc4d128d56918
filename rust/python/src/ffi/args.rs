//! Matching a call's arguments to parameters.

use super::slots::Raw;
use super::{Exc, Gil, Obj, Res, calling, fail};

/// The arguments of a vectorcall.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub gil: Gil,
    pub positional: &'a [Obj],
    names: &'a [Obj],
    values: &'a [Obj],
    /// The array of all values, and the tuple of names or null.
    raw: (*const Raw, Raw),
}

impl<'a> Args<'a> {
    /// # Safety
    /// These are the arguments of a vectorcall that is under way.
    #[inline(always)]
    pub(super) unsafe fn new(args: *const Raw, count: isize, names: &'a Raw) -> Self {
        // SAFETY: `args` holds the positional arguments and then a value for each name.
        unsafe {
            let raw = (args, *names);
            let names = if names.is_null() {
                &[]
            } else {
                Obj::view(names).tuple_items()
            };
            let all = match count as usize + names.len() {
                0 => &[],
                len => std::slice::from_raw_parts(args.cast::<Obj>(), len),
            };
            let (positional, values) = all.split_at(count as usize);
            Self {
                gil: Gil::assume(),
                positional,
                names,
                values,
                raw,
            }
        }
    }

    #[inline(always)]
    pub fn keywords(self) -> impl Iterator<Item = (&'a Obj, &'a Obj)> {
        self.names.iter().zip(self.values)
    }

    /// Calls `callable` with the same arguments. May run Python code.
    pub fn pass_to(self, callable: &Obj) -> Res<Obj> {
        let ((args, names), count) = (self.raw, self.positional.len());
        // SAFETY: the vectorcall is still under way; the call returns a new reference or raises.
        unsafe {
            Obj::owned(calling::PyObject_Vectorcall(
                callable.as_ptr(),
                args,
                count,
                names,
            ))
        }
    }

    /// Matches the arguments to `parameters`. The first `required` must be given, and only the
    /// first `positional` can be given by position.
    #[inline(always)]
    pub fn bind<const N: usize>(
        self,
        parameters: [&str; N],
        required: usize,
        positional: usize,
    ) -> Res<[Option<&'a Obj>; N]> {
        let mut bound = std::array::from_fn(|i| self.positional.get(i));
        if !self.names.is_empty() || !(required..=positional).contains(&self.positional.len()) {
            self.bind_keywords(&parameters, &mut bound, required, positional)?;
        }
        Ok(bound)
    }

    fn bind_keywords(
        self,
        parameters: &[&str],
        bound: &mut [Option<&'a Obj>],
        required: usize,
        positional: usize,
    ) -> Res {
        if self.positional.len() > positional {
            return fail(
                self.gil,
                Exc::Type,
                format!("expected at most {positional} positional arguments"),
            );
        }
        for (name, value) in self.keywords() {
            let text = name.text()?.unwrap_or_default();
            match parameters
                .iter()
                .position(|parameter| parameter.as_bytes() == text)
            {
                Some(at) if bound[at].is_none() => bound[at] = Some(value),
                _ => {
                    return fail(
                        self.gil,
                        Exc::Type,
                        format!("unexpected argument {}", name.repr()?),
                    );
                }
            }
        }
        match bound[..required].iter().position(Option::is_none) {
            Some(at) => fail(
                self.gil,
                Exc::Type,
                format!("missing argument '{}'", parameters[at]),
            ),
            None => Ok(()),
        }
    }
}
