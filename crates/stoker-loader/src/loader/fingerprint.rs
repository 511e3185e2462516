//! Whether a saved state's samples are a loader's, in the same order.

use std::fmt;

use stoker_core::random::scope::Key;
use stoker_data::dataset::keys::Keys;

/// A hash of each part of the samples' keys, or `None` if some sample lacks that part.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct DataFingerprint {
    locations: Option<u64>,
    /// Unlike the others, it does not depend on the order.
    set_of_locations: Option<u64>,
    files: Option<u64>,
    source_indices: Option<u64>,
    labels: Option<u64>,
}

impl DataFingerprint {
    pub fn of(len: usize, keys: &Keys) -> Self {
        let (mut hashes, mut set_of_locations) = ([Some(Key::new(0)); 4], Some(0u64));
        for key in (0..len).map(|index| keys.get(index)) {
            let parts = [key.location, key.file, key.source_index, key.label];
            for (hash, part) in hashes.iter_mut().zip(parts) {
                *hash = hash.zip(part).map(|(hash, part)| hash.with(part));
            }
            set_of_locations =
                set_of_locations.zip(key.location).map(|(sum, own)| sum.wrapping_add(own));
            if hashes.iter().all(Option::is_none) {
                break;
            }
        }
        let [locations, files, source_indices, labels] = hashes.map(|hash| hash.map(Key::value));
        Self { locations, set_of_locations, files, source_indices, labels }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let part = |digits: &str| match digits {
            "" => Some(None),
            _ => u64::from_str_radix(digits, 16).ok().map(Some),
        };
        let parts: Vec<_> = text.split(',').map(part).collect::<Option<_>>()?;
        let [locations, set_of_locations, files, source_indices, labels] = parts.try_into().ok()?;
        Some(Self { locations, set_of_locations, files, source_indices, labels })
    }

    /// How the two differ, as far as both can tell. Moving or repacking data changes its locations, so
    /// those count only if they are the same ones. The same files may have had their labels corrected.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let agree = |part: fn(&Self) -> Option<u64>| Some(part(self)? == part(other)?);
        if agree(|each| each.set_of_locations) == Some(true) && self.locations != other.locations {
            return Some("the same samples in another order");
        }
        match [
            agree(|each| each.files),
            agree(|each| each.source_indices),
            agree(|each| each.labels),
        ] {
            [Some(true), ..] => None,
            [Some(false), ..] => Some("other files, or the same ones in another order"),
            [_, Some(false), _] => Some("another subset, or the same one in another order"),
            [.., Some(false)] => Some("other labels, or the same ones in another order"),
            _ => None,
        }
    }
}

impl fmt::Display for DataFingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts =
            [self.locations, self.set_of_locations, self.files, self.source_indices, self.labels];
        let digits = parts.map(|part| part.map(|hash| format!("{hash:x}")).unwrap_or_default());
        f.write_str(&digits.join(","))
    }
}
