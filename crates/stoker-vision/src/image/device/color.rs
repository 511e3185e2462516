//! The instructions for colours, noise and erasing, with the rounding of the host's kernels.

use std::ops::Range;

use super::lowering::Lowering;
use super::{Kind, Rounding};
use crate::image::color::{posterizing, to_bytes};
use crate::image::plan::{Color, Eraser};
use crate::kernel::color::{LUMA_WEIGHTS, PILLOW_WEIGHTS};
use crate::random::Generator;
use crate::{Depth, Result};

impl Lowering<'_> {
    pub fn color(&mut self, color: &Color) {
        let (depth, white) = (self.depth, self.depth.white());
        let (truncated, nearest) = (Rounding::truncated(depth), Rounding::nearest(depth));
        match *color {
            Color::Hsv([_, _, factor]) if self.channels == 1 => {
                self.color(&Color::Brightness(factor))
            }
            Color::Saturation(_) | Color::Hue(_) | Color::Hsv(_) if self.channels != 3 => {}
            Color::Brightness(factor) => self.scale(truncated.clamped(), |_| [factor as f32, 0.0]),
            Color::Contrast(factor) => self.blend(Kind::Contrast, factor),
            Color::Saturation(factor) => self.blend(Kind::Saturate, factor),
            Color::Hue(turns) => self.hsv([turns, 1.0, 1.0], f32::MAX),
            Color::Hsv(amounts) => self.hsv(amounts, white),
            Color::Add(colour) => self.scale(nearest, |channel| [1.0, colour[channel]]),
            Color::LiftShadows(amount) => {
                self.point(Kind::Split, truncated, [white / 2.0, amount, 1.0, 0.0])
            }
            Color::Invert => self.scale(Rounding::NONE, |_| [-1.0, white]),
            Color::Solarize(threshold) => {
                self.point(Kind::Split, Rounding::NONE, [threshold, 0.0, -1.0, white])
            }
            Color::Posterize(bits) => {
                let (levels, step) = posterizing(bits, depth);
                self.scale(Rounding::down(levels - 1.0), |_| [1.0 / step, 0.0]);
                self.scale(Rounding::NONE, |_| [step, 0.0]);
            }
            Color::Autocontrast => self.point(Kind::Autocontrast, truncated.clamped(), []),
            Color::Equalize if depth == Depth::U8 => self.point(Kind::Equalize, Rounding::NONE, []),
            Color::Equalize => {
                self.scale(Rounding::down(255.0), |_| [to_bytes(depth), 0.0]);
                self.point(Kind::Equalize, Rounding::NONE, []);
                self.scale(nearest, |_| [white / 255.0, 0.0]);
            }
            Color::Permute(ref order) => {
                let size = self.size;
                let table = self.gather(size, |channel| ([1.0, 0.0, 0.0], order[channel]));
                table.extend((0..size.height as u32).chain(0..size.width as u32));
            }
            Color::Gray(channels) => {
                self.channels = channels;
                self.point(
                    Kind::Gray,
                    nearest,
                    if depth == Depth::F32 { LUMA_WEIGHTS } else { PILLOW_WEIGHTS },
                );
            }
            Color::Rgb => unreachable!("it is fused"),
        }
    }

    fn point<const N: usize>(&mut self, kind: Kind, rounding: Rounding, numbers: [f32; N]) {
        self.push(kind, rounding, numbers.map(f32::to_bits));
    }

    pub fn blend(&mut self, kind: Kind, factor: f64) {
        self.point(kind, Rounding::truncated(self.depth).clamped(), [factor as f32]);
    }

    fn hsv(&mut self, amounts: [f64; 3], greatest: f32) {
        let [turns, saturation, value] = amounts.map(|amount| amount as f32);
        let numbers = [turns.rem_euclid(1.0) * 6.0, saturation, value, greatest];
        self.point(Kind::Hsv, Rounding::nearest(self.depth).clamped(), numbers);
    }

    pub fn noise(&mut self, mut draws: Generator, spread: [f32; 2], clip: bool) {
        let [mean, sigma] = spread.map(|share| share * self.depth.white());
        let (rounding, values) =
            (Rounding::nearest(self.depth), self.channels * self.size.pixels());
        let table = self.push(Kind::Noise, if clip { rounding.clamped() } else { rounding }, []);
        let mut draw = draws.quick_normals();
        table.extend((0..values).map(|_| (mean + draw() * sigma).to_bits()));
    }

    pub fn erase(&mut self, [rows, columns]: &[Range<usize>; 2], eraser: &Eraser) -> Result<()> {
        let (channels, depth, is_field) =
            (self.channels, self.depth, matches!(eraser, Eraser::Noise(_)));
        let numbers = [is_field.into(), rows.start, rows.end, columns.start, columns.end];
        let table = self.push(Kind::Erase, Rounding::NONE, numbers.map(|number| number as u32));
        match eraser {
            Eraser::Fill(fill) => {
                table.extend_from_slice(bytemuck::cast_slice(&fill.resolve(channels, depth)?))
            }
            Eraser::Noise(draws) => {
                let mut draws = draws.clone();
                let mut draw = draws.quick_normals();
                table.extend((0..channels * rows.len() * columns.len()).map(|_| draw().to_bits()));
            }
        }
        Ok(())
    }
}
