package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-go/pintail/internal/builder"
	"github.com/pintail-go/pintail/internal/hosts"
	"github.com/pintail-go/pintail/sqltests"
)

// whenLoaded moves our way and the scan to a stock client that has loaded the functions.
// No other way from Go can be loaded, so the rivals stay embedded.
func (c benchCase) whenLoaded() benchCase {
	slash := strings.LastIndex(c.name, "/") + 1
	c.name, c.ours, c.rivals = c.name[:slash]+"loaded-"+c.name[slash:], inHost(c.ours), slices.Clone(c.rivals)
	for i, r := range c.rivals {
		if r.name == theScan || r.name == aTable {
			c.rivals[i].way = inHost(r.way)
		}
	}
	return c
}

func inHost(w way) way {
	return func(l *lab) (work, error) {
		err := l.provide(need{"the host", startHost})
		if err == nil {
			err = l.loaded.setThreads(l.threads)
		}
		if err != nil {
			return work{}, err
		}
		return w(l.loaded)
	}
}

// extension is the file that every host loads. The first lab to need it builds it.
var extension []byte

// startHost gives l a twin in Node's DuckDB 2, the stock client that can take aggregates.
func startHost(l *lab) error {
	host := hosts.Stock()[slices.IndexFunc(hosts.Stock(), hosts.Host.IsDuckDB2)]
	if err := host.Check(); err != nil {
		return errors.Join(errors.ErrUnsupported, err)
	}
	path, err := placeExtension(l)
	if err != nil {
		return err
	}
	variable, value, _ := strings.Cut(host.Env[0], "=")
	if err := os.Setenv(variable, value); err != nil {
		return err
	}
	settings := map[string]string{"allow_unsigned_extensions": "true", "autoinstall_known_extensions": "false"}
	db, err := sqltests.Node(host.Program, path).Open(l.ctx, "", settings)
	if err != nil {
		return err
	}
	l.onClose(func() { db.Close() })
	conn, err := db.Connect(l.ctx)
	l.loaded = &lab{ctx: l.ctx, dir: l.dir, rows: l.rows, host: conn, embedded: l, provided: map[string]bool{benchFunctions.name: true, shipped.name: true}}
	return err
}

func placeExtension(l *lab) (path string, err error) {
	if path = l.path("bench" + builder.Suffix); extension != nil {
		return path, os.WriteFile(path, extension, 0o755)
	}
	packages := []string{"github.com/pintail-go/pintail/functions", "github.com/pintail-go/pintail/cmd/bench/kernels"}
	if path, err = builder.Build(l.ctx, builder.Options{Packages: packages, Name: "bench", OutDir: l.dir}); err == nil {
		extension, err = os.ReadFile(path)
	}
	return path, err
}

// firstRowInHost leaves all but floats as text.
func (l *lab) firstRowInHost(query string) ([]any, error) {
	result, err := l.host.Query(l.ctx, query)
	if err != nil {
		return nil, err
	}
	if len(result.Values) == 0 {
		return nil, fmt.Errorf("no row from %s", query)
	}
	values := make([]any, len(result.Columns))
	for i, kind := range result.Columns {
		if values[i] = result.Values[i]; kind == sqltests.Double {
			if values[i], err = strconv.ParseFloat(result.Values[i], 64); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}
