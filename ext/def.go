// Package ext defines Go functions for DuckDB. The same definitions are registered
// in a Go program with duck.Register, or built into an extension by `pintail build`.
//
// There are two tiers. A row function ([Func1] and its kin) is ordinary Go: it may
// keep or change whatever it receives, and it sees no NULL unless an argument is a
// sql.Null, a pointer or any. A [Kernel] gets a batch of DuckDB's own memory, which
// is read-only and dies with the call.
//
// DuckDB calls functions from several threads at once. An error or a panic fails
// the query with a message that names the function. A function must not query the
// connection that is calling it; use another one.
package ext

import (
	"slices"

	"github.com/pintail-go/pintail/internal/udf"
)

// Def is a function's definition. Its methods return changed copies. Nothing is
// checked until it is registered or described. Scalars or aggregates of one name
// are overloads.
type Def udf.Spec

func define(name string, hasCode bool, build func(*udf.Function) error) Def {
	if !hasCode {
		build = func(*udf.Function) error { return udf.ErrNilFunc }
	}
	return Def(udf.NewSpec(name, build))
}

func (d Def) with(change func(*udf.Options)) Def { return Def(udf.With(udf.Spec(d), change)) }

// Doc sets the description and the example, a whole SELECT statement, that listings show.
func (d Def) Doc(description, example string) Def {
	return d.with(func(o *udf.Options) { o.Description, o.Example = description, example })
}

// Params names the parameters of a row function or aggregate, for listings and errors.
func (d Def) Params(names ...string) Def {
	return d.with(func(o *udf.Options) { o.ParamNames = slices.Clone(names) })
}

// Takes declares the SQL types of the parameters' innermost values, where the Go
// types do not say enough: "DATE" for a time.Time, say. "" keeps the default.
func (d Def) Takes(sqlTypes ...string) Def {
	return d.with(func(o *udf.Options) { o.Takes = slices.Clone(sqlTypes) })
}

// Returns is [Def.Takes] for the result: "DECIMAL(18,2)" or "ENUM('low', 'high')", say.
func (d Def) Returns(sqlType string) Def {
	return d.with(func(o *udf.Options) { o.Returns = sqlType })
}

// Volatile marks a function that has side effects or gives other results for the
// same arguments. Without it DuckDB may call the function once for many rows,
// several times for one, or while it plans the query.
func (d Def) Volatile() Def { return d.with(func(o *udf.Options) { o.Volatile = true }) }

// SeesNulls gives a kernel the rows where an argument is NULL to answer as it likes.
func (d Def) SeesNulls() Def { return d.with(func(o *udf.Options) { o.SeesNulls = true }) }

// NeverFails promises that a scalar neither fails nor panics for any input. DuckDB
// below 2.0 runs functions on rows that the query excludes, so there Pintail makes
// all others volatile, which rules out TRY and some optimisations.
func (d Def) NeverFails() Def { return d.with(func(o *udf.Options) { o.NeverFails = true }) }

// NeverPulls promises that a table function resumes no iter.Pull and, if it is an [ArrowSource],
// that its readers do not wait for input. DuckDB's threads then call it directly, which
// spares each part a goroutine and its wake-ups.
func (d Def) NeverPulls() Def { return d.with(func(o *udf.Options) { o.NeverPulls = true }) }

// AnswersEmpty makes an aggregate of no rows give the result of the zero state, as
// count does, and not NULL.
func (d Def) AnswersEmpty() Def { return d.with(func(o *udf.Options) { o.AnswersEmpty = true }) }

// Info describes one function or overload.
type Info struct {
	Name        string
	Kind        string // scalar, aggregate, table or map
	Signature   string
	Description string
	Example     string
}

// Describe checks definitions as far as can be done without a database and lists
// them. Each aggregate is followed by its list form.
func Describe(defs ...Def) ([]Info, error) {
	sets, err := udf.CompileAll(udf.Specs(defs))
	if err != nil {
		return nil, err
	}
	var infos []Info
	for _, f := range slices.Concat(sets...) {
		infos = append(infos, Info{f.Name, string(f.Kind), f.Signature(), f.Description, f.Example})
	}
	return infos, nil
}
