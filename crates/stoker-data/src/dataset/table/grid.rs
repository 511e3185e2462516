//! The text of all of a table's cells, row by row.

use std::sync::Arc;

/// No piece of text is longer, so that 32 bits tell a place in it.
pub(in crate::dataset) const MAX_PIECE_BYTES: usize = u32::MAX as usize - 2;

/// Rows that were parsed together.
pub(in crate::dataset) struct Piece {
    /// The whole file, if the cells lie in it as they are.
    pub text: Arc<String>,
    /// Where `bounds` count from.
    pub offset: usize,
    /// For each row, where each cell starts and where one more would. A cell ends a byte before the next.
    pub bounds: Vec<u32>,
}

pub(in crate::dataset) struct Grid {
    /// Each with its first row.
    pieces: Vec<(usize, Piece)>,
    width: usize,
    pub len: usize,
}

impl Grid {
    pub fn new(pieces: impl IntoIterator<Item = Piece>, width: usize) -> Self {
        let mut grid = Self { pieces: Vec::new(), width, len: 0 };
        for piece in pieces {
            let first = grid.len;
            grid.len += piece.bounds.len() / (width + 1);
            grid.pieces.push((first, piece));
        }
        grid
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> &str {
        let (first, Piece { text, offset, bounds }) =
            &self.pieces[self.pieces.partition_point(|own| own.0 <= row) - 1];
        let at = (row - first) * (self.width + 1) + column;
        &text[offset + bounds[at] as usize..offset + bounds[at + 1] as usize - 1]
    }
}
