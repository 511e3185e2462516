//! Parsing the short decimals that fill most tables, with no branch on their sign or their digits.

const LONGEST: usize = 16;
/// A float holds each exactly.
const POWERS: [f64; LONGEST] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

const fn in_each_byte(byte: u8) -> u128 {
    u128::from_le_bytes([byte; LONGEST])
}

/// From 1 to 16 bytes as a little-endian number, by loads that overlap.
#[inline(always)]
fn load(bytes: &[u8]) -> Option<u128> {
    let len = bytes.len();
    let (first, last, size) = match len {
        8..=LONGEST => {
            (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?), 8)
        }
        4..8 => (
            u32::from_le_bytes(*bytes.first_chunk()?).into(),
            u32::from_le_bytes(*bytes.last_chunk()?).into(),
            4,
        ),
        1..4 => (
            u64::from(bytes[0]) | u64::from(bytes[len / 2]) << (len / 2 * 8),
            bytes[len - 1].into(),
            1,
        ),
        _ => return None,
    };
    Some(u128::from(first) | u128::from(last) << (8 * (len - size)))
}

/// The number whose eight digits are the bytes of `digits`, the lowest byte first.
#[inline(always)]
fn value_of(digits: u64) -> u64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

/// What `str::parse` gives, if `text` is a minus sign at most, and up to 16 digits or 15 and a point.
#[inline(always)]
pub(super) fn parse_short(text: &str) -> Option<f64> {
    let is_negative = *text.as_bytes().first()? == b'-';
    let bytes = &text.as_bytes()[usize::from(is_negative)..];
    // Each digit becomes its value, and zeros come before the first.
    let mut digits = (load(bytes)? ^ in_each_byte(b'0')) << (8 * (LONGEST - bytes.len()));
    let others = (digits.wrapping_add(in_each_byte(0x80 - 10)) | digits) & in_each_byte(0x80);
    let mut decimals = 0;
    if others != 0 {
        let point = others.trailing_zeros() as usize / 8;
        if others & (others - 1) != 0
            || bytes.len() == 1
            || bytes[bytes.len() + point - LONGEST] != b'.'
        {
            return None;
        }
        let (before, after) = ((others >> 7) - 1, !((others << 1).wrapping_sub(1)));
        (digits, decimals) = ((digits & before) << 8 | digits & after, LONGEST - 1 - point);
    }
    let whole = value_of(digits as u64) * 100_000_000 + value_of((digits >> 64) as u64);
    // Only one of the two steps can round, so the result is the nearest float.
    let number = whole as i64 as f64 / POWERS[decimals];
    Some(f64::from_bits(number.to_bits() | u64::from(is_negative) << 63))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Generator;

    #[test]
    fn it_gives_the_bits_of_the_standard_parser_for_every_short_decimal() {
        let mut rng = Generator::new(0);
        let others = [".", ".", ".", "-", "+", "e", " ", "/", ":", ",", "é", "\0", "\u{7f}"];
        for _ in 0..100_000 {
            let mut text = String::from_iter(
                (0..rng.below(19)).map(|_| char::from(b'0' + rng.below(10) as u8)),
            );
            let inserted = Vec::from_iter((0..rng.below(3)).map(|_| rng.below(text.len() + 1)));
            for at in inserted {
                text.insert_str(text.floor_char_boundary(at), others[rng.below(others.len())]);
            }
            text.insert_str(0, ["", "-"][rng.below(2)]);
            let bare = text.strip_prefix('-').unwrap_or(&text);
            let is_short = bare.len() <= LONGEST
                && bare.bytes().all(|own| own.is_ascii_digit() || own == b'.');
            let expected = text.parse::<f64>().ok().filter(|_| is_short);
            assert_eq!(
                parse_short(&text).map(f64::to_bits),
                expected.map(f64::to_bits),
                "{text:?}"
            );
        }
    }
}
