//! A stand-in for the Hugging Face Hub on loopback, which `huggingface_hub` can list and download from.
//!
//! A repository is the folder `OWNER/NAME`, with a folder for each commit and a file in `refs` for each
//! branch. The owner `private` needs [`TOKEN`], and `old` has been renamed to that. Those of `maker`
//! are models.
//!
//! As on the Hub, a signed address that was resolved with a `Range` is good for that range alone, and a
//! token that is not valid is refused even for public data.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use burn_stoker::Storage;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::files::{files_below, write};
use crate::web::{Reply, Request, WebServer, unescaped};

pub const TOKEN: &str = "hf_SECRETtoken";
const PAGE: usize = 2;

pub struct Hub {
    root: PathBuf,
    pub api: WebServer,
    /// Another origin, which serves files by signed addresses.
    pub files: WebServer,
    state: Arc<State>,
}

struct State {
    /// Only addresses that were signed with this number are valid.
    signature: AtomicUsize,
    token: Mutex<String>,
    refusals: AtomicUsize,
}

impl State {
    fn query(&self, range: &str) -> String {
        format!("Signature=SECRET{}&Range={range}", self.signature.load(Relaxed))
    }

    fn serve(&self, request: &Request, root: &Path) -> Reply {
        let cause = match &request.query {
            query if *query == self.query("") || *query == self.query(range_of(request)) => {
                return request.file_in(root);
            }
            query if query.starts_with(&self.query("")) => "Auth failed: invalid range",
            _ => "expired",
        };
        self.refusals.fetch_add(1, Relaxed);
        Reply::new(403, cause)
    }

    fn refuses_token(&self, request: &Request) -> bool {
        let valid = format!("Bearer {}", self.token.lock().unwrap());
        request.headers.get("authorization").is_some_and(|given| *given != valid)
    }
}

fn range_of(request: &Request) -> &str {
    request.headers.get("range").map_or("", |range| range.trim_start_matches("bytes="))
}

fn hash(content: &[u8]) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Hub {
    pub fn start(root: &Path) -> Self {
        let state = Arc::new(State {
            signature: 0.into(),
            token: Mutex::new(TOKEN.into()),
            refusals: 0.into(),
        });
        let (folder, shared) = (root.to_owned(), state.clone());
        let files = WebServer::start(move |request| shared.serve(request, &folder));
        let (folder, shared, start) = (root.to_owned(), state.clone(), files.url(""));
        let api = WebServer::start(move |request| {
            if shared.refuses_token(request) {
                let cause = "Invalid credentials in Authorization header";
                return Reply::new(401, "{}").header("X-Error-Message", cause);
            }
            let query = shared.query(range_of(request));
            answer(request, &folder, &|path| format!("{start}{path}?{query}"))
        });
        Self { root: root.into(), api, files, state }
    }

    /// Makes a copy of `folder` the head of `branch`, and gives the commit.
    pub fn push(&self, repository: &str, branch: &str, folder: &Path) -> String {
        let (repository, commit) = (
            self.root.join(repository),
            hash(folder.as_os_str().as_encoded_bytes())[..40].to_owned(),
        );
        for name in files_below(folder) {
            write(repository.join(&commit).join(&name), std::fs::read(folder.join(name)).unwrap());
        }
        write(repository.join("refs").join(branch), &commit);
        commit
    }

    /// Points `storage` here, with `home` as Python's folder. None of the user's own settings apply.
    pub fn storage(&self, storage: Storage, home: &Path) -> Storage {
        let unset = "HF_TOKEN HUGGING_FACE_HUB_TOKEN HF_TOKEN_PATH HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_HUB_OFFLINE \
                     HF_HUB_DISABLE_IMPLICIT_TOKEN";
        let storage = unset.split(' ').fold(storage, |storage, name| storage.variable(name, ""));
        storage
            .variable("HF_ENDPOINT", self.api.url(""))
            .variable("HF_HOME", home.to_str().unwrap())
    }

    pub fn expire_signatures(&self) {
        self.state.signature.fetch_add(1, Relaxed);
    }

    /// Makes `token` the only valid one.
    pub fn renew_token(&self, token: &str) {
        *self.state.token.lock().unwrap() = token.into();
    }

    /// How often a signed address has been answered with 403.
    pub fn refusals(&self) -> usize {
        self.state.refusals.load(Relaxed)
    }
}

fn answer(request: &Request, root: &Path, signed: &dyn Fn(&str) -> String) -> Reply {
    let refusal = |status, code| Reply::new(status, "{}").header("X-Error-Code", code);
    let (path, is_model) =
        (request.path.trim_start_matches("/api"), !request.path.contains("/datasets/"));
    let is_bare = is_model && !request.path.starts_with("/api/");
    let parts: Vec<_> = path.split('/').skip(if is_bare { 1 } else { 2 }).collect();
    let file = parts.get(4..).unwrap_or_default().join("/");
    let [owner, name, ref rest @ ..] = parts[..] else {
        return Reply::new(404, "");
    };
    let repository = root.join(owner).join(name);
    if owner == "old" {
        return Reply::new(307, "").header(
            "Location",
            format!("{}?{}", request.path.replace("/old/", "/private/"), request.query),
        );
    }
    let has_token = request.headers.contains_key("authorization");
    if !repository.is_dir() || is_model != (owner == "maker") || (owner == "private" && !has_token)
    {
        return refusal(if has_token { 404 } else { 401 }, "RepoNotFound");
    }
    let revision = unescaped(rest.get(1).unwrap_or(&"main"));
    let commit =
        std::fs::read_to_string(repository.join("refs").join(&revision)).unwrap_or(revision);
    let folder = repository.join(&commit);
    if !folder.is_dir() {
        return refusal(404, "RevisionNotFound");
    }
    let names = files_below(&folder);
    match *rest {
        [] | ["revision", _] => {
            let siblings = Value::from_iter(names.iter().map(|name| json!({"rfilename": name})));
            Reply::new(
                200,
                json!({"id": format!("{owner}/{name}"), "sha": commit, "siblings": siblings})
                    .to_string(),
            )
        }
        ["tree", ..] => {
            let start = request
                .query
                .split_once("cursor=")
                .map_or(0, |(_, cursor)| cursor.parse().unwrap());
            let entry = |name: &String| {
                let content = std::fs::read(folder.join(name)).unwrap();
                json!({"type": "file", "path": name, "size": content.len(), "oid": hash(&content)[..40]})
            };
            let page = Reply::new(
                200,
                Value::from_iter(names[start..].iter().take(PAGE).map(entry)).to_string(),
            );
            let next = format!(
                "<http://{}{}?recursive=true&cursor={}>; rel=\"next\"",
                request.headers["host"],
                request.path,
                start + PAGE
            );
            if start + PAGE < names.len() { page.header("Link", next) } else { page }
        }
        ["resolve", _, _, ..] => match std::fs::read(folder.join(unescaped(&file))) {
            Ok(content) => Reply::new(302, "")
                .header("Location", signed(&format!("{owner}/{name}/{commit}/{file}")))
                .header("X-Repo-Commit", commit)
                .header("X-Linked-Etag", format!("\"{}\"", hash(&content)))
                .header("X-Linked-Size", content.len()),
            Err(_) => refusal(404, "EntryNotFound"),
        },
        _ => Reply::new(404, ""),
    }
}
