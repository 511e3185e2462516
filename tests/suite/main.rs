//! Tests of burn-stoker through its public interface.

mod batching;
mod burn_interop;
mod cifar;
mod downloads;
mod failures;
mod idx;
mod loader;
mod samplers;
mod splits;
mod statistics;
mod transformed;
