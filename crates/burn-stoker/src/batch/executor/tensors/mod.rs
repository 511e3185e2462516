//! A program in burn's tensor operations.
//!
//! It goes in rounds, in each of which every image takes its next instruction. The images whose
//! instructions are alike form a group, which is one tensor and runs as one. Images of different sizes lie
//! at the top left of a common canvas, and what lies beside them never reaches a result.

mod color;
mod geometry;
mod group;
mod source;

use std::collections::BTreeMap;

use burn::tensor::ops::PadMode;
use burn::tensor::{Bool, Device, Tensor};
use stoker_vision::internal::{Kind, Program};

use self::group::{Group, Member};
use super::Input;
use crate::Layout;
use crate::batch::backend::Backend;
use crate::batch::upload;

pub(super) fn run(program: &Program, input: Input) -> Tensor<4> {
    let (count, device) = (program.images.len(), input.device());
    let backend = Backend::of(&device);
    let mut batch = Batch {
        program,
        keeps_shapes: backend.is_cubecl() || backend.is_accelerator(),
        device,
        parts: Vec::new(),
        locations: vec![(0, 0); count],
    };
    match input {
        Input::Images(images) => batch.store(images, &Vec::from_iter(0..count)),
        Input::Floats(values) => batch.load(|group| group.load_floats(&values)),
        Input::Packed(words, bytes) => batch.load(|group| group.unpack(&words, bytes)),
    }
    for round in 1..program.images.iter().map(ExactSizeIterator::len).max().unwrap_or(0) {
        for mut members in batch.groups(round).into_values() {
            members.sort_by_key(|&image| batch.locations[image]);
            let group = batch.group(&members, round);
            let values = batch.assemble(&members, group.input);
            batch.store(apply(&group, values), &members);
        }
    }
    let values = batch.finish();
    if program.layout == Layout::Hwc { values.permute([0, 2, 3, 1]) } else { values }
}

fn apply(group: &Group, values: Tensor<4>) -> Tensor<4> {
    group.rounded(match group.kind() {
        Kind::Source => unreachable!("only an image's first instruction is its source"),
        Kind::Gather => group.gather(values),
        Kind::Resample => group.resample(values),
        Kind::Warp => group.warp(values),
        // Its border is not even clamped.
        Kind::Sharpen => return group.sharpen(values),
        Kind::Contrast => group.contrast(values),
        Kind::Autocontrast => group.autocontrast(values),
        Kind::Equalize => group.equalize(values),
        Kind::Scale => group.scale(values),
        Kind::Split => group.split(values),
        Kind::Saturate => group.saturate(values),
        Kind::Hsv => group.hsv(values),
        Kind::Gray => group.gray(values),
        Kind::Noise => group.noise(values),
        Kind::Erase => group.erase(values),
    })
}

/// The images between two instructions.
struct Batch<'a> {
    program: &'a Program,
    device: Device,
    /// An accelerator compiles and tunes for each new shape. So there a group has a row for every image,
    /// and its canvas has one of a few sizes. A CPU is better off with less work.
    keeps_shapes: bool,
    /// The groups' results, for as long as an image lies in them.
    parts: Vec<Option<Tensor<4>>>,
    /// Each image's part, and its row there.
    locations: Vec<(usize, usize)>,
}

impl<'a> Batch<'a> {
    fn member(&self, image: usize, round: usize) -> Option<Member<'a>> {
        let instructions = &self.program.instructions[self.program.images[image].clone()];
        let (own, input) = (instructions.get(round)?, instructions[round.saturating_sub(1)].shape);
        Some(Member { own, input, table: &self.program.tables[own.table as usize..] })
    }

    /// The images that have an instruction in `round`, by what must be alike in a group.
    fn groups(&self, round: usize) -> BTreeMap<impl Ord + use<>, Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for image in 0..self.locations.len() {
            if let Some(member) = self.member(image, round) {
                groups.entry(member.variant()).or_default().push(image);
            }
        }
        groups
    }

    /// `images` are in ascending order of their locations. Any other image borrows the first one's instruction.
    fn group(&self, images: &[usize], round: usize) -> Group<'a> {
        let member = |image| self.member(image, round).expect("each has an instruction");
        let mut members = Vec::from_iter(images.iter().copied().map(member));
        if self.keeps_shapes {
            members = vec![members[0]; self.locations.len()];
            images.iter().for_each(|&image| members[image] = member(image));
        }
        Group::new(members, self.keeps_shapes, &self.device)
    }

    /// Runs each image's first instruction, which reads it from the values that were sent.
    fn load(&mut self, read: impl Fn(&Group) -> Tensor<4>) {
        for images in self.groups(0).into_values() {
            let values = read(&self.group(&images, 0));
            self.store(values, &images);
        }
    }

    fn store(&mut self, values: Tensor<4>, members: &[usize]) {
        for (row, &image) in members.iter().enumerate() {
            self.locations[image] = (self.parts.len(), if self.keeps_shapes { image } else { row });
        }
        self.parts.push(Some(values));
    }

    /// One tensor of `members` on `canvas`. A part that they were the last in is given up, so that the
    /// backend may work in place.
    fn assemble(&mut self, members: &[usize], canvas: [usize; 2]) -> Tensor<4> {
        let (count, locations) = (self.locations.len(), &self.locations);
        let mut pieces = Vec::new();
        for chosen in members.chunk_by(|&one, &other| locations[one].0 == locations[other].0) {
            let part = locations[chosen[0]].0;
            let is_last =
                locations.iter().filter(|location| location.0 == part).count() == chosen.len();
            let values = if is_last { self.parts[part].take() } else { self.parts[part].clone() };
            let mut values = values.expect("a part outlives its images");
            if !self.keeps_shapes && chosen.len() < values.dims()[0] {
                let rows = Vec::from_iter(chosen.iter().map(|&image| locations[image].1 as i32));
                values = values.select(0, upload::tensor(rows, [chosen.len()], &self.device));
            }
            pieces.push((fit(values, canvas), chosen));
        }
        if !self.keeps_shapes && pieces.len() > 1 {
            return Tensor::cat(pieces.into_iter().map(|(values, _)| values).collect(), 0);
        }
        let (first, _) = pieces.remove(0);
        pieces.into_iter().fold(first, |all, (values, chosen)| {
            let mut is_chosen = vec![false; count];
            chosen.iter().for_each(|&image| is_chosen[image] = true);
            let is_chosen = upload::tensor::<4, Bool>(is_chosen, [count, 1, 1, 1], &self.device);
            all.mask_where(is_chosen.expand(values.dims()), values)
        })
    }

    /// All images, in their order.
    fn finish(mut self) -> Tensor<4> {
        let ([_, height, width], count) = (self.program.output_shape(), self.locations.len());
        let mut members = Vec::from_iter(0..count);
        members.sort_by_key(|&image| self.locations[image]);
        let values = self.assemble(&members, [height, width]);
        if self.keeps_shapes || members.is_sorted() {
            return values;
        }
        let mut rows = vec![0; count];
        members.iter().zip(0i32..).for_each(|(&image, row)| rows[image] = row);
        values.select(0, upload::tensor(rows, [count], &self.device))
    }
}

/// Cuts or pads a canvas at the right and bottom.
fn fit(values: Tensor<4>, [height, width]: [usize; 2]) -> Tensor<4> {
    let [count, channels, rows, columns] = values.dims();
    let values = match rows > height || columns > width {
        true => values.slice([0..count, 0..channels, 0..rows.min(height), 0..columns.min(width)]),
        false => values,
    };
    match [height.saturating_sub(rows), width.saturating_sub(columns)] {
        [0, 0] => values,
        [bottom, right] => values.pad([(0, bottom), (0, right)], PadMode::Constant(0.0)),
    }
}
