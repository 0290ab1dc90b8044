// What Node.js programs do around a loaded extension. Usage: SCENARIO EXTENSION...
const assert = require("node:assert");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { constants } = require("node:os");
const { Worker, isMainThread } = require("node:worker_threads");
const { DuckDBInstance } = require("@duckdb/node-api");

const [scenario, ...extensions] = process.argv.slice(2);

async function connect() {
  const instance = await DuckDBInstance.create(":memory:", { allow_unsigned_extensions: "true" });
  const connection = await instance.connect();
  for (const extension of extensions) {
    await connection.run(`LOAD '${extension.replaceAll("'", "''")}'`);
  }
  return connection;
}

async function work(connection) {
  const result = await connection.runAndReadAll(
    "SELECT sum(fx_garbage(twin_recover(twin_garbage(fx_recover(n))))) FROM fx_count(4, 25000)",
  );
  assert.deepStrictEqual(result.getRows(), [[4999950000n]]);
}

const scenarios = {
  // Worker threads load the extensions into databases of their own, and end.
  async workers() {
    const start = () => once(new Worker(__filename, { argv: process.argv.slice(2) }), "exit");
    assert.deepStrictEqual(await Promise.all([start(), start(), start()]), [[0], [0], [0]]);
    await work(await connect());
  },

  // Node.js handles SIGCHLD only while it has children, and blocks it on its main thread while it
  // starts one, so the signal lands on threads that are running Go.
  async children() {
    const connection = await connect();
    for (let round = 0; round < 3; round++) {
      const child = spawn("cat");
      const safe = await connection.runAndReadAll(`SELECT fx_handler_has_own_stack(${constants.signals.SIGCHLD})`);
      child.stdin.end();
      assert.deepStrictEqual(safe.getRows(), [[true]]);
      await Promise.all([once(child, "close"), work(connection)]);
    }
  },

  // The program's handlers still run, and so does WebAssembly's, which also takes SIGSEGV.
  async signals() {
    let received = 0;
    process.on("SIGUSR2", () => received++);
    const connection = await connect();
    const timer = setInterval(() => process.kill(process.pid, "SIGUSR2"), 1);
    await work(connection);
    clearInterval(timer);
    assert.ok(received > 0);

    // (module (memory 0) (func (export "f") (drop (i32.load (i32.const 0)))))
    const outOfBounds = "0061736d01000000010401600000030201000503010000070501016600000a0a01080041002802001a0b";
    const { instance } = await WebAssembly.instantiate(Buffer.from(outOfBounds, "hex"));
    assert.throws(instance.exports.f, /out of bounds/);
    await work(connection);
  },
};

if (isMainThread) {
  scenarios[scenario]().then(() => console.log("ok"));
} else {
  connect().then(work);
}
