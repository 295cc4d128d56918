//! Bytes as base64: written in the standard alphabet with padding, and read in either alphabet.

use std::sync::LazyLock;

use base64::Engine as _;
use base64::engine::{DecodePaddingMode, GeneralPurposeConfig};

const CONFIG: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_decode_allow_trailing_bits(true)
    .with_decode_padding_mode(DecodePaddingMode::Indifferent);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
static ENGINE: LazyLock<base64::engine::Simd> =
    LazyLock::new(|| base64::engine::Simd::standard(CONFIG));
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
static ENGINE: LazyLock<base64::engine::GeneralPurpose> =
    LazyLock::new(|| base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG));

pub(super) fn encode(data: &[u8], out: &mut Vec<u8>) {
    out.reserve(data.len().div_ceil(3) * 4 + 1);
    // In pieces, so that the zeros are still in the cache when the digits replace them.
    for piece in data.chunks(3 << 12) {
        let start = out.len();
        out.resize(start + piece.len().div_ceil(3) * 4, 0);
        ENGINE
            .encode_slice(piece, &mut out[start..])
            .expect("the room is exact");
    }
}

/// Appends the bytes of `text`, whose padding is optional and whose white space is ignored.
pub(super) fn decode(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let start = out.len();
    if ENGINE.decode_vec(text, out).is_ok() {
        return Some(());
    }
    out.truncate(start);
    let standard = |&digit: &u8| match digit {
        b' ' | b'\t' | b'\r' | b'\n' => None,
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => Some(digit),
    };
    let mut digits: Vec<u8> = text.iter().filter_map(standard).collect();
    while digits.pop_if(|digit| *digit == b'=').is_some() {}
    let decoded = ENGINE.decode_vec(digits, out);
    decoded.map_err(|_| out.truncate(start)).ok()
}
