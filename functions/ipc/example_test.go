package ipc_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/functions/ipc"
)

func ExampleDefs() {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if err := duck.Register(context.Background(), db, ipc.Defs()...); err != nil {
		log.Fatal(err)
	}

	var heaviest string
	err = db.QueryRow("SELECT arg_max(name, grams) FROM read_ipc('testdata/birds.arrow')").Scan(&heaviest)
	fmt.Println(heaviest, err)
	// Output: mallard <nil>
}
