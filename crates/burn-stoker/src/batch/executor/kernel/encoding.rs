//! A program as the words that the kernels read: its tables, its instructions, and where its passes start.

use stoker_vision::internal::{Instruction, Kind, Program, Rounding};

use crate::Layout;

/// The most that a thread holds of a pixel.
pub(super) const CHANNELS: usize = 3;
/// Software Vulkan ends a loop after 65,535 turns, which the statistics of a larger image would come near.
const MAX_PIXELS: usize = 1 << 23;
/// Every device can launch this many cubes along an axis.
const MAX_IMAGES: usize = 65_535;

// The words of an instruction. Its kind is the first.
pub(super) const SHAPE: usize = 1;
pub(super) const TABLE: usize = 4;
/// 0 leaves results as they are, 1 clamps them, and 2 also floors them.
pub(super) const ROUNDING: usize = 5;
pub(super) const BIAS: usize = 6;
pub(super) const HIGH: usize = 7;
pub(super) const NUMBERS: usize = 8;
pub(super) const WORDS: usize = 13;

// The kernels cannot name the variants of an enum from another crate.
pub(super) const GATHER: u32 = Kind::Gather as u32;
pub(super) const RESAMPLE: u32 = Kind::Resample as u32;
pub(super) const WARP: u32 = Kind::Warp as u32;
pub(super) const SHARPEN: u32 = Kind::Sharpen as u32;
pub(super) const CONTRAST: u32 = Kind::Contrast as u32;
pub(super) const AUTOCONTRAST: u32 = Kind::Autocontrast as u32;
pub(super) const EQUALIZE: u32 = Kind::Equalize as u32;
pub(super) const SCALE: u32 = Kind::Scale as u32;
pub(super) const SPLIT: u32 = Kind::Split as u32;
pub(super) const SATURATE: u32 = Kind::Saturate as u32;
pub(super) const HSV: u32 = Kind::Hsv as u32;
pub(super) const GRAY: u32 = Kind::Gray as u32;
pub(super) const NOISE: u32 = Kind::Noise as u32;
pub(super) const ERASE: u32 = Kind::Erase as u32;

pub(crate) struct Encoded {
    pub(super) words: Vec<i32>,
    /// The shape of the output.
    pub(super) shape: [usize; 4],
    pub(super) launches: Launches,
}

#[derive(Debug, Clone)]
pub(super) struct Launches {
    pub images: usize,
    /// The index of the words that say where each image's first pass starts. Those for the next pass follow, and at
    /// last those for the images' ends.
    pub bounds: usize,
    pub passes: Vec<Pass>,
    /// The size of one of the source's values.
    pub value_bytes: u32,
    /// Whether the output has its channels last.
    pub interleaves: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Pass {
    /// The most that any image has afterwards.
    pub pixels: usize,
    /// The number of values that each image gets in the pass's output.
    pub values: usize,
    pub needs_statistics: bool,
}

impl Launches {
    /// The number of values in the output.
    pub fn values(&self) -> usize {
        self.images * self.passes[self.passes.len() - 1].values
    }
}

/// Whether the kernels can run it.
pub(crate) fn takes(program: &Program) -> bool {
    let fits = |&Instruction { shape: [channels, height, width], .. }: &Instruction| {
        channels as usize <= CHANNELS && height as usize * width as usize <= MAX_PIXELS
    };
    program.images.len() <= MAX_IMAGES && program.instructions.iter().all(fits)
}

fn words_of(instruction: &Instruction) -> [u32; WORDS] {
    let Instruction { kind, shape: [channels, height, width], table, rounding, numbers } =
        *instruction;
    let (Rounding { clamps, floors, bias, high }, [a, b, c, d, e]) = (rounding, numbers);
    let rounding = u32::from(clamps) + u32::from(floors);
    [
        kind as u32,
        channels,
        height,
        width,
        table,
        rounding,
        bias.to_bits(),
        high.to_bits(),
        a,
        b,
        c,
        d,
        e,
    ]
}

impl Encoded {
    pub fn new(program: Program) -> Self {
        let [channels, height, width] = program.output_shape();
        let Program { instructions, images, tables: mut words, layout } = program;
        let first_word = words.len();
        words.reserve(WORDS * instructions.len() + 4 * images.len());
        instructions.iter().for_each(|instruction| words.extend_from_slice(&words_of(instruction)));

        let (bounds, mut passes) = (words.len(), Vec::new());
        let mut starts = Vec::from_iter(images.iter().map(|own| own.start + 1));
        let append = |words: &mut Vec<u32>, starts: &[usize]| {
            words.extend(starts.iter().map(|start| (first_word + start * WORDS) as u32));
        };
        while passes.is_empty() || starts.iter().zip(&images).any(|(&start, own)| start < own.end) {
            append(&mut words, &starts);
            let mut pass = Pass::default();
            for (start, own) in starts.iter_mut().zip(&images) {
                if let [first, rest @ ..] = &instructions[*start..own.end] {
                    pass.needs_statistics |=
                        (Kind::Contrast..=Kind::Equalize).contains(&first.kind);
                    *start += 1 + rest.iter().take_while(|next| next.kind > Kind::Equalize).count();
                }
                let [channels, height, width] =
                    instructions[*start - 1].shape.map(|side| side as usize);
                pass.pixels = pass.pixels.max(height * width);
                pass.values = pass.values.max(channels * height * width);
            }
            passes.push(pass);
        }
        append(&mut words, &starts);

        let (images, interleaves) = (images.len(), layout == Layout::Hwc);
        Self {
            words: bytemuck::cast_vec(words),
            shape: if interleaves {
                [images, height, width, channels]
            } else {
                [images, channels, height, width]
            },
            launches: Launches { images, bounds, passes, value_bytes: 4, interleaves },
        }
    }
}
