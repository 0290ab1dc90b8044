package main

import (
	"fmt"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/cmd/bench/kernels"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

func registerCase() benchCase {
	const count = 100
	return benchCase{
		name: "register/100-functions", size: size{exactly: count}, threads: noDatabase, anySize: true,
		ours: registering(func(l *lab) error {
			defs := make([]ext.Def, count)
			for i := range defs {
				defs[i] = ext.Func2(fmt.Sprint("f", i), kernels.Linear)
			}
			return duck.Register(l.ctx, l.db, defs...)
		}),
		rivals: []rival{fromGo("duckdb-go", registering(func(l *lab) (err error) {
			for i := 0; i < count && err == nil; i++ {
				err = duckdb.RegisterScalarUDF(l.conn, fmt.Sprint("f", i), linear.peer)
			}
			return err
		})).with(under(0.05, "50 ms"))},
	}
}

// registering gives each run a new database.
func registering(register func(*lab) error) way {
	return func(l *lab) (work, error) {
		fresh := &lab{}
		l.onClose(func() { fresh.close() })
		return work{
			reset: func() error {
				next, err := newLab(l.ctx, l.rows)
				if err == nil {
					fresh.close()
					fresh = next
				}
				return err
			},
			run: func() (any, error) {
				return deferred(func() (any, error) { return fresh.firstRow("SELECT f0(1, 2), f99(3, 4)") }), register(fresh)
			},
		}, nil
	}
}
