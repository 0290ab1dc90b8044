package sqltests_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pintail-go/pintail/sqltests"
)

func ExampleRunner() {
	paths, err := sqltests.Find("testdata/co*.test")
	if err != nil {
		log.Fatal(err)
	}
	runner := sqltests.Runner{Engine: sqltests.Embedded(), Strict: true}
	for _, outcome := range runner.RunFiles(context.Background(), paths, nil) {
		fmt.Println(outcome.Path, "passed:", outcome.Failure == nil)
	}
	// Output:
	// testdata/connections.test passed: true
	// testdata/control.test passed: true
}
