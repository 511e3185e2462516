//! Average precision, as COCO defines it for data with no crowds.

use burn_stoker::prelude::*;

/// The area that two boxes share, over that of both.
pub fn overlap(one: &Instance, other: &Instance) -> f32 {
    let area =
        |[left, top, right, bottom]: [f32; 4]| (right - left).max(0.0) * (bottom - top).max(0.0);
    let [a, b] = [one, other].map(|object| object.coordinates(BoxFormat::Xyxy));
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    shared / (area(a) + area(b) - shared)
}

/// The mean over the classes, where a prediction must overlap its object by `least`.
pub fn average(predictions: &[Instances], truth: &[&Instances], classes: usize, least: f32) -> f32 {
    (0..classes).map(|label| of_class(predictions, truth, label, least)).sum::<f32>()
        / classes as f32
}

fn of_class(predictions: &[Instances], truth: &[&Instances], label: usize, least: f32) -> f32 {
    let own = |all: &Instances| {
        Vec::from_iter(all.objects().iter().filter(|object| object.label() == label).cloned())
    };
    let mut unmatched = Vec::from_iter(truth.iter().map(|all| own(all)));
    let total = unmatched.iter().map(Vec::len).sum::<usize>() as f32;
    let each = predictions
        .iter()
        .enumerate()
        .flat_map(|(image, all)| own(all).into_iter().map(move |found| (image, found)));
    let mut ranked = Vec::from_iter(each);
    ranked.sort_by(|one, other| {
        other.1.score().unwrap_or(0.0).total_cmp(&one.1.score().unwrap_or(0.0))
    });

    // The recall and the precision after each hit.
    let mut curve = Vec::new();
    for (count, (image, found)) in (1..).zip(ranked) {
        let overlaps = unmatched[image].iter().map(|object| overlap(object, &found)).enumerate();
        if let Some((best, _)) =
            overlaps.filter(|&(_, share)| share >= least).max_by(|a, b| a.1.total_cmp(&b.1))
        {
            unmatched[image].remove(best);
            let hits = (curve.len() + 1) as f32;
            curve.push((hits / total, hits / count as f32));
        }
    }
    let best_from = |recall: f32| {
        curve.iter().filter(|point| point.0 >= recall).fold(0.0, |best, point| point.1.max(best))
    };
    (0..=100).map(|percent| best_from(percent as f32 / 100.0)).sum::<f32>() / 101.0
}
