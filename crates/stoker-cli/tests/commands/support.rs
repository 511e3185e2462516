use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use stoker_tests::files::write;
use tempfile::TempDir;

pub const STOKER: &str = env!("CARGO_BIN_EXE_stoker");

/// A folder that the program runs in.
pub struct Scene(pub TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Scene {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        write(self.path().join(name), content);
        self
    }

    pub fn image(&self, name: &str, image: impl Into<image::DynamicImage>) -> &Self {
        self.file(name, []);
        image.into().save(self.path().join(name)).unwrap();
        self
    }

    pub fn plain(&self, name: &str, [height, width]: [u32; 2], colour: [u8; 3]) -> &Self {
        self.image(name, image::RgbImage::from_pixel(width, height, colour.into()))
    }

    pub fn array<T: npyz::AutoSerialize>(
        &self,
        name: &str,
        shape: &[u64],
        values: impl IntoIterator<Item = T>,
    ) -> &Self {
        use npyz::WriterBuilder;
        let mut content = Vec::new();
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(shape)
            .writer(&mut content)
            .begin_nd()
            .unwrap();
        writer.extend(values).unwrap();
        writer.finish().unwrap();
        self.file(name, content)
    }

    pub fn pipeline(&self, steps: &str) -> &Self {
        self.file("p.toml", format!("version = 1\ntransform = [{steps}]\n"))
    }

    pub fn read_array<T: npyz::Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let file =
            npyz::NpyFile::new(std::fs::File::open(self.path().join(name)).unwrap()).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }

    pub fn read_image(&self, name: &str) -> image::DynamicImage {
        image::open(self.path().join(name)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("RUST_BACKTRACE", "1").env("NO_PROXY", "127.0.0.1");
        command
    }

    /// `line` is split at spaces.
    pub fn run(&self, line: &str) -> Run {
        self.command(STOKER).args(line.split(' ')).output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), out, err }
    }
}

impl Run {
    #[track_caller]
    pub fn done(self) -> Self {
        assert_eq!((self.status, self.err.as_str()), (Some(0), ""));
        self
    }

    #[track_caller]
    pub fn prints(self, phrases: &[&str]) -> Self {
        for phrase in phrases {
            assert!(self.out.contains(phrase), "{phrase:?} is not in {}{}", self.out, self.err);
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }

    /// With one line on standard error, and nothing on standard output.
    #[track_caller]
    pub fn fails(self, status: i32, phrases: &[&str]) {
        assert_eq!(
            (self.status, self.out.as_str(), self.err.lines().count()),
            (Some(status), "", 1),
            "{}",
            self.err
        );
        stoker_tests::assert_refused(Err::<(), _>(self.err), phrases);
    }
}

pub fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// One 40x60 image with a box on its left, in COCO's usual folders.
pub fn coco(scene: &Scene) -> &'static str {
    let annotations = serde_json::json!({
        "images": [{"id": 1, "file_name": "1.png", "height": 40, "width": 60}],
        "annotations": [{"image_id": 1, "category_id": 3, "bbox": [0, 20, 20, 20]}],
        "categories": [{"id": 3, "name": "cat"}, {"id": 9, "name": "dog"}],
    });
    scene
        .plain("val/1.png", [40, 60], [9; 3])
        .file("annotations/instances_val.json", annotations.to_string());
    "annotations/instances_val.json"
}
