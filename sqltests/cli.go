package sqltests

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pintail-go/pintail/internal/sqlsplit"
	"github.com/pintail-go/pintail/internal/sqltext"
)

// CLI returns an engine that starts program, a stock duckdb command, for each database and loads
// the extension files into it. That command has one connection, so a file that needs a second is
// skipped.
func CLI(program string, extensions ...string) Engine { return cli{program, extensions} }

type cli struct {
	program    string
	extensions []string
}

const cliSetup = `.bail off
.mode quote
.separator ,
.headers on
.changes on
.highlight_errors off
.highlight_results off
`

func (c cli) Open(ctx context.Context, path string, settings map[string]string) (Database, error) {
	args, setup := []string{"-batch", "-no-init"}, []string{"SET enable_logging = false"} // it prints warnings among rows
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch value := settings[name]; name + "=" + value {
		case "allow_unsigned_extensions=true":
			args = append(args, "-unsigned")
		case "allow_unredacted_secrets=true":
			args = append(args, "-unredacted")
		case "access_mode=read_only":
			args = append(args, "-readonly")
		case "storage_compatibility_version=" + value:
			args = append(args, "-storage-version", value)
		default:
			setup = append(setup, fmt.Sprintf(`SET "%s" = %s`, strings.ReplaceAll(name, `"`, `""`), sqltext.Quote(value)))
		}
	}
	if path != "" {
		absolute, err := filepath.Abs(path) // or it could be taken for an option
		if err != nil {
			return nil, err
		}
		args = append(args, absolute)
	}
	p, err := startProcess(c.program, args...)
	if err != nil {
		return nil, err
	}
	db := &cliDatabase{process: p, endMark: rand.Text() + "\n"}
	if _, err = db.send(ctx, cliSetup); err == nil {
		err = cliConn{db}.Exec(ctx, strings.Join(setup, ";"))
	}
	if err == nil {
		db.host, err = loadInto(ctx, cliConn{db}, c.extensions)
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

type cliDatabase struct {
	*process
	host      Host
	endMark   string
	connected bool
}

func (d *cliDatabase) Host() Host { return d.host }

func (d *cliDatabase) Connect(context.Context) (Conn, error) {
	if d.connected {
		return nil, fmt.Errorf("a second connection to the duckdb command: %w", errors.ErrUnsupported)
	}
	d.connected = true
	return cliConn{d}, nil
}

// send gives the command some lines and returns what it printed for them.
func (d *cliDatabase) send(ctx context.Context, lines string) (string, error) {
	defer d.killWith(ctx)()
	if _, err := io.WriteString(d.stdin, lines+".print "+d.endMark); err != nil {
		return "", d.ended(ctx)
	}
	var output strings.Builder
	for {
		line, err := d.stdout.ReadString('\n')
		if err != nil {
			return "", d.ended(ctx)
		}
		line, last := strings.CutSuffix(line, d.endMark)
		output.WriteString(line)
		if last {
			break
		}
	}
	if message := d.newErrors(); message != "" {
		return "", SQLError(message)
	}
	return output.String(), nil
}

// run runs one statement from a file, whose end also ends a quote that was left open.
func (d *cliDatabase) run(ctx context.Context, statement string) (string, error) {
	if statement[0] == '.' || statement[0] == '#' {
		statement = " " + statement // or the command would take it for one of its own
	}
	path := filepath.Join(d.dir, "statement.sql")
	if err := os.WriteFile(path, []byte(statement), 0o600); err != nil {
		return "", err
	}
	return d.send(ctx, `.read "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)+"\"\n")
}

type cliConn struct{ db *cliDatabase }

func (cliConn) Close() error { return nil }

func (c cliConn) Exec(ctx context.Context, sql string) error {
	for _, statement := range sqlsplit.Statements(sql) {
		if _, err := c.db.run(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

var (
	changesLine = regexp.MustCompile(`changes: +(\d+) +total_changes: \d+\n$`)
	// The command draws these statements' results instead of listing them.
	explains  = regexp.MustCompile(`(?i)^explain\b(\W*analy[sz]e\b)?`)
	describes = regexp.MustCompile(`(?i)^(describe|desc|show)\b`)
)

func (c cliConn) Query(ctx context.Context, sql string) (*Result, error) {
	result, hasRows := &Result{}, false
	for _, statement := range sqlsplit.Statements(sql) {
		if describes.MatchString(statement) {
			statement = "FROM (" + statement + "\n)"
		}
		output, err := c.db.run(ctx, statement)
		if err != nil {
			return nil, err
		}
		if hasRows {
			continue
		}
		if changes := changesLine.FindStringSubmatch(output); changes != nil {
			output = strings.TrimSuffix(output, changes[0])
			result = &Result{Columns: []Kind{Integer}, Values: changes[1:]}
		}
		if hasRows = output != ""; hasRows {
			if result, err = c.readRows(ctx, statement, output); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}

func (c cliConn) readRows(ctx context.Context, statement, output string) (*Result, error) {
	if explain := explains.FindStringSubmatch(statement); explain != nil {
		key := "physical_plan"
		if explain[1] != "" {
			key = "analyzed_plan"
		}
		return &Result{Columns: []Kind{Text, Text}, Values: []string{key, output}}, nil
	}
	result, err := parseQuoted(output)
	if err != nil || !slices.Contains(result.Columns, Decimal) {
		return result, err
	}
	// Fractions look alike in every type. Where DuckDB cannot tell theirs, they are compared exactly.
	output, err = c.db.run(ctx, "SELECT column_type FROM (DESCRIBE "+statement+"\n)")
	if errors.As(err, new(SQLError)) {
		return result, nil
	} else if err != nil {
		return nil, err
	}
	types, err := parseQuoted(changesLine.ReplaceAllString(output, ""))
	if err == nil && len(types.Values) == len(result.Columns) {
		for i, name := range types.Values {
			result.Columns[i] = kindNamed(name)
		}
	}
	return result, err
}

var quotedField = regexp.MustCompile(`^(?:'((?:[^']|'')*)'|([\w.+-]+))(,|\r?\n)`)

// parseQuoted reads the command's quote mode: a header and rows, where only NULL, numbers and
// booleans have no quotes.
func parseQuoted(output string) (*Result, error) {
	result, inHeader := &Result{}, true
	for output != "" {
		field := quotedField.FindStringSubmatch(output)
		if field == nil {
			return nil, fmt.Errorf("cannot read the output of the duckdb command at %.80q", output)
		}
		output = output[len(field[0]):]
		if inHeader {
			result.Columns, inHeader = append(result.Columns, Text), field[3] == ","
			continue
		}
		kind := &result.Columns[len(result.Values)%len(result.Columns)]
		switch bare := field[2]; {
		case bare == "true" || bare == "false":
			*kind = Boolean
		case bare == "" || bare == null:
		case strings.Trim(bare, "-0123456789") == "":
			*kind = Integer
		default:
			*kind = Decimal
		}
		result.Values = append(result.Values, strings.ReplaceAll(field[1], "''", "'")+field[2])
	}
	if len(result.Columns) > 0 && len(result.Values)%len(result.Columns) != 0 {
		return nil, errors.New("the duckdb command printed rows of different widths")
	}
	return result, nil
}
