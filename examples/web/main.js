import initModel, { Model } from "./model.js";
import initPreprocess, { Preprocessor } from "./preprocess.js";

const element = (id) => document.getElementById(id);

async function download(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name}: the server answered ${response.status}; run build.sh`);
  return response;
}

function report(message, hasFailed = false) {
  element("status").textContent = message;
  element("status").classList.toggle("failed", hasFailed);
}

// The least value is drawn black, and the greatest white.
function drawTensor(values, shape) {
  const [, channels, height, width] = shape;
  const least = values.reduce((a, b) => Math.min(a, b));
  const greatest = values.reduce((a, b) => Math.max(a, b));
  const pixels = new ImageData(width, height);
  pixels.data.fill(255);
  for (let at = 0; at < height * width; at++) {
    for (let colour = 0; colour < 3; colour++) {
      const value = values[(colour % channels) * height * width + at];
      pixels.data[4 * at + colour] = (255 * (value - least)) / (greatest - least || 1);
    }
  }
  Object.assign(element("tensor"), { width, height }).getContext("2d").putImageData(pixels, 0, 0);
  element("facts").textContent =
    `Shape [${shape.join(", ")}]\nValues from ${least.toFixed(2)} to ${greatest.toFixed(2)}`;
}

function listClasses(names, probabilities) {
  const table = element("classes");
  table.replaceChildren();
  for (const label of [...names.keys()].sort((a, b) => probabilities[b] - probabilities[a])) {
    const [row, value] = [table.insertRow(), probabilities[label]];
    row.insertCell().append(names[label]);
    row.insertCell().append(Object.assign(document.createElement("meter"), { value }));
    row.insertCell().append(`${(100 * value).toFixed(1)}%`);
  }
}

async function start() {
  const [pipeline, weights, names] = await Promise.all([
    download("pipeline.toml").then((response) => response.text()),
    download("model.bpk").then((response) => response.arrayBuffer()),
    download("classes.json").then((response) => response.json()),
    initPreprocess(),
    initModel(),
  ]);
  const preprocessor = new Preprocessor(pipeline);
  const model = new Model(new Uint8Array(weights));

  element("file").onchange = async ({ target: { files: [file] } }) => {
    if (!file) return;
    try {
      const bytes = new Uint8Array(await file.arrayBuffer());
      const before = performance.now();
      const { images, shape } = preprocessor.floats(bytes);
      const between = performance.now();
      listClasses(names, model.probabilities(images, shape));
      const [preparing, predicting] = [between - before, performance.now() - between];
      drawTensor(images, shape);
      URL.revokeObjectURL(element("picture").src);
      element("picture").src = URL.createObjectURL(file);
      element("result").hidden = false;
      report(`${file.name}: prepared in ${preparing.toFixed(1)} ms, classified in ${predicting.toFixed(1)} ms.`);
    } catch (error) {
      element("result").hidden = true;
      report(`${file.name}: ${error.message}`, true);
    }
  };
  element("file").disabled = false;
  report("Ready.");
}

start().catch((error) => report(error.message, true));
