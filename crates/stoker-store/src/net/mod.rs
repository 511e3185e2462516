//! The one HTTP client, which serves downloads, web servers, the Hub and buckets.

#[cfg(feature = "remote")]
mod client;
mod failure;
mod reply;
mod runtime;
mod transport;

pub(crate) use self::failure::Failure;
pub(crate) use self::reply::Reply;
pub(crate) use self::transport::Transport;
#[cfg(feature = "remote")]
pub(crate) use self::{
    client::{Client, Setback},
    failure::{causes, innermost_cause},
    runtime::wait,
};

pub(crate) const MAX_REDIRECTS: usize = 10;
