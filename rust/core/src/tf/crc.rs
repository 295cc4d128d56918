//! The masked CRC-32C that guards records and checkpoints.

/// The plain CRC-32C of `data`.
#[inline]
pub fn crc32c(data: &[u8]) -> u32 {
    crc_fast::crc32_iscsi(data)
}

/// The form in which TensorFlow stores a CRC, so that data holding CRCs can itself be checked.
#[inline]
pub fn mask(crc: u32) -> u32 {
    crc.rotate_right(15).wrapping_add(0xA282_EAD8)
}
