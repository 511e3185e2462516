//! Tiny files that claim huge sizes are refused before anything large is allocated.

#![allow(unsafe_code, reason = "a watching allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use stoker_vision::{ColorMode, DecodeOptions, ErrorKind};

struct Watching;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watching = Watching;

fn png(side: u16) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, side.into(), side.into()).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c, 0x03, 0, 0, 0, 0, 1]).unwrap();
    drop(writer);
    file
}

fn jpeg(side: u16) -> Vec<u8> {
    let mut file = include_bytes!("reference/images/baseline.jpg").to_vec();
    let frame = file.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    file[frame + 5..frame + 9].copy_from_slice(&side.to_be_bytes().repeat(2));
    file
}

fn bmp(side: u16) -> Vec<u8> {
    let mut file = include_bytes!("reference/images/plain.bmp")[..100].to_vec();
    file[18..26].copy_from_slice(&u32::from(side).to_le_bytes().repeat(2));
    file
}

fn gif(side: u16) -> Vec<u8> {
    let sides = side.to_le_bytes().repeat(2);
    [
        b"GIF89a",
        &sides[..],
        b"\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0",
        &sides[..],
        b"\0\x02\x02D\x01\0;",
    ]
    .concat()
}

fn tiff(side: u16) -> Vec<u8> {
    let tags = [(256, side), (257, side), (258, 8), (262, 1), (273, 8), (278, side), (279, 1)];
    let entries = tags
        .into_iter()
        .flat_map(|(tag, value)| [tag, 3, 1, 0, value, 0])
        .flat_map(u16::to_le_bytes);
    b"II*\0\x08\0\0\0\x07\0".iter().copied().chain(entries).chain([0; 4]).collect()
}

fn bmp_of_runs(side: u16) -> Vec<u8> {
    let mut file = [bmp(side), vec![1; 3000]].concat();
    // It has 8 bits a pixel, and the first kind of compression.
    file[28..34].copy_from_slice(&[8, 0, 1, 0, 0, 0]);
    file
}

fn pnm<const KIND: u8>(side: u16) -> Vec<u8> {
    format!("P{KIND} {side} {side} 255 abc").into_bytes()
}

fn lossy_webp(side: u16) -> Vec<u8> {
    let mut file = include_bytes!("reference/images/lossy.webp").to_vec();
    file[26..30].copy_from_slice(&side.to_le_bytes().repeat(2));
    file
}

#[test]
fn huge_claims_are_refused_before_any_large_allocation() {
    let formats = [png, jpeg, bmp, bmp_of_runs, gif, tiff, pnm::<2>, pnm::<4>, pnm::<6>];
    let past_the_limit = formats.map(|make| (make(60_000), "limit"));
    let past_belief =
        formats.into_iter().chain([lossy_webp as _]).map(|make| (make(16_000), "cannot hold"));
    for (file, phrase) in past_the_limit.into_iter().chain(past_belief) {
        let start = file[..4].to_vec();
        for color in [ColorMode::Rgb, ColorMode::ClassIds] {
            let error = DecodeOptions::new().color(color).decode(file.clone()).unwrap_err();
            assert!(
                error.kind() == ErrorKind::BadFile && error.to_string().contains(phrase),
                "{start:?}: {error}"
            );
        }
        assert!(LARGEST.load(Relaxed) < 1 << 20, "{start:?} allocated {LARGEST:?} bytes");
    }
}
