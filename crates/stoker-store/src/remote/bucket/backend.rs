//! Setting up `object_store`'s client for a bucket, from a cloud's variables.

use std::path::Path;
use std::sync::Arc;

use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::list::PaginatedListStore;
use object_store::{ObjectStore, RetryConfig};
use stoker_core::{Error, ErrorKind, Result};

use super::cloud::{Cloud, is_on};
use super::connector::Connector;
use super::credentials::ProfileCredentials;
use super::profile::Profile;
use crate::expand_home;
use crate::net::innermost_cause;
use crate::remote::Shared;

pub(super) trait Backend: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> Backend for T {}

impl Cloud {
    /// `url` is such as `s3://bucket`. Also gives the variables that name its server.
    pub(super) fn connect(
        self,
        url: &str,
        shared: &Shared,
    ) -> Result<(Box<dyn Backend>, Vec<String>)> {
        let mut variables = shared.config.variables_from(self.prefix());
        let mut amazon = AmazonS3Builder::new();
        if self == Self::Amazon {
            variables.retain(|_, value| !value.is_empty());
            if let Some(profile) = Profile::apply(&mut variables)? {
                amazon = amazon.with_credentials(Arc::new(ProfileCredentials::new(profile)));
            }
        }
        let bundle = variables.get("AWS_CA_BUNDLE").map(|path| expand_home(Path::new(path)));
        let authorities = bundle.map(std::fs::read).transpose().map_err(|error| {
            let message = format!("AWS_CA_BUNDLE cannot be read ({error}); correct or unset it");
            Error::new(ErrorKind::Io, message)
        })?;
        let allows_http = variables.get(&format!("{}ALLOW_HTTP", self.prefix()));
        let connector = Connector {
            forbids_http: allows_http.is_some_and(|value| !value.is_empty() && !is_on(value)),
            cloud: self,
            client: shared.client.clone(),
            authorities: authorities.unwrap_or_default(),
        };
        macro_rules! build {
            ($builder:expr) => {
                variables
                    .iter()
                    .filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)))
                    .fold($builder, |builder, (key, value)| builder.with_config(key, value))
                    .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() })
                    .with_url(url)
                    .with_http_connector(connector)
                    .build()
                    .map(|store| Box::new(store) as Box<dyn Backend>)
            };
        }
        let backend = match self {
            Self::Amazon => build!(amazon),
            Self::Google => build!(GoogleCloudStorageBuilder::from_env()),
            Self::Azure => build!(MicrosoftAzureBuilder::from_env()),
        };
        variables.retain(|name, _| {
            ["ENDPOINT", "BASE_URL", "ACCOUNT_NAME"].iter().any(|part| name.contains(part))
        });
        let backend = backend.map_err(|error| self.refusal(innermost_cause(&error)))?;
        Ok((backend, variables.into_values().collect()))
    }
}
