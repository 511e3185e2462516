//! How connections are made: timeouts, the proxy and the certificates that are trusted.

use std::sync::Arc;
use std::time::Duration;

use reqwest::{NoProxy, Proxy};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use stoker_core::failure::argument;
use stoker_core::{Error, Result};

#[derive(Clone)]
pub(crate) struct Transport {
    /// How long a server may stay silent.
    pub timeout: Duration,
    pub connect_timeout: Duration,
    /// With `None`, `HTTPS_PROXY` and its like name one for each scheme.
    pub proxy: Option<String>,
    /// The hosts that bypass `proxy`. With `None`, `NO_PROXY` names them.
    pub proxy_excludes: Option<String>,
    /// Further authorities to trust, as PEM.
    pub authorities: Vec<u8>,
}

impl Transport {
    pub fn new(timeout: Duration) -> Self {
        let authorities = Vec::new();
        Self { timeout, connect_timeout: timeout, proxy: None, proxy_excludes: None, authorities }
    }

    /// The client follows no redirect, so that its caller decides where a token may go.
    pub fn build(&self) -> Result<reqwest::Client> {
        // Another crate's features can turn decompression on, which would shift every range.
        let plain = reqwest::Client::builder().no_gzip().no_brotli().no_zstd().no_deflate();
        let mut builder = plain
            .tls_backend_preconfigured(self.tls()?)
            .user_agent(concat!("burn-stoker/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(self.connect_timeout)
            .read_timeout(self.timeout);
        if let Some(url) = &self.proxy {
            // The URL is not shown, since it may hold a password.
            let proxy = Proxy::all(url).map_err(|_| {
                argument(
                    "the proxy's variable holds no URL; set it to one such as http://host:3128",
                )
            })?;
            let excludes = self.proxy_excludes.as_deref();
            builder = builder.proxy(
                proxy.no_proxy(excludes.map_or_else(NoProxy::from_env, NoProxy::from_string)),
            );
        }
        builder.build().map_err(Error::other)
    }

    /// It trusts the system's authorities, for private servers, and Mozilla's, for containers that have none.
    fn tls(&self) -> Result<rustls::ClientConfig> {
        let mut roots =
            rustls::RootCertStore::from_iter(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots
            .add_parsable_certificates(CertificateDer::pem_slice_iter(&self.authorities).flatten());
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum secrecy, but needs only a C compiler"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let versions = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions();
        Ok(versions.map_err(Error::other)?.with_root_certificates(roots).with_no_client_auth())
    }
}
