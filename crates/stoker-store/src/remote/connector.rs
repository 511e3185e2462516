//! Our client in the place of `object_store`'s, which ignores `Retry-After`.

use std::fmt;
use std::sync::Arc;

use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use stoker_core::{Error, ErrorKind, Result};

use super::client::{Client, Failure, Reply};

#[derive(Clone)]
pub(super) struct Connector(pub Arc<Client>);

impl Connector {
    fn send(&self, request: HttpRequest) -> Result<HttpResponse> {
        let (parts, body) = request.into_parts();
        let request =
            self.0.http()?.request(parts.method, parts.uri.to_string()).headers(parts.headers);
        let request = body
            .as_bytes()
            .filter(|bytes| !bytes.is_empty())
            .into_iter()
            .fold(request, |request, bytes| request.body(bytes.clone()));
        self.0.send(&request.build().map_err(|error| Error::other(error.without_url()))?, translate)
    }
}

fn translate(reply: Reply) -> Result<HttpResponse, Failure> {
    let (status, headers) = (reply.status(), reply.headers().clone());
    let region = reply
        .header("x-amz-bucket-region")
        .map(|region| format!(", and the bucket's AWS_REGION is {region}"));
    let body = reply.body()?;
    // The rest of a store's complaint may repeat the signature.
    let text = String::from_utf8_lossy(if status.is_success() { &[] } else { &body });
    let code = text
        .split_once("<Code>")
        .and_then(|(_, rest)| rest.split_once('<'))
        .map_or("", |(code, _)| code);
    let is_told_apart = matches!(status.as_u16(), 200..300 | 404 | 412)
        || (matches!(status.as_u16(), 401 | 403)
            && !code.contains("Signature")
            && !code.contains("Key"));
    if !is_told_apart {
        let cause = format!(
            "the store answers {}{}",
            format!("{status} {code}").trim_end(),
            region.unwrap_or_default()
        );
        return Err(Error::new(ErrorKind::Io, cause).into());
    }
    let mut response =
        HttpResponse::new(if status.is_success() { body } else { Vec::new() }.into());
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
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
        self.send(request).map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))
    }
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connector").finish_non_exhaustive()
    }
}
