package functions_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/functions"
)

func ExampleDefs() {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if err := duck.Register(context.Background(), db, functions.Defs()...); err != nil {
		log.Fatal(err)
	}
	var nearest string
	err = db.QueryRow(`SELECT name FROM (VALUES ('Maler'), ('Möller'), ('Mueller')) AS people(name)
		ORDER BY edit_distance(name, 'Müller') LIMIT 1`).Scan(&nearest)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(nearest)
	// Output: Möller
}
