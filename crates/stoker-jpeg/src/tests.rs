//! Every vector path against the plain one. Whole files are tested in `stoker-vision`.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use stoker_core::cpu::on_each_level;

use crate::frame::Colors;
use crate::upsample::Plane;
use crate::{color, encode, idct, round_trip};

#[test]
fn the_inverse_transform_is_the_standards_on_every_path() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(20);
    // The zigzag runs along the diagonals, up and down in turn.
    let mut frequencies: Vec<_> = (0..64).map(|at| (at / 8, at % 8)).collect();
    frequencies.sort_by_key(|&(v, u)| (v + u, if (v + u) % 2 == 1 { v } else { u }));
    for case in 0..400 {
        let side = 8 >> (case / 2 % 4);
        // No encoder writes the largest values, but a damaged file holds anything.
        let reach = if case % 2 == 0 { 20 } else { 1 << 15 };
        let mut block =
            |low: i32, high: i32| std::array::from_fn(|_| rng.random_range(low..high) as i16);
        let (table, pairs) = (
            block(1, 9),
            Vec::from_iter((0..=case % 3).map(|_| [(); 2].map(|()| block(-reach, reach)))),
        );
        let outputs = on_each_level(|| {
            let mut pixels = vec![0; 2 * side * side * pairs.len()];
            idct::inverse_transform(side, &pairs, &table, &mut pixels);
            pixels
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]));
        for (at, &found) in outputs[0].iter().enumerate().filter(|_| reach == 20) {
            let (y, x) = (at / (2 * side * pairs.len()), at % (2 * side * pairs.len()));
            let wave = |frequency: usize, place: usize| match frequency {
                0 => 0.125f64.sqrt(),
                _ => {
                    0.5 * ((2 * place + 1) as f64 * frequency as f64 * std::f64::consts::PI / 16.0)
                        .cos()
                }
            };
            let shrink = 8 / side;
            let mean = |frequency: usize, place: usize| {
                (0..shrink).map(|at| wave(frequency, place * shrink + at)).sum::<f64>()
                    / shrink as f64
            };
            let terms = frequencies.iter().zip(pairs.as_flattened()[x / side]).zip(table);
            let sum: f64 = terms
                .map(|((&(v, u), value), step)| {
                    f64::from(value * step) * mean(v, y) * mean(u, x % side)
                })
                .sum();
            assert!((f64::from(found) - (sum + 128.0).clamp(0.0, 255.0)).abs() <= 1.0);
        }
    }
}

#[test]
fn colours_round_trips_and_files_are_the_same_on_every_path() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(21);
    for case in 0..500 {
        let size @ [height, width] = [rng.random_range(1..20), rng.random_range(1..70)];
        let planes: Vec<u8> = (0..3 * height * width).map(|_| rng.random()).collect();
        let ycbcr = [0, 1, 2].map(|at| Plane {
            values: &planes[at * height * width..],
            stride: width,
            subsampling: if at == 0 { [1, 1] } else { [1 + case % 2, 1 + case / 2 % 2] },
            is_interpolated: at > 0 && case % 4 > 0,
        });
        let outputs = on_each_level(|| {
            let mut quads = [(); 2].map(|()| vec![1; 4 * height * width]);
            color::write_rows(&ycbcr, Colors::YCbCr, size, 0, &mut quads[0]);
            round_trip(&planes, size, 30, &mut quads[1]);
            (quads, encode(&planes, size, 100))
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]));
    }
}
