//! Folders that exist only as the starts of names, as in an archive or a repository.

use super::{Kind, Listing};

/// Files by their names, with `/` between the parts.
pub(crate) struct Catalogue<T>(Vec<(Box<str>, T)>);

/// A name that stays below its root wherever it is joined to that, as an unpacker would make it.
pub(crate) fn harmless(name: &str) -> String {
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
    let name = parts.collect::<Vec<_>>().join("/");
    // There `C:` starts a path anew.
    if cfg!(windows) { name.replace(':', "_") } else { name }
}

impl<T> Catalogue<T> {
    /// The last of several files with one name is kept, as when they are unpacked. Such a name is given back too.
    pub fn new(files: impl IntoIterator<Item = (impl AsRef<str>, T)>) -> (Self, Option<String>) {
        let files = files.into_iter().map(|(name, file)| (harmless(name.as_ref()).into(), file));
        let mut files: Vec<(Box<str>, T)> = files.collect();
        files.reverse();
        files.sort_by(|one, other| one.0.cmp(&other.0));
        let repeated =
            files.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0.to_string());
        files.dedup_by(|later, kept| later.0 == kept.0);
        files.shrink_to_fit();
        (Self(files), repeated)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        let found = self.0.binary_search_by(|(each, _)| (**each).cmp(name));
        found.ok().map(|position| &self.0[position].1)
    }

    pub fn kind(&self, name: &str) -> Option<Kind> {
        match self.get(name) {
            Some(_) => Some(Kind::File),
            None => (name.is_empty() || !self.below(name).1.is_empty()).then_some(Kind::Folder),
        }
    }

    /// The length of the start that the files below `folder` share, and those files.
    fn below(&self, folder: &str) -> (usize, &[(Box<str>, T)]) {
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let rest = &self.0[self.0.partition_point(|(name, _)| **name < *start)..];
        (start.len(), &rest[..rest.partition_point(|(name, _)| name.starts_with(&start))])
    }

    pub fn list(&self, folder: &str) -> Listing {
        let ((start, mut rest), mut listing) = (self.below(folder), Listing::default());
        while let [(name, _), ..] = rest {
            let passed = match name[start..].find('/') {
                Some(len) => {
                    listing.add(name[start..start + len].into(), Kind::Folder);
                    self.below(&name[..start + len]).1.len()
                }
                None => {
                    listing.add(name[start..].into(), Kind::File);
                    1
                }
            };
            rest = &rest[passed..];
        }
        listing.sorted()
    }
}
