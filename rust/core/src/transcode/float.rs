//! Floats as decimal text, in the two spellings that google's runtime uses.
//!
//! All four writers spell the values that are not finite `nan`, `inf` and `-inf`.

/// Writes what Python's `repr` gives.
pub fn write_f64(out: &mut Vec<u8>, value: f64) {
    if !write_sign(out, value) {
        return;
    }
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format_finite(value.abs());
    if (1e-4..1e16).contains(&value.abs()) {
        out.extend_from_slice(shortest.as_bytes());
    } else {
        Decimal::read(shortest).write(out, Layout::PYTHON);
    }
}

/// Writes Python's `repr` of the first rounding, to 6, 7, 8 or 9 digits, that reads back as `value`.
pub fn write_f32(out: &mut Vec<u8>, value: f32) {
    if write_sign(out, value.into()) {
        Decimal::first_faithful(value.abs(), &[6, 7, 8])
            .0
            .write(out, Layout::PYTHON);
    }
}

/// The double nearest to what `write_f32` writes for a finite `value`.
pub fn shortest_f32(value: f32) -> f64 {
    let decimal = Decimal::first_faithful(value.abs(), &[6, 7, 8]).0;
    // Nine digits and these powers are exact, so the one operation rounds rightly.
    let size = match decimal.exponent {
        power @ 0..=22 => decimal.digits as f64 * POWERS[(64 + power) as usize],
        power @ -22..0 => decimal.digits as f64 / POWERS[(64 - power) as usize],
        _ => decimal.to_f64(),
    };
    size.copysign(value.into())
}

/// Writes C's `%.15g` if that reads back as `value`, else `%.17g`.
pub fn write_f64_like_c(out: &mut Vec<u8>, value: f64) {
    if !write_sign(out, value) {
        return;
    }
    let value = value.abs();
    // A normal double holds any 15 digits, so its shortest form is then also its rounding.
    let short = if value.is_subnormal() {
        Decimal::read(&format!("{value:.14e}"))
    } else {
        Decimal::read(ryu::Buffer::new().format_finite(value))
    };
    if short.digits < 10u64.pow(15) && (!value.is_subnormal() || short.to_f64() == value) {
        short.write(out, Layout::c(15));
    } else {
        Decimal::read(&format!("{value:.16e}")).write(out, Layout::c(17));
    }
}

/// Writes C's `%.6g` if that reads back as `value`, else `%.9g`.
pub fn write_f32_like_c(out: &mut Vec<u8>, value: f32) {
    if write_sign(out, value.into()) {
        let (decimal, precision) = Decimal::first_faithful(value.abs(), &[6]);
        decimal.write(out, Layout::c(precision));
    }
}

/// Writes what precedes the digits, and tells whether there are any.
fn write_sign(out: &mut Vec<u8>, value: f64) -> bool {
    if value.is_nan() {
        out.extend_from_slice(b"nan");
        return false;
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    if value.is_infinite() {
        out.extend_from_slice(b"inf");
    }
    value.is_finite()
}

#[derive(Clone, Copy)]
struct Layout {
    /// Numbers with more digits than this before the point take an exponent.
    widest: i32,
    /// What follows a whole number.
    whole: &'static [u8],
}

impl Layout {
    const PYTHON: Self = Self {
        widest: 16,
        whole: b".0",
    };

    fn c(precision: i32) -> Self {
        Self {
            widest: precision,
            whole: b"",
        }
    }
}

/// `digits * 10^exponent`, with no zero at the end of `digits`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Decimal {
    digits: u64,
    exponent: i32,
}

/// Powers of ten from 1e-64, each within a few units of the last place.
static POWERS: [f64; 129] = {
    let mut powers = [1.0; 129];
    let mut i = 1;
    while i <= 64 {
        powers[64 + i] = powers[63 + i] * 10.0;
        powers[64 - i] = 1.0 / powers[64 + i];
        i += 1;
    }
    powers
};

impl Decimal {
    fn new(mut digits: u64, mut exponent: i32) -> Self {
        if digits == 0 {
            return Self {
                digits,
                exponent: 0,
            };
        }
        while digits.is_multiple_of(10) {
            digits /= 10;
            exponent += 1;
        }
        Self { digits, exponent }
    }

    /// Reads the output of Rust's or ryu's formatting.
    fn read(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = whole.bytes().chain(fraction.bytes());
        let exponent: i32 = exponent.parse().expect("a formatted exponent");
        Self::new(
            digits.fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0')),
            exponent - fraction.len() as i32,
        )
    }

    fn to_f64(self) -> f64 {
        format!("{}e{}", self.digits, self.exponent)
            .parse()
            .expect("a formatted number")
    }

    /// Rounds to the first of `precisions` that reads back, by way of a double, as `value`.
    /// Nine digits always do, and are the last resort.
    fn first_faithful(value: f32, precisions: &[i32]) -> (Self, i32) {
        if value == 0.0 {
            return (Self::new(0, 0), 6);
        }
        let leading = f64::from(value).log10().floor() as i32;
        let round = |precision| {
            Self::estimate(value, leading + 1 - precision)
                .unwrap_or_else(|| Self::round_exactly(value, precision))
        };
        for &precision in precisions {
            if let (decimal, true) = round(precision) {
                return (decimal, precision);
            }
        }
        (round(9).0, 9)
    }

    /// Rounds to a multiple of `10^exponent` in double arithmetic, and tells whether the result
    /// reads back as `value`. Gives up where the arithmetic's own error could decide either.
    fn estimate(value: f32, exponent: i32) -> Option<(Self, bool)> {
        let scaled = f64::from(value) * POWERS[(64 - exponent) as usize];
        let digits = (scaled + 0.5) as u64;
        let back = digits as f64 * POWERS[(64 + exponent) as usize];
        let (low, high) = ((back * (1.0 - 1e-13)) as f32, (back * (1.0 + 1e-13)) as f32);
        let certain = (scaled - digits as f64).abs() < 0.4999 && low == high;
        certain.then(|| (Self::new(digits, exponent), low == value))
    }

    #[cold]
    fn round_exactly(value: f32, precision: i32) -> (Self, bool) {
        let decimal = Self::read(&format!("{:.*e}", precision as usize - 1, f64::from(value)));
        (decimal, decimal.to_f64() as f32 == value)
    }

    fn write(self, out: &mut Vec<u8>, layout: Layout) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits).as_bytes();
        let point = digits.len() as i32 + self.exponent;
        if point < -3 || point > layout.widest {
            out.push(digits[0]);
            if digits.len() > 1 {
                out.push(b'.');
                out.extend_from_slice(&digits[1..]);
            }
            out.extend_from_slice(if point < 1 { b"e-" } else { b"e+" });
            let power = (point - 1).unsigned_abs();
            if power < 10 {
                out.push(b'0');
            }
            out.extend_from_slice(buffer.format(power).as_bytes());
        } else if point <= 0 {
            out.extend_from_slice(&b"0.000"[..(2 - point) as usize]);
            out.extend_from_slice(digits);
        } else if self.exponent < 0 {
            let (whole, fraction) = digits.split_at(point as usize);
            out.extend_from_slice(whole);
            out.push(b'.');
            out.extend_from_slice(fraction);
        } else {
            out.extend_from_slice(digits);
            out.resize(out.len() + self.exponent as usize, b'0');
            out.extend_from_slice(layout.whole);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text<T>(write: fn(&mut Vec<u8>, T), value: T) -> String {
        let mut out = Vec::new();
        write(&mut out, value);
        String::from_utf8(out).unwrap()
    }

    /// The expected texts are those of google's `MessageToString` and of upb's `str`.
    #[test]
    fn spellings_match_googles() {
        for (value, single, double, c_single, c_double) in [
            (f64::NAN, "nan", "nan", "nan", "nan"),
            (f64::NEG_INFINITY, "-inf", "-inf", "-inf", "-inf"),
            (-0.0, "-0.0", "-0.0", "-0", "-0"),
            (0.1, "0.1", "0.1", "0.1", "0.1"),
            (
                1.0 / 3.0,
                "0.33333334",
                "0.3333333333333333",
                "0.333333343",
                "0.33333333333333331",
            ),
            (1e6, "1000000.0", "1000000.0", "1e+06", "1000000"),
            (
                123456789.0,
                "123456790.0",
                "123456789.0",
                "123456792",
                "123456789",
            ),
            (
                1e15,
                "1000000000000000.0",
                "1000000000000000.0",
                "1e+15",
                "1e+15",
            ),
            (1e16, "1e+16", "1e+16", "1e+16", "1e+16"),
            (1e-4, "0.0001", "0.0001", "0.0001", "0.0001"),
            (1e-5, "1e-05", "1e-05", "1e-05", "1e-05"),
            (1e-45, "1.4013e-45", "1e-45", "1.4013e-45", "1e-45"),
            (5e-324, "0.0", "5e-324", "0", "4.94065645841247e-324"),
            (
                3.4028235e38,
                "3.4028235e+38",
                "3.4028235e+38",
                "3.40282347e+38",
                "3.4028235e+38",
            ),
        ] {
            assert_eq!(text(write_f32, value as f32), single);
            assert_eq!(text(write_f64, value), double);
            assert_eq!(text(write_f32_like_c, value as f32), c_single);
            assert_eq!(text(write_f64_like_c, value), c_double);
        }
    }

    #[test]
    fn estimates_agree_with_exact_rounding() {
        let powers_of_two = (1..255).map(|exponent| exponent << 23);
        let powers_of_ten = (-44..39).map(|power| (10f64.powi(power) as f32).to_bits());
        let edges = powers_of_two
            .chain(powers_of_ten)
            .flat_map(|bits| bits - 1..=bits + 1);
        for bits in (1..f32::INFINITY.to_bits()).step_by(20_011).chain(edges) {
            let value = f32::from_bits(bits);
            let exact = (6..=9)
                .map(|p| (Decimal::round_exactly(value, p), p))
                .find(|r| r.0.1);
            let ((decimal, _), precision) = exact.unwrap();
            assert_eq!(
                Decimal::first_faithful(value, &[6, 7, 8]),
                (decimal, precision)
            );
        }
    }
}
