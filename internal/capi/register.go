package capi

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/pintail-go/pintail/internal/udf"
)

// Registration says how definitions are registered.
type Registration struct {
	Specs   []udf.Spec
	Queries Queries     // may be nil
	Tracker udf.Tracker // may be nil
	// TryTwins adds try_NAME for each scalar that SQL's TRY rejects on some host, if the name is free.
	TryTwins bool
	// NamesAreFree skips listing the database's functions, which is most of the time
	// taken. It is for new databases like one that has accepted the same definitions.
	NamesAreFree bool
}

// registering makes the check for a name and its registration one step.
var registering sync.Mutex

// Register adds functions to the database of a connection that is in no
// transaction: all of them, or none and an error that lists every problem.
func (c Conn) Register(r Registration) error {
	sets, problems := udf.CompileAll(r.Specs)
	registering.Lock()
	defer registering.Unlock()
	taken := map[string]bool{}
	if !r.NamesAreFree {
		var err error
		if taken, err = c.functionNames(); err != nil {
			return errors.Join(problems, err)
		}
	}
	for _, set := range sets {
		name := strings.ToLower(set[0].Name)
		if taken[name] {
			problems = errors.Join(problems, fmt.Errorf("%s: DuckDB already has a function of this name; choose another", set[0].Name))
		}
		taken[name] = true
	}
	if problems != nil {
		return problems
	}
	if r.TryTwins {
		sets = append(sets, tryTwins(sets, taken)...)
	}
	if err := c.exec("BEGIN"); err != nil {
		return fmt.Errorf("functions cannot be registered inside a transaction: %w", err)
	}
	for _, set := range sets {
		if err := c.registerSet(set, &r); err != nil {
			return errors.Join(err, c.exec("ROLLBACK"))
		}
	}
	return c.exec("COMMIT")
}

func tryTwins(sets [][]*udf.Function, taken map[string]bool) (twinSets [][]*udf.Function) {
	for _, set := range sets {
		mayFail := slices.ContainsFunc(set, func(f *udf.Function) bool { return !f.NeverFails })
		unfit := slices.ContainsFunc(set, func(f *udf.Function) bool { return f.Kind != udf.ScalarKind || f.Volatile })
		if !mayFail || unfit || taken["try_"+strings.ToLower(set[0].Name)] {
			continue
		}
		twins := make([]*udf.Function, len(set))
		for i, f := range set {
			twins[i] = udf.TryTwin(f)
		}
		twinSets = append(twinSets, twins)
	}
	return twinSets
}

func (c Conn) registerSet(set []*udf.Function, r *Registration) error {
	var types logicalTypes
	defer types.free()
	var ok bool
	switch set[0].Kind {
	case udf.TableKind:
		ok = registerTable(c.handle, set[0], r, &types)
	case udf.AggregateKind:
		ok = host.corruptsAggregates || registerAggregates(c.handle, set, r, &types)
	default:
		ok = registerScalars(c.handle, set, r, &types)
	}
	if types.err != nil {
		return fmt.Errorf("%s: %w", set[0].Name, types.err)
	}
	if !ok {
		return fmt.Errorf("%s: DuckDB refused the function", set[0].Name)
	}
	return nil
}

func (c Conn) exec(sql string) error {
	result, err := c.Query(sql)
	if err == nil {
		result.Close()
	}
	return err
}

// functionNames returns the names in use, in lower case. Registering one of them
// would replace a built-in or be ignored, without an error.
func (c Conn) functionNames() (map[string]bool, error) {
	result, err := c.Query("SELECT function_name FROM system.main.duckdb_functions()")
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var chunk Chunk
	defer chunk.Close()
	// The parser takes these for itself.
	names := map[string]bool{"cast": true, "coalesce": true, "columns": true, "grouping": true, "grouping_id": true, "if": true,
		"ifnull": true, "try": true, "try_cast": true, "unlist": true, "unpack": true}
	for {
		if ok, err := result.Next(&chunk); !ok {
			return names, err
		}
		for _, name := range chunk.Rows.Children[0].Strings(chunk.Memory()) {
			if name = strings.ToLower(name); !names[name] {
				names[strings.Clone(name)] = true
			}
		}
	}
}

// Extension is what a loaded library offers. Package loadable sets it at start-up.
var Extension struct {
	Name  string
	Specs func() ([]udf.Spec, error)
}

//export pintailLoad
func pintailLoad(table *unsafe.Pointer, database C.duckdb_database) *C.char {
	named := &udf.Function{Options: udf.Options{Name: "extension " + Extension.Name}}
	return toC(named.Guard(func() error {
		if Extension.Specs == nil {
			return errors.New("the library has not called loadable.Serve")
		}
		if err := useHost(table); err != nil {
			return err
		}
		specs, err := Extension.Specs()
		if err != nil {
			return err
		}
		var handle C.duckdb_connection
		if C.pt_connect(database, &handle) != 0 {
			return errors.New("cannot connect to the database")
		}
		defer C.pt_disconnect(&handle)
		return Conn{handle}.Register(Registration{Specs: specs, TryTwins: true})
	}))
}
