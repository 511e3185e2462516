//! Resizing 16-bit and float images, with antialiasing. An output keeps its source's pixel stride, of 1, 3 or 4.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod filter;
mod plain;
mod weights;

use std::rc::Rc;
use std::thread::LocalKey;

use self::filter::Filter;
pub(crate) use self::weights::{Curve, Weights};
use super::Window;
use super::recent::Recent;

/// A filter, and what AVX-512 has made of it for pixels of one stride.
struct Axis<A> {
    filter: Filter<A>,
    #[cfg(target_arch = "x86_64")]
    columns: std::cell::OnceCell<Option<avx512::Columns>>,
}

/// They go by their sources, their outputs, their curve and that stride.
type Axes<A> = Recent<(usize, usize, Curve, usize), Axis<A>>;

thread_local! {
    static FOR_FLOATS: Axes<f32> = const { Recent::new() };
    static FOR_WORDS: Axes<f64> = const { Recent::new() };
}

/// Down and across.
fn axes<P, A>(
    recent: &'static LocalKey<Axes<A>>,
    window: &Window<P>,
    (curve, [height, width]): (Curve, [usize; 2]),
    filter: impl Fn(usize, Weights) -> Filter<A>,
) -> [Rc<Axis<A>>; 2] {
    [(window.rows.len(), height), (window.columns.len(), width)].map(|(from, to)| {
        let make = || Axis {
            filter: filter(from, Weights::new(from, to, curve)),
            #[cfg(target_arch = "x86_64")]
            columns: Default::default(),
        };
        recent
            .with(|own| own.get((from, to, curve, window.source.pixel_stride), from.max(to), make))
    })
}

/// Goes down first, which is less work for a large image.
pub(crate) fn resize_floats(
    window: &Window<f32>,
    curve: Curve,
    size: [usize; 2],
    output: &mut [f32],
) {
    let filter = |sources, weights| Filter::new(sources, weights, |weight| weight as f32);
    let [down, across] = axes(&FOR_FLOATS, window, (curve, size), filter);
    #[cfg(target_arch = "x86_64")]
    if stoker_core::cpu::has_avx512()
        && let Some(columns) = across
            .columns
            .get_or_init(|| avx512::Columns::for_floats(&across.filter, window.source.pixel_stride))
    {
        // SAFETY: this processor has the instructions.
        return unsafe { avx512::resize_floats(window, &down.filter, columns, output) };
    }
    plain::resize_floats(window, [&down.filter, &across.filter], output);
}

/// Goes across first, with weights of 32 bits and each pass rounded, as `fast_image_resize` does.
pub(crate) fn resize_words(
    window: &Window<u16>,
    curve: Curve,
    size: [usize; 2],
    output: &mut [u16],
) {
    let filter = |sources, weights: Weights| {
        Filter::new(sources, weights.in_fixed_point(32, 45), |weight| weight)
    };
    let [down, across] = axes(&FOR_WORDS, window, (curve, size), filter);
    #[cfg(target_arch = "x86_64")]
    if stoker_core::cpu::has_avx512()
        && down.filter.most_taps <= avx512::MOST_TAPS
        && let Some(columns) = across
            .columns
            .get_or_init(|| avx512::Columns::for_words(&across.filter, window.source.pixel_stride))
    {
        // SAFETY: this processor has the instructions.
        return unsafe { avx512::resize_words(window, &down.filter, columns, output) };
    }
    plain::resize_words(window, [&down.filter, &across.filter], output);
}
