//! Stretching a component to the size of its image, with the interpolation and the rounding of libjpeg.

use stoker_core::cpu::vectorized;

/// libjpeg does not interpolate across a narrower image.
pub(crate) const MIN_INTERPOLATED_WIDTH: usize = 5;

#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    pub values: &'a [u8],
    pub stride: usize,
    /// The pixels that a sample covers.
    pub subsampling: [usize; 2],
    /// Only a halved plane can be. Otherwise samples are repeated.
    pub is_interpolated: bool,
}

/// Gives the rows of a plane, at an image's `[height, width]`.
pub(crate) struct Upsampler<'a> {
    plane: Plane<'a>,
    width: usize,
    /// The plane's own rows and columns.
    samples: [usize; 2],
    sums: Vec<u16>,
    stretched: Vec<u8>,
}

impl<'a> Upsampler<'a> {
    pub fn new(plane: Plane<'a>, [height, width]: [usize; 2]) -> Self {
        let [down, across] = plane.subsampling;
        let samples = [height.div_ceil(down), width.div_ceil(across)];
        let sums = vec![0; if plane.is_interpolated { samples[1] + 2 } else { 0 }];
        let stretched = vec![0; if down * across > 1 { samples[1] * across } else { 0 }];
        Self { plane, width, samples, sums, stretched }
    }

    pub fn row(&mut self, y: usize) -> &[u8] {
        let Plane { values, stride, subsampling: [down, across], is_interpolated } = self.plane;
        let samples = |y: usize| &values[y * stride..][..self.samples[1]];
        if down * across == 1 {
            return samples(y);
        }
        let near = samples(y / down);
        let far = match (down, y % 2) {
            (2, 0) => samples((y / 2).saturating_sub(1)),
            (2, _) => samples((y / 2 + 1).min(self.samples[0] - 1)),
            _ => near,
        };
        match (is_interpolated, across) {
            (true, 2) => {
                let rounding = if down == 1 { [4, 8] } else { [8, 7] };
                double_row([near, far], rounding, &mut self.sums, self.stretched.as_chunks_mut().0);
            }
            (true, _) => {
                for (value, (&near, &far)) in self.stretched.iter_mut().zip(near.iter().zip(far)) {
                    *value = ((3 * u16::from(near) + u16::from(far) + 1 + y as u16 % 2) >> 2) as u8;
                }
            }
            _ => self
                .stretched
                .chunks_mut(across)
                .zip(near)
                .for_each(|(run, &value)| run.fill(value)),
        }
        &self.stretched[..self.width]
    }
}

/// A triangle filter: three parts of the nearer value to one of the further, down and then across.
fn double_row(
    [near, far]: [&[u8]; 2],
    rounding: [u16; 2],
    sums: &mut [u16],
    output: &mut [[u8; 2]],
) {
    vectorized(
        #[inline(always)]
        move || {
            for (sum, (&near, &far)) in sums[1..].iter_mut().zip(near.iter().zip(far)) {
                *sum = 3 * u16::from(near) + u16::from(far);
            }
            (sums[0], sums[near.len() + 1]) = (sums[1], sums[near.len()]);
            for (pair, ((left, middle), right)) in
                output.iter_mut().zip(sums.iter().zip(&sums[1..]).zip(&sums[2..]))
            {
                let (first, second) = (
                    (3 * middle + left + rounding[0]) >> 4,
                    (3 * middle + right + rounding[1]) >> 4,
                );
                *pair = (first | second << 8).to_le_bytes();
            }
        },
    );
}
