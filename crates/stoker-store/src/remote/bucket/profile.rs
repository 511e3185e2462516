//! A profile in `~/.aws/config` and `~/.aws/credentials`, which `object_store` does not read.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use stoker_core::failure::argument;
use stoker_core::{Error, Result};

use super::cloud::{Variables, is_on};
use super::ini::{self, Section};
use crate::expand_home;

/// Any of these in a profile says where its credentials come from.
const SOURCES_OF_CREDENTIALS: [&str; 6] = [
    "aws_access_key_id",
    "credential_process",
    "role_arn",
    "sso_session",
    "sso_start_url",
    "login_session",
];

pub(super) struct Profile {
    pub name: String,
    pub config_file: PathBuf,
    pub credentials_file: PathBuf,
}

impl Profile {
    /// Adds to `variables` what the chosen profile sets and they do not. Gives the profile if the
    /// credentials are to come from it.
    pub fn apply(variables: &mut Variables) -> Result<Option<Self>> {
        let path = |name, default| {
            expand_home(Path::new(variables.get(name).map_or(default, String::as_str)))
        };
        let named = variables.get("AWS_PROFILE").or(variables.get("AWS_DEFAULT_PROFILE")).cloned();
        let profile = Self {
            name: named.clone().unwrap_or("default".into()),
            config_file: path("AWS_CONFIG_FILE", "~/.aws/config"),
            credentials_file: path("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
        };
        let needs_credentials = !variables.get("AWS_SKIP_SIGNATURE").is_some_and(|on| is_on(on))
            && !has_any(variables, &["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"]);
        // The default profile may lie in a home folder that this process is not meant to read.
        let mut profiles = match profile.read_all() {
            Err(_) if named.is_none() => return Ok(None),
            profiles => profiles?,
        };
        let Some(settings) = profiles.remove(&profile.name) else {
            if named.is_some() && needs_credentials {
                return Err(profile.not_among(profiles.into_keys().collect()));
            }
            return Ok(None);
        };
        let mut fill = |names: &[&str], keys: &[&str]| {
            let value = keys.iter().find_map(|key| settings.get(*key));
            if let Some(value) = value.filter(|_| !has_any(variables, names)) {
                variables.insert(names[0].into(), value.clone());
            }
        };
        fill(&["AWS_REGION", "AWS_DEFAULT_REGION"], &["region"]);
        fill(
            &["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"],
            &["s3.endpoint_url", "endpoint_url"],
        );
        fill(&["AWS_CA_BUNDLE"], &["ca_bundle"]);
        if needs_credentials && settings.contains_key("web_identity_token_file") {
            fill(&["AWS_WEB_IDENTITY_TOKEN_FILE"], &["web_identity_token_file"]);
            fill(&["AWS_ROLE_ARN"], &["role_arn"]);
            fill(&["AWS_ROLE_SESSION_NAME"], &["role_session_name"]);
            return Ok(None);
        }
        Ok((needs_credentials && has_any(&settings, &SOURCES_OF_CREDENTIALS)).then_some(profile))
    }

    /// Its settings as they are now.
    pub fn read(&self) -> Result<Section> {
        let mut profiles = self.read_all()?;
        profiles.remove(&self.name).ok_or_else(|| self.not_among(profiles.into_keys().collect()))
    }

    fn read_all(&self) -> Result<BTreeMap<String, Section>> {
        let (config, mut profiles) = (sections_of(&self.config_file)?, BTreeMap::new());
        for (title, settings) in &config {
            let name = title.strip_prefix("profile ").or((title == "default").then_some(title));
            let services = settings.get("services");
            let services = services.and_then(|name| config.get(&format!("services {name}")));
            if let Some(name) = name {
                let profile: &mut Section = profiles.entry(name.to_owned()).or_default();
                profile.extend(services.into_iter().chain([settings]).flat_map(Section::clone));
            }
        }
        for (name, settings) in sections_of(&self.credentials_file)? {
            profiles.entry(name).or_default().extend(settings);
        }
        Ok(profiles)
    }

    fn not_among(&self, names: Vec<String>) -> Error {
        argument(format!(
            "there is no profile {:?} in {} or {}, which have {names:?}; correct or unset AWS_PROFILE",
            self.name,
            self.config_file.display(),
            self.credentials_file.display()
        ))
    }
}

fn has_any(settings: &Section, names: &[&str]) -> bool {
    names.iter().any(|name| settings.contains_key(*name))
}

fn sections_of(path: &Path) -> Result<BTreeMap<String, Section>> {
    let text = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text.map_err(|error| Error::io(path, error))?,
    };
    Ok(ini::parse(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "\
[default]
# region = commented-out
endpoint_url = http://general
[profile  lab] ; a comment
services = local
dynamodb =
  region = nested
Region = eu-north-1
[services local]
s3 =
  endpoint_url = http://for-s3
[profile pod]
web_identity_token_file = /token
role_arn = arn:role
[profile office]
sso_session = mine
";

    /// The variables that the profile adds, and whether it gives the credentials.
    fn applied(given: &[(&str, &str)]) -> (String, bool) {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name).display().to_string();
        std::fs::write(path("config"), CONFIG).unwrap();
        let files =
            [("AWS_CONFIG_FILE", path("config")), ("AWS_SHARED_CREDENTIALS_FILE", path("none"))];
        let given = given.iter().map(|&(name, value)| (name, value.into())).chain(files);
        let before = Variables::from_iter(given.map(|(name, value)| (name.into(), value)));
        let mut after = before.clone();
        let gives_credentials = Profile::apply(&mut after).unwrap().is_some();
        let added = after.iter().filter(|&(name, value)| before.get(name) != Some(value));
        let added = Vec::from_iter(added.map(|(name, value)| format!("{name}={value}")));
        (added.join(" "), gives_credentials)
    }

    #[test]
    fn a_profile_sets_only_what_the_variables_leave_open() {
        let profile = |name| ("AWS_PROFILE", name);
        let cases: [(&[_], _, _); 8] = [
            (&[], "AWS_ENDPOINT=http://general", false),
            (&[("AWS_ENDPOINT_URL", "http://mine")], "", false),
            (&[profile("lab")], "AWS_ENDPOINT=http://for-s3 AWS_REGION=eu-north-1", false),
            (&[profile("pod")], "AWS_ROLE_ARN=arn:role AWS_WEB_IDENTITY_TOKEN_FILE=/token", false),
            (&[profile("office")], "", true),
            (&[profile("office"), ("AWS_ACCESS_KEY_ID", "key")], "", false),
            (&[profile("office"), ("AWS_SKIP_SIGNATURE", "true")], "", false),
            (&[profile("absent"), ("AWS_ACCESS_KEY_ID", "key")], "", false),
        ];
        for (given, added, gives_credentials) in cases {
            assert_eq!(applied(given), (added.into(), gives_credentials), "{given:?}");
        }
    }
}
