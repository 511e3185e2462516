//! The speed of light: this one pipeline written out by hand, with no loader and no tensors.

use std::hint::black_box;

use burn_stoker::prelude::*;
use burn_stoker::random::{self, Generator};

use crate::{CIFAR_BATCH, WORKERS};

const SIDE: usize = 32;
const PAD: usize = 4;
const IMAGE: usize = 3 * SIDE * SIDE;

/// The images, and the figures of Normalize.
pub struct Loop {
    /// Planar images, with a margin at both ends so that a shifted row can always be read whole.
    pixels: Vec<u8>,
    scale: [f32; 3],
    shift: [f32; 3],
}

impl Loop {
    /// Copies the images, and checks the loop against the library.
    pub fn new(cifar: &ArrayDataset) -> Result<Self, Box<dyn std::error::Error>> {
        let mut pixels = Vec::with_capacity(cifar.len() * IMAGE + 2 * PAD);
        // As the library's own copy has them.
        stoker_core::pages::prefer_huge_pages(&mut pixels);
        pixels.extend([0; PAD]);
        for sample in cifar.iter() {
            pixels.extend(sample?.image.to_vec::<u8>()?);
        }
        pixels.extend([0; PAD]);
        let normalize = Normalize::cifar10();
        let scale = std::array::from_fn(|channel| 1.0 / (255.0 * normalize.std()[channel]));
        let shift =
            std::array::from_fn(|channel| -normalize.mean()[channel] / normalize.std()[channel]);
        let fused = Self { pixels, scale, shift };
        fused.assert_does_the_work(cifar)?;
        Ok(fused)
    }

    fn assert_does_the_work(&self, cifar: &ArrayDataset) -> Result<(), Box<dyn std::error::Error>> {
        let mut output = [0.0; IMAGE];
        for (top, left, flip) in [(0, 8, false), (7, 1, true)] {
            self.render(0, top, left, flip, &mut output);
            let finish = Compose::new()
                .then(RandomHorizontalFlip::new(f64::from(flip)))
                .then(ToTensor::new())
                .then(Normalize::cifar10());
            let expected = finish
                .apply(Pad::new(PAD).apply(cifar.get(0)?.image)?.crop(top, left, SIDE)?)?
                .to_vec::<f32>()?;
            assert!(
                output.iter().zip(expected).all(|(ours, expected)| (ours - expected).abs() < 1e-5)
            );
        }
        Ok(())
    }

    /// Makes every batch once, and counts the images.
    pub fn epoch(&self) -> usize {
        let mut order: Vec<_> = (0..self.pixels.len() / IMAGE).collect();
        random::rng().shuffle(&mut order);
        std::thread::scope(|scope| {
            for share in order.chunks(order.len().div_ceil(WORKERS)) {
                scope.spawn(move || {
                    let (mut rng, mut batch) = (random::rng(), vec![[0.0; IMAGE]; CIFAR_BATCH]);
                    for indices in share.chunks(CIFAR_BATCH) {
                        self.fill_batch(indices, &mut rng, &mut batch);
                        black_box(&batch);
                    }
                });
            }
        });
        order.len()
    }

    fn fill_batch(&self, indices: &[usize], rng: &mut Generator, batch: &mut [[f32; IMAGE]]) {
        stoker_core::cpu::vectorized(
            #[inline(always)]
            || self.fill_batch_inline(indices, rng, batch),
        );
    }

    #[inline(always)]
    fn fill_batch_inline(
        &self,
        indices: &[usize],
        rng: &mut Generator,
        batch: &mut [[f32; IMAGE]],
    ) {
        for (&index, output) in indices.iter().zip(batch) {
            self.render(
                index,
                rng.below(2 * PAD + 1),
                rng.below(2 * PAD + 1),
                rng.chance(0.5),
                output,
            );
        }
    }

    #[inline(always)]
    fn render(&self, index: usize, top: usize, left: usize, flip: bool, output: &mut [f32; IMAGE]) {
        let inside: [u8; SIDE] =
            std::array::from_fn(|x| if (PAD..PAD + SIDE).contains(&(x + left)) { 0xff } else { 0 });
        for (line, row) in output.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
            let (channel, y) = (line / SIDE, (line % SIDE + top).wrapping_sub(PAD));
            let (scale, shift) = (self.scale[channel], self.shift[channel]);
            if y >= SIDE {
                *row = [shift; SIDE];
                continue;
            }
            let source = &self.pixels[index * IMAGE + (channel * SIDE + y) * SIDE + left..][..SIDE];
            if flip {
                for x in 0..SIDE {
                    row[x] = f32::from(source[SIDE - 1 - x] & inside[SIDE - 1 - x]) * scale + shift;
                }
            } else {
                for x in 0..SIDE {
                    row[x] = f32::from(source[x] & inside[x]) * scale + shift;
                }
            }
        }
    }
}
