package duck_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

func ExampleRegister() {
	ctx := context.Background()
	db, err := sql.Open("duckdb", "")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if err := duck.Register(ctx, db, ext.Func2("hypot", math.Hypot)); err != nil {
		log.Fatal(err)
	}
	var length float64
	if err := db.QueryRow("SELECT hypot(3, 4)").Scan(&length); err != nil {
		log.Fatal(err)
	}
	fmt.Println(length)
	// Output: 5
}

func openPoints() (context.Context, *sql.DB) {
	db, err := sql.Open("duckdb", offline)
	if err == nil {
		_, err = db.Exec("CREATE TABLE points AS SELECT i::DOUBLE AS x, 2 * i::DOUBLE AS y FROM range(4) t(i)")
	}
	if err != nil {
		log.Fatal(err)
	}
	return context.Background(), db
}

// A fetched column is a plain slice, so gonum takes it without a copy.
func ExampleFetch() {
	ctx, db := openPoints()
	defer db.Close()

	type xy struct{ X, Y adapt.Vec[float64] }
	cols, err := duck.Fetch[xy](ctx, db, "SELECT x, y FROM points WHERE x > ?", 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(floats.Dot(cols.X.Values, cols.Y.Values)) // gonum, without a copy
	// Output: 28
}

func ExampleBatches() {
	ctx, db := openPoints()
	defer db.Close()

	total := 0.0
	for batch, err := range duck.Batches[struct{ Y adapt.Vec[float64] }](ctx, db, "SELECT y FROM points") {
		if err != nil {
			log.Fatal(err)
		}
		total += floats.Sum(batch.Y.Values)
	}
	fmt.Println(total)
	// Output: 12
}

func ExampleFetchColumns() {
	ctx, db := openPoints()
	defer db.Close()

	cols, err := duck.FetchColumns(ctx, db, "FROM points")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cols["y"].(adapt.Vec[float64]).Values)
	// Output: [0 2 4 6]
}

func ExampleRecords() {
	ctx, db := openPoints()
	defer db.Close()

	reader, err := duck.Records(ctx, db, "SELECT x FROM points")
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
		fmt.Println(reader.RecordBatch().Column(0))
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: [0 1 2 3]
}
