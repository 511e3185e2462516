//! What lies across a network: web servers, buckets and the Hub.

mod bucket;
mod fetched;
mod hub;
mod hub_token;
mod link;
mod web;

use std::path::Path;
use std::sync::Arc;

use stoker_core::Result;
use stoker_core::failure::argument;

use self::bucket::{Bucket, Cloud};
use self::fetched::ReadAhead;
use self::hub::Hub;
use self::web::Web;
use crate::cache::Cache;
use crate::config::Config;
use crate::net::Client;
use crate::secrets::Secrets;
use crate::threads::Memo;
use crate::volume::{Volume, name_within};

/// What the volumes of one tree have in common.
#[derive(Clone)]
struct Shared {
    config: Arc<Config>,
    secrets: Arc<Secrets>,
    client: Arc<Client>,
    ahead: Arc<ReadAhead>,
}

pub(crate) struct Remote {
    shared: Shared,
    /// By the URL of its root.
    volumes: Memo<String, Arc<dyn Volume>>,
}

impl Remote {
    pub fn new(config: &Config, cache: &Arc<Cache>, secrets: &Arc<Secrets>) -> Self {
        let shared = Shared {
            config: config.clone().into(),
            secrets: secrets.clone(),
            client: Client::new(config).into(),
            ahead: ReadAhead::new(cache).into(),
        };
        Self { shared, volumes: Memo::default() }
    }

    /// How many requests have been given up on.
    pub fn outages(&self) -> usize {
        self.shared.client.outages()
    }

    /// The volume that `url` lies in, and its name there.
    pub fn volume(&self, url: &str) -> Result<(Arc<dyn Volume>, String)> {
        let url = if cfg!(windows) { url.replace('\\', "/") } else { url.into() };
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (scheme, (host, name)) =
            (scheme.to_lowercase(), rest.split_once('/').unwrap_or((rest, "")));
        let (root, shared) = (format!("{scheme}://{host}"), &self.shared);
        let bucket = |cloud| {
            self.volumes.get(root.clone(), || Ok(Arc::new(Bucket::new(cloud, &root, shared)?)))
        };
        let (volume, name) = match (scheme.as_str(), host) {
            ("http" | "https", _) => {
                return Ok((
                    self.volumes.get(root.clone(), || Ok(Arc::new(Web::new(&root, shared))))?,
                    name.into(),
                ));
            }
            _ if shared.secrets.has_any_for(&root) => {
                return Err(argument(
                    "only an HTTP URL may hold a password or a query; set credentials as environment variables",
                ));
            }
            ("s3" | "s3a", _) => (bucket(Cloud::Amazon)?, name),
            ("gs", _) => (bucket(Cloud::Google)?, name),
            ("az" | "azure" | "abfs" | "abfss" | "adl", _) => (bucket(Cloud::Azure)?, name),
            ("hf", _) => {
                let (section, repository, name) = hub::split_url(host, name)?;
                let open = || Ok(Arc::new(Hub::open(section, repository, shared)?) as _);
                (self.volumes.get(format!("{root}/{repository}"), open)?, name)
            }
            _ => {
                return Err(argument(
                    "its URL has an unknown scheme; use http, https, hf, s3, gs or az",
                ));
            }
        };
        let name = name_within(Path::new(name));
        Ok((volume, name.ok_or_else(|| argument("it leads out of its store; remove a `..`"))?))
    }
}
