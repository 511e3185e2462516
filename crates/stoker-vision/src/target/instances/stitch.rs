use std::collections::HashMap;

use super::{Instance, Instances};
use crate::Result;
use crate::failure::argument;
use crate::target::shared_area;

impl Instances {
    /// Joins the predictions for the overlapping tiles of one image, once each has been
    /// [restored](crate::Origin::restore) to it. The most confident come first.
    ///
    /// Two objects of one class from different tiles become one if more than `overlap` of the smaller box
    /// lies in the larger. It has the higher score, and all of both boxes and masks. Objects are found whole
    /// where the tiles overlap by more than an object's size.
    ///
    /// # Errors
    /// If there are no tiles, or they are of images of different sizes.
    pub fn stitch(tiles: impl IntoIterator<Item = Self>, overlap: f32) -> Result<Self> {
        let mut tiles = tiles.into_iter();
        let mut all = tiles
            .next()
            .ok_or_else(|| argument("there are no tiles to stitch; give at least one"))?;
        let mut tile_of = vec![0; all.len()];
        for (number, tile) in (1..).zip(tiles) {
            all.append(&tile)?;
            tile_of.resize(all.len(), number);
        }
        let mut sightings = Vec::from_iter(all.objects.drain(..).zip(tile_of));
        // Of two equally sure sightings, the larger is the less cut by its tile's edge.
        sightings.sort_by(|(one, _), (other, _)| {
            let score = |object: &Instance| object.score().unwrap_or(1.0);
            score(other).total_cmp(&score(one)).then(other.box_area().total_cmp(&one.box_area()))
        });
        // For each class, the position of each object so far and the tiles that it was seen in.
        let mut classes = HashMap::<_, Vec<(usize, Vec<usize>)>>::new();
        for (sighting, tile) in sightings {
            let known = classes.entry(sighting.label).or_default();
            let is_same = |(position, tiles): &&mut (usize, Vec<usize>)| {
                let object = &all.objects[*position];
                shared_area(object.corners, sighting.corners)
                    > overlap * object.box_area().min(sighting.box_area())
                    && !tiles.contains(&tile)
            };
            if let Some((position, tiles)) = known.iter_mut().find(is_same) {
                all.objects[*position].join(&sighting);
                tiles.push(tile);
            } else {
                known.push((all.objects.len(), vec![tile]));
                all.objects.push(sighting);
            }
        }
        Ok(all)
    }
}
