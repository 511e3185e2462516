//! The generator, and the draws made from it.
//!
//! The draws are spelt out here because `rand` may change its algorithms between versions, and a
//! seed must give the same batches in every release.

use std::convert::Infallible;
use std::sync::LazyLock;

use rand::{Rng, SeedableRng, TryRng};
use rand_xoshiro::Xoshiro256PlusPlus;

static NORMAL_QUANTILES: LazyLock<Box<[f32; 1 << 16]>> = LazyLock::new(|| {
    let mut quantiles = vec![0.0; 1 << 16];
    let (lower, upper) = quantiles.split_at_mut(1 << 15);
    let mut x: f64 = 0.0;
    for (rank, (below, above)) in lower.iter_mut().rev().zip(upper).enumerate() {
        // Newton's method, from the quantile before.
        for _ in 0..4 {
            let excess =
                libm::erf(x / std::f64::consts::SQRT_2) / 2.0 - (rank as f64 + 0.5) / 65536.0;
            x -= excess * std::f64::consts::TAU.sqrt() * libm::exp(x * x / 2.0);
        }
        (*below, *above) = (-x as f32, x as f32);
    }
    quantiles.try_into().expect("there is a quantile for each 16 bits")
});

/// xoshiro256++, whose stream is the same on every machine and in every release.
///
/// It implements `rand`'s `Rng`, so any distribution can draw from it. Only its own methods
/// promise the same values in every release.
#[derive(Debug, Clone)]
pub struct Generator(Xoshiro256PlusPlus);

impl Generator {
    /// A generator whose state is `seed` expanded by SplitMix64.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A whole number in `0..bound`, each equally likely. A bound of 0 gives 0.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        // Lemire's method: multiply, and reject the few products that would bias the result.
        let bound = bound as u64;
        loop {
            let product = u128::from(self.0.next_u64()) * u128::from(bound);
            let low = product as u64;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 64) as usize;
            }
        }
    }

    /// A number between `low` and `high`, evenly distributed.
    #[inline]
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        let unit = (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
        low + (high - low) * unit
    }

    #[inline]
    #[doc(hidden)]
    pub fn within(&mut self, [low, high]: [f64; 2]) -> f64 {
        self.uniform(low, high)
    }

    /// `true` with probability `p`.
    #[inline]
    pub fn chance(&mut self, p: f64) -> bool {
        self.uniform(0.0, 1.0) < p
    }

    /// A draw from the exponential distribution with mean 1.
    #[doc(hidden)]
    pub fn exponential(&mut self) -> f64 {
        -libm::log(1.0 - self.uniform(0.0, 1.0))
    }

    /// A draw from the normal distribution with mean 0 and deviation 1.
    pub fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * libm::cos(self.uniform(0.0, std::f64::consts::TAU))
    }

    /// `count` weights that add up to 1, from the symmetric Dirichlet distribution. The first of
    /// two follows the beta distribution. An `alpha` that is not above 0 gives NaN.
    #[doc(hidden)]
    pub fn dirichlet(&mut self, alpha: f64, count: usize) -> Vec<f64> {
        let logarithms: Vec<_> = (0..count).map(|_| self.logarithm_of_gamma(alpha)).collect();
        let largest = logarithms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights: Vec<_> =
            logarithms.into_iter().map(|logarithm| libm::exp(logarithm - largest)).collect();
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }

    /// Marsaglia and Tsang's method, for a shape one higher and then brought down. The draw itself
    /// would underflow for a small shape.
    fn logarithm_of_gamma(&mut self, shape: f64) -> f64 {
        let d = shape + 2.0 / 3.0;
        while shape > 0.0 && shape.is_finite() {
            let x = self.normal();
            let root = 1.0 + x / (9.0 * d).sqrt();
            let v = root * root * root;
            if v > 0.0 && -self.exponential() < x * x / 2.0 + d * (1.0 - v + libm::log(v)) {
                return libm::log(d * v) - (self.exponential() / shape).min(f64::MAX);
            }
        }
        f64::NAN
    }

    /// Normal draws for whole images: 16 bits each, through a table of quantiles that ends 4.3
    /// deviations out.
    #[doc(hidden)]
    pub fn quick_normals(&mut self) -> impl FnMut() -> f32 {
        let (quantiles, mut bits, mut left) = (&**NORMAL_QUANTILES, 0, 0);
        move || {
            if left == 0 {
                (bits, left) = (self.0.next_u64(), 4);
            }
            let quantile = quantiles[usize::from(bits as u16)];
            (bits, left) = (bits >> 16, left - 1);
            quantile
        }
    }

    /// Puts `items` in a random order, each order equally likely.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

impl TryRng for Generator {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0.next_u32())
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0.next_u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.fill_bytes(bytes);
        Ok(())
    }
}
