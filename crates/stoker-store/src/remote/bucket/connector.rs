//! Our client in the place of `object_store`'s, which ignores `Retry-After`, and retries with a
//! signature that may have expired. It makes one attempt, and passes a failure up as an error.

use std::fmt;
use std::sync::Arc;

use http::StatusCode;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use stoker_core::Error;
use stoker_core::failure::argument;

use super::cloud::{Cloud, is_on};
use crate::net::{Client, Failure, Reply, Setback, Transport};
use crate::threads::Lazy;

/// Marks a request to the store itself. `object_store` makes the others, to get credentials.
#[derive(Clone)]
pub(super) struct ToStore {
    /// The bytes of an object that it asks for.
    pub range: Option<std::ops::Range<u64>>,
}

/// Why a request has no response for `object_store`, which would hide the status of some refusals,
/// and repeat their bodies, which may hold the signature.
#[derive(Debug, thiserror::Error)]
#[error("{}", setback.failure)]
pub(super) struct Unanswered {
    pub setback: Setback,
    /// The store's status, if it refused.
    pub refusal: Option<StatusCode>,
    /// What came of the range that was asked for.
    pub received: Vec<u8>,
}

impl From<Error> for Unanswered {
    fn from(error: Error) -> Self {
        Self { setback: error.into(), refusal: None, received: Vec::new() }
    }
}

#[derive(Clone)]
pub(super) struct Connector {
    pub cloud: Cloud,
    pub client: Arc<Client>,
    /// Further authorities to trust, as PEM.
    pub authorities: Vec<u8>,
    /// Unlike in `object_store`, an endpoint with `http://` is taken at its word until a variable forbids it.
    pub forbids_http: bool,
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let value = |key| options.get_config_value(&key).filter(|value| !value.is_empty());
        let of_proxy = value(ClientConfigKey::ProxyCaCertificate).unwrap_or_default();
        let transport = Transport {
            proxy: value(ClientConfigKey::ProxyUrl),
            proxy_excludes: value(ClientConfigKey::ProxyExcludes),
            authorities: [&self.authorities[..], of_proxy.as_bytes()].join(&b'\n'),
            ..self.client.transport.clone()
        };
        Ok(HttpClient::new(Service {
            cloud: self.cloud,
            client: self.client.clone(),
            transport,
            http: Lazy::new(),
            // A cloud's metadata service has only plain HTTP, and its options say so.
            allows_http: !self.forbids_http
                || value(ClientConfigKey::AllowHttp).is_some_and(|value| is_on(&value)),
        }))
    }
}

struct Service {
    cloud: Cloud,
    client: Arc<Client>,
    transport: Transport,
    http: Lazy<reqwest::Client>,
    allows_http: bool,
}

impl Service {
    fn send(&self, request: HttpRequest) -> Result<HttpResponse, Unanswered> {
        let (parts, body) = request.into_parts();
        if !self.allows_http && parts.uri.scheme_str() != Some("https") {
            let prefix = self.cloud.prefix();
            return Err(Unanswered::from(argument(format!(
                "its endpoint is plain HTTP, which {prefix}ALLOW_HTTP forbids; give an https endpoint, or set that to true"
            ))));
        }
        let http = self.http.get(|| self.transport.build())?;
        let mut request = http.request(parts.method, parts.uri.to_string()).headers(parts.headers);
        if let Some(bytes) = body.as_bytes().filter(|bytes| !bytes.is_empty()) {
            request = request.body(bytes.clone());
        }
        let purpose = parts.extensions.get::<ToStore>();
        let (mut received, mut refusal) = (Vec::new(), None);
        let outcome = self.client.send(request, |mut reply| {
            let (status, headers) = (reply.status(), reply.headers().clone());
            if !status.is_success() {
                let details = details_of(reply)?;
                let who = if purpose.is_some() { "the store" } else { "the source of credentials" };
                let error = self.cloud.refusal(format!("{who} answers {status}{details}"));
                refusal = purpose.map(|_| status);
                return Err(error.into());
            }
            let body = match purpose.and_then(|purpose| purpose.range.as_ref()) {
                Some(range) if reply.first_byte() == Some(range.start) => {
                    let len = range.end - range.start;
                    received.reserve_exact(len as usize);
                    reply.copy_all(&mut (0..len), &mut received)?;
                    std::mem::take(&mut received)
                }
                _ => reply.body()?,
            };
            let mut response = HttpResponse::new(body.into());
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            Ok(response)
        });
        outcome.map_err(|mut setback| {
            if let (None, Failure::Transient { fix, .. }) = (purpose, &mut setback.failure) {
                *fix = self.cloud.advice_on_credentials();
            }
            Unanswered { setback, refusal, received }
        })
    }
}

/// The parts of a refusal that may be shown.
fn details_of(reply: Reply) -> Result<String, Failure> {
    let region = reply
        .header("x-amz-bucket-region")
        .map(|region| format!(", and the bucket's AWS_REGION is {region}"));
    let body = reply.body()?;
    let code = String::from_utf8_lossy(&body)
        .split_once("<Code>")
        .and_then(|(_, rest)| rest.split_once('<'))
        .map(|(code, _)| format!(" ({code})"));
    Ok(code.into_iter().chain(region).collect())
}

#[async_trait::async_trait]
impl HttpService for Service {
    /// It may block, since the future runs on the thread that waits for it.
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        self.send(request).map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))
    }
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connector").finish_non_exhaustive()
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").finish_non_exhaustive()
    }
}
