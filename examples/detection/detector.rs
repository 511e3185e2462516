//! A detector with no anchors: each cell of a grid scores the classes, and says where its object's corners are.

use burn::module::Module;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, PaddingConfig2d};
use burn::tensor::activation::{log_softmax, relu, softmax};
use burn::tensor::{Device, Tensor};
use burn_stoker::batch::InstancesBatch;
use burn_stoker::prelude::*;
use stoker_examples::Outcome;

use crate::SIDE;
use crate::precision::overlap;

/// A cell's side, in pixels.
const STRIDE: f32 = 8.0;
const GRID: usize = SIDE / STRIDE as usize;
/// A cell learns the object whose middle is nearest, if it is within this many pixels.
const REACH: f32 = 0.75 * STRIDE;

#[derive(Module, Debug)]
pub struct Detector {
    convolutions: Vec<Conv2d>,
    norms: Vec<BatchNorm>,
    head: Conv2d,
}

impl Detector {
    pub fn new(classes: usize, device: &Device) -> Self {
        let layers = [([3, 16], 2), ([16, 32], 2), ([32, 48], 2), ([48, 48], 1), ([48, 48], 1)];
        let convolution = |(channels, stride)| {
            let config = Conv2dConfig::new(channels, [3, 3]).with_stride([stride; 2]);
            config.with_padding(PaddingConfig2d::Explicit(1, 1, 1, 1)).init(device)
        };
        Self {
            convolutions: layers.map(convolution).into(),
            norms: layers
                .map(|([_, channels], _)| BatchNormConfig::new(channels).init(device))
                .into(),
            head: Conv2dConfig::new([48, 4 + 1 + classes], [1, 1]).init(device),
        }
    }

    /// For each cell of each image: corners in pixels; and scores, of which the first is for no object.
    fn forward(&self, images: Tensor<4>) -> (Tensor<3>, Tensor<3>) {
        let (layers, middles) =
            (self.convolutions.iter().zip(&self.norms), middles(&images.device()));
        let features = layers.fold(images, |input, (convolution, norm)| {
            relu(norm.forward(convolution.forward(input)))
        });
        let cells = self.head.forward(features).flatten::<3>(2, 3).swap_dims(1, 2);
        let scores = cells.clone().narrow(2, 4, cells.dims()[2] - 4);
        (cells.narrow(2, 0, 4) * STRIDE + middles.repeat_dim(2, 2), scores)
    }

    pub fn loss(
        &self,
        images: Tensor<4>,
        InstancesBatch { boxes, labels, valid, .. }: InstancesBatch,
    ) -> Tensor<1> {
        let (corners, scores) = self.forward(images);
        // Each is `[batch, cells, objects]`, until the nearest object is chosen.
        let centres = (boxes.clone().narrow(2, 0, 2) + boxes.clone().narrow(2, 2, 2)) / 2.0;
        let offsets = middles(&boxes.device()).unsqueeze_dim::<4>(2) - centres.unsqueeze_dim(1);
        let padding = valid.bool_not().float().unsqueeze_dim::<3>(1) * SIDE as f32;
        let (distance, nearest) =
            (offsets.abs().max_dim(3).squeeze_dim::<3>(3) + padding).min_dim_with_indices(2);

        let has_object = distance.lower_elem(REACH);
        let classes = (labels.unsqueeze_dim::<3>(2).gather(1, nearest.clone()) + 1)
            * has_object.clone().int();
        let of_classes = -log_softmax(scores, 2).gather(2, classes).sum();
        let of_boxes = ((corners - boxes.gather(1, nearest.repeat_dim(2, 4))).abs()
            * has_object.clone().float())
        .sum();
        (of_classes + of_boxes / STRIDE) / has_object.float().sum().clamp_min(1.0)
    }

    /// Of predictions that overlap, the most confident is kept.
    pub fn predict(&self, images: Tensor<4>) -> Outcome<Vec<Instances>> {
        let (corners, scores) = self.forward(images);
        let classes = scores.dims()[2] - 1;
        let (scores, labels) = softmax(scores, 2).narrow(2, 1, classes).max_dim_with_indices(2);
        let numbers = Vec::from_iter(
            Tensor::cat(vec![corners, scores, labels.float()], 2).into_data().iter::<f32>(),
        );
        let of_image = |cells: &[[f32; 6]]| {
            let mut cells = Vec::from_iter(
                cells
                    .iter()
                    .filter(|cell| cell[4] > 0.05 && cell[0] < cell[2] && cell[1] < cell[3]),
            );
            cells.sort_by(|one, other| other[4].total_cmp(&one[4]));
            let mut kept = Vec::new();
            for &[left, top, right, bottom, score, label] in cells {
                let found =
                    Instance::new([left, top, right, bottom], BoxFormat::Xyxy, label as usize)?
                        .with_score(score);
                if kept.iter().all(|other| overlap(other, &found) < 0.4) {
                    kept.push(found);
                }
            }
            Ok(Instances::new(kept, SIDE)?)
        };
        numbers.as_chunks().0.chunks(GRID * GRID).map(of_image).collect()
    }
}

/// `[1, cells, 2]`: the x and y of each cell's middle.
fn middles(device: &Device) -> Tensor<3> {
    let places = Vec::from_iter(
        (0..GRID * GRID)
            .flat_map(|cell| [cell % GRID, cell / GRID])
            .map(|at| (at as f32 + 0.5) * STRIDE),
    );
    Tensor::<1>::from_floats(&places[..], device).reshape([1, GRID * GRID, 2])
}
