use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::image::{Projection, Warp};
use crate::transform::{Span, Transform, check};
use crate::{Fill, Image, Interpolation, Result, Size, random};

/// torchvision's affine map: about `center`, shear, then turn clockwise, scale and shift.
#[derive(Clone, Copy)]
pub(in crate::transform) struct Affine {
    pub degrees: f64,
    pub shift: [f64; 2],
    pub scale: f64,
    pub shear_degrees: [f64; 2],
    pub center: Option<[f64; 2]>,
}

impl Affine {
    pub const NONE: Self =
        Self { degrees: 0.0, shift: [0.0; 2], scale: 1.0, shear_degrees: [0.0; 2], center: None };

    pub fn projection(self, size: Size) -> Projection {
        let [x, y] = self.center.unwrap_or([size.width as f64 / 2.0, size.height as f64 / 2.0]);
        let [across, down] = self.shear_degrees.map(|degrees| libm::tan(degrees.to_radians()));
        let (sin, cos) = libm::sincos(self.degrees.to_radians());
        let (sin, cos) = (sin * self.scale, cos * self.scale);
        Projection::shift(-x, -y)
            .then(Projection::linear([[1.0, -across], [-down, 1.0 + across * down]], [0.0; 2]))
            .then(Projection::linear(
                [[cos, -sin], [sin, cos]],
                [x + self.shift[0], y + self.shift[1]],
            ))
    }

    pub fn apply(self, image: Image, interpolation: Interpolation, fill: &Fill) -> Result<Image> {
        let size = image.size();
        image.warp(Warp::Project(self.projection(size), size), interpolation, fill)
    }
}

/// Takes the middle of one canvas to that of another.
fn centring(from: Size, to: Size) -> Projection {
    Projection::shift(
        (to.width as f64 - from.width as f64) / 2.0,
        (to.height as f64 - from.height as f64) / 2.0,
    )
}

/// Turns the image by none, one, two or three quarters, each as often. No pixel is lost or blended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RandomQuarterTurn {}

new_is_default!(RandomQuarterTurn);

impl Transform for RandomQuarterTurn {
    fn transform(&self, image: Image) -> Result<Image> {
        let quarters = random::rng().below(4);
        let image = if quarters >= 2 { image.flip_horizontal().flip_vertical() } else { image };
        if quarters.is_multiple_of(2) {
            return Ok(image);
        }
        let anticlockwise =
            Projection::linear([[0.0, 1.0], [-1.0, 0.0]], [0.0, image.width() as f64]);
        let warp = Warp::Project(anticlockwise, Size::new(image.width(), image.height()));
        image.warp(warp, Interpolation::NearestExact, &Fill::default())
    }
}

/// Turns the image anticlockwise by a random angle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomRotation {
    degrees: Span,
    interpolation: Interpolation,
    expand: bool,
    center: Option<[f64; 2]>,
    fill: Fill,
}

/// Turns the image anticlockwise by a fixed angle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rotate {
    degrees: f64,
    interpolation: Interpolation,
    expand: bool,
    center: Option<[f64; 2]>,
    fill: Fill,
}

macro_rules! rotation {
    ($name:ident, $(#[$doc:meta])* $argument:ty) => {
        impl $name {
            $(#[$doc])*
            pub fn new(degrees: $argument) -> Self {
                Self { degrees: degrees.into(), interpolation: Interpolation::NearestExact, expand: false, center: None, fill: Fill::default() }
            }

            setters! {
                /// The default is nearest, as in torchvision.
                interpolation: Interpolation;
                /// Whether the output grows to hold the whole image.
                expand: bool;
                /// The `[x, y]` to turn about. The default is the middle.
                center: Some [f64; 2];
                /// The colour of the corners that the image leaves.
                fill: impl Into<Fill>;
            }
        }
    };
}

rotation! {
    RandomRotation,
    /// An angle in `(low, high)`, or up to one number either way.
    impl Into<Span>
}

rotation! {
    Rotate,
    /// This angle.
    impl Into<f64>
}

impl Rotate {
    fn as_random(&self) -> RandomRotation {
        let Self { degrees, interpolation, expand, center, fill } = self.clone();
        RandomRotation { degrees: [degrees; 2].into(), interpolation, expand, center, fill }
    }
}

impl Transform for Rotate {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        self.as_random().turn(image, self.degrees)
    }

    fn validate(&self) -> Result<()> {
        self.as_random().validate()
    }
}

impl RandomRotation {
    fn turn(&self, image: Image, degrees: f64) -> Result<Image> {
        let (mut size, height, width) = (image.size(), image.height() as f64, image.width() as f64);
        let mut projection =
            Affine { degrees: -degrees, center: self.center, ..Affine::NONE }.projection(size);
        if self.expand {
            let (sin, cos) = libm::sincos(degrees.to_radians());
            // torchvision rounds each edge outwards, after forgiving it a ten-thousandth of a pixel.
            let grown = |side: f64, other: f64| {
                let reach = (side * cos.abs() + other * sin.abs()) / 2.0;
                ((side / 2.0 + reach - 1e-4).ceil() - (side / 2.0 - reach + 1e-4).floor()) as usize
            };
            let is_quarter_turn = degrees.rem_euclid(180.0) == 90.0;
            size = if is_quarter_turn {
                Size::new(size.width, size.height)
            } else {
                Size::new(grown(height, width), grown(width, height))
            };
            projection = projection.then(centring(image.size(), size));
        }
        image.warp(Warp::Project(projection, size), self.interpolation, &self.fill)
    }
}

impl Transform for RandomRotation {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        self.turn(image, random::rng().within(self.degrees.around(0.0)))
    }

    fn validate(&self) -> Result<()> {
        if self.expand && self.center.is_some() {
            return Err(argument("center has no meaning beside expand; drop one"));
        }
        check::range("degrees", self.degrees.around(0.0), ..)?;
        self.center
            .iter()
            .flatten()
            .try_for_each(|&coordinate| check::number("center", coordinate, ..))?;
        check::warp(self.interpolation, &self.fill)
    }
}

/// Turns, shifts, scales and shears the image by random amounts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomAffine {
    degrees: Span,
    translate: [f64; 2],
    scale: [f64; 2],
    shear: Span,
    shear_y: Span,
    interpolation: Interpolation,
    fill: Fill,
    center: Option<[f64; 2]>,
    size: Option<Size>,
}

impl RandomAffine {
    /// Turns by an angle in `(low, high)`, or up to one number either way. As in torchvision, a
    /// positive angle is clockwise here.
    pub fn new(degrees: impl Into<Span>) -> Self {
        Self {
            degrees: degrees.into(),
            translate: [0.0; 2],
            scale: [1.0; 2],
            shear: Span::default(),
            shear_y: Span::default(),
            interpolation: Interpolation::NearestExact,
            fill: Fill::default(),
            center: None,
            size: None,
        }
    }

    /// The largest shifts either way, as shares of the width and of the height.
    #[must_use]
    pub fn translate(self, across: f64, down: f64) -> Self {
        Self { translate: [across, down], ..self }
    }

    setters! {
        /// The range of the factor.
        scale: range;
        /// The shear along x, in degrees: `(low, high)`, or up to one number either way.
        shear: impl Into<Span>;
        /// The shear along y, which torchvision takes as the last two of four numbers.
        shear_y: impl Into<Span>;
        /// The default is nearest, as in torchvision.
        interpolation: Interpolation;
        /// The colour of what the image leaves.
        fill: impl Into<Fill>;
        /// The `[x, y]` that stays in place before the shift. The default is the middle.
        center: Some [f64; 2];
    }

    /// Gives the middle `size` of the result, whose sides the shifts are then shares of.
    #[must_use]
    pub fn size(self, size: impl Into<Size>) -> Self {
        Self { size: Some(size.into()), ..self }
    }
}

impl Transform for RandomAffine {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let (mut rng, size) = (random::rng(), self.size.unwrap_or(image.size()));
        let reaches =
            [self.translate[0] * size.width as f64, self.translate[1] * size.height as f64];
        let affine = Affine {
            degrees: rng.within(self.degrees.around(0.0)),
            shift: reaches.map(|reach| rng.uniform(-reach, reach).round_ties_even()),
            scale: rng.within(self.scale),
            shear_degrees: [self.shear, self.shear_y].map(|shear| rng.within(shear.around(0.0))),
            center: self.center,
        };
        let projection = affine.projection(image.size()).then(centring(image.size(), size));
        image.warp(Warp::Project(projection, size), self.interpolation, &self.fill)
    }

    fn validate(&self) -> Result<()> {
        check::range("degrees", self.degrees.around(0.0), ..)?;
        self.translate
            .iter()
            .try_for_each(|&share| check::number("translate", share, 0.0..=1.0))?;
        self.size.map_or(Ok(()), Size::check)?;
        check::range("scale", self.scale, check::POSITIVE)?;
        check::range("shear", self.shear.around(0.0), -89.0..=89.0)?;
        check::range("shear_y", self.shear_y.around(0.0), -89.0..=89.0)?;
        self.center
            .iter()
            .flatten()
            .try_for_each(|&coordinate| check::number("center", coordinate, ..))?;
        check::warp(self.interpolation, &self.fill)
    }
}
