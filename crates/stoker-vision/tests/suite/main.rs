//! Tests of the public interface.

mod arguments;
mod catalogue_draws;
mod catalogue_parity;
mod conversion;
mod decoding;
mod dense;
mod draws;
mod folding;
mod harness;
mod instance_parity;
mod instances;
mod jpeg_regions;
mod kinds;
mod parity;
mod pipeline_files;
mod support;
mod targets;
mod timm;
