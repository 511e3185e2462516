//! Reading a scan bit by bit.

/// A reader holds up to eight bytes that it has not used, and loads eight more.
pub(crate) const SPARE_BYTES: usize = 16;

/// The bits of a scan that has no stuffed bytes or markers left in it.
#[derive(Clone, Copy)]
pub(crate) struct Bits<'a> {
    bytes: &'a [u8],
    /// The first byte that is not wholly in `window`.
    next: usize,
    /// The coming bits, from the top.
    window: u64,
    held: u32,
}

impl<'a> Bits<'a> {
    /// What a refill leaves in the window, at the least.
    pub const REFILLED: u32 = 56;

    /// Reads from the byte at `start`. [`SPARE_BYTES`] follow the last that counts.
    pub fn new(bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, next: start, window: 0, held: 0 }
    }

    /// The same bytes, from another [position](Self::position).
    pub fn moved_to(self, position: usize) -> Option<Self> {
        let mut bits = Self::new(self.bytes, position / 8);
        bits.refill()?;
        bits.take(position as u32 % 8);
        Some(bits)
    }

    /// The number of the next bit.
    pub fn position(&self) -> usize {
        8 * self.next - self.held as usize
    }

    /// `None` well past the end of the data.
    #[inline(always)]
    pub fn refill(&mut self) -> Option<()> {
        let word = self.bytes.get(self.next..)?.first_chunk()?;
        self.window |= u64::from_be_bytes(*word).wrapping_shr(self.held);
        self.next += (!self.held as usize >> 3) & 7;
        self.held |= Self::REFILLED;
        Some(())
    }

    /// The next `count` bits, of which there is one at least.
    #[inline(always)]
    pub fn peek(&self, count: u32) -> usize {
        self.window.wrapping_shr(count.wrapping_neg()) as usize
    }

    #[inline(always)]
    pub fn take(&mut self, count: u32) {
        self.window = self.window.wrapping_shl(count);
        self.held -= count;
    }

    /// `earlier`, with the next `count` bits after it. There are 63 at most.
    #[inline(always)]
    pub fn append_to(&mut self, mut earlier: u64, mut count: u32) -> Option<u64> {
        loop {
            let now = count.min(self.held);
            if now == count {
                earlier = earlier << count | self.window >> 1 >> (63 - count);
                self.take(count);
                return Some(earlier);
            }
            std::hint::cold_path();
            earlier = earlier << now | self.window >> 1 >> (63 - now);
            self.take(now);
            self.refill()?;
            count -= now;
        }
    }
}
