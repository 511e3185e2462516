//! The coefficients of one row of MCUs, which are few enough to stay in the processor's cache.

use std::ops::Range;

use crate::frame::{Frame, MAX_COMPONENTS};
use crate::idct::Block;

pub(crate) struct Row<'a> {
    /// The frame's MCUs that it holds.
    pub columns: Range<usize>,
    /// Component by component, and row by row.
    pub blocks: &'a mut [Block],
    /// For each component. Of a block that is shrunk to one sample, only the DC coefficient counts.
    pub needs_ac: [bool; MAX_COMPONENTS],
    starts: [usize; MAX_COMPONENTS],
    strides: [usize; MAX_COMPONENTS],
}

impl<'a> Row<'a> {
    pub fn new(frame: &Frame, columns: Range<usize>, blocks: &'a mut Vec<Block>) -> Self {
        let (mut starts, mut strides, mut len) = ([0; _], [0; _], 0);
        for (position, component) in frame.components.iter().enumerate() {
            // With a spare block, since reading overhangs and the inverse transform takes pairs.
            let stride = component.sampling[1] * columns.len() + 1;
            (starts[position], strides[position]) = (len, stride);
            len += component.sampling[0] * stride;
        }
        blocks.clear();
        blocks.resize(len, [0; 64]);
        Self { columns, blocks, needs_ac: [true; _], starts, strides }
    }

    /// Where a component's `y`th row starts among the blocks.
    pub fn start(&self, component: usize, y: usize) -> usize {
        self.starts[component] + y * self.strides[component]
    }
}
