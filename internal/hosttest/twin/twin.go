// Package twin makes a second extension, to load beside the fixture.
package twin

import (
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/internal/hosttest/fixture"
)

// Defs returns the fixture's runtime functions under the prefix twin_.
func Defs() []ext.Def { return fixture.Runtime("twin_") }
