//! Tests of the public interface.

mod arguments;
mod catalogue_draws;
mod catalogue_parity;
mod conversion;
mod decoding;
mod dense;
mod draws;
mod encoding;
mod folding;
mod geometry;
mod harness;
mod instance_parity;
mod instances;
mod jpeg_regions;
mod kinds;
mod objects;
mod parity;
mod pictures;
mod pipeline_files;
mod plans;
mod support;
mod targets;
mod timm;

// The sources that `geometry` includes find the public interface here.
use stoker_vision::*;
