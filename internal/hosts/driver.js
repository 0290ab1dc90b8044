// Takes the steps on standard input in DuckDB's Node.js client; prints a line of JSON for each.
const { readFileSync, writeSync } = require("node:fs");
const { DuckDBInstance } = require("@duckdb/node-api");

const databases = new Map();

async function take({ database, action, text }) {
  if (action === "open") {
    const instance = await DuckDBInstance.fromCache(text, { allow_unsigned_extensions: "true" });
    databases.set(database, { instance, connection: await instance.connect() });
    return "";
  }
  const { instance, connection } = databases.get(database);
  if (action === "close") {
    connection.closeSync();
    instance.closeSync();
    return "";
  }
  const rows = (await connection.runAndReadAll(text)).getRows();
  return rows.length === 0 ? "" : String(rows[0][0] ?? "NULL");
}

async function main() {
  for (const step of JSON.parse(readFileSync(0, "utf8"))) {
    const result = { value: "", error: "" };
    const start = performance.now();
    try {
      result.value = await take(step);
    } catch (failure) {
      result.error = failure.message;
    }
    result.seconds = (performance.now() - start) / 1000;
    writeSync(1, JSON.stringify(result) + "\n");
  }
}

main();
