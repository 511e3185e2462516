//! The environment variables of `huggingface_hub`, read as it reads them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::Url;
use stoker_core::Result;
use stoker_core::failure::argument;

use crate::remote::client::Client;
use crate::remote::link::Link;
use crate::{Storage, expand_home};

pub(super) struct Settings {
    pub endpoint: Url,
    token: Option<Arc<str>>,
    pub is_offline: bool,
    /// Where Python keeps what it has downloaded.
    pub python_cache: PathBuf,
}

impl Settings {
    pub fn of(storage: &Storage) -> Result<Self> {
        let text = |names: &[&str]| names.iter().find_map(|name| storage.variable_called(name));
        let path = |names: &[&str]| text(names).map(|path| expand_home(Path::new(&path)));
        let caches =
            path(&["XDG_CACHE_HOME"]).unwrap_or_else(|| expand_home(Path::new("~/.cache")));
        let home = path(&["HF_HOME"]).unwrap_or(caches.join("huggingface"));
        let saved_token =
            || std::fs::read_to_string(path(&["HF_TOKEN_PATH"]).unwrap_or(home.join("token"))).ok();
        let token =
            text(&["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]).or_else(saved_token).unwrap_or_default();
        let token = token.trim_start_matches('\u{feff}').trim();
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(argument(
                "the Hub's token has characters that no token has; set HF_TOKEN again",
            ));
        }
        let endpoint = text(&["HF_ENDPOINT"]).unwrap_or("https://huggingface.co".into());
        let endpoint = Url::parse(&endpoint).ok().filter(Url::has_host);
        let is_on =
            |value: String| ["1", "ON", "YES", "TRUE"].contains(&value.to_uppercase().as_str());
        Ok(Self {
            endpoint: endpoint.ok_or_else(|| {
                argument("HF_ENDPOINT is no address; set it to one such as https://host")
            })?,
            token: (!token.is_empty()).then(|| token.into()),
            is_offline: text(&["HF_HUB_OFFLINE"]).is_some_and(is_on),
            python_cache: path(&["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
                .unwrap_or(home.join("hub")),
        })
    }

    /// The token goes only to the Hub itself.
    pub fn link(&self, client: &Arc<Client>, url: Url) -> Link {
        let token = self.token.clone().filter(|_| url.origin() == self.endpoint.origin());
        Link::new(client, url)
            .with_token(token, "if it is gated, accept its terms, and set HF_TOKEN")
    }

    /// Each of `segments` is escaped.
    pub fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.endpoint.clone();
        url.path_segments_mut().expect("it has a host").pop_if_empty().extend(segments);
        url
    }
}
