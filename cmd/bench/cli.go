package main

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"

	"github.com/zeebo/xxh3"
)

func cliCases() []benchCase {
	const export = "SELECT l_orderkey, l_quantity::INT AS quantity, l_shipmode, l_comment FROM '$dir/lineitem.parquet'"
	const filter = " FROM '$dir/lineitem.parquet' WHERE "
	file := generated.parquet("*")
	return []benchCase{{
		name: "cli/tpch-csv", size: size{atMost: widthRows}, ours: command(export, file),
		rivals: []rival{
			fromGo(scanAndCSV, csvInProcess(export, file)),
			floor(startAndScan, command("SELECT max(COLUMNS(*)) FROM ("+export+")", file)),
		},
	}, {
		name: "cli/tpch-function", size: size{atMost: widthRows},
		ours: command("SELECT count(*) AS n"+filter+"edit_distance(l_comment, 'carefully final deposits') < 16", file),
		rivals: []rival{
			fromGo("duckdb-go + levenshtein", csvInProcess("SELECT count(*) AS n"+filter+"levenshtein(l_comment, 'carefully final deposits') < 16", file)),
			floor(startAndScan, command("SELECT count(*)"+filter+"strlen(l_comment) < 16", file)),
		},
	}}
}

const scanAndCSV, startAndScan = "rows.Scan + encoding/csv", "start and scan"

// cliCases exports the input from a file as CSV, and calls a shipped function on it. The rival
// leaves the formatting to DuckDB, so that the two write the same text.
func (in input) cliCases() []benchCase {
	file := in.parquet(in.columns)
	from := " FROM '$dir/" + file.name + "'"
	scan := floor(startAndScan, command("SELECT "+in.scan+from, file))
	asText := "SELECT coalesce(COLUMNS(*)::VARCHAR, '')" + from
	export := in.widthCase("cli-csv", command("SELECT *"+from, file), fromGo(scanAndCSV, csvInProcess(asText, file)), scan)
	if in.columns == "l" { // only DuckDB formats a list
		export.rivals = append(export.rivals, floor("start and cast", command("SELECT sum(strlen(l::VARCHAR))"+from, file)))
	}
	return []benchCase{
		export,
		in.widthCase("cli-function", command("SELECT "+in.shipped.folded("")+from, file),
			fromGo(rowUDF, csvInProcess("SELECT "+in.shipped.folded("_peer")+from, file, in.shipped.peerFunction())), scan),
	}
}

var pintailCommand = need{"the pintail command", func(l *lab) error {
	build := exec.CommandContext(l.ctx, "go", "build", "-o", l.dir, "github.com/pintail-go/pintail/cmd/pintail")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build, which must run within the module: %w\n%s", err, output)
	}
	return nil
}}

// command runs `pintail sql` as a new process.
func command(query string, file need) way {
	return using([]need{file, pintailCommand}, func(l *lab) (any, error) {
		var out, problems bytes.Buffer
		cmd := exec.CommandContext(l.ctx, l.path("pintail"), "sql", "--format", "csv",
			fmt.Sprintf("SET threads = %d; %s", l.threads, l.expand(query)))
		cmd.Stdout, cmd.Stderr = &out, &problems
		if err := cmd.Run(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, &problems)
		}
		return digestOfCSV(&out), nil
	})
}

// csvInProcess opens a database and writes a result as CSV. It is spared the start of a process.
func csvInProcess(query string, file need, functions ...need) way {
	return using([]need{file}, func(l *lab) (any, error) {
		fresh, err := newLab(l.ctx, l.rows)
		if err != nil {
			return nil, err
		}
		defer fresh.close()
		if err := errors.Join(fresh.setThreads(l.threads), fresh.provide(functions...)); err != nil {
			return nil, err
		}
		var (
			out      bytes.Buffer
			fields   []string
			pointers []any
		)
		writer := csv.NewWriter(&out)
		err = eachRow(fresh, l.expand(query), func(rows *sql.Rows) (err error) {
			if fields == nil {
				if fields, err = rows.Columns(); err != nil {
					return err
				}
				fields = slices.Clone(fields)
				for i := range fields {
					pointers = append(pointers, &fields[i])
				}
				err = writer.Write(fields)
			}
			return errors.Join(err, rows.Scan(pointers...), writer.Write(fields))
		})
		writer.Flush()
		return digestOfCSV(&out), err
	})
}

// digestOfCSV hashes the fields, since writers differ in what they quote.
func digestOfCSV(text io.Reader) deferred {
	return func() (any, error) {
		reader := csv.NewReader(text)
		for sum := uint64(0); ; {
			fields, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return sum, nil
			} else if err != nil {
				return nil, err
			}
			for _, field := range fields {
				sum = mix(sum, xxh3.HashString(field))
			}
		}
	}
}
