//! Tests of the public interface.

mod arguments;
mod catalogue_draws;
mod catalogue_parity;
mod conversion;
mod decoding;
mod draws;
mod folding;
mod harness;
mod kinds;
mod parity;
mod pipeline_files;
mod support;
mod targets;
