package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// fault is what goes wrong with a query, or cuts it short.
type fault string

const (
	none      fault = "none"
	failure   fault = "error"
	panicking fault = "panic"
	cancelled fault = "cancel"  // by the function itself, so at a known point
	timeout   fault = "timeout" // at any point
	limited   fault = "limit"
	abandoned fault = "abandon" // the reader of the result stops early
)

// plan is one combination to try.
type plan struct {
	function function
	fetch    fetch
	fault    fault
}

func (p plan) String() string { return p.function.name + "/" + p.fetch.name + "/" + string(p.fault) }

func plansMatching(pattern *regexp.Regexp) (plans []plan) {
	for _, function := range functions {
		for _, fetch := range fetches {
			for _, fault := range []fault{none, none, failure, panicking, cancelled, timeout, limited, abandoned} {
				if p := (plan{function, fetch, fault}); pattern.MatchString(p.String()) {
					plans = append(plans, p)
				}
			}
		}
	}
	return plans
}

// trial is one query. It gives a row (i, label(i)) for each i below rows.
type trial struct {
	plan
	id, rows int64
	at       int64 // the row that carries the trap, or after which the result ends
	stage    stage
	patience time.Duration
	cancel   context.CancelFunc
	sprung   atomic.Bool
}

func newTrial(id int64, p plan, random *rand.Rand) *trial {
	t := &trial{plan: p, id: id, rows: []int64{1, 100, 2048, 2500, storedRows}[random.IntN(5)], patience: time.Hour}
	t.at, t.stage = random.Int64N(t.rows), p.function.stages[random.IntN(len(p.function.stages))]
	if p.fault == timeout {
		t.patience = time.Microsecond << random.IntN(17)
	}
	return t
}

func (t *trial) sql() string {
	query := strings.NewReplacer(
		"$rows", "(SELECT i, CASE WHEN i = $at THEN $id ELSE 0 END AS trap FROM (FROM range($n // 2) UNION ALL FROM range($n // 2, $n)) t(i))",
	).Replace(t.function.query)
	query = strings.NewReplacer("$n", fmt.Sprint(t.rows), "$at", fmt.Sprint(t.at), "$id", fmt.Sprint(t.id)).Replace(query)
	if t.fault == limited {
		query += fmt.Sprint(" LIMIT ", t.at+1)
	}
	return query
}

// trials holds the running trials by id, for the functions to find.
var trials sync.Map

// spring makes a trial's fault happen, if this is its stage. trap is the trial's id, or 0.
func spring(trap int64, at stage) error {
	if trap == 0 {
		return nil
	}
	found, _ := trials.Load(trap)
	t, running := found.(*trial)
	if !running || t.stage != at {
		return nil
	}
	switch t.fault {
	case failure:
		t.sprung.Store(true)
		return errors.New(t.message())
	case panicking:
		t.sprung.Store(true)
		panic(t.message())
	case cancelled:
		t.sprung.Store(true)
		t.cancel()
	}
	return nil
}

func (t *trial) message() string { return fmt.Sprintf("injected into query %d at %s", t.id, t.stage) }

// hangLimit is how long a query may take before it counts as hung.
const hangLimit = time.Minute

func (t *trial) run(db *sql.DB) error {
	ctx, cancel := context.WithTimeout(context.Background(), t.patience)
	defer cancel()
	t.cancel = cancel
	trials.Store(t.id, t)
	defer trials.Delete(t.id)
	defer time.AfterFunc(hangLimit, func() {
		_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1) // the process ends either way
		fmt.Fprintf(os.Stderr, "soak: query %d, %s, hangs\n%s\n", t.id, t.plan, t.sql())
		os.Exit(1)
	}).Stop()

	var wrong error
	seen, count, want := make([]bool, t.rows), int64(0), t.rows
	if t.fault == limited || t.fault == abandoned {
		want = t.at + 1
	}
	err := t.fetch.read(ctx, db, t.sql(), func(i int64, s sql.Null[string]) bool {
		if i < 0 || i >= t.rows || seen[i] || s != label(i) {
			wrong = fmt.Errorf("the row (%d, %+v) is wrong or repeated", i, s)
			return false
		}
		seen[i], count = true, count+1
		return t.fault != abandoned || count < want
	})
	switch {
	case wrong != nil:
		return wrong
	case t.sprung.Load() && t.fault != cancelled:
		if err == nil || !strings.Contains(err.Error(), t.message()) {
			return errors.Join(fmt.Errorf("the fault %q was lost", t.message()), err)
		}
	case err != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()):
		t.sprung.Store(true)
	case err != nil:
		return err
	case count != want:
		return fmt.Errorf("got %d rows and no error, want %d", count, want)
	}
	return nil
}
