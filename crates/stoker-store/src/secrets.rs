//! Passwords and signatures, kept apart from the URLs that messages show.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::threads::lock;

/// A URL in the parts that may be shown, and those that may not.
#[derive(Clone, PartialEq)]
struct UrlParts {
    /// With its `://`.
    scheme: String,
    /// With its `@`, or empty.
    login: String,
    host: String,
    path: String,
    /// With its `?`, or empty.
    query: String,
}

impl UrlParts {
    fn parse(url: &str) -> Self {
        let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
        let is_web = scheme.to_lowercase().starts_with("http");
        // Elsewhere a `?` is a wildcard, and Azure has `container@account`.
        let query_start = rest.find('?').filter(|&at| is_web || rest[at..].contains('='));
        let (rest, query) = rest.split_at(query_start.unwrap_or(rest.len()));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let login_end = authority.rfind('@').filter(|&at| is_web || authority[..at].contains(':'));
        let (login, host) = authority.split_at(login_end.map_or(0, |at| at + 1));
        let [login, host, path, query] = [login, host, path, query].map(str::to_owned);
        Self { scheme: scheme.to_lowercase(), login, host, path, query }
    }

    fn root(&self) -> String {
        format!("{}{}", self.scheme, self.host)
    }
}

/// By what is shown of each, and the latest of each server by that server's root.
#[derive(Default)]
pub(crate) struct Secrets(Mutex<HashMap<String, UrlParts>>);

impl Secrets {
    /// Keeps any secrets of `url`, and gives the rest. URLs that differ only in their
    /// secrets get a number before their file's name.
    pub fn hide(&self, url: &str) -> String {
        let url = UrlParts::parse(url);
        let (root, mut known) = (url.root(), lock(&self.0));
        let mut shown = format!("{root}{}", url.path);
        if !(url.login.is_empty() && url.query.is_empty()) {
            if known.get(&shown).is_some_and(|other| *other != url && shown != root) {
                let (folder, name) = url.path.rsplit_once('/').unwrap_or_default();
                shown = format!("{root}{folder}/{}~{name}", known.len());
            }
            known.extend([(root, url.clone()), (shown.clone(), url)]);
        }
        shown
    }

    /// The URL to ask. A file that was not given with secrets gets its server's, since one
    /// signature may serve a whole folder.
    #[cfg(feature = "remote")]
    pub fn restore(&self, shown: &str) -> String {
        let (known, root) = (lock(&self.0), UrlParts::parse(shown).root());
        let own_path = shown[root.len()..].replace('?', "%3F").replace('#', "%23");
        match (known.get(shown), known.get(&root)) {
            (Some(UrlParts { scheme, login, host, path, query }), _) => {
                [scheme, login, host, path, query].map(|part| &**part).concat()
            }
            (None, Some(UrlParts { scheme, login, host, query, .. })) => {
                format!("{scheme}{login}{host}{own_path}{query}")
            }
            (None, None) => root + &own_path,
        }
    }

    #[cfg(feature = "remote")]
    pub fn has_any_for(&self, root: &str) -> bool {
        lock(&self.0).contains_key(root)
    }
}
