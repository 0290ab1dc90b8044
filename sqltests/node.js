// Serves one DuckDB database to the test runner: a line of JSON in, a line of JSON out.
'use strict';

let duckdb;
try {
  duckdb = require('@duckdb/node-api');
} catch (error) {
  console.error(`${error.message.split('\n')[0]}; install it in this folder, or set NODE_PATH to its node_modules`);
  process.exit(2);
}

let instance;
const connections = new Map();

function typeNames(source) {
  return Array.from({ length: source.columnCount }, (_, i) => duckdb.DuckDBTypeId[source.columnTypeId(i)] ?? '');
}

// The types of a SELECT, or undefined for any other statement. Running it will report a mistake.
async function typesOfSelect(connection, statement) {
  let prepared;
  try {
    prepared = await connection.prepare(statement);
    const isSelect = prepared.statementType === duckdb.StatementType.SELECT && !/^pragma\b/i.test(statement);
    return isSelect ? typeNames(prepared) : undefined;
  } catch {
    return undefined;
  } finally {
    prepared?.destroySync();
  }
}

// DuckDB casts the values of a SELECT to text. Those of other statements get the package's text.
async function rowsOf(connection, statement) {
  const types = await typesOfSelect(connection, statement);
  const result = await connection.run(types ? `SELECT COLUMNS(*)::VARCHAR FROM (\n${statement}\n)` : statement);
  const rows = await result.getRows();
  return {
    hasRows: result.returnType === duckdb.ResultReturnType.QUERY_RESULT,
    types: types ?? typeNames(result),
    values: rows.flatMap((row) => row.map((value) => (value === null ? 'NULL' : String(value)))),
  };
}

const actions = {
  async open({ path, settings }) {
    instance = await duckdb.DuckDBInstance.create(path ?? ':memory:', settings);
  },
  async connect({ id }) {
    connections.set(id, await instance.connect());
  },
  async disconnect({ connection }) {
    connections.get(connection).closeSync();
    connections.delete(connection);
  },
  async exec({ connection, statements = [] }) {
    for (const statement of statements) {
      await connections.get(connection).run(statement);
    }
  },
  async query({ connection, statements = [] }) {
    let kept;
    for (const statement of statements) {
      const rows = await rowsOf(connections.get(connection), statement);
      kept = kept?.hasRows ? kept : rows;
    }
    return kept;
  },
};

async function answer(request) {
  const reply = await actions[request.action](request).catch((error) => ({ error: error.message || String(error) }));
  process.stdout.write(`\n${JSON.stringify({ ...reply, id: request.id })}\n`);
}

// JSON may hold U+2028, at which newer versions of readline would break a line.
let partial = '';
process.stdin.setEncoding('utf8');
process.stdin.on('data', (text) => {
  const lines = text.split('\n');
  lines[0] = partial + lines[0];
  partial = lines.pop();
  lines.forEach((line) => answer(JSON.parse(line)));
});
process.stdin.on('end', () => instance?.closeSync());
