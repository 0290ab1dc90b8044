package sqltests

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-go/pintail/internal/sqltext"
	"github.com/pintail-go/pintail/internal/testfile"
)

// features are the requirements whose answer is known for any release build of DuckDB under
// this runner.
var features = map[string]bool{
	"64bit":                     strconv.IntSize == 64,
	"windows":                   runtime.GOOS == "windows",
	"notwindows":                runtime.GOOS != "windows",
	"mingw":                     runtime.GOOS == "windows",
	"notmingw":                  runtime.GOOS != "windows",
	"longdouble":                runtime.GOARCH == "amd64" || runtime.GOOS == "linux",
	"notmusl":                   true,
	"nothreadsan":               true,
	"strinline":                 true,
	"skip_reload":               true,
	"noforcestorage":            true,
	"no_force_storage":          true,
	"no_alternative_verify":     true,
	"no_latest_storage":         true,
	"no_vector_verification":    true,
	"no_extension_autoloading":  true,
	"allow_unsigned_extensions": true,
	"vacuum_rebuild_indexes":    false,
	"disk_space":                false, // these tests fill tens of gigabytes
}

// probes are the requirements with an argument, as SQL conditions on it.
var probes = map[string]string{
	"vector_size":       "2048 >= %s::BIGINT",
	"exact_vector_size": "2048 = %s::BIGINT",
	"block_size":        "current_setting('default_block_size') = %s::BIGINT",
	"ram":               "parse_formatted_bytes(current_setting('memory_limit')) / 0.8 >= parse_formatted_bytes(%s)",
}

func (r *fileRun) require(ctx context.Context, d *testfile.Require) (err error) {
	present, known := features[d.Name]
	reason := "require " + d.Name
	if probe, ok := probes[d.Name]; ok {
		reason += " " + d.Argument
		present, err = r.probe(ctx, fmt.Sprintf(probe, sqltext.Quote(d.Argument)))
	} else if !known {
		present, err = r.session.loadExtension(ctx, d.Name)
	}
	if err != nil || present {
		return err
	}
	return skip(reason)
}

func (r *fileRun) probe(ctx context.Context, condition string) (bool, error) {
	conn, err := r.session.connection(ctx, "")
	if err != nil {
		return false, err
	}
	result, err := conn.Query(ctx, "SELECT "+condition)
	return err == nil && slices.Equal(result.Values, []string{"true"}), err
}

func (r *fileRun) requireHost(ctx context.Context, condition testfile.Condition) error {
	holds, err := r.holds(ctx, scope{}, condition)
	if err != nil || holds {
		return err
	}
	return skip("require " + condition.Subject + condition.Operator + condition.Value)
}

func (r *fileRun) requireEnv(d *testfile.RequireEnv) error {
	value, ok := r.variables.lookup(d.Name)
	if !ok {
		value, ok = os.LookupEnv(d.Name)
	}
	if !ok || d.Value != "" && value != d.Value {
		return skip(strings.TrimSpace("require-env " + d.Name + " " + d.Value))
	}
	r.variables.set(d.Name, value)
	return nil
}

func (r *fileRun) conditionsHold(ctx context.Context, in scope, conditions []testfile.Condition) (bool, error) {
	for _, condition := range conditions {
		if holds, err := r.holds(ctx, in, condition); err != nil || holds == condition.Skip {
			return false, err
		}
	}
	return true, nil
}

func (r *fileRun) holds(ctx context.Context, in scope, condition testfile.Condition) (bool, error) {
	for _, variable := range slices.Backward(in.loops) {
		if condition.Operator != "" && strings.EqualFold(variable.name, condition.Subject) {
			return condition.HoldsForValue(variable.value)
		}
	}
	host, err := r.session.host(ctx)
	if condition.Subject == testfile.Loaded {
		return host.Loaded, err
	}
	return condition.HoldsForVersion(host.Version), err
}
