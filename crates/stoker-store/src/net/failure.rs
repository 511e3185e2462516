//! How one attempt at a request fails, and whether another may succeed.

use stoker_core::Error;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Failure {
    /// Another attempt may succeed. `fix` is what to do if none does.
    #[error("{cause}")]
    Transient { cause: String, fix: &'static str },
    /// The server has said how long to wait before the next attempt.
    #[error("{cause}")]
    Throttled { cause: String, fix: &'static str },
    /// The reply brought a part of what was wanted, so the rest is asked for at once.
    #[error("its reply is cut short")]
    Partial,
    /// A file that was there is not found, which is believed only once it has lasted a few seconds.
    #[error(transparent)]
    Vanished(Error),
    #[error(transparent)]
    Permanent(#[from] Error),
}

pub(super) const CHECK_THE_SERVER: &str = "check the URL, the server and the network";

impl Failure {
    pub fn transient(cause: impl Into<String>) -> Self {
        Self::Transient { cause: cause.into(), fix: CHECK_THE_SERVER }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::transient("it stayed silent past the timeout");
        }
        // A URL may hold a signature.
        let mut cause = innermost_cause(&error.without_url());
        if cause.contains("UnknownIssuer") {
            cause += ", so add its authority to the system's, or name that in SSL_CERT_FILE";
        }
        Self::transient(cause)
    }
}

pub(crate) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

pub(crate) fn innermost_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}
