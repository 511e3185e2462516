//! What saving as JPEG does to pixels, without the entropy coding, which loses nothing.

use stoker_core::cpu::{level, vectorized};

use crate::forward::{
    Block, CHROMA_TABLE, LUMA_TABLE, Plane, Quantizer, TRANSPOSED_COSINES, product, steps_of,
};
use crate::frame::Colors;
use crate::idct::COSINES;
use crate::{color, upsample};

/// Takes one plane or three through JPEG at `quality`, 1 to 100, with chroma at half size both ways.
/// `output` takes one byte for a grey pixel and four for a coloured one, as from the decoder.
pub fn round_trip(input: &[u8], [height, width]: [usize; 2], quality: u8, output: &mut [u8]) {
    let (mut luma, chroma) = Plane::all_of(input, [height, width]);
    degrade(&mut luma, &steps_of(&LUMA_TABLE, quality));
    let Some(mut chroma) = chroma else {
        return output
            .chunks_exact_mut(width)
            .enumerate()
            .for_each(|(y, row)| row.copy_from_slice(&luma.row(y)[..width]));
    };
    chroma.iter_mut().for_each(|plane| degrade(plane, &steps_of(&CHROMA_TABLE, quality)));
    let planes =
        [(&luma, 1), (&chroma[0], 2), (&chroma[1], 2)].map(|(plane, shrink)| upsample::Plane {
            values: &plane.values,
            stride: plane.stride,
            subsampling: [shrink; 2],
            is_interpolated: shrink == 2 && width >= upsample::MIN_INTERPOLATED_WIDTH,
        });
    color::write_rows(&planes, Colors::YCbCr, [height, width], 0, output);
}

fn degrade(plane: &mut Plane, steps: &Block) {
    let (mut quantizer, stride, level) = (Quantizer::new(plane, steps), plane.stride, level());
    let mut line = vec![0; stride];
    vectorized(
        #[inline(always)]
        || {
            for band in plane.values.chunks_exact_mut(8 * stride) {
                quantizer.take(band, &mut line);
                let Quantizer { blocks, steps, .. } = &mut quantizer;
                let values = blocks.as_flattened_mut().as_flattened_mut();
                values.iter_mut().zip(steps).for_each(|(value, step)| *value *= *step);
                for block in blocks.iter_mut() {
                    let down = product(&TRANSPOSED_COSINES, block, 11, level);
                    *block = product(&down, &COSINES, 18, level);
                }
                for (y, row) in band.chunks_exact_mut(stride).enumerate() {
                    let parts = line.as_chunks_mut().0.iter_mut().zip(&*blocks);
                    parts.for_each(|(part, block)| *part = block[y]);
                    row.iter_mut()
                        .zip(&line)
                        .for_each(|(byte, value)| *byte = (value + 128).clamp(0, 255) as u8);
                }
            }
        },
    );
}
