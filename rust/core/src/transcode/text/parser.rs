//! Text to wire bytes. Text in the order that a printer gives comes out in normal form.

use super::FaultKind;
use super::fault::{Outcome, TextFault, fault};
use super::lexer::Lexer;
use super::numbers;
use super::seen::Seen;
use crate::decode::{ITEM_END, open_item};
use crate::encode::normal_form;
use crate::schema::text_names::Names;
use crate::schema::{Field, Kind, MessageType};
use crate::stack::descend_at;
use crate::transcode::Types;
use crate::wire::{self, MAX_FIELD_NUMBER, WireType, Writer, put_bytes, put_tag, put_varint};

#[derive(Clone, Copy, Default)]
pub struct ParseOptions {
    /// Whether a singular field may be given again.
    pub merge: bool,
    pub allow_unknown_extension: bool,
    pub allow_field_number: bool,
    pub allow_unknown_field: bool,
    /// As in google's Python runtime: only a line feed ends a comment, and `\?` is no escape.
    pub lenient: bool,
    /// How many levels may lie below the root.
    pub max_depth: usize,
}

/// The bytes that, merged into a message whose fields numbered `present` are set, apply `text`.
pub fn parse(
    of: &MessageType,
    text: &str,
    present: &[u32],
    options: ParseOptions,
    types: &mut dyn Types,
) -> Result<Vec<u8>, Box<TextFault>> {
    let mut parser = Parser {
        lexer: Lexer::new(text, options.lenient),
        out: Writer::with_capacity(text.len() / 2),
        depth: 0,
        options,
        types,
    };
    let mut root = Scope::new(of, false);
    for field in present.iter().filter_map(|&number| numbered(of, number)) {
        root.seen.insert(field);
    }
    parser.fields(&mut root, None)?;
    Ok(parser.out.finish())
}

fn numbered(of: &MessageType, number: u32) -> Option<&Field> {
    of.field(number).or_else(|| of.extension(number))
}

/// A message that is being read.
struct Scope<'s> {
    of: &'s MessageType,
    seen: Seen,
    /// Whether it merges into an earlier value, so that even a zero has to be written.
    merging: bool,
}

impl<'s> Scope<'s> {
    #[inline(always)]
    fn new(of: &'s MessageType, merging: bool) -> Self {
        Self {
            of,
            seen: Seen::default(),
            merging,
        }
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    out: Writer<'static>,
    depth: usize,
    options: ParseOptions,
    types: &'a mut dyn Types,
}

impl Parser<'_> {
    /// Reads fields up to and including `closer`, or to the end of the text.
    fn fields(&mut self, scope: &mut Scope, closer: Option<u8>) -> Outcome {
        let names = Names::of(scope.of);
        while !self.closes(closer)? {
            let at = self.lexer.pos;
            let name = self.lexer.word();
            if let Some(field) = names.fields.find(&scope.of.fields, name) {
                self.lexer.advance(name.len());
                self.field(scope, field, at, None)?;
            } else {
                self.rare_field(scope)?;
            }
            self.separator();
        }
        Ok(())
    }

    /// Steps over the end of a message, or checks that a field starts here.
    #[inline(always)]
    fn closes(&mut self, closer: Option<u8>) -> Outcome<bool> {
        let lexer = &mut self.lexer;
        if closer.map_or(lexer.at_end(), |closer| lexer.take(closer)) {
            return Ok(true);
        }
        if lexer.at_word() || lexer.peek() == b'[' {
            return Ok(false);
        }
        Err(match closer {
            Some(closer) if lexer.at_end() || matches!(lexer.peek(), b'}' | b'>') => {
                lexer.fault(FaultKind::Close, &[if closer == b'}' { "}" } else { ">" }])
            }
            _ => lexer.fault(FaultKind::Name, &[]),
        })
    }

    #[inline(always)]
    fn separator(&mut self) {
        if matches!(self.lexer.peek(), b',' | b';') {
            self.lexer.advance(1);
        }
    }

    /// Reads any name as it is shown in a fault.
    fn name(&mut self) -> Outcome<String> {
        if self.lexer.peek() == b'[' {
            return Ok(format!("[{}]", self.lexer.bracketed_name()?));
        }
        let name = self.lexer.word_from(self.lexer.pos);
        self.lexer.advance(name.len());
        Ok(name.to_owned())
    }

    /// Reads an extension, the content of an Any, a field given by number, or an unknown field.
    #[inline(never)]
    fn rare_field(&mut self, scope: &mut Scope) -> Outcome {
        let (of, at, name) = (scope.of, self.lexer.pos, self.name()?);
        let refuse = |kind, name| Err(fault(kind, at, &[&of.full_name, name]));
        let field = if let Some(name) = name.strip_prefix('[').and_then(|n| n.strip_suffix(']')) {
            if Names::of(of).is_any {
                return self.any(scope, name, at);
            }
            match of.find_extension(|field| field.name == name || field.text_name == name) {
                None if !of.extendable => return refuse(FaultKind::NotExtendable, name),
                None if !self.options.allow_unknown_extension => {
                    return refuse(FaultKind::UnknownExtension, name);
                }
                field => field,
            }
        } else {
            let is_number =
                self.options.allow_field_number && name.bytes().all(|b| b.is_ascii_digit());
            let number = numbers::integer(name.as_bytes()).filter(|_| is_number);
            let field = number.and_then(|number| numbered(of, number.try_into().ok()?));
            if field.is_none()
                && !self.options.allow_unknown_field
                && !of.reserved_names.contains(&name)
            {
                return refuse(FaultKind::UnknownField, &name);
            }
            field
        };
        match field {
            Some(field) => self.field(scope, field, at, Some(&name)),
            None => self.skip_values(&name),
        }
    }

    /// Reads what follows a field's name, which is `name` or else the word at `at`.
    #[inline(always)]
    fn field(
        &mut self,
        scope: &mut Scope,
        field: &Field,
        at: usize,
        name: Option<&str>,
    ) -> Outcome {
        if !field.repeated && !self.options.merge {
            scope.seen.refuse_repeat(scope.of, field, at)?;
        }
        if !self.lexer.take(b':') && !field.kind.is_message() {
            let name = name.unwrap_or_else(|| self.lexer.word_from(at));
            return Err(self.lexer.fault(FaultKind::Colon, &[name]));
        }
        if field.packed {
            self.packed(field)
        } else if field.repeated && self.lexer.peek() == b'[' {
            self.list(&mut |parser| parser.value(scope, field))
        } else {
            self.value(scope, field)
        }
    }

    #[inline(never)]
    fn list(&mut self, item: &mut impl FnMut(&mut Self) -> Outcome) -> Outcome {
        self.lexer.advance(1);
        if self.lexer.take(b']') {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.lexer.take(b']') {
                return Ok(());
            }
            if !self.lexer.take(b',') {
                return Err(self.lexer.fault(FaultKind::List, &[]));
            }
        }
    }

    /// Reads the values of a packed field, for as long as its name is repeated, into one record.
    fn packed(&mut self, field: &Field) -> Outcome {
        let start = self.out.bytes.len();
        put_varint(&mut self.out.bytes, field.tag.into());
        let mark = self.out.open();
        loop {
            if self.lexer.peek() == b'[' {
                self.list(&mut |parser| parser.number(field).map(drop))?;
            } else {
                self.number(field)?;
            }
            let after = self.lexer.pos;
            self.separator();
            if !self.lexer.take_label(&field.name) {
                self.lexer.pos = after;
                break;
            }
        }
        if self.out.close(mark) == 0 {
            self.out.bytes.truncate(start);
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, scope: &mut Scope, field: &Field) -> Outcome {
        if let Some(of) = field.message() {
            let merging = !field.repeated && (scope.seen.insert(field) || scope.merging);
            return self.child(field, &mut Scope::new(of, merging));
        }
        let start = self.out.bytes.len();
        put_varint(&mut self.out.bytes, field.tag.into());
        let is_zero = match field.kind {
            Kind::String | Kind::Bytes => self.string(field)? == 0,
            _ => self.number(field)? == 0,
        };
        if field.repeated {
        } else if field.presence || !is_zero {
            scope.seen.insert(field);
        } else if !(scope.merging || scope.of.map_entry || scope.seen.contains(field)) {
            self.out.bytes.truncate(start);
        }
        Ok(())
    }

    /// Writes a number with no tag, and returns its bits.
    #[inline(always)]
    fn number(&mut self, field: &Field) -> Outcome<u64> {
        let token = self.lexer.word();
        let bits =
            numbers::bits(field, token).ok_or_else(|| numbers::refusal(field, self.lexer.pos))?;
        self.lexer.advance(token.len());
        self.out.number(field.kind.wire_type() as u32, bits);
        Ok(bits)
    }

    /// Writes a string with no tag, and returns its length.
    #[inline(always)]
    fn string(&mut self, field: &Field) -> Outcome<usize> {
        let mark = self.out.open();
        let (at, start) = (self.lexer.pos, self.out.bytes.len());
        let raw = self.lexer.string(&mut self.out.bytes)?;
        if raw && field.kind == Kind::String && wire::utf8(&self.out.bytes[start..]).is_none() {
            return Err(fault(FaultKind::Utf8, at, &[&field.name]));
        }
        Ok(self.out.close(mark))
    }

    /// Runs `content` on a message in brackets, giving it the closing one.
    #[inline(always)]
    fn block(&mut self, content: impl FnOnce(&mut Self, Option<u8>) -> Outcome) -> Outcome {
        let closer = match self.lexer.peek() {
            b'{' => b'}',
            b'<' => b'>',
            _ => return Err(self.lexer.fault(FaultKind::Open, &[])),
        };
        if self.depth >= self.options.max_depth {
            return Err(self
                .lexer
                .fault(FaultKind::Depth, &[&self.depth.to_string()]));
        }
        self.lexer.advance(1);
        self.depth += 1;
        descend_at(self.depth, || content(self, Some(closer)))?;
        self.depth -= 1;
        Ok(())
    }

    #[inline(always)]
    fn child(&mut self, field: &Field, scope: &mut Scope) -> Outcome {
        // Only an item of a MessageSet can hold such a number. Lower ones avoid items, which never
        // merge.
        let is_item = field.number > MAX_FIELD_NUMBER;
        if is_item {
            open_item(&mut self.out, field.number);
        } else {
            put_varint(&mut self.out.bytes, field.tag.into());
        }
        let mark = (field.kind == Kind::Message).then(|| self.out.open());
        self.block(|parser, closer| parser.fields(scope, closer))?;
        match mark {
            Some(mark) => _ = self.out.close(mark),
            None => put_tag(&mut self.out.bytes, field.number, WireType::EndGroup),
        }
        if is_item {
            self.out.varint(ITEM_END.into());
        }
        Ok(())
    }

    fn any(&mut self, scope: &mut Scope, url: &str, at: usize) -> Outcome {
        let name = type_name(url).ok_or_else(|| fault(FaultKind::TypeUrl, at, &[url]))?;
        let unknown = || fault(FaultKind::UnknownType, at, &[name]);
        let of = &*self.types.find(name).ok_or_else(unknown)?;
        self.lexer.take(b':');
        let outer = std::mem::take(&mut self.out);
        self.block(|parser, closer| parser.fields(&mut Scope::new(of, false), closer))?;
        let value = std::mem::replace(&mut self.out, outer).finish();
        // An Any is compared by its bytes, so they must not depend on the order of the text.
        let value = normal_form(of, &value, usize::MAX).map_err(|_| unknown())?;
        for (number, payload) in [(1, url.as_bytes()), (2, &value)] {
            let Some(field) = scope.of.field(number) else {
                continue;
            };
            if !payload.is_empty() {
                scope.seen.insert(field);
            }
            if scope.merging || scope.seen.contains(field) {
                put_bytes(&mut self.out.bytes, number, payload);
            }
        }
        Ok(())
    }

    /// Skips what follows the name of an unknown field.
    fn skip_values(&mut self, name: &str) -> Outcome {
        let colon = self.lexer.take(b':');
        let mut item = |parser: &mut Self| match parser.lexer.peek() {
            b'{' | b'<' => parser.block(Self::skip_fields),
            _ if colon => parser.skip_scalar(),
            _ => Err(parser.lexer.fault(FaultKind::Open, &[])),
        };
        match self.lexer.peek() {
            b'[' => self.list(&mut item),
            next if colon || matches!(next, b'{' | b'<') => item(self),
            _ => Err(self.lexer.fault(FaultKind::Colon, &[name])),
        }
    }

    fn skip_fields(&mut self, closer: Option<u8>) -> Outcome {
        while !self.closes(closer)? {
            let name = self.name()?;
            self.skip_values(&name)?;
            self.separator();
        }
        Ok(())
    }

    fn skip_scalar(&mut self) -> Outcome {
        let token = self.lexer.word();
        if self.lexer.at_string() {
            self.lexer.string(&mut Vec::new())?;
        } else if numbers::is_value(token) {
            self.lexer.advance(token.len());
        } else {
            return Err(self.lexer.fault(FaultKind::Value, &[]));
        }
        Ok(())
    }
}

/// The full name at the end of a well-formed type URL.
fn type_name(url: &str) -> Option<&str> {
    let (prefix, name) = url.rsplit_once('/')?;
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let is_identifier = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let well_formed = prefix.starts_with(|first| first != '/')
        && prefix.split('%').skip(1).all(is_escape)
        && name.split('.').all(is_identifier);
    well_formed.then_some(name)
}
