//! Buckets, on a real MinIO that each test starts on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use burn_stoker::prelude::*;
use stoker_tests::assert_refused;
use stoker_tests::files::{files_below, png, write};
use stoker_tests::shards::*;

const KEY: &str = "stoker";
const SECRET: &str = "SECRET-of-the-tests";

struct Minio {
    fixtures: Fixtures,
    address: String,
    process: Child,
}

fn spawn(folder: &Path, address: &str) -> Child {
    let mut command = Command::new(std::env::var("STOKER_TEST_MINIO").unwrap());
    command.arg("server").arg(folder).args(["--quiet", "--address", address]);
    command.envs([
        ("MINIO_ROOT_USER", KEY),
        ("MINIO_ROOT_PASSWORD", SECRET),
        ("MINIO_BROWSER", "off"),
        ("MINIO_UPDATE", "off"),
    ]);
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

impl Minio {
    /// It has the empty bucket `pets`.
    fn start() -> Self {
        let (fixtures, address) = (
            Fixtures::new(""),
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string(),
        );
        let mut minio =
            Self { process: spawn(&fixtures.path("minio"), &address), fixtures, address };
        while TcpStream::connect(&minio.address).is_err() {
            assert!(minio.process.try_wait().unwrap().is_none(), "MinIO did not start");
            std::thread::sleep(Duration::from_millis(50));
        }
        minio.send("PUT", "", &[]);
        minio
    }

    fn send(&self, method: &str, name: &str, content: &[u8]) {
        let mut curl = Command::new("curl");
        curl.args([
            "-sSf",
            "--retry",
            "9",
            "--noproxy",
            "*",
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "-u",
            &format!("{KEY}:{SECRET}"),
        ]);
        curl.args(["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X", method, "-T"])
            .arg(write(self.fixtures.path("sent"), content));
        let url = format!(
            "http://{}/pets{}",
            self.address,
            name.replace(' ', "%20").replace('=', "%3D").replace("policy%3D", "policy=")
        );
        assert!(curl.arg(url).status().unwrap().success());
    }

    fn upload(&self, folder: &str) {
        for name in files_below(&self.fixtures.path(folder)) {
            self.send(
                "PUT",
                &format!("/{folder}/{name}"),
                &std::fs::read(self.fixtures.path(folder).join(&name)).unwrap(),
            );
        }
    }

    fn open_to_all(&self, actions: &str) {
        let statement = format!(
            r#""Effect": "Allow", "Principal": "*", "Action": [{actions}], "Resource": ["arn:aws:s3:::pets*"]"#
        );
        self.send(
            "PUT",
            "?policy=",
            format!(r#"{{"Version": "2012-10-17", "Statement": [{{{statement}}}]}}"#).as_bytes(),
        );
    }

    fn storage(&self) -> Storage {
        let endpoint = format!("http://{}", self.address);
        let variables = [
            ("AWS_ENDPOINT", &*endpoint),
            ("AWS_ENDPOINT_URL_S3", &endpoint),
            ("AWS_ACCESS_KEY_ID", KEY),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
            ("GOOGLE_BASE_URL", &endpoint),
            ("GOOGLE_SKIP_SIGNATURE", "true"),
        ];
        variables
            .into_iter()
            .fold(self.fixtures.storage(), |storage, (name, value)| storage.variable(name, value))
    }

    fn kill(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        self.kill();
    }
}

#[test]
#[ignore = "needs STOKER_TEST_MINIO, the path of MinIO's server"]
fn minio_serves_every_format() {
    let minio = Minio::start();
    for number in 0..12 {
        write(
            minio
                .fixtures
                .path(&format!("loose/{}/a {number:02}.png", CLASSES[usize::from(number % 3)])),
            png(number),
        );
    }
    ["datasets-old/pets", "parquet/spark", "tars/pets", "loose"]
        .iter()
        .for_each(|folder| minio.upload(folder));
    minio.send(
        "PUT",
        "/pets.zip",
        &std::fs::read(minio.fixtures.path("archives/pets-deflate.zip")).unwrap(),
    );
    minio.open_to_all(r#""s3:GetObject", "s3:ListBucket""#);
    // Google's XML interface is S3's.
    for root in ["s3://pets", "gs://pets"] {
        let parquet = |name: &str| {
            Parquet::builder(format!("{root}/{name}")).storage(minio.storage()).build().unwrap()
        };
        assert_samples(&parquet("datasets-old/pets"), 0..12);
        assert_samples(&parquet("datasets-old/pets/data/train-*.parquet"), 0..12);
        assert_samples(&parquet("parquet/spark"), BY_CLASS);
        let shards = WebDataset::builder(format!("{root}/tars/pets/train-{{0000..0002}}.tar"));
        assert_samples(&shards.storage(minio.storage()).build().unwrap(), 0..12);
        for name in ["loose", "loose/", "pets.zip"] {
            assert_samples(
                &ImageFolder::builder(format!("{root}/{name}"))
                    .storage(minio.storage())
                    .build()
                    .unwrap(),
                BY_CLASS,
            );
        }
    }
}

#[test]
#[ignore = "needs STOKER_TEST_MINIO, the path of MinIO's server"]
fn minio_refusals_say_what_to_set() {
    let minio = Minio::start();
    minio.upload("tars/pets");
    let open = |address: &str, storage| WebDataset::builder(address).storage(storage).build();
    let (pattern, unsigned) = ("s3://pets/tars/pets/train-{0000..0002}.tar", || {
        minio.storage().variable("AWS_SKIP_SIGNATURE", "true")
    });
    let error =
        open(pattern, minio.storage().variable("AWS_SECRET_ACCESS_KEY", "SECRET-but-wrong"))
            .unwrap_err();
    assert!(!format!("{error} {error:?}").contains("SECRET"));
    assert_refused(
        Err::<(), _>(error),
        &["train-0000.tar", "SignatureDoesNotMatch", "AWS_ variables"],
    );
    assert_refused(
        open(pattern, unsigned()),
        &["train-0000.tar", "AccessDenied", "AWS_ variables"],
    );
    assert_refused(
        open("s3://absent/tars", minio.storage()),
        &["s3://absent/tars", "no such bucket"],
    );
    assert_refused(
        open("s3://pets/absent", minio.storage()),
        &["s3://pets/absent", "no such file or folder"],
    );
    minio.open_to_all(r#""s3:GetObject""#);
    assert_samples(&open(pattern, unsigned()).unwrap(), 0..12);
}

#[test]
#[ignore = "needs STOKER_TEST_MINIO, the path of MinIO's server"]
fn minio_may_be_killed_but_an_object_may_not_change() {
    let mut minio = Minio::start();
    minio.upload("tars/pets");
    let files = WebDataset::builder("s3://pets/tars/pets")
        .storage(minio.storage().disk_cache(0))
        .build()
        .unwrap();
    minio.kill();
    std::thread::scope(|scope| {
        scope.spawn(|| assert_samples(&files, 0..12));
        std::thread::sleep(Duration::from_millis(500));
        minio.process = spawn(&minio.fixtures.path("minio"), &minio.address);
    });
    let mut content = std::fs::read(minio.fixtures.path("tars/pets/train-0001.tar")).unwrap();
    *content.last_mut().unwrap() = 1;
    minio.send("PUT", "/tars/pets/train-0001.tar", &content);
    assert_refused(files.get(0), &["s3://pets/tars/pets/train-0001.tar", "has changed"]);
    minio.send("DELETE", "/tars/pets/train-0002.tar", &[]);
    assert_refused(files.get(11), &["train-0002.tar", "has gone"]);
}
