// Package functions lists the SQL functions that Pintail ships. Each family is
// a package of its own below this one, written on the public API alone, so it
// can be registered by itself or read as a model. docs/functions.md is the reference.
package functions

//go:generate go test -run TestReferenceIsCurrent . -update

import (
	"slices"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/functions/geo"
	"github.com/pintail-go/pintail/functions/hash"
	"github.com/pintail-go/pintail/functions/ipc"
	"github.com/pintail-go/pintail/functions/network"
	"github.com/pintail-go/pintail/functions/stats"
	"github.com/pintail-go/pintail/functions/text"
	"github.com/pintail-go/pintail/functions/vector"
)

// Defs returns the definitions of every family.
func Defs() []ext.Def {
	return slices.Concat(text.Defs(), vector.Defs(), hash.Defs(), network.Defs(), geo.Defs(), stats.Defs(), ipc.Defs())
}
