// Cargo's runner for tests built for wasm32-unknown-unknown. They can print nothing there: a failure is a trap, whose
// stack names the test.
import { readFileSync } from "node:fs";

// Only the tests' own dependencies import from JavaScript, and no test needs that.
const refuse = (_, name) => () => {
  throw new Error(`the tests called ${name}`);
};
const imports = new Proxy({}, { get: () => new Proxy({}, { get: refuse }) });

Error.stackTraceLimit = 40;
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), imports);
process.exitCode = instance.exports.main(0, 0);
