//! Cargo heeds build dependencies only beside a build script.

fn main() {}
