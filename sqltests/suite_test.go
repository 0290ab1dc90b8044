package sqltests_test

import (
	"testing"

	"github.com/pintail-go/pintail/functions"
	"github.com/pintail-go/pintail/sqltests"
)

func TestSuite(t *testing.T) {
	sqltests.Run(t, "**/*.test", functions.Defs()...)
}
