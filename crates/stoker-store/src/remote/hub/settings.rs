//! The environment variables of `huggingface_hub`, read as it reads them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::Url;
use stoker_core::Result;
use stoker_core::failure::argument;

use crate::config::Config;
use crate::expand_home;
use crate::net::Client;
use crate::remote::hub_token::{Source, Token};
use crate::remote::link::Link;

pub(super) struct Settings {
    pub endpoint: Url,
    pub token: Arc<Token>,
    pub is_offline: bool,
    /// Where Python keeps what it has downloaded.
    pub python_cache: PathBuf,
}

impl Settings {
    pub fn of(config: &Config) -> Result<Self> {
        let text = |names: &[&str]| names.iter().find_map(|name| config.variable_called(name));
        let path = |names: &[&str]| text(names).map(|path| expand_home(Path::new(&path)));
        let caches =
            path(&["XDG_CACHE_HOME"]).unwrap_or_else(|| expand_home(Path::new("~/.cache")));
        let home = path(&["HF_HOME"]).unwrap_or(caches.join("huggingface"));
        let endpoint = text(&["HF_ENDPOINT"]).unwrap_or("https://huggingface.co".into());
        let endpoint = Url::parse(&endpoint)
            .ok()
            .filter(Url::has_host)
            .ok_or_else(|| argument("HF_ENDPOINT is no URL; set it to one such as https://host"))?;
        let is_on = |name| {
            text(&[name])
                .is_some_and(|value| ["1", "ON", "YES", "TRUE"].contains(&&*value.to_uppercase()))
        };
        let variable = |name| Some(Source::Variable(name, text(&[name])?));
        let source = is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")
            .then_some(Source::Disabled)
            .or_else(|| variable("HF_TOKEN"))
            .or_else(|| variable("HUGGING_FACE_HUB_TOKEN"))
            .unwrap_or_else(|| {
                Source::File(path(&["HF_TOKEN_PATH"]).unwrap_or(home.join("token")))
            });
        Ok(Self {
            token: Token::new(source, &endpoint)?.into(),
            endpoint,
            is_offline: is_on("HF_HUB_OFFLINE"),
            python_cache: path(&["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
                .unwrap_or(home.join("hub")),
        })
    }

    pub fn link(&self, client: &Arc<Client>, url: Url) -> Link {
        Link::new(client, url).with_token(&self.token)
    }

    /// Each of `segments` is escaped.
    pub fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.endpoint.clone();
        url.path_segments_mut().expect("it has a host").pop_if_empty().extend(segments);
        url
    }
}
