//! The weights of a resize along one axis, as Pillow and PyTorch define them.

use std::f64::consts::PI;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Curve {
    Triangle,
    CatmullRom,
    Lanczos,
}

impl Curve {
    /// The distance from which its height is 0.
    fn support(self) -> f64 {
        match self {
            Self::Triangle => 1.0,
            Self::CatmullRom => 2.0,
            Self::Lanczos => 3.0,
        }
    }

    fn height(self, x: f64) -> f64 {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { libm::sin(PI * x) / (PI * x) };
        match self {
            _ if x >= self.support() => 0.0,
            Self::Triangle => 1.0 - x,
            Self::CatmullRom if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Self::CatmullRom => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
            Self::Lanczos => sinc(x) * sinc(x / 3.0),
        }
    }
}

pub(crate) struct Weights {
    /// Each output's first source.
    pub starts: Vec<usize>,
    /// As many for each output.
    pub weights: Vec<f64>,
    /// Set if they have been rounded to a fixed point.
    pub fraction_bits: Option<i32>,
}

impl Weights {
    /// When shrinking, the curve is stretched, which antialiases.
    pub fn new(from: usize, to: usize, curve: Curve) -> Self {
        if from == to {
            return Self { starts: (0..to).collect(), weights: vec![1.0; to], fraction_bits: None };
        }
        let scale = from as f64 / to as f64;
        let (reach, slope) = (curve.support() * scale.max(1.0), 1.0 / scale.max(1.0));
        let taps = ((2.0 * reach).ceil() as usize).min(from);
        let (mut starts, mut weights) = (Vec::with_capacity(to), vec![0.0; to * taps]);
        for (output, own) in weights.chunks_exact_mut(taps).enumerate() {
            let centre = (output as f64 + 0.5) * scale - 0.5;
            let first = ((centre - reach + 1.0) as usize).min(from - taps);
            let nearest = first as f64 - centre;
            for (tap, weight) in (0..).zip(&mut *own) {
                *weight = curve.height((nearest + f64::from(tap)).abs() * slope);
            }
            let unit = 1.0 / own.iter().sum::<f64>();
            own.iter_mut().for_each(|weight| *weight *= unit);
            starts.push(first);
        }
        Self { starts, weights, fraction_bits: None }
    }

    /// Rounds them to the finest fixed point in which the largest fits a signed number of `bits`.
    pub fn in_fixed_point(mut self, bits: i32, most_fraction_bits: i32) -> Self {
        let largest = self.weights.iter().copied().fold(0.0, f64::max);
        let unit_of = |bits: i32| (1_u64 << bits) as f64;
        let fits = |&fraction: &i32| largest * unit_of(fraction) + 0.5 < unit_of(bits - 1);
        let unit =
            unit_of(*self.fraction_bits.insert((0..=most_fraction_bits).rfind(fits).unwrap_or(0)));
        for weight in &mut self.weights {
            *weight = f64::from((*weight * unit + 0.5f64.copysign(*weight)) as i32) / unit;
        }
        self
    }
}
