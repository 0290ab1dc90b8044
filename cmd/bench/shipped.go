package main

import (
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/functions"
)

var shipped = need{"shipped functions", func(l *lab) error { return duck.Register(l.ctx, l.db, functions.Defs()...) }}
