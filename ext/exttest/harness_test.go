package exttest_test

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // some functions panic on purpose
	os.Exit(m.Run())
}

// reports collects what Check reports in place of failing the test.
type reports struct {
	testing.TB
	messages []string
}

func (r *reports) Errorf(format string, args ...any) {
	r.messages = append(r.messages, fmt.Sprintf(format, args...))
}

// seeds is how many seeds each verdict must hold for, so that none rests on luck.
const seeds = 2

// wantReport checks that defs get one report, which has every part.
func wantReport(t *testing.T, checker exttest.Checker, defs []ext.Def, parts ...string) {
	t.Helper()
	r := &reports{TB: t}
	checker.Check(r, defs...)
	if len(r.messages) != 1 {
		t.Fatalf("got %d reports, want one with %q: %q", len(r.messages), parts, r.messages)
	}
	t.Log(r.messages[0])
	for _, part := range parts {
		if !strings.Contains(r.messages[0], part) {
			t.Errorf("the report lacks %q", part)
		}
	}
}

// mistakes maps a name to a function that has a mistake, and to part of its report.
type mistakes map[string]struct {
	def  ext.Def
	want string
}

func (m mistakes) areCaught(t *testing.T, options ...exttest.Option) {
	for name, c := range m {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(seeds) {
				wantReport(t, exttest.With(append(options, exttest.Seed(seed))...), []ext.Def{c.def}, "exttest: f(", c.want, "to mend: ")
			}
		})
	}
}

func pass(t *testing.T, defs []ext.Def, options ...exttest.Option) {
	t.Helper()
	for seed := range uint64(seeds) {
		exttest.With(append(options, exttest.Seed(seed))...).Check(t, defs...)
	}
}

type (
	one[T any] struct{ X adapt.Vec[T] }
	ints       = adapt.Vec[int64]
	intLists   struct{ X adapt.List[ints] }
)
