//! Asking the Hub for a revision's commit, and for a commit's files.

use std::sync::Arc;

use reqwest::Url;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stoker_core::{Error, ErrorKind, Result};

use super::Section;
use super::settings::Settings;
use crate::net::{Client, Reply};
use crate::remote::hub_token::Token;

/// At a thousand files a page.
const MAX_PAGES: usize = 100_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(rename = "type")]
    pub kind: String,
    pub path: String,
    #[serde(default)]
    pub size: u64,
    /// Git's hash of the file, or of the pointer to a large one.
    pub oid: String,
}

pub(super) struct Api<'a> {
    pub client: &'a Arc<Client>,
    pub settings: &'a Settings,
    pub section: Section,
    /// `OWNER/NAME`.
    pub repository: &'a str,
}

pub(super) fn is_commit(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A refusal has the kind `NotFound`, since the Hub does not tell a private repository from none.
fn explain(reply: &Reply, noun: &str, token: &Token) -> Option<Error> {
    if let Some(cause) = token.explain(reply.status()) {
        return Some(Error::new(ErrorKind::NotFound, cause));
    }
    let cause = match (reply.status().as_u16(), reply.header("x-error-code")) {
        (_, Some("RevisionNotFound")) => {
            format!("the {noun} has no such revision; give a branch, a tag or a commit")
        }
        (401 | 403 | 404, _) => {
            format!(
                "the Hub has no such {noun}, or it is private or gated; check its name, or accept its terms and set HF_TOKEN"
            )
        }
        _ => return None,
    };
    Some(Error::new(ErrorKind::NotFound, cause))
}

fn not_the_hub(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("the reply is not the Hub's ({cause}); check HF_ENDPOINT, and any proxy"),
    )
}

fn next_page(reply: &Reply) -> Option<Url> {
    let link = reply.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
    reply.url().join(link.split_once('>')?.0).ok()
}

impl Api<'_> {
    fn url(&self, what: &str, revision: &str) -> Url {
        self.settings.url(
            ["api", self.section.name()]
                .into_iter()
                .chain(self.repository.split('/'))
                .chain([what, revision]),
        )
    }

    /// One page of the reply, and the next page's URL.
    fn get<T: DeserializeOwned>(&self, url: Url) -> Result<(T, Option<Url>)> {
        let link = self.settings.link(self.client, url);
        link.get(None, |reply| {
            if !reply.status().is_success() {
                return Err(explain(&reply, self.section.noun(), &self.settings.token)
                    .unwrap_or_else(|| link.refusal(&reply))
                    .into());
            }
            let next = next_page(&reply);
            Ok((serde_json::from_slice(&reply.body()?).map_err(not_the_hub)?, next))
        })
    }

    pub fn commit_of(&self, revision: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Info {
            sha: String,
        }
        let (Info { sha }, _) = self.get(self.url("revision", revision))?;
        if is_commit(&sha) { Ok(sha) } else { Err(not_the_hub("it names no commit")) }
    }

    pub fn files_of(&self, commit: &str) -> Result<Vec<Entry>> {
        let (mut url, mut files) = (self.url("tree", commit), Vec::new());
        url.set_query(Some("recursive=true&expand=false"));
        for _ in 0..MAX_PAGES {
            let (page, next) = self.get::<Vec<Entry>>(url)?;
            files.extend(page.into_iter().filter(|entry| entry.kind == "file"));
            let Some(next) = next else { return Ok(files) };
            url = next;
        }
        Err(not_the_hub("its listing never ends"))
    }
}
