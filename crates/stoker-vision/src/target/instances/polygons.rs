//! Outlines, and the pixels that COCO's tools take them to cover.

use super::runs::Runs;
use crate::Size;

/// COCO's tools round each corner to a fifth of a pixel, and draw the edges on that grid.
const GRID: i64 = 5;
/// Further out, a corner is as good as infinitely far.
const FARTHEST: f64 = 1e12;

/// Closed rings of `[x, y]`. A pixel is in the mask if it is in any of them.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Polygons(Box<[Box<[[f32; 2]]>]>);

/// The cast cuts towards zero, as theirs does.
fn on_grid(place: f64) -> i64 {
    (GRID as f64 * place + 0.5).clamp(-FARTHEST, FARTHEST) as i64
}

/// A twentieth of the numbers with two decimals lie halfway between two lines of the grid, where the
/// nearest f32 may round the other way.
fn narrowed(place: f64) -> f32 {
    let nearest = place as f32;
    match on_grid(nearest.into()).cmp(&on_grid(place)) {
        std::cmp::Ordering::Less => nearest.next_up(),
        std::cmp::Ordering::Equal => nearest,
        std::cmp::Ordering::Greater => nearest.next_down(),
    }
}

impl Polygons {
    /// Rings of under three corners enclose nothing, and are left out.
    pub fn new(rings: impl Iterator<Item = impl Iterator<Item = [f64; 2]>>) -> Self {
        let rings = rings.map(|ring| ring.map(|corner| corner.map(narrowed)).collect::<Box<[_]>>());
        Self(rings.filter(|ring| ring.len() >= 3).collect())
    }

    pub fn rings(&self) -> impl Iterator<Item = &[[f32; 2]]> {
        self.0.iter().map(|ring| &**ring)
    }

    pub fn map(&mut self, map: impl Fn([f32; 2]) -> [f32; 2]) {
        self.0.iter_mut().flatten().for_each(|corner| *corner = map(*corner));
    }

    /// Cuts off what lies outside a canvas of `size`, one side after another.
    pub fn clip(&mut self, size: Size) {
        let sides = [(0, 0, 1.0), (1, 0, 1.0), (0, size.width, -1.0), (1, size.height, -1.0)];
        for ring in &mut self.0 {
            for (axis, limit, inwards) in
                sides.map(|(axis, limit, inwards)| (axis, limit as f32, inwards))
            {
                let depth = |corner: [f32; 2]| (corner[axis] - limit) * inwards;
                if ring.iter().all(|&corner| depth(corner) >= 0.0) {
                    continue;
                }
                let mut kept = Vec::new();
                for (from, to) in edges(ring) {
                    kept.extend((depth(from) >= 0.0).then_some(from));
                    if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                        let share = depth(from) / (depth(from) - depth(to));
                        let along = |at: usize| from[at] + share * (to[at] - from[at]);
                        kept.push([0, 1].map(|at| if at == axis { limit } else { along(at) }));
                    }
                }
                *ring = kept.into();
            }
        }
    }

    /// The pixels that pycocotools gives on a canvas of `size`.
    pub fn runs(&self, size: Size) -> Runs {
        let of_ring = |ring: &[[f32; 2]]| {
            let mut crossings = Vec::new();
            for (from, to) in edges(ring) {
                let ends = [from, to].map(|corner| corner.map(|place| on_grid(place.into())));
                add_crossings(ends, size, &mut crossings);
            }
            Runs::of_edges(crossings)
        };
        match &*self.0 {
            [only] => of_ring(only),
            rings => Runs::union(rings.iter().flat_map(|ring| of_ring(ring).as_slice().to_vec())),
        }
    }
}

fn edges(ring: &[[f32; 2]]) -> impl Iterator<Item = ([f32; 2], [f32; 2])> {
    ring.iter().copied().zip(ring.iter().copied().cycle().skip(1))
}

/// Adds the `[column, row]` at which an edge on the grid passes the middle of each column.
///
/// The edge takes whole steps along its longer side, from its lower end there, and rounds the other
/// side. It passes a middle between two steps, and the upper of the two decides the row.
fn add_crossings(mut ends: [[i64; 2]; 2], size: Size, crossings: &mut Vec<[u32; 2]>) {
    let [across, down] = [0, 1].map(|axis| (ends[0][axis] - ends[1][axis]).abs());
    let (long, steps) = if across >= down { (0, across) } else { (1, down) };
    ends.sort_by_key(|end| end[long]);
    let [from, to] = ends;
    let slope = (to[1 - long] - from[1 - long]) as f64 / steps as f64;
    let short_side = |step: i64| (from[1 - long] as f64 + slope * step as f64 + 0.5) as i64;
    // The number of columns whose middle lies before a line of the grid.
    let columns_before = |x: i64| (x + GRID / 2).div_euclid(GRID).clamp(0, size.width as i64);
    for column in columns_before(from[0].min(to[0]))..columns_before(from[0].max(to[0])) {
        let before_middle = GRID * column + GRID / 2;
        let y = if long == 0 {
            short_side(before_middle - from[0]).min(short_side(before_middle + 1 - from[0]))
        } else {
            let has_passed = |step| (short_side(step) > before_middle) == (from[0] < to[0]);
            let (mut last_before, mut first_after) = (0, steps);
            while first_after - last_before > 1 {
                let step = last_before.midpoint(first_after);
                *if has_passed(step) { &mut first_after } else { &mut last_before } = step;
            }
            from[1] + last_before
        };
        let row = (y + GRID / 2).div_euclid(GRID).clamp(0, size.height as i64);
        crossings.push([column as u32, row as u32]);
    }
}
