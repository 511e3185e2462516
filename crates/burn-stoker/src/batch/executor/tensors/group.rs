//! Instructions that run as one, and their parameters as tensors.

use burn::tensor::{Bool, DType, Device, Int, Tensor};
use stoker_vision::internal::{Instruction, Kind, Rounding};

use crate::batch::upload;

pub(super) const ROWS: usize = 2;
pub(super) const COLUMNS: usize = 3;

/// One image of a group, with its instruction.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub own: &'a Instruction,
    /// The channels, height and width of its input.
    pub input: [u32; 3],
    /// From its own part of the tables on.
    pub table: &'a [u32],
}

impl Member<'_> {
    /// What the members of a group have in common.
    pub fn variant(self) -> (Kind, [u32; 2], [u32; 4], [u32; 4]) {
        let Instruction { kind, shape, rounding, numbers: [a, b, c, d, _], .. } = *self.own;
        let Rounding { clamps, floors, bias, high } = rounding;
        let form = match kind {
            Kind::Resample | Kind::Erase => [a, 0, 0, 0],
            Kind::Warp => [a, b, c, d],
            _ => [0; 4],
        };
        (
            kind,
            [self.input[0], shape[0]],
            [clamps.into(), floors.into(), bias.to_bits(), high.to_bits()],
            form,
        )
    }

    pub fn number(self, at: usize) -> f32 {
        f32::from_bits(self.own.numbers[at])
    }

    pub fn float(self, at: usize) -> f32 {
        f32::from_bits(self.table[at])
    }

    /// The length of its output along an axis of the tensor.
    pub fn side(self, axis: usize) -> usize {
        self.own.shape[axis - 1] as usize
    }

    /// The length of its input along an axis of the tensor.
    pub fn input_side(self, axis: usize) -> usize {
        self.input[axis - 1] as usize
    }
}

pub(super) struct Group<'a> {
    /// One for each row of its tensor.
    pub members: Vec<Member<'a>>,
    /// The height and width of the canvas that it reads.
    pub input: [usize; 2],
    /// Those of the one that it writes.
    pub output: [usize; 2],
    pub device: Device,
}

impl<'a> Group<'a> {
    pub fn new(members: Vec<Member<'a>>, keeps_shapes: bool, device: &Device) -> Self {
        let canvas = |side: fn(Member<'a>, usize) -> usize| {
            [ROWS, COLUMNS].map(|axis| {
                let longest = members.iter().map(|&member| side(member, axis)).max().unwrap_or(1);
                let differ = members.iter().any(|&member| side(member, axis) != longest);
                if keeps_shapes && differ { longest.next_power_of_two() } else { longest }
            })
        };
        Self {
            input: canvas(Member::input_side),
            output: canvas(Member::side),
            members,
            device: device.clone(),
        }
    }

    /// It stands for all of them, in what their [`variant`](Member::variant) holds.
    pub fn first(&self) -> &Instruction {
        self.members[0].own
    }

    pub fn kind(&self) -> Kind {
        self.first().kind
    }

    /// The shape of its output.
    pub fn shape(&self) -> [usize; 4] {
        [self.members.len(), self.members[0].side(1), self.output[0], self.output[1]]
    }

    /// A shape with `len` positions along `axis` for each member.
    pub fn along(&self, axis: usize, len: usize) -> [usize; 4] {
        let mut shape = [self.members.len(), 1, 1, 1];
        shape[axis] = len;
        shape
    }

    /// `value` gives each member's, for each position along the other axes of `shape`.
    pub fn list<T>(&self, shape: [usize; 4], value: impl Fn(Member<'a>, usize) -> T) -> Vec<T> {
        let (len, mut values) =
            (shape[1..].iter().product(), Vec::with_capacity(shape.iter().product()));
        self.members.iter().for_each(|&member| values.extend((0..len).map(|at| value(member, at))));
        values
    }

    pub fn floats(&self, shape: [usize; 4], value: impl Fn(Member<'a>, usize) -> f32) -> Tensor<4> {
        upload::tensor(self.list(shape, value), shape, (&self.device, DType::F32))
    }

    pub fn ints(
        &self,
        shape: [usize; 4],
        value: impl Fn(Member<'a>, usize) -> usize,
    ) -> Tensor<4, Int> {
        upload::tensor(self.list(shape, |member, at| value(member, at) as i32), shape, &self.device)
    }

    /// One value for each member.
    pub fn each(&self, value: impl Fn(Member<'a>) -> f32) -> Tensor<4> {
        self.floats(self.along(1, 1), |member, _| value(member))
    }

    /// The list by channel that starts at `start` of each table.
    pub fn by_channel(&self, start: usize) -> Tensor<4> {
        self.floats(self.along(1, self.shape()[1]), |member, channel| member.float(start + channel))
    }

    /// A plane that is true where `holds` is for the row or for the column. `None` if that is nowhere.
    pub fn any_axis(
        &self,
        holds: impl Fn(Member<'a>, usize, usize) -> bool,
    ) -> Option<Tensor<4, Bool>> {
        let [count, _, height, width] = self.shape();
        let flags = [(ROWS, height), (COLUMNS, width)].map(|(axis, len)| {
            (
                self.list(self.along(axis, len), |member, at| holds(member, axis, at)),
                self.along(axis, len),
            )
        });
        flags.iter().any(|(flags, _)| flags.contains(&true)).then(|| {
            let [rows, columns] = flags.map(|(flags, shape)| {
                upload::tensor::<4, Bool>(flags, shape, &self.device)
                    .expand([count, 1, height, width])
            });
            rows.bool_or(columns)
        })
    }

    /// Sets the part of the canvas that lies beside each image.
    pub fn beside(&self, values: Tensor<4>, fill: f32) -> Tensor<4> {
        match self.any_axis(|member, axis, at| at >= member.side(axis)) {
            Some(is_beside) => {
                let shape = values.dims();
                values.mask_fill(is_beside.expand(shape), fill)
            }
            None => values,
        }
    }

    pub fn rounded(&self, values: Tensor<4>) -> Tensor<4> {
        let Rounding { clamps, floors, bias, high } = self.first().rounding;
        let values = if bias > 0.0 { values + bias } else { values };
        let values = if clamps { values.clamp(0.0, high) } else { values };
        if floors { values.floor() } else { values }
    }
}
