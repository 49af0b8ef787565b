// Runs the module that Cargo built, and prints what it says. A panic traps, which fails the process.
import { readFileSync } from "node:fs";

const print = (start, len) => {
  const bytes = new Uint8Array(instance.exports.memory.buffer, start >>> 0, len);
  console.log(new TextDecoder().decode(bytes));
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { host: { print } });
process.exitCode = instance.exports.main(0, 0);
