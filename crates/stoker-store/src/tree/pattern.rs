//! Patterns of paths: `train-{0000..1023}.tar`, `{a,b}.tar` and `data/train-*.parquet`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use stoker_core::failure::argument;
use stoker_core::{Error, ErrorKind, Result};

use super::{Tree, is_remote};
use crate::volume::Listing;

const MAX_PATHS: usize = 1_000_000;
const MAX_GROUPS: usize = 64;
const WILDCARDS: [char; 3] = ['*', '?', '['];

/// `*` stays within a folder, and `**` does not.
pub(crate) fn matcher(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).backslash_escape(false).build();
    let refusal = |error: globset::Error| {
        argument(format!("it is no valid pattern ({}); correct it", error.kind()))
    };
    Ok(glob.map_err(refusal)?.compile_matcher())
}

/// What `{a,b}` or `{08..10}` stands for, given without its braces. `None` if it is neither.
fn alternatives(group: &str) -> Option<Box<dyn Iterator<Item = String> + '_>> {
    if group.contains(',') {
        return Some(Box::new(group.split(',').map(str::to_owned)));
    }
    let (first, last) = group.split_once("..")?;
    let (start, end) = (first.parse::<u64>().ok()?, last.parse::<u64>().ok()?);
    let is_padded = [first, last].iter().any(|bound| bound.len() > 1 && bound.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()) } else { 0 };
    let number = move |step| if start <= end { start + step } else { start - step };
    Some(Box::new((0..=start.abs_diff(end)).map(move |step| format!("{:0width$}", number(step)))))
}

/// As a shell expands braces that are not nested.
fn expand_braces(pattern: &str) -> Result<Vec<String>> {
    let too_many = || {
        argument(format!(
            "the pattern has over {MAX_GROUPS} braces, or {MAX_PATHS} paths; check its ranges"
        ))
    };
    let (mut paths, mut rest) = (vec![String::new()], pattern);
    if pattern.matches('{').count() > MAX_GROUPS {
        return Err(too_many());
    }
    while let Some((before, (group, after))) =
        rest.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let choices: Vec<_> = match alternatives(group) {
            Some(choices) => choices.take(MAX_PATHS + 1).collect(),
            None => vec![format!("{{{group}}}")],
        };
        if paths.len().saturating_mul(choices.len()) > MAX_PATHS {
            return Err(too_many());
        }
        let with_each = |path| choices.iter().map(move |choice| format!("{path}{before}{choice}"));
        (paths, rest) = (paths.iter().flat_map(with_each).collect(), after);
    }
    Ok(paths.into_iter().map(|path| path + rest).collect())
}

impl Tree {
    /// [Enters](Self::enter) the paths that a pattern stands for. Braces keep their order, and what
    /// a wildcard finds is sorted. A path that is no pattern stands for itself.
    pub fn expand(&self, pattern: &Path) -> Result<Vec<PathBuf>> {
        let exists = |path: &Path| !is_remote(path) && self.require(path).is_ok();
        let text = pattern.to_str().filter(|_| !exists(&crate::expand_home(pattern)));
        let Some(text) = text else { return Ok(vec![self.enter(pattern)]) };
        let mut paths = Vec::new();
        for each in expand_braces(text)? {
            let path = self.enter(Path::new(&each));
            // The brackets of a host's IPv6 address are no wildcard.
            let is_wild = |outer: &&Path| {
                let is_host = is_remote(outer) && !outer.parent().is_some_and(is_remote);
                !is_host
                    && outer
                        .file_name()
                        .is_some_and(|name| name.to_string_lossy().contains(WILDCARDS))
            };
            match path
                .ancestors()
                .take_while(|outer| !exists(outer))
                .filter(is_wild)
                .last()
                .and_then(Path::parent)
            {
                Some(root) => {
                    paths.extend(self.glob(root, &path).map_err(|error| error.with_path(&path))?)
                }
                None => paths.push(path),
            }
        }
        Ok(paths)
    }

    fn glob(&self, root: &Path, pattern: &Path) -> Result<Vec<PathBuf>> {
        let relative = pattern.strip_prefix(root).unwrap_or(pattern);
        let text = relative.to_string_lossy().replace('\\', "/");
        // A bucket is asked only for the keys that start as the pattern does.
        let start = text.split(['*', '?', '[', '{', '/']).next().unwrap_or_default();
        let Listing { mut folders, files } = self.list_starting(root, start)?;
        let is_deep = text.contains('/') || text.contains("**");
        folders.retain(|name| is_deep && name.to_string_lossy().starts_with(start));
        self.list_ahead(root, &folders)?;
        let mut names: Vec<_> = files.into_iter().map(PathBuf::from).collect();
        for folder in folders {
            names.extend(self.files_below(root, Path::new(&folder))?);
        }
        let matcher = matcher(&text)?;
        names.retain(|name| matcher.is_match(name));
        names.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        if names.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "no file matches it; check the pattern"));
        }
        Ok(names.iter().map(|name| root.join(name)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::expand_braces;

    #[test]
    fn braces_expand_as_in_bash() {
        for (pattern, by_bash) in [
            ("a{08..10}.tar", "a08.tar a09.tar a10.tar"),
            ("{9..11}", "9 10 11"),
            ("{2..0}", "2 1 0"),
            ("{x,y}/{0..1}", "x/0 x/1 y/0 y/1"),
            ("{x}{,z}{", "{x}{ {x}z{"),
        ] {
            assert_eq!(expand_braces(pattern).unwrap().join(" "), by_bash);
        }
        assert!(expand_braces("{0..99999999999999}").is_err());
        assert!(expand_braces("{0..1999}{0..1999}").is_err());
    }
}
