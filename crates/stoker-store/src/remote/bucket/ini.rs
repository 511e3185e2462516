//! The INI dialect of AWS's files. It nests settings by indenting them, which general readers do not keep apart.

use std::collections::BTreeMap;

/// A setting that is indented below another is called `outer.inner`.
pub(super) type Section = BTreeMap<String, String>;

/// The sections by their titles.
pub(super) fn parse(text: &str) -> BTreeMap<String, Section> {
    let (mut sections, mut title) = (BTreeMap::<String, Section>::new(), String::new());
    let mut outer: Option<(String, usize)> = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        if let Some((inner, _)) = content.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            title = Vec::from_iter(inner.replace(['"', '\''], "").split_whitespace()).join(" ");
            sections.entry(title.clone()).or_default();
            outer = None;
        } else if let Some((key, value)) = content.split_once('=')
            && !content.starts_with(['#', ';'])
        {
            let (key, value) = (key.trim().to_lowercase(), value.trim());
            outer.take_if(|(_, outer_indent)| indent <= *outer_indent);
            let key = outer.as_ref().map_or(key.clone(), |(outer, _)| format!("{outer}.{key}"));
            if value.is_empty() {
                outer.get_or_insert((key, indent));
            } else {
                sections.entry(title.clone()).or_default().insert(key, value.into());
            }
        }
    }
    sections
}
