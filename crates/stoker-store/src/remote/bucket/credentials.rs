//! The credentials of an AWS profile, which are fetched again before they expire.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use serde::Deserialize;
use stoker_core::{Error, ErrorKind, Result};

use super::connector::Unanswered;
use super::profile::Profile;
use crate::threads::lock;

/// Tools that sign in write new keys into the files, which do not say when those expire.
const FILES_READ_EVERY: Duration = Duration::from_secs(1);
const RENEWED_BEFORE_EXPIRY: Duration = Duration::from_secs(300);

#[derive(Clone)]
struct Lease {
    credential: Arc<AwsCredential>,
    renew_at: Option<SystemTime>,
    expires_at: Option<SystemTime>,
}

fn has_come(time: Option<SystemTime>) -> bool {
    time.is_some_and(|time| time <= SystemTime::now())
}

pub(super) struct ProfileCredentials {
    profile: Profile,
    lease: Mutex<Option<Lease>>,
}

impl ProfileCredentials {
    pub fn new(profile: Profile) -> Self {
        Self { profile, lease: Mutex::default() }
    }

    fn current(&self) -> Result<Arc<AwsCredential>> {
        let mut kept = lock(&self.lease);
        let lease = match kept.clone() {
            Some(old) if !has_come(old.renew_at) => old,
            // A file may be caught half written, and the old keys are still good.
            Some(old) if !has_come(old.expires_at) => self
                .fetch()
                .unwrap_or_else(|_| Lease { renew_at: Some(renewal_for(old.expires_at)), ..old }),
            _ => self.fetch()?,
        };
        Ok(kept.insert(lease).credential.clone())
    }

    fn fetch(&self) -> Result<Lease> {
        let Profile { name, config_file, credentials_file } = &self.profile;
        let mut settings = self.profile.read()?;
        let failed = |message: String| {
            Error::new(
                ErrorKind::Io,
                format!("the AWS profile {name:?} gives no credentials: {message}"),
            )
        };
        // A role's profile may hold keys too, but they serve only to assume the role.
        if !settings.contains_key("role_arn") {
            if let Some(key_id) = settings.remove("aws_access_key_id") {
                let secret_key = settings.remove("aws_secret_access_key").ok_or_else(|| {
                    failed("it has no aws_secret_access_key; run `aws configure`".into())
                })?;
                let token = settings.remove("aws_session_token");
                let credential = Arc::new(AwsCredential { key_id, secret_key, token });
                return Ok(Lease {
                    credential,
                    renew_at: Some(renewal_for(None)),
                    expires_at: None,
                });
            }
            if let Some(line) = settings.get("credential_process") {
                let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
                return run(Command::new(shell).args([flag, line])).map_err(|cause| {
                    failed(format!("its credential_process {cause}; run that by hand to see why"))
                });
            }
        }
        // Single sign-on and chains of roles are left to the program that set them up.
        let mut aws = Command::new("aws");
        aws.args(["configure", "export-credentials", "--format", "process", "--profile", name]);
        aws.env("AWS_CONFIG_FILE", config_file)
            .env("AWS_SHARED_CREDENTIALS_FILE", credentials_file);
        run(&mut aws).map_err(|cause| {
            failed(format!(
                "`aws configure export-credentials` {cause}; install version 2 of the AWS CLI and sign in \
                 with it, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            ))
        })
    }
}

fn renewal_for(expiry: Option<SystemTime>) -> SystemTime {
    let now = SystemTime::now();
    let left = expiry.and_then(|time| time.duration_since(now).ok()).unwrap_or_default();
    now + left.saturating_sub(RENEWED_BEFORE_EXPIRY).max(left / 2).max(FILES_READ_EVERY)
}

/// Runs a program that prints credentials. No error repeats what it printed.
fn run(command: &mut Command) -> Result<Lease, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Printed {
        access_key_id: String,
        secret_access_key: String,
        session_token: Option<String>,
        expiration: Option<String>,
    }
    // It may ask the user for a code, or say why it fails.
    let output = command.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("cannot be run ({error})"))?;
    if !output.status.success() {
        return Err(format!("failed ({})", output.status));
    }
    let Printed { access_key_id: key_id, secret_access_key: secret_key, session_token, expiration } =
        serde_json::from_slice(&output.stdout).map_err(|_| "printed no keys as JSON")?;
    let expiry = expiration.as_deref().map(chrono::DateTime::parse_from_rfc3339).transpose();
    let expires_at = expiry.map_err(|_| "printed an Expiration that is no time")?.map(Into::into);
    Ok(Lease {
        credential: Arc::new(AwsCredential { key_id, secret_key, token: session_token }),
        renew_at: expires_at.map(|time| renewal_for(Some(time))),
        expires_at,
    })
}

#[async_trait::async_trait]
impl CredentialProvider for ProfileCredentials {
    type Credential = AwsCredential;

    /// It may block, since the future runs on the thread that waits for it.
    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        self.current().map_err(|error| object_store::Error::Generic {
            store: "S3",
            source: Box::new(Unanswered::from(error)),
        })
    }
}

impl fmt::Debug for ProfileCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProfileCredentials").finish_non_exhaustive()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_run_again_only_when_its_keys_expire() {
        for (expiration, later_key) in
            [("2001-01-01T00:00:00Z", "2"), ("2201-01-01T00:00:00+02:00", "1")]
        {
            let folder = tempfile::tempdir().unwrap();
            let [config_file, credentials_file, printed] =
                ["config", "credentials", "printed"].map(|name| folder.path().join(name));
            std::fs::write(
                &config_file,
                format!("[default]\ncredential_process = cat {printed:?}"),
            )
            .unwrap();
            let credentials = ProfileCredentials::new(Profile {
                name: "default".into(),
                config_file,
                credentials_file,
            });
            let key_after_printing = |key: &str| {
                let keys = serde_json::json!({"AccessKeyId": key, "SecretAccessKey": "", "Expiration": expiration});
                std::fs::write(&printed, keys.to_string()).unwrap();
                credentials.current().unwrap().key_id.clone()
            };
            assert_eq!(key_after_printing("1"), "1");
            std::thread::sleep(FILES_READ_EVERY);
            assert_eq!(key_after_printing("2"), later_key);
        }
    }
}
