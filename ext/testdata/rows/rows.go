// Package rows imports ext alone.
package rows

import "github.com/pintail-go/pintail/ext"

var Def = ext.Func3("sum", func(a, b, c int32) int32 { return a + b + c })
