//! Putting parts of one image on another of its size.

use std::ops::Range;

use super::source::{Patch, Work};
use super::{Extent, Image, Raster, Region};
use crate::failure::incompatible;
use crate::kernel::color::add_scaled;
use crate::pixel::Value;
use crate::{Layout, Pixel, Result};

impl Image {
    /// Takes each of the given rows and columns from another image. Nothing is decoded or copied until
    /// it is known which part is needed.
    pub(crate) fn paste(&mut self, patches: Vec<Patch>) -> Result<()> {
        patches.iter().try_for_each(|(patch, _)| self.require_alike(patch))?;
        self.defer(self.size(), Work::Paste((self.unrecorded(), patches).into()));
        Ok(())
    }

    pub(super) fn pasted_region(&self, patches: &[Patch], region: &Region) -> Result<Raster> {
        with_pixel!(self.depth(), P => pasted::<P>(self.clone(), patches, region))
    }

    /// Takes from `other` the pixels of a rectangle for which `is_taken` is set, row after row.
    pub(crate) fn paste_where(
        &mut self,
        mut other: Self,
        [rows, columns]: [Range<usize>; 2],
        is_taken: &[bool],
    ) -> Result<()> {
        self.require_alike(&other)?;
        other.narrow([rows.clone(), columns.clone()]);
        let (patch, size) = (other.render_as(Layout::Chw)?, self.size());
        with_pixel!(patch.depth, P => self.edit(Layout::Chw, |values: &mut [P]| {
            let own_rows = values
                .chunks_exact_mut(size.pixels())
                .flat_map(|plane| plane.chunks_exact_mut(size.width).take(rows.end).skip(rows.start));
            let patch_rows = patch.values::<P>().chunks_exact(columns.len());
            for ((own, patch), is_taken) in own_rows.zip(patch_rows).zip(is_taken.chunks_exact(columns.len()).cycle()) {
                for ((own, &patch), &is_taken) in own[columns.clone()].iter_mut().zip(patch).zip(is_taken) {
                    *own = if is_taken { patch } else { *own };
                }
            }
        }))
    }

    /// Makes each value `share` of its own, and the rest `other`'s.
    pub(crate) fn blend(&mut self, mut other: Self, share: f32) -> Result<()> {
        self.require_alike(&other)?;
        let other = other.render_as(Layout::Chw)?;
        with_pixel!(other.depth, P => self.edit(Layout::Chw, |values: &mut [P]| {
            for (own, other) in values.chunks_mut(1024).zip(other.values::<P>().chunks(1024)) {
                let mut sums = [0.0; 1024];
                add_scaled(&mut sums, own, share);
                add_scaled(&mut sums, other, 1.0 - share);
                own.iter_mut().zip(sums).for_each(|(value, sum)| *value = P::nearest(sum));
            }
        }))
    }

    fn require_alike(&self, other: &Self) -> Result<()> {
        let form = |image: &Self| {
            format!("{} with {} channel(s) of {}", image.size(), image.channels(), image.depth())
        };
        if (self.size(), self.channels(), self.depth())
            != (other.size(), other.channels(), other.depth())
        {
            let (own, other) = (form(self), form(other));
            return Err(incompatible(format!(
                "{own} cannot be combined with {other}; make them alike first"
            )));
        }
        Ok(())
    }
}

fn pasted<P: Pixel>(mut under: Image, patches: &[Patch], region: &Region) -> Result<Raster> {
    let wanted = [region.rows.clone(), region.columns.clone()];
    under.narrow(wanted.clone());
    let (mut values, extent @ Extent { channels, .. }) = under.interleaved_copy::<P>()?;
    for (patch, place) in patches {
        let [rows, columns] = [0, 1].map(|axis| {
            place[axis].start.max(wanted[axis].start)..place[axis].end.min(wanted[axis].end)
        });
        if rows.is_empty() || columns.is_empty() {
            continue;
        }
        let mut part = patch.clone();
        part.narrow([rows.clone(), columns.clone()]);
        let part = part.interleaved::<P>()?;
        let own_rows =
            values.chunks_exact_mut(extent.width * channels).skip(rows.start - region.rows.start);
        for (own, row) in own_rows.zip(part.values().chunks_exact(columns.len() * channels)) {
            own[(columns.start - region.columns.start) * channels..][..row.len()]
                .copy_from_slice(row);
        }
    }
    Ok(Raster::new(values, extent))
}
