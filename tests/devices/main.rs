//! The tests that each backend must pass. They are a program of their own, so that the GPU bundle can carry them alone.

mod backends;
mod on_device;
