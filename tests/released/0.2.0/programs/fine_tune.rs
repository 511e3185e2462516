//! Fine-tunes a head on two ranks, from Parquet files and a model on a web server. The ranks must end
//! where one process does, and so must one process that takes over from them in mid-epoch.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use burn::nn::loss::CrossEntropyLossConfig;
use burn::tensor::{Device, Tensor, TensorData};
use burn_stoker::loader::LoaderState;
use burn_stoker::prelude::*;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Each class is bright in the channel of its index.
const CLASSES: [&str; 3] = ["apple", "lime", "plum"];
const GLOBAL_BATCH: usize = 8;
const STEPS: usize = 18;
/// An epoch has six steps.
const CHECKPOINT: usize = 8;
const CONFIG: &str = r#"{"architecture": "mean_colour", "pretrained_cfg": {"input_size": [3, 8, 8],
    "interpolation": "bilinear", "crop_pct": 0.875, "mean": [0.4, 0.4, 0.4], "std": [0.25, 0.25, 0.25]}}"#;
const FILES: [(&str, &[u8]); 4] = [
    ("/model/config.json", CONFIG.as_bytes()),
    ("/model/weights.json", b"[0, 1, 0, 0, 0, 1, 1, 0, 0]"),
    ("/fruit/train-00000-of-00002.parquet", include_bytes!("train-00000-of-00002.parquet")),
    ("/fruit/train-00001-of-00002.parquet", include_bytes!("train-00001-of-00002.parquet")),
];

/// The plainest of servers: it ignores ranges.
fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let path = request.first().and_then(|line| line.split(' ').nth(1));
    let (status, body) = match FILES.iter().find(|(name, _)| Some(*name) == path) {
        Some((_, body)) => ("200 OK", *body),
        None => ("404 Not Found", &[][..]),
    };
    let headers = format!("Content-Length: {}\r\nETag: \"1\"\r\nConnection: close", body.len());
    write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n")?;
    stream.write_all(body)
}

fn matrix(values: &[f32], device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values.to_vec(), [3, 3]), device)
}

struct Run {
    model: Pretrained,
    data: ImageFiles,
    backbone: Vec<f32>,
    device: Device,
}

impl Run {
    fn open(server: &str, cache: &str) -> Outcome<Self> {
        let storage = Storage::new().cache_dir(cache).disk_cache(1 << 20);
        let model = Pretrained::open_with(format!("{server}/model/config.json"), &storage)?;
        let shards = format!("{server}/fruit/train-{{00000..00001}}-of-00002.parquet");
        let data = Parquet::builder(shards).storage(storage).build()?;
        let backbone = serde_json::from_slice(&model.file("weights.json")?)?;
        Ok(Self { model, data, backbone, device: Device::flex().autodiff() })
    }

    fn loader(&self, rank: Rank) -> burn_stoker::Result<Loader> {
        Loader::builder(self.data.clone().transform_first(self.model.train()))
            .batch_size(GLOBAL_BATCH / rank.world_size())
            .sampler(DistributedSampler::dropping(PermutationSampler::new(), rank))
            .drop_last(true)
            .seed(7)
            .device(&self.device)
            .build()
    }

    fn scores(&self, images: Tensor<4>, head: Tensor<2>) -> Tensor<2> {
        let colours: Tensor<2> = images.mean_dim(3).mean_dim(2).flatten(1, 3);
        colours.matmul(matrix(&self.backbone, &self.device)).matmul(head)
    }

    /// Takes `steps` more steps. `average` joins this rank's gradient with any other's.
    fn train(
        &self,
        loader: &Loader,
        head: &mut [f32],
        steps: usize,
        mut average: impl FnMut(Vec<f32>) -> Outcome<Vec<f32>>,
    ) -> Outcome {
        let loss = CrossEntropyLossConfig::new().init(&self.device);
        for batch in std::iter::repeat_with(|| loader.iter()).flatten().take(steps) {
            let ImageBatch { images, targets, .. } = batch?;
            let weights = matrix(head, &self.device).require_grad();
            let gradients = loss.forward(self.scores(images, weights.clone()), targets).backward();
            let gradient = weights.grad(&gradients).ok_or("the head has no gradient")?;
            let gradient = average(gradient.into_data().iter::<f32>().collect())?;
            head.iter_mut().zip(gradient).for_each(|(weight, slope)| *weight -= 0.5 * slope);
        }
        Ok(())
    }

    /// Gives the head and the loader's state at the checkpoint, and the last head.
    fn train_in_pair(
        &self,
        rank: Rank,
        mut from_other: impl BufRead,
        mut to_other: impl Write,
    ) -> Outcome<([f32; 9], String, [f32; 9])> {
        let mut average = |own: Vec<f32>| {
            let mut line = String::new();
            writeln!(to_other, "{}", serde_json::to_string(&own)?)?;
            from_other.read_line(&mut line)?;
            let other: Vec<f32> = serde_json::from_str(&line)?;
            Ok(own.iter().zip(other).map(|(own, other)| (own + other) / 2.0).collect())
        };
        let (loader, mut head) = (self.loader(rank)?, [0.0; 9]);
        self.train(&loader, &mut head, CHECKPOINT, &mut average)?;
        let (halfway, state) = (head, loader.state()?);
        loader.restore(&state)?;
        self.train(&loader, &mut head, STEPS - CHECKPOINT, &mut average)?;
        Ok((halfway, serde_json::to_string(&state)?, head))
    }

    fn right_answers(&self, head: &[f32]) -> Outcome<usize> {
        let valid = self.data.clone().transform_first(self.model.eval());
        let mut right = 0;
        for batch in &Loader::builder(valid).batch_size(16).device(&self.device).build()? {
            let ImageBatch { images, targets, .. } = batch?;
            let found = self.scores(images, matrix(head, &self.device)).argmax(1).flatten(0, 1);
            right += found.equal(targets).int().sum().into_scalar::<i64>() as usize;
        }
        Ok(right)
    }
}

fn main() -> Outcome {
    if let (Ok(server), Ok(cache)) = (std::env::var("FRUIT_SERVER"), std::env::var("FRUIT_CACHE")) {
        let (run, rank) = (Run::open(&server, &cache)?, Rank::from_env()?);
        return run.train_in_pair(rank, std::io::stdin().lock(), std::io::stdout()).map(drop);
    }
    let (listener, folder) = (TcpListener::bind("127.0.0.1:0")?, tempfile::tempdir()?);
    let server = format!("http://{}", listener.local_addr()?);
    let cache = folder.path().to_str().ok_or("the temporary folder's name is not UTF-8")?;
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(std::thread::spawn(|| answer(stream))))
    });

    let mut second = Command::new(std::env::current_exe()?)
        .envs([("FRUIT_SERVER", &*server), ("FRUIT_CACHE", cache)])
        .envs([("RANK", "1"), ("WORLD_SIZE", "2")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (from_second, to_second) =
        second.stdout.take().zip(second.stdin.take()).ok_or("no pipes")?;
    let run = Run::open(&server, cache)?;
    assert_eq!(run.data.classes(), CLASSES);
    let (mut resumed, state, of_pair) =
        run.train_in_pair(Rank::new(0, 2)?, BufReader::new(from_second), to_second)?;
    assert!(second.wait()?.success());
    assert_eq!(run.right_answers(&of_pair)?, 48);

    let mut alone = [0.0; 9];
    run.train(&run.loader(Rank::new(0, 1)?)?, &mut alone, STEPS, Ok)?;
    let loader = run.loader(Rank::new(0, 1)?)?;
    loader.restore(&serde_json::from_str::<LoaderState>(&state)?)?;
    run.train(&loader, &mut resumed, STEPS - CHECKPOINT, Ok)?;
    for other in [alone, resumed] {
        let is_close = of_pair.iter().zip(other).all(|(one, other)| (one - other).abs() < 1e-5);
        assert!(is_close, "{of_pair:?} and {other:?}");
    }
    Ok(())
}
