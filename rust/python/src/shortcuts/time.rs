//! The methods of `google.protobuf.Timestamp` and `google.protobuf.Duration`.

use tfwire_core::schema::Kind;
use tfwire_core::transcode::json::strings::{self, TIMESTAMP_SECONDS};

use super::{Methods, Outcome, done, positional, two_fields};
use crate::ffi::{Args, BoundField, Clock, Node, Obj};

const BILLION: i64 = 1_000_000_000;
const DAY: i64 = 86_400;

pub static TIMESTAMP: Methods = methods! { c"tfwire.protobuf._well_known.time":
    [c"Timestamp", c"FromDatetime"], c"FromDatetime($self, /, dt)\n--\n\nA naive datetime counts as UTC.", from_datetime;
    [c"Timestamp", c"FromDatetime"], c"_internal_assign($self, /, dt)\n--\n\n", from_datetime;
    [c"Timestamp", c"ToDatetime"], c"ToDatetime($self, /, tzinfo=None)\n--\n\nThe moment in the zone `tzinfo`; without one, a naive datetime in UTC.", to_datetime;
    [c"Timestamp", c"ToJsonString"], c"ToJsonString($self, /)\n--\n\nRFC 3339 in UTC, with 0, 3, 6 or 9 decimals.", |node, args| print(node, args, strings::print_timestamp);
    [c"Timestamp", c"FromJsonString"], c"FromJsonString($self, /, value)\n--\n\nReads RFC 3339, with any offset.", |node, args| parse(node, args, strings::parse_timestamp);
    [c"Timestamp", c"FromSeconds"], c"FromSeconds($self, /, seconds)\n--\n\n", timestamp_from::<1>;
    [c"Timestamp", c"FromMilliseconds"], c"FromMilliseconds($self, /, millis)\n--\n\n", timestamp_from::<1000>;
    [c"Timestamp", c"FromMicroseconds"], c"FromMicroseconds($self, /, micros)\n--\n\n", timestamp_from::<1_000_000>;
    [c"Timestamp", c"FromNanoseconds"], c"FromNanoseconds($self, /, nanos)\n--\n\n", timestamp_from::<BILLION>;
    [c"Timestamp", c"ToSeconds"], c"ToSeconds($self, /)\n--\n\n", |node, args| count::<1>(args, moment(node));
    [c"Timestamp", c"ToMilliseconds"], c"ToMilliseconds($self, /)\n--\n\n", |node, args| count::<1000>(args, moment(node));
    [c"Timestamp", c"ToMicroseconds"], c"ToMicroseconds($self, /)\n--\n\n", |node, args| count::<1_000_000>(args, moment(node));
    [c"Timestamp", c"ToNanoseconds"], c"ToNanoseconds($self, /)\n--\n\n", |node, args| count::<BILLION>(args, moment(node));
};

pub static DURATION: Methods = methods! { c"tfwire.protobuf._well_known.time":
    [c"Duration", c"FromTimedelta"], c"FromTimedelta($self, /, td)\n--\n\n", from_timedelta;
    [c"Duration", c"FromTimedelta"], c"_internal_assign($self, /, td)\n--\n\n", from_timedelta;
    [c"Duration", c"ToTimedelta"], c"ToTimedelta($self, /)\n--\n\n", to_timedelta;
    [c"Duration", c"ToJsonString"], c"ToJsonString($self, /)\n--\n\nSeconds with 0, 3, 6 or 9 decimals: `-1.010s`.", |node, args| print(node, args, strings::print_duration);
    [c"Duration", c"FromJsonString"], c"FromJsonString($self, /, value)\n--\n\nReads seconds with the suffix `s`.", |node, args| parse(node, args, strings::parse_duration);
    [c"Duration", c"FromSeconds"], c"FromSeconds($self, /, seconds)\n--\n\n", duration_from::<1>;
    [c"Duration", c"FromMilliseconds"], c"FromMilliseconds($self, /, millis)\n--\n\n", duration_from::<1000>;
    [c"Duration", c"FromMicroseconds"], c"FromMicroseconds($self, /, micros)\n--\n\n", duration_from::<1_000_000>;
    [c"Duration", c"FromNanoseconds"], c"FromNanoseconds($self, /, nanos)\n--\n\n", duration_from::<BILLION>;
    [c"Duration", c"ToMilliseconds"], c"ToMilliseconds($self, /)\n--\n\n", |node, args| count::<1000>(args, get(node));
    [c"Duration", c"ToMicroseconds"], c"ToMicroseconds($self, /)\n--\n\n", |node, args| count::<1_000_000>(args, get(node));
    [c"Duration", c"ToNanoseconds"], c"ToNanoseconds($self, /)\n--\n\n", |node, args| count::<BILLION>(args, get(node));
};

/// Seconds and nanoseconds.
type Time = (i64, i64);

#[inline(always)]
fn fields(node: &Node) -> Option<&[BoundField; 2]> {
    two_fields(node, [("seconds", Kind::Int64), ("nanos", Kind::Int32)])
}

#[inline(always)]
fn whole(number: &Obj) -> Option<i64> {
    number.as_int()?.try_into().ok()
}

fn get(node: &Node) -> Option<Time> {
    let [seconds, nanos] = fields(node)?;
    let read = |member| whole(&node.read(member).map_err(|error| error.ignore()).ok()?);
    read(seconds).zip(read(nanos))
}

/// The time of a Timestamp that is valid.
fn moment(node: &Node) -> Option<Time> {
    get(node).filter(|(seconds, nanos)| {
        TIMESTAMP_SECONDS.contains(seconds) && (0..BILLION).contains(nanos)
    })
}

fn set(node: &Node, (seconds, nanos): Time) -> Outcome {
    for (member, value) in or_defer!(fields(node)).iter().zip([seconds, nanos]) {
        node.store(member, Obj::int(node.gil(), value)?, value == 0);
    }
    done(node)
}

fn set_moment(node: &Node, time: Time) -> Outcome {
    set(
        node,
        or_defer!(TIMESTAMP_SECONDS.contains(&time.0).then_some(time)),
    )
}

fn from_datetime(node: &Node, args: Args<'_>) -> Outcome {
    let ([given], clock) = (or_defer!(positional(args)), Clock::get(args.gil)?);
    let (shown, zone) = or_defer!(clock.read_datetime(given));
    let mut offset = 0;
    if !zone.is_none() && !zone.is(&clock.utc()) {
        let found = clock.read_timedelta(&given.attr(c"utcoffset")?.call(&[])?);
        offset = or_defer!(found.filter(|(_, micros)| *micros == 0)).0;
    }
    let shown = shown.and_utc();
    set_moment(
        node,
        (
            shown.timestamp() - offset,
            shown.timestamp_subsec_nanos().into(),
        ),
    )
}

fn to_datetime(node: &Node, args: Args<'_>) -> Outcome {
    let ([zone], clock) = (args.bind(["tzinfo"], 0, 1)?, Clock::get(args.gil)?);
    let (seconds, nanos) = or_defer!(get(node));
    let (shown, micros) = (
        or_defer!(strings::calendar(seconds, nanos)),
        nanos as i32 / 1000,
    );
    match zone {
        Some(zone) if zone.is(&clock.utc()) => clock.datetime(shown, micros, zone),
        Some(zone) if zone.is_true()? => {
            let convert = clock
                .datetime(shown, micros, &clock.utc())?
                .attr(c"astimezone")?;
            convert.call(std::slice::from_ref(zone))
        }
        _ => clock.datetime(shown, micros, &Obj::none(args.gil)),
    }
    .map(Some)
}

fn from_timedelta(node: &Node, args: Args<'_>) -> Outcome {
    let [given] = or_defer!(positional(args));
    match or_defer!(Clock::get(args.gil)?.read_timedelta(given)) {
        // Both parts of a Duration have its sign: -0.25 s is (-1, 750_000) in a timedelta.
        (seconds @ ..0, micros @ 1..) => set(node, (seconds + 1, micros * 1000 - BILLION)),
        (seconds, micros) => set(node, (seconds, micros * 1000)),
    }
}

fn to_timedelta(node: &Node, args: Args<'_>) -> Outcome {
    let ([], (seconds, nanos)) = or_defer!(positional(args).zip(get(node)));
    let days = or_defer!(Some(seconds / DAY).filter(|days| days.abs() < 999_999_990));
    let (seconds, micros) = ((seconds % DAY) as i32, (nanos / 1000) as i32);
    Obj::timedelta_of(args.gil, [days as i32, seconds, micros], None).map(Some)
}

fn print(node: &Node, args: Args<'_>, spell: fn(i64, i64) -> Option<Vec<u8>>) -> Outcome {
    let ([], (seconds, nanos)) = or_defer!(positional(args).zip(get(node)));
    Obj::decode(args.gil, &or_defer!(spell(seconds, nanos))).map(Some)
}

fn parse(node: &Node, args: Args<'_>, read: fn(&[u8]) -> Option<Time>) -> Outcome {
    let [text] = or_defer!(positional(args));
    set(node, or_defer!(text.exact_text().and_then(read)))
}

fn timestamp_from<const PER_SECOND: i64>(node: &Node, args: Args<'_>) -> Outcome {
    let count = or_defer!(positional(args).and_then(|[count]| whole(count)));
    let nanos = count.rem_euclid(PER_SECOND) * (BILLION / PER_SECOND);
    set_moment(node, (count.div_euclid(PER_SECOND), nanos))
}

fn duration_from<const PER_SECOND: i64>(node: &Node, args: Args<'_>) -> Outcome {
    let count = or_defer!(positional(args).and_then(|[count]| whole(count)));
    set(
        node,
        (
            count / PER_SECOND,
            count % PER_SECOND * (BILLION / PER_SECOND),
        ),
    )
}

fn count<const PER_SECOND: i64>(args: Args<'_>, time: Option<Time>) -> Outcome {
    let ([], (seconds, nanos)) = or_defer!(positional(args).zip(time));
    let count =
        or_defer!(seconds.checked_mul(PER_SECOND)).checked_add(nanos / (BILLION / PER_SECOND));
    Obj::int(args.gil, or_defer!(count)).map(Some)
}
