//! What the names of folders, files and columns say, in any letter case.

use stoker_store::shards::usual_split;

/// These name a folder of photos and nothing else.
const CONTAINERS: &str = "images imgs img jpegimages";
const IMAGE_WORDS: &str = "image images img imgs jpegimages photo photos picture pictures frames input \
    inputs original originals rgb sat leftimg8bit";
const MASK_WORDS: &str = "mask masks label labels annotation annotations ann anns annot gt gts groundtruth \
    ground truth seg segs segmentation segmentations trimap trimaps gtfine gtcoarse labelids";
const OBJECT_WORDS: &str = "object objects instance instances";
const SIDECAR_WORDS: &str = "xml xmls json jsons txt txts caption captions yolo voc";
const FILLER_WORDS: &str = "class dir data obj part batch set png jpg jpeg";
/// Folders that are all called so hold the two sides of pairs.
const PAIR_WORDS: &str = "target targets output outputs source depth hr lr";
const DERIVED_WORDS: &str = "visualization visualizations visualisation visualisations";

pub(super) fn is_among(list: &str, word: &str) -> bool {
    let mut known = list.as_bytes().split(|&byte| byte == b' ');
    known.any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

/// Its parts in lower case, cut at marks, between letters and digits, and before a capital.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for token in name.split(|each: char| !each.is_alphanumeric()).filter(|own| !own.is_empty()) {
        let (letters, mut start) = (Vec::from_iter(token.char_indices()), 0);
        let is_whole = is_image_word(token) || is_mask_word(token);
        for at in (1..letters.len()).filter(|_| !is_whole) {
            let (before, (offset, own)) = (letters[at - 1].1, letters[at]);
            let starts_word = own.is_uppercase()
                && (before.is_lowercase()
                    || letters.get(at + 1).is_some_and(|next| next.1.is_lowercase()));
            if starts_word || before.is_numeric() != own.is_numeric() {
                words.push(token[std::mem::replace(&mut start, offset)..offset].to_lowercase());
            }
        }
        words.push(token[start..].to_lowercase());
    }
    words
}

pub(super) fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_among(list, word))
}

pub(super) fn is_image_word(word: &str) -> bool {
    is_among(IMAGE_WORDS, word)
}

pub(super) fn is_mask_word(word: &str) -> bool {
    is_among(MASK_WORDS, word)
}

/// Whether the word says what a file is, and not which one it is.
fn is_role(word: &str) -> bool {
    [IMAGE_WORDS, MASK_WORDS, OBJECT_WORDS, SIDECAR_WORDS, FILLER_WORDS]
        .iter()
        .any(|list| is_among(list, word))
}

pub(super) fn names_images(name: &str) -> bool {
    has_word(name, IMAGE_WORDS)
}

/// Masks, or annotations of any other kind.
pub(super) fn names_targets(name: &str) -> bool {
    has_word(name, MASK_WORDS)
}

pub(super) fn names_object_masks(name: &str) -> bool {
    names_targets(name) && has_word(name, OBJECT_WORDS)
}

/// Pictures that were drawn from the data, to be looked at.
pub(super) fn names_derived(name: &str) -> bool {
    has_word(name, DERIVED_WORDS)
}

/// `images` and `images_001` are, and `cat_images` is not.
pub(super) fn is_container(name: &str) -> bool {
    let is_plain = |word: &String| {
        is_role(word) || usual_split(word).is_some() || word.chars().all(char::is_numeric)
    };
    has_word(name, CONTAINERS) && words(name).iter().all(is_plain)
}

pub(super) fn is_side_of_pair(name: &str) -> bool {
    words(name).iter().all(|word| is_role(word) || is_among(PAIR_WORDS, word))
}

/// The word of `name` that is a split's, as it is spelled there. A name with two splits has none.
pub(crate) fn split_word(name: &str) -> Option<String> {
    let mut found = words(name).into_iter().filter(|word| usual_split(word).is_some());
    let first = found.next()?;
    found.all(|other| usual_split(&other) == usual_split(&first)).then_some(first)
}

/// What folders that mirror each other have in common, such as `images/val` and `valid_labels`.
pub(super) fn mirror_key(folders: &[String]) -> String {
    let words = folders.iter().flat_map(|name| words(name)).filter(|word| !is_role(word));
    Vec::from_iter(words.map(|word| usual_split(&word).map_or(word, str::to_owned))).join(" ")
}

/// A column's name, without what does not matter in it.
pub(super) fn folded(name: &str) -> String {
    name.to_lowercase().replace(|each: char| each.is_whitespace() || matches!(each, '_' | '-'), "")
}

/// The usual names of a kind of column, folded.
#[derive(Clone, Copy)]
pub(super) struct ColumnNames(&'static str);

impl ColumnNames {
    pub const PATHS: Self = Self(
        "path filepath filepaths imagepath imgpath filename imagename imagefile file image img",
    );
    pub const LABELS: Self =
        Self("label labels class classes classname labelname category target tags");
    /// These show a row to be the header, but need the files on disk to confirm their column.
    pub const IDS: Self = Self("id imageid imgid name key");
    pub const TEXTS: Self = Self("text txt caption captions prompt description");
    pub const SPLITS: Self = Self("split set subset dataset partition");

    /// A key of a JSON file, such as `json.label`, goes by its own name.
    pub fn has(self, name: &str) -> bool {
        is_among(self.0, &folded(name.strip_prefix("json.").unwrap_or(name)))
    }
}

pub(crate) fn is_json_lines(path: &std::path::Path) -> bool {
    is_among("jsonl ndjson", &stoker_store::extension_of(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_cut_into_their_words() {
        for (name, expected) in [
            ("instances_val2017.json", "instances val 2017 json"),
            ("SegmentationClassPNG", "segmentation class png"),
            ("JPEGImages", "jpegimages"),
            ("PNGMasks", "png masks"),
            ("obj_Train_data", "obj train data"),
            ("Élan vital", "élan vital"),
        ] {
            assert_eq!(words(name).join(" "), expected);
        }
    }
}
