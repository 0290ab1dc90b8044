package exttest

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/internal/udf"
)

// Option changes how functions are checked. Pass it to [With].
type Option struct {
	name  *string // of the function that it concerns; nil for all
	apply func(*settings)
}

func (o Option) concerns(f *udf.Function) bool {
	return o.name == nil || strings.EqualFold(*o.name, f.Name)
}

type settings struct {
	samples                         [][]any
	onlySamples, varies, refusesAll bool
	tolerance                       float64
	seed                            uint64
	allocator                       *memory.CheckedAllocator
}

func (c Checker) settingsFor(f *udf.Function) settings {
	s := settings{tolerance: 1e-9}
	for _, o := range c.options {
		if o.apply != nil && o.concerns(f) {
			o.apply(&s)
		}
	}
	return s
}

func (s *settings) allocated() int {
	if s.allocator == nil {
		return 0
	}
	return s.allocator.CurrentAlloc()
}

// Sample adds one row of arguments to those generated for the named function, and
// goes to each overload that it fits. Values are Go values as a row function takes
// them, nil for NULL, or a sql.Named for a table function's named argument. Several
// samples with different results check more than one does.
func Sample(name string, args ...any) Option {
	args = slices.Clone(args)
	return Option{&name, func(s *settings) { s.samples = append(s.samples, args) }}
}

// OnlySamples keeps generated arguments from the named function, which then gets
// only its samples' values and NULLs. Use it where others would be slow or harmful.
func OnlySamples(name string) Option {
	return Option{&name, func(s *settings) { s.onlySamples = true }}
}

// Varies says that the named function's results are meant to differ between runs or
// batches, as those of a random table, a map that sums up each batch or an approximate
// aggregate do. They are then not compared. A Volatile scalar needs no such option.
func Varies(name string) Option { return Option{&name, func(s *settings) { s.varies = true }} }

// RefusesAll accepts that no arguments give a result from the named function.
func RefusesAll(name string) Option { return Option{&name, func(s *settings) { s.refusesAll = true }} }

// Tolerance sets how far two of the named function's DOUBLE results may differ, as a
// fraction of the larger or of 1. The default is 1e-9. For FLOAT it is at least 1e-4.
func Tolerance(name string, fraction float64) Option {
	return Option{&name, func(s *settings) { s.tolerance = fraction }}
}

// Seed chooses other generated arguments.
func Seed(seed uint64) Option { return Option{nil, func(s *settings) { s.seed = seed }} }

// Allocator names the allocator that the functions build Arrow values with, so that
// one which leaves memory allocated is reported. Nothing else may use it meanwhile.
func Allocator(allocator *memory.CheckedAllocator) Option {
	return Option{nil, func(s *settings) { s.allocator = allocator }}
}
