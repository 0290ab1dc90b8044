// Command soak runs every kind of function and fetch for a long time, from many
// goroutines, with errors, panics, cancellations and LIMITs and under constant
// garbage collection. It fails if a result is wrong or if anything that it measures
// keeps growing. It reads /proc, so it runs on Linux only.
//
//	go run ./cmd/soak
//	go run ./cmd/soak -queries 500 -cycles 20 -only 'aggregate.*panic'
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-go/pintail/ext/duck"
)

// threads is the setting of each database.
const threads = 4

// soak is one run.
type soak struct {
	goroutines int
	seed       uint64
	plans      []plan
	dir        string
	next       atomic.Int64 // numbers the queries
	sprung     atomic.Int64 // counts the faults that took effect
}

func main() {
	var s soak
	queries := flag.Int("queries", 10_000, "how many queries to run on one database")
	cycles := flag.Int("cycles", 1_000, "how many times to open a database, register, query and close")
	only := flag.String("only", "", "run only the `regexp`'s matches among function/fetch/fault, such as kernel/Batches/panic")
	pause := flag.Duration("gc", 10*time.Millisecond, "the pause between forced collections")
	flag.IntVar(&s.goroutines, "goroutines", 16, "how many queries run at once")
	flag.Uint64Var(&s.seed, "seed", 1, "chooses the queries")
	flag.Parse()
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the panics are meant
	if err := s.run(*queries, *cycles, *only, *pause); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
	fmt.Println("ok")
}

func (s *soak) run(queries, cycles int, only string, pause time.Duration) error {
	if flag.NArg() > 0 || queries < 0 || cycles < 0 || queries+cycles == 0 || s.goroutines < 1 || pause <= 0 {
		return errors.New("needs some queries or cycles, a goroutine, a pause above 0 and no arguments; see -help")
	}
	pattern, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if s.plans = plansMatching(pattern); len(s.plans) == 0 {
		return fmt.Errorf("-only %q matches nothing; the names are like %s", only, plansMatching(regexp.MustCompile(""))[0])
	}
	if s.dir, err = os.MkdirTemp("", "pintail-soak-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	if err := os.WriteFile(s.dataFile(), []byte(labelPrefix), 0o600); err != nil {
		return err
	}
	go func() {
		for range time.Tick(pause) {
			runtime.GC()
		}
	}()
	return errors.Join(s.soakQueries(queries), s.soakCycles(cycles))
}

func (s *soak) dataFile() string { return filepath.Join(s.dir, "prefix.txt") }

// withDatabase opens a database, registers the functions, uses it and closes it.
func (s *soak) withDatabase(path string, use func(*sql.DB) error) error {
	db, err := sql.Open("duckdb", fmt.Sprint(path, "?autoinstall_known_extensions=false&threads=", threads))
	if err != nil {
		return err
	}
	stored := storedBatch()
	err = duck.Register(context.Background(), db, defs(s.dataFile(), stored)...)
	if stored.Release(); err == nil {
		err = use(db)
	}
	return errors.Join(err, db.Close())
}

func (s *soak) soakQueries(n int) error {
	if n == 0 {
		return nil
	}
	return s.withDatabase("", func(db *sql.DB) error {
		return s.watch("queries", n, func(count int) error {
			db.SetMaxIdleConns(s.goroutines)
			defer db.SetMaxIdleConns(0) // how many are idle is a matter of chance
			return inParallel(count, s.goroutines, func() error { return s.query(db) })
		})
	})
}

func (s *soak) soakCycles(n int) error {
	if n == 0 {
		return nil
	}
	var cycle atomic.Int64
	return s.watch("cycles", n, func(count int) error {
		return inParallel(count, min(s.goroutines, 4), func() error {
			path := ""
			if number := cycle.Add(1); number%4 == 0 {
				path = filepath.Join(s.dir, fmt.Sprint(number, ".db"))
				defer os.Remove(path)
			}
			return s.withDatabase(path, func(db *sql.DB) error { return inParallel(3, 2, func() error { return s.query(db) }) })
		})
	})
}

// inParallel does a job count times, and stops at the first error.
func inParallel(count, goroutines int, job func() error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(goroutines)
	for i := 0; i < count && failed.Err() == nil; i++ {
		group.Go(job)
	}
	return group.Wait()
}

// query runs and checks the next query, which follows from the seed and its number.
func (s *soak) query(db *sql.DB) error {
	id := s.next.Add(1)
	random := rand.New(rand.NewPCG(s.seed, uint64(id)))
	t := newTrial(id, s.plans[random.IntN(len(s.plans))], random)
	err := t.run(db)
	if t.sprung.Load() {
		s.sprung.Add(1)
	}
	if err != nil {
		return fmt.Errorf("query %d, %s: %w\n%s", id, t.plan, err, t.sql())
	}
	return nil
}
