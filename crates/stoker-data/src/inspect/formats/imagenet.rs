use stoker_store::shards::is_same_split;

use super::folder::of_folder;
use super::{Format, Place};
use crate::Result;
use crate::dataset::files::imagenet::Layout;
use crate::inspect::AnyDataset;

pub(super) struct ImageNet;

impl Format for ImageNet {
    fn description(&self) -> &'static str {
        "the folder of ImageNet or of Tiny ImageNet"
    }

    /// The settings of a folder of classes leave it to be read as one.
    fn detect(&self, Place { settings, tree, path }: &Place) -> Result<Option<Vec<String>>> {
        if settings.classes.is_some()
            || !settings.excluded.is_empty()
            || stoker_store::shards::is_tar(path)
        {
            return Ok(None);
        }
        let layout = Layout::find(tree, path).ok().flatten().filter(|layout| layout.is_published);
        Ok(layout.map(|layout| layout.splits.into_iter().map(|(name, _)| name).collect()))
    }

    fn open(&self, place: &Place, split: Option<&str>) -> Result<AnyDataset> {
        let builder = crate::dataset::ImageNet::builder(&place.path).storage(place.tree.storage());
        let builder = builder.split(split.unwrap_or("train"));
        if place.settings.unlabelled || split.is_some_and(|split| is_same_split(split, "test")) {
            return Ok(of_folder(place, &builder.build_unlabelled()?));
        }
        let files = builder.build()?;
        Ok(of_folder(place, &files).labelled_as(&files))
    }
}
