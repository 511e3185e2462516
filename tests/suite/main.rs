//! Tests of burn-stoker through its public interface.

mod arrays;
mod backends;
mod batching;
mod burn_interop;
#[cfg(feature = "burn-items")]
mod burn_items;
mod caching;
mod changing_files;
mod cifar;
mod coco;
mod damage;
mod distributed;
mod downloads;
mod failures;
mod folders;
mod idx;
mod layouts;
mod left_behind;
mod lists;
mod loader;
mod mixing;
mod published_lists;
mod reading;
mod real_images;
mod released;
mod resume;
mod samplers;
mod sharing;
mod spatial;
mod splits;
mod statistics;
mod transformed;
mod views;
