package hosttest

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/internal/hosts"
	"github.com/pintail-go/pintail/internal/hosttest/fixture"
)

// goHostVariable makes the test program act as a host.
const goHostVariable = "PINTAIL_TEST_AS_HOST"

func goHost() hosts.Host {
	return hosts.Host{
		Client: hosts.Go, Version: strings.TrimPrefix(mapping.LibraryVersion(), "v"),
		Home: os.Args[0], Program: os.Args[0], Env: []string{goHostVariable + "=1"},
	}
}

// runGoHost takes the steps on standard input. Each database also has the fixture's runtime
// functions under the prefix host_, registered from this program's own runtime.
func runGoHost() (status int) {
	var steps []hosts.Step
	if err := json.NewDecoder(os.Stdin).Decode(&steps); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	databases := map[int]*sql.DB{}
	for _, step := range steps {
		var result hosts.Result
		var err error
		switch step.Action {
		case hosts.Open:
			databases[step.Database], err = openWithHostFunctions(step.Text)
		case hosts.Close:
			err = databases[step.Database].Close()
		case hosts.Query:
			result.Value, err = firstValue(databases[step.Database], step.Text)
		}
		if err != nil {
			result.Error = err.Error()
		}
		if json.NewEncoder(os.Stdout).Encode(result) != nil {
			return 1
		}
	}
	return 0
}

func openWithHostFunctions(path string) (*sql.DB, error) {
	connector, err := duckdb.NewConnector(path+"?allow_unsigned_extensions=true", nil)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	err = duck.Register(context.Background(), db, fixture.Runtime("host_")...)
	db.SetMaxOpenConns(1) // A transaction spans steps.
	return db, err
}

func firstValue(db *sql.DB, query string) (string, error) {
	var value sql.NullString
	err := db.QueryRow(query).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return value.String, err
}
