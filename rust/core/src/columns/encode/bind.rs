//! Matches a caller's columns to fields. A column's type decides how it is read.

use arrow_data::ArrayData;
use arrow_schema::DataType;

use crate::columns::layout::{items_of, values_of};
use crate::columns::time::Clock;
use crate::columns::unknown::UNKNOWN;
use crate::columns::{Fault, Outcome, Strings, column_name};
use crate::schema::{Field, Kind, MessageType};

/// The columns that tell where a row came from, and are no part of its message.
const ORIGINS: [&str; 4] = [
    "_filename",
    "_schema_id",
    "_schema_guid",
    "_message_indexes",
];

pub struct Column<'a> {
    pub field: &'a Field,
    pub data: &'a ArrayData,
    pub shape: Shape<'a>,
}

/// What a column's values are to its field.
pub enum Shape<'a> {
    Numbers,
    Strings(Strings<'a>),
    EnumNames(Strings<'a>),
    Serialized(Strings<'a>),
    Json(Strings<'a>),
    Time(Clock),
    Struct(Struct<'a>),
    /// A message whose one field is this column.
    Wrapper(Struct<'a>),
    List(Box<Column<'a>>),
    /// A type that does not suit the field. Its nulls do no harm.
    Wrong,
}

pub struct Struct<'a> {
    pub of: &'a MessageType,
    /// In the order in which they are written.
    pub columns: Vec<Column<'a>>,
    /// The column `_unknown`, which only the root can have.
    pub unknown: Option<&'a ArrayData>,
}

impl<'a> Struct<'a> {
    pub fn new(of: &'a MessageType, data: &'a ArrayData, is_root: bool) -> Outcome<Self> {
        let DataType::Struct(names) = data.data_type() else {
            let given = data.data_type();
            return Err(Fault::new(format!("expected a table, not {given}")));
        };
        // Libraries disagree on what to call the two parts of an entry.
        let by_place = of.map_entry && names.len() == 2 && names.find("key").is_none();
        let (mut columns, mut unknown) = (Vec::with_capacity(names.len()), None);
        for (place, (name, child)) in names.iter().zip(data.child_data()).enumerate() {
            let name = name.name().as_str();
            let field = match by_place {
                true => of.fields.get(place),
                false => find(of, name, place),
            };
            let column = match field {
                Some(field) => Column::new(field, field.repeated, child),
                None if is_root && name == UNKNOWN => match unknown.replace(child) {
                    None => continue,
                    Some(_) => Err(Fault::new("two columns have this name")),
                },
                None if is_root && (ORIGINS.contains(&name) || is_unnamed_index(name)) => continue,
                None => Err(Fault::new(format!("{} has no such field", of.full_name))),
            };
            columns.push(column.map_err(|fault| fault.inside(name))?);
        }
        // upb writes the fields by rising number, and then the extensions by falling number.
        columns.sort_by_key(|Column { field, .. }| match field.is_extension {
            true => (true, !field.number),
            false => (false, field.number),
        });
        match (columns.windows(2)).find(|two| two[0].field.number == two[1].field.number) {
            Some(two) => {
                Err(Fault::new("two columns have this name").inside(column_name(two[0].field)))
            }
            None => Ok(Self {
                of,
                columns,
                unknown,
            }),
        }
    }
}

/// Whether pyarrow made this column of a pandas index, as it does once rows were filtered or sorted.
fn is_unnamed_index(name: &str) -> bool {
    let level = name
        .strip_prefix("__index_level_")
        .and_then(|rest| rest.strip_suffix("__"));
    level.is_some_and(|level| level.parse::<u32>().is_ok())
}

/// Columns mostly come in the order of their fields, so the search starts at `likely`.
fn find<'a>(of: &'a MessageType, name: &str, likely: usize) -> Option<&'a Field> {
    if let Some(name) = name
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        return of.find_extension(|field| field.name == name);
    }
    let (before, after) = of.fields.split_at(likely.min(of.fields.len()));
    after.iter().chain(before).find(|field| field.name == name)
}

impl<'a> Column<'a> {
    fn new(field: &'a Field, is_list: bool, data: &'a ArrayData) -> Outcome<Self> {
        let values = values_of(data);
        let shape = match (is_list, items_of(values)) {
            (true, Some(items)) => Shape::List(Box::new(Self::new(field, false, items)?)),
            (true, None) => Shape::Wrong,
            (false, _) => Shape::new(field, values)?,
        };
        Ok(Self { field, data, shape })
    }

    /// The fault for a value of a column whose type does not suit the field.
    #[cold]
    pub fn wrong_type(&self) -> Box<Fault> {
        let list = match (self.field.is_map, self.field.repeated) {
            (true, _) => "a map of ",
            (_, true) => "repeated ",
            _ => "",
        };
        let (given, wanted) = (values_of(self.data).data_type(), self.wanted());
        Fault::new(format!("Arrow's {given} cannot be cast to {list}{wanted}"))
    }

    #[cold]
    pub fn misfit(&self, row: usize) -> Box<Fault> {
        let wanted = self.wanted();
        Fault::new(format!(
            "the value does not fit {wanted}; cast the column if the loss is meant"
        ))
        .in_row(row)
    }

    fn wanted(&self) -> String {
        match self.field.message() {
            Some(of) => of.full_name.clone(),
            None => format!("{:?}", self.field.kind).to_lowercase(),
        }
    }
}

impl<'a> Shape<'a> {
    fn new(field: &'a Field, values: &'a ArrayData) -> Outcome<Self> {
        use DataType::{LargeUtf8, Utf8, Utf8View};
        let is_text = matches!(values.data_type(), Utf8 | LargeUtf8 | Utf8View);
        let strings = Strings::new(values);
        let Some(of) = field.message() else {
            return Ok(match strings {
                Some(names) if field.kind == Kind::Enum && is_text => Self::EnumNames(names),
                _ if field.kind.is_number() => Self::Numbers,
                _ => strings.map_or(Self::Wrong, Self::Strings),
            });
        };
        // Text is the value of a StringValue, and the JSON of an Int32Value.
        let wrapped = wrapped(of).filter(|value| !(is_text && value.kind.is_number()));
        Ok(match (values.data_type(), wrapped, strings) {
            (DataType::Struct(_), ..) => Self::Struct(Struct::new(of, values, false)?),
            _ if field.is_map => Self::Wrong,
            (_, Some(value), _) => Self::Wrapper(Struct {
                of,
                columns: vec![Column::new(value, false, values)?],
                unknown: None,
            }),
            (_, _, Some(texts)) if is_text => Self::Json(texts),
            (_, _, Some(messages)) => Self::Serialized(messages),
            _ => Clock::of(&of.full_name).map_or(Self::Wrong, Self::Time),
        })
    }
}

/// The one field of a type such as Int32Value.
fn wrapped(of: &MessageType) -> Option<&Field> {
    let is_named = of.full_name.starts_with("google.protobuf.") && of.full_name.ends_with("Value");
    match &of.fields[..] {
        [only] if is_named && only.name == "value" && !only.repeated => Some(only),
        _ => None,
    }
}
