use std::path::PathBuf;
use std::sync::Arc;

use super::*;
use crate::target::Target;

/// A dataset that can tell each sample's file without reading it. Every wrapper of this library passes
/// that on.
pub trait Paths {
    /// The image file of the sample at `index`, if it has one. It may panic if `index` is out of range.
    fn path_of(&self, index: usize) -> Option<PathBuf>;
}

macro_rules! paths {
    ($([$($generics:tt)*] $type:ty: |$own:pat_param, $index:pat_param| $path:expr;)*) => {$(
        impl<$($generics)*> Paths for $type {
            fn path_of(&self, index: usize) -> Option<PathBuf> {
                let ($own, $index) = (self, index);
                $path
            }
        }
    )*};
}

paths! {
    [T] ArrayDataset<T>: |_, _| None;
    [T] ImageFiles<T>: |files, index| Some(files.path(index));
    [T] Rows<T>: |rows, index| rows.path(index);
    [] DetectionFiles: |files, index| Some(files.path(index));
    [] super::RotatedFiles: |rotated, index| Some(rotated.files().path(index));
    [] CocoDetection: |coco, index| Some(coco.files().path(index));
    [] SegmentationFolder: |folder, index| Some(folder.paths(index).0);
    [D: Paths + ?Sized] Arc<D>: |shared, index| D::path_of(shared, index);
    [D: Paths] Subset<D>: |subset, index| subset.dataset().path_of(subset.indices()[index]);
    [D: Paths, T, O] Cached<D, T, O>: |cached, index| cached.dataset().path_of(index);
    [D: Paths, T] Transformed<D, T>: |transformed, index| transformed.dataset().path_of(index);
    [D: Paths, T] TransformedFirst<D, T>: |transformed, index| transformed.dataset().path_of(index);
    [D: Paths, T: Target + 'static, O] Combined<D, T, O>: |combined, index| combined.dataset().path_of(index);
    [D: Paths + Sync, T: Target] Tiles<D, T>: |tiles, index| tiles.dataset().path_of(tiles.image_of(index));
}
