//! Plain HTTP through an HTTP proxy.
//!
//! `ureq` tunnels every request with CONNECT, which many proxies allow only for HTTPS. A plain
//! request is sent to the proxy itself, with the whole address on its first line (RFC 9112, 3.2.2).

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ureq::config::Config;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Error, Proxy, ProxyProtocol};

#[derive(Debug)]
pub(super) struct ProxyConnector {
    usual: DefaultConnector,
    /// The agent's settings without the proxy, by which to reach the proxy.
    direct: Config,
}

impl ProxyConnector {
    pub fn new(direct: Config) -> Self {
        Self { usual: DefaultConnector::new(), direct }
    }
}

impl Connector for ProxyConnector {
    type Out = Box<dyn Transport>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        _: Option<()>,
    ) -> Result<Option<Self::Out>, Error> {
        let is_forwarded = |proxy: &&Proxy| {
            matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)
                && !details.needs_tls()
                && !proxy.is_no_proxy(details.uri)
        };
        let Some(proxy) = details.config.proxy().filter(is_forwarded) else {
            return self.usual.connect(details, None);
        };
        let to_proxy = ConnectionDetails {
            uri: proxy.uri(),
            addrs: details.resolver.resolve(proxy.uri(), &self.direct, details.timeout)?,
            config: &self.direct,
            current_time: details.current_time.clone(),
            run_connector: details.run_connector.clone(),
            register_shutdown: details.register_shutdown.clone(),
            ..*details
        };
        let port = details.uri.port().map_or(String::new(), |port| format!(":{port}"));
        let origin = format!("http://{}{port}", details.uri.host().unwrap_or_default());
        let credentials = proxy.username().map_or(String::new(), |user| {
            let pair = format!("{user}:{}", proxy.password().unwrap_or_default());
            format!("Proxy-Authorization: Basic {}\r\n", BASE64.encode(pair))
        });
        let forward =
            |to_proxy| Forwarded { to_proxy, additions: Some([origin, credentials]) }.boxed();
        Ok(self.usual.connect(&to_proxy, None)?.map(forward))
    }
}

/// A connection for one request.
struct Forwarded {
    to_proxy: Box<dyn Transport>,
    /// What goes before the request's path, and after its first line, until that is sent.
    additions: Option<[String; 2]>,
}

impl Transport for Forwarded {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.to_proxy.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if let Some([origin, credentials]) = self.additions.take() {
            let output = self.to_proxy.buffers().output();
            let head = String::from_utf8_lossy(&output[..amount])
                .replacen(' ', &format!(" {origin}"), 1)
                .replacen("\r\n", &format!("\r\n{credentials}"), 1);
            amount = head.len();
            let too_long = || Error::BadUri("it is too long for the proxy".into());
            output.get_mut(..amount).ok_or_else(too_long)?.copy_from_slice(head.as_bytes());
        }
        self.to_proxy.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.to_proxy.await_input(timeout)
    }

    /// So that a redirect gets a connection, and an address, of its own.
    fn is_open(&mut self) -> bool {
        false
    }
}

// The credentials stay out of logs.
impl std::fmt::Debug for Forwarded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Forwarded").finish_non_exhaustive()
    }
}
