//! The byte-level work of reading a checkpoint: checksums of tensors and Snappy index blocks.

use crc_fast::{CrcAlgorithm, Digest};

/// No Snappy element yields more than 64 bytes from 3.
const MAX_EXPANSION: usize = 22;

/// The CRC-32C of `data`, continuing from `crc`, the CRC of whatever came before.
pub fn extend_crc32c(crc: u32, data: &[u8]) -> u32 {
    let mut digest = Digest::new_with_init_state(CrcAlgorithm::Crc32Iscsi, u64::from(!crc));
    digest.update(data);
    digest.finalize() as u32
}

/// Decompresses a raw Snappy block, or gives `None` if it is malformed.
pub fn decompress_snappy(block: &[u8]) -> Option<Vec<u8>> {
    let claimed = snap::raw::decompress_len(block).ok()?;
    if claimed / MAX_EXPANSION > block.len() {
        return None;
    }
    snap::raw::Decoder::new().decompress_vec(block).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crc_continues_across_pieces() {
        assert_eq!(
            extend_crc32c(extend_crc32c(0, b"1234"), b"56789"),
            0xE306_9283
        );
    }

    #[test]
    fn the_most_compressible_block_is_accepted() {
        let plain = vec![7; 1 << 20];
        let block = snap::raw::Encoder::new().compress_vec(&plain).unwrap();
        assert_eq!(decompress_snappy(&block), Some(plain));
    }

    #[test]
    fn a_claimed_length_is_not_trusted() {
        assert_eq!(decompress_snappy(b"\xff\xff\xff\xff\x0f\x00a"), None);
    }
}
