//! Turning rows into columns.

/// Rows taken at a time, so that each cache line that is read is used up before it is evicted.
const BAND: usize = 16;

/// Makes a row of each of `columns`, from the rows that start at the bytes `rows`. A pixel has `size` bytes.
pub(crate) fn transpose(
    bytes: &[u8],
    size: usize,
    rows: &[usize],
    columns: &[usize],
    output: &mut [u8],
) {
    /// It moves `MOVED` bytes, which is one instruction where `size` would be two. The next pixel covers the surplus.
    #[inline(always)]
    fn in_bands<const MOVED: usize>(
        bytes: &[u8],
        size: usize,
        rows: &[usize],
        columns: &[usize],
        output: &mut [u8],
    ) {
        let furthest = |all: &[usize]| all.iter().copied().fold(0, usize::max);
        let row_len = rows.len() * size;
        for (number, band) in rows.chunks(BAND).enumerate() {
            let last_row = furthest(band);
            for (row, &x) in output.chunks_exact_mut(row_len).zip(columns) {
                let (source, row) = (&bytes[x * size..], &mut row[number * BAND * size..]);
                let has_room = MOVED > 0
                    && last_row + MOVED <= source.len()
                    && (BAND - 1) * size + MOVED <= row.len();
                if let Some(band) = band.first_chunk::<BAND>().filter(|_| has_room) {
                    for (at, &start) in band.iter().enumerate() {
                        // SAFETY: `has_room` covers the furthest read and the last write.
                        unsafe {
                            source
                                .as_ptr()
                                .add(start)
                                .copy_to_nonoverlapping(row.as_mut_ptr().add(at * size), MOVED)
                        };
                    }
                    continue;
                }
                for (pixel, &start) in row.chunks_exact_mut(size).zip(band) {
                    pixel.copy_from_slice(&source[start..][..size]);
                }
            }
        }
    }

    match size {
        1 => in_bands::<1>(bytes, 1, rows, columns, output),
        2 => in_bands::<2>(bytes, 2, rows, columns, output),
        3 => in_bands::<4>(bytes, 3, rows, columns, output),
        4 => in_bands::<4>(bytes, 4, rows, columns, output),
        6 => in_bands::<8>(bytes, 6, rows, columns, output),
        12 => in_bands::<16>(bytes, 12, rows, columns, output),
        _ => in_bands::<0>(bytes, size, rows, columns, output),
    }
}
