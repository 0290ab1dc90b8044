// Package exttest checks functions for the usual mistakes: those that a small query
// hides and a large one turns into wrong results. It needs neither DuckDB nor cgo.
//
//	func TestFunctions(t *testing.T) { exttest.Check(t, Defs()...) }
//
// It knows nothing of what a function should return, only that the answer must not
// depend on how DuckDB happens to deliver the rows.
package exttest

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/internal/udf"
)

// Check calls each function on generated arguments, the same ones on every run, and
// reports the first mistake of each as a test error. It looks for:
//
//   - a result that changes with the batch's size, the place of NULLs, the garbage
//     under them, the layout of lists, earlier calls or other threads;
//   - a write to borrowed input, or a reference to it that outlives the call;
//   - an Arrow kernel or map that does not release what it retains of its batch;
//   - an aggregate whose merge or result changes a state that it should only read,
//     whose states share memory, or whose result depends on how rows are split;
//   - a table function whose rows change between scans, with the columns that are
//     wanted, or when parts are read side by side;
//   - a panic, and an error from a function that is marked NeverFails.
//
// Any other error is no mistake if the same arguments always cause it. But a function
// that accepts none of the arguments has not been checked, so that is reported too;
// give it a [Sample]. Generated numbers are finite and have at most four digits.
func Check(t testing.TB, defs ...ext.Def) {
	t.Helper()
	With().Check(t, defs...)
}

// Checker is [Check] with options.
type Checker struct{ options []Option }

// With returns a Checker that has the given options.
func With(options ...Option) Checker { return Checker{slices.Clone(options)} }

// Check is the function [Check] with c's options.
func (c Checker) Check(t testing.TB, defs ...ext.Def) {
	t.Helper()
	if len(defs) == 0 {
		t.Errorf("exttest: there are no functions to check; pass their definitions")
	}
	sets, err := udf.CompileAll(udf.Specs(defs))
	if err != nil {
		t.Errorf("exttest: %v", err)
	}
	sets = slices.DeleteFunc(sets, func(set []*udf.Function) bool { return set[0].Derived })
	for _, o := range c.options {
		if err == nil && o.name != nil && !slices.ContainsFunc(sets, func(set []*udf.Function) bool { return o.concerns(set[0]) }) {
			t.Errorf("exttest: an option names %q, which is not among the definitions", *o.name)
		}
	}
	for _, overloads := range sets {
		settings := c.settingsFor(overloads[0])
		samples, err := assignSamples(overloads, settings.samples)
		if err != nil {
			t.Errorf("exttest: %v", err)
			continue
		}
		for i, f := range overloads {
			if err := newSubject(t, f, settings, samples[i]).check(); err != nil {
				t.Errorf("exttest: %s %v", f.Signature(), err)
			}
		}
	}
}

// subject is one function under test. Its methods return a mistake as an error
// that reads on from the function's signature.
type subject struct {
	*udf.Function
	settings
	t       testing.TB
	calls   []call // the samples that fit this overload
	draw    *generator
	loans   loans
	worked  bool  // some arguments gave a result
	refusal error // the last error that it returned
}

func newSubject(t testing.TB, f *udf.Function, s settings, samples []call) *subject {
	name := fnv.New64a()
	name.Write([]byte(f.Signature()))
	return &subject{Function: f, settings: s, t: t, calls: samples, draw: &generator{rand.New(rand.NewPCG(s.seed, name.Sum64()))}}
}

func (s *subject) check() error {
	allocated := s.allocated()
	if err := s.exercise(); err != nil {
		return err
	}
	if leaked := s.allocated() - allocated; leaked > 0 {
		return mistake("leaks Arrow memory", "release every builder, array and record batch that it makes, except the one that it returns",
			fmt.Sprintf("%d bytes are still allocated", leaked))
	}
	if kept := s.loans.outstanding(); kept != "" {
		return mistake(keepsInput, cloneAdvice, "a variable still refers to "+kept)
	}
	if s.worked || s.refusesAll {
		return nil
	}
	evidence := "it gave no rows"
	if s.refusal != nil {
		evidence = "the last error: " + s.refusal.Error()
	}
	return mistake("was not checked, since no arguments gave a result",
		fmt.Sprintf("supply some with exttest.With(exttest.Sample(%q, ...)), or accept this with exttest.RefusesAll", s.Name), evidence)
}

func (s *subject) exercise() error {
	if s.Kind == udf.TableKind {
		return s.checkTable()
	}
	check := s.checkScalar
	if s.Kind == udf.AggregateKind {
		check = s.checkAggregate
	}
	for _, p := range s.pools() {
		if err := check(p); err != nil {
			return err
		}
	}
	return nil
}

const (
	keepsInput  = "keeps borrowed input after the call, when DuckDB has reused the memory"
	cloneAdvice = "copy what it keeps, with strings.Clone or slices.Clone"
)

// mistake says what is wrong, how that showed and how to mend it.
func mistake(what, mend string, evidence ...string) error {
	return errors.New(strings.Join(slices.Concat([]string{what}, evidence, []string{"to mend: " + mend}), "\n\t"))
}

// judge returns the mistake, if any, in an error that the function returned for the described input.
func (s *subject) judge(err error, input func() string) error {
	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(err.Error(), s.Name+": panic: "):
		return mistake("panics", "handle this case, or return an error for it, as a row function can through ext.Try1 and its kin", input(), err.Error())
	case s.NeverFails:
		return mistake("is marked NeverFails, but fails", "remove NeverFails, or handle this input", input(), err.Error())
	}
	return nil
}
