//! Tests of the public interface.

mod arguments;
mod conversion;
mod decoding;
mod draws;
mod folding;
mod parity;
mod support;
