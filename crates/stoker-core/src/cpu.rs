//! The one place that chooses vector instructions, at run time.

#![allow(unsafe_code)]

/// A set of vector instructions. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What the compiler makes of plain code: SSE2 on x86-64, NEON on 64-bit Arm.
    Plain,
    /// Written by hand.
    #[cfg(target_arch = "aarch64")]
    Neon,
    /// WebAssembly cannot ask as it runs, but every browser has had these since 2023.
    #[cfg(target_arch = "wasm32")]
    Simd128,
    /// With BMI2 and POPCNT.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// With BW, DQ, VL, VBMI, VBMI2 and VNNI, as on Ice Lake, Zen 4 and their successors.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Level {
    /// As processors' makers write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain if cfg!(target_arch = "x86_64") => "SSE2",
            Self::Plain => "none",
            #[cfg(target_arch = "aarch64")]
            Self::Neon => "NEON",
            #[cfg(target_arch = "wasm32")]
            Self::Simd128 => "SIMD128",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => "AVX-512",
        }
    }
}

fn detected() -> Level {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
    {
        let has_avx512 = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vnni");
        return if has_avx512 { Level::Avx512 } else { Level::Avx2 };
    }
    #[cfg(target_arch = "aarch64")]
    if cfg!(all(target_feature = "neon", target_endian = "little")) {
        return Level::Neon;
    }
    #[cfg(target_arch = "wasm32")]
    return Level::Simd128;
    #[cfg(not(target_arch = "wasm32"))]
    Level::Plain
}

/// The best level that this processor runs.
#[inline]
pub fn level() -> Level {
    static DETECTED: std::sync::LazyLock<Level> = std::sync::LazyLock::new(detected);
    #[cfg(feature = "testing")]
    if let Some(ceiling) = CEILING.get() {
        return ceiling.min(*DETECTED);
    }
    *DETECTED
}

/// Whether this processor runs the code of a kernel's `avx2.rs`, `neon.rs` or `simd128.rs`.
#[inline]
pub fn has_vectors() -> bool {
    level() > Level::Plain
}

/// Whether this processor runs the code of a kernel's `avx512.rs`.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn has_avx512() -> bool {
    level() == Level::Avx512
}

/// Runs `kernel` compiled for the best level. The closure, and all that it calls, must be
/// `#[inline(always)]`: what is not inlined stays plain.
#[inline(always)]
pub fn vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn avx2<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi2,popcnt")]
    fn avx512<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[cfg(target_arch = "wasm32")]
    #[target_feature(enable = "simd128")]
    fn simd128<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    match level() {
        Level::Plain => kernel(),
        #[cfg(target_arch = "aarch64")]
        Level::Neon => kernel(),
        #[cfg(target_arch = "wasm32")]
        Level::Simd128 => simd128(kernel),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found all three on this processor.
        Level::Avx2 => unsafe { avx2(kernel) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found all of those on this processor.
        Level::Avx512 => unsafe { avx512(kernel) },
    }
}

/// Asks for the cache lines of `values[index]`, if there is one, ahead of its use. Past a kibibyte, the processor
/// sees for itself what is being read.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    if let Some(value) = values.get(index) {
        // Unless its alignment rules that out, a value may end in one more line.
        let last = size_of::<T>().saturating_sub(align_of::<T>()).min(1 << 10);
        for line in 0..last.div_ceil(64) + 1 {
            prefetch_address(
                std::ptr::from_ref(value).cast::<u8>().wrapping_add(last.min(64 * line)),
            );
        }
    }
}

/// Asks for one cache line ahead of its use.
#[inline(always)]
pub fn prefetch_address(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: SSE is part of x86-64, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address.addr())) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Far enough ahead of a stream of reads for memory to answer in time.
#[cfg(target_arch = "x86_64")]
pub const READ_AHEAD: usize = 3 << 10;

/// Eight signed bytes, the lowest first. The compiler would take them apart one by one.
#[inline(always)]
pub fn widen(bytes: u64) -> [i16; 8] {
    // SAFETY: SSE2 is part of x86-64, and any 16 bytes are eight `i16`.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::*;
        let bytes = _mm_cvtsi64_si128(bytes as i64);
        std::mem::transmute(_mm_unpacklo_epi8(bytes, _mm_cmpgt_epi8(_mm_setzero_si128(), bytes)))
    }
    // SAFETY: NEON is part of 64-bit Arm, and any 16 bytes are eight `i16`.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        use std::arch::aarch64::*;
        std::mem::transmute(vmovl_s8(vcreate_s8(bytes)))
    }
    // SAFETY: any 16 bytes are eight `i16`.
    #[cfg(target_arch = "wasm32")]
    unsafe {
        use std::arch::wasm32::*;
        std::mem::transmute(i16x8_extend_low_i8x16(u64x2_splat(bytes)))
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32")))]
    bytes.to_le_bytes().map(|byte| i16::from(byte as i8))
}

/// Clamps to `0..=max`, with NaN as 0. Unlike `f32::clamp`, this is two vector instructions.
#[inline(always)]
pub fn clamp_to(value: f32, max: f32) -> f32 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < max { value } else { max }
}

/// Clamps to `0..=max` and drops the fraction. A saturating `as` cast would not vectorise.
#[inline(always)]
pub fn truncate_within(value: f32, max: f32) -> i32 {
    const LARGEST_EXACT: f32 = 16_777_216.0;
    let clamped = clamp_to(value, clamp_to(max, LARGEST_EXACT));
    // SAFETY: the value is not NaN and lies in 0..=2^24, which an i32 holds.
    unsafe { clamped.to_int_unchecked() }
}

#[cfg(feature = "testing")]
thread_local! {
    static CEILING: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

/// The result of `work` on each level that this processor runs, the plain one first.
#[cfg(feature = "testing")]
pub fn on_each_level<R>(mut work: impl FnMut() -> R) -> Vec<R> {
    let levels = [
        Level::Plain,
        #[cfg(target_arch = "aarch64")]
        Level::Neon,
        #[cfg(target_arch = "wasm32")]
        Level::Simd128,
        #[cfg(target_arch = "x86_64")]
        Level::Avx2,
        #[cfg(target_arch = "x86_64")]
        Level::Avx512,
    ];
    let run = |level| {
        CEILING.set(Some(level));
        let result = work();
        CEILING.set(None);
        result
    };
    levels.into_iter().filter(|&level| level <= detected()).map(run).collect()
}
