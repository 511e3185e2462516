//! A small dataset as some tool writes it, and what it holds.

use std::io::Cursor;
use std::path::Path;

use burn_stoker::Setting;

use crate::files::{write, zip};

/// The files of one export, and the samples that a person would say it has.
///
/// A sample is a line: its split, its image's file name, and its target. The split is `train`, `val` or `test`,
/// whatever the files call it, or `-` for data with none. The order of the lines does not matter.
///
/// | target | line |
/// |---|---|
/// | none | `test a.jpg none` |
/// | a class | `train a.jpg class cat` |
/// | several, sorted | `- a.jpg classes cat,dog` |
/// | numbers | `- a.jpg values 1.5,2` |
/// | text | `- a.jpg text A cat.` |
/// | a mask, by the ids that occur in it | `val a.jpg mask 0,2` |
/// | objects, in the file's order, by their corners in whole pixels | `- a.jpg objects cat 10 20 50 60; dog 0 0 9 9` |
#[derive(Debug, Clone, Default)]
pub struct Case {
    pub name: &'static str,
    pub files: Vec<(String, Vec<u8>)>,
    pub samples: Vec<String>,
    /// The options that it needs, each with the text of its flag.
    pub options: Vec<(Setting, &'static str)>,
    /// Phrases of the error that it gives with no options. Where that names options, following it gives `samples`.
    pub refusal: Vec<&'static str>,
    /// Phrases of the warnings that `stoker check` gives.
    pub warnings: Vec<&'static str>,
}

impl Case {
    pub fn new(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn file(mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.files.push((path.into(), content.into()));
        self
    }

    /// Each is 100 pixels wide and 80 high, unlike the others, and in the format that its name says.
    pub fn photos(self, paths: impl IntoIterator<Item: Into<String>>) -> Self {
        paths.into_iter().map(Into::into).fold(self, |case, path: String| {
            let shade = (7 * case.files.len()) as u8;
            let photo = image::RgbImage::from_fn(100, 80, |x, y| [x as u8, y as u8, shade].into());
            let content = encoded(photo, &path);
            case.file(path, content)
        })
    }

    /// A grey mask of a photo's size, with an upright stripe for each of `ids`.
    pub fn mask(self, path: impl Into<String>, ids: &[u8]) -> Self {
        let stripes = |x, _| [ids[x as usize * ids.len() / 100]].into();
        let path = path.into();
        let content = encoded(image::GrayImage::from_fn(100, 80, stripes), &path);
        self.file(path, content)
    }

    /// Likewise in RGB.
    pub fn color_mask(self, path: impl Into<String>, colors: &[[u8; 3]]) -> Self {
        let stripes = |x, _| colors[x as usize * colors.len() / 100].into();
        let path = path.into();
        let content = encoded(image::RgbImage::from_fn(100, 80, stripes), &path);
        self.file(path, content)
    }

    pub fn holds(mut self, samples: impl IntoIterator<Item: Into<String>>) -> Self {
        self.samples.extend(samples.into_iter().map(Into::into));
        self
    }

    pub fn with(mut self, setting: Setting, text: &'static str) -> Self {
        self.options.push((setting, text));
        self
    }

    pub fn is_refused(self, phrases: &[&'static str]) -> Self {
        Self { refusal: phrases.into(), ..self }
    }

    pub fn warns(self, phrases: &[&'static str]) -> Self {
        Self { warnings: phrases.into(), ..self }
    }

    /// A photo that is stored as those of [`photos`](Self::photos) are, and has this EXIF orientation.
    pub fn turned_photo(self, path: &str, orientation: u8) -> Self {
        let mut case = self.photos([path]);
        let entry = [0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0];
        let segment =
            [b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01".as_slice(), &entry, &[0; 4]].concat();
        case.files.last_mut().unwrap().1.splice(2..2, segment);
        case
    }

    /// Its files in a zip file, under a folder of its name.
    pub fn zipped(&self) -> Vec<u8> {
        let names =
            Vec::from_iter(self.files.iter().map(|(path, _)| format!("{}/{path}", self.name)));
        zip(&Vec::from_iter(
            names.iter().zip(&self.files).map(|(name, (_, content))| (&**name, content.clone())),
        ))
    }

    /// Whether `found` are its samples. A split that is the only one need not be named.
    pub fn check(&self, mut found: Vec<String>) -> Result<(), String> {
        let mut expected = self.samples.clone();
        for lines in [&mut found, &mut expected] {
            let is_alone = lines.iter().all(|line| line.starts_with("train "));
            lines
                .iter_mut()
                .filter(|_| is_alone)
                .for_each(|line| *line = line.replacen("train", "-", 1));
            lines.sort();
        }
        if found == expected {
            Ok(())
        } else {
            Err(format!("{}: found {found:#?}, not {expected:#?}", self.name))
        }
    }

    /// Whether it is refused, and no option reads its targets.
    pub fn is_unreadable(&self) -> bool {
        !self.refusal.is_empty() && self.options.is_empty()
    }

    pub fn write_to(&self, folder: &Path) {
        for (path, content) in &self.files {
            write(folder.join(path), content);
        }
    }
}

fn encoded(image: impl Into<image::DynamicImage>, path: &str) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, image::ImageFormat::from_path(path).unwrap()).unwrap();
    file.into_inner()
}
