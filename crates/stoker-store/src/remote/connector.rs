//! Our client in the place of `object_store`'s, which ignores `Retry-After`.

use std::fmt;
use std::sync::Arc;

use http::StatusCode;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use stoker_core::{Error, Result};

use super::client::{Client, Failure, Reply, causes};

#[derive(Clone)]
pub(super) struct Connector(pub Arc<Client>);

/// A store's answer that is no success. `object_store` hides the status of some, and repeats their
/// bodies, which may hold the signature.
#[derive(Debug, thiserror::Error)]
#[error("the store answers {status}{details}")]
pub(super) struct Refusal {
    pub status: StatusCode,
    details: String,
}

impl Refusal {
    pub fn within(error: &object_store::Error) -> Option<&Self> {
        causes(error).find_map(|cause| cause.downcast_ref())
    }
}

impl Connector {
    fn send(&self, request: HttpRequest) -> Result<Result<HttpResponse, Refusal>> {
        let (parts, body) = request.into_parts();
        let mut request =
            self.0.http()?.request(parts.method, parts.uri.to_string()).headers(parts.headers);
        if let Some(bytes) = body.as_bytes().filter(|bytes| !bytes.is_empty()) {
            request = request.body(bytes.clone());
        }
        self.0.send(&request.build().map_err(|error| Error::other(error.without_url()))?, translate)
    }
}

fn translate(reply: Reply) -> Result<Result<HttpResponse, Refusal>, Failure> {
    let (status, headers) = (reply.status(), reply.headers().clone());
    let region = reply
        .header("x-amz-bucket-region")
        .map(|region| format!(", and the bucket's AWS_REGION is {region}"));
    let body = reply.body()?;
    if !status.is_success() {
        let text = String::from_utf8_lossy(&body);
        let code = text
            .split_once("<Code>")
            .and_then(|(_, rest)| rest.split_once('<'))
            .map(|(code, _)| format!(" ({code})"));
        return Ok(Err(Refusal { status, details: code.into_iter().chain(region).collect() }));
    }
    let mut response = HttpResponse::new(body.into());
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(Ok(response))
}

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait::async_trait]
impl HttpService for Connector {
    /// It may block, since the future runs on the thread that waits for it.
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let answer =
            self.send(request).map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        answer.map_err(|refusal| HttpError::new(HttpErrorKind::Unknown, refusal))
    }
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connector").finish_non_exhaustive()
    }
}
