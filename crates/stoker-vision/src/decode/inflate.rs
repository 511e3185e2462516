//! Inflating with libdeflate, which is a third faster than any decoder in Rust on pixels.

use std::cell::RefCell;

use libdeflater::Decompressor;

/// `None` unless `stream` is sound zlib, and fills `output` exactly.
pub(super) fn inflate(stream: &[u8], output: &mut [u8]) -> Option<()> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor> = RefCell::new(Decompressor::new()));
    let len = DECOMPRESSOR.with_borrow_mut(|own| own.zlib_decompress(stream, output)).ok()?;
    (len == output.len()).then_some(())
}
