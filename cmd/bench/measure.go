package main

import (
	"errors"
	"fmt"
	"math/big"
	"runtime"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
)

// summingError is the relative difference that adding floats in another order may make.
const summingError = 1e-9

// A meter takes one sample of some work, going on for at least the given time if repeating helps.
type meter struct {
	sample func(w work, atLeast time.Duration) (float64, error)
	format func(float64) string
}

// stopwatch measures the seconds of one run.
var stopwatch = &meter{format: formatSeconds, sample: func(w work, atLeast time.Duration) (float64, error) {
	runtime.GC() // so that no way pays for another's garbage
	var total time.Duration
	for runs := 1.0; ; runs++ {
		if err := w.ready(); err != nil {
			return 0, err
		}
		start := time.Now()
		_, err := w.run()
		total += time.Since(start)
		if err != nil || total > atLeast {
			return total.Seconds() / runs, err
		}
	}
}}

func (w work) ready() error {
	if w.reset == nil {
		return nil
	}
	return w.reset()
}

// answer runs the work once, which also warms it up.
func (w work) answer() (any, error) {
	if err := w.ready(); err != nil {
		return nil, err
	}
	answer, err := w.run()
	if later, ok := answer.(deferred); ok && err == nil {
		return later()
	}
	return answer, err
}

func answerOf(l *lab, prepare way) (any, error) {
	w, err := prepare(l)
	if err != nil {
		return nil, err
	}
	return w.answer()
}

func leftOut(err error) bool {
	return errors.Is(err, peer.ErrNoArrow) || errors.Is(err, errors.ErrUnsupported)
}

// A contender is one way of a case while it is measured.
type contender struct {
	rival
	work    work
	samples []float64
	absence error // why the way is left out
}

// integersAsText lets rows compare equal whichever types their clients give integers.
func integersAsText(answer any) any {
	row, ok := answer.([]any)
	if !ok {
		return answer
	}
	row = slices.Clone(row)
	for i, value := range row {
		switch value.(type) {
		case int, int64, uint64, *big.Int:
			row[i] = fmt.Sprint(value)
		}
	}
	return row
}

// enter prepares the case's ways, ours first, and checks that their answers agree.
func (c benchCase) enter(l *lab) ([]contender, error) {
	var contenders []contender
	var ours any
	agree := func(name string, theirs any) error {
		options := cmp.Options{cmpopts.EquateApprox(summingError+c.tolerance, 0)}
		if c.joined {
			options = append(options, cmpopts.IgnoreFields(fingerprint{}, "InOrder"))
		}
		diff := cmp.Diff(integersAsText(theirs), integersAsText(ours), options)
		if diff != "" {
			return fmt.Errorf("results differ (-%s +Pintail):\n%s", name, diff)
		}
		return nil
	}
	for i, r := range slices.Concat([]rival{versus("Pintail", c.ours)}, c.rivals) {
		var answer any
		w, err := r.way(l)
		if err == nil {
			answer, err = w.answer()
		}
		contenders = append(contenders, contender{rival: r, work: w, absence: err})
		switch {
		case i > 0 && leftOut(err):
		case err != nil:
			return nil, fmt.Errorf("%s: %w", r.name, err)
		case i == 0:
			ours = answer
		case r.answers():
			if err := agree(r.name, answer); err != nil {
				return nil, err
			}
		}
	}
	if c.check == nil {
		return contenders, nil
	}
	answer, err := answerOf(l, c.check)
	if err != nil {
		return nil, fmt.Errorf("check: %w", err)
	}
	return contenders, agree("check", answer)
}

// measure samples the case's ways in turn, so that a busy machine slows them alike.
func (c benchCase) measure(l *lab, repeats int, sampleTime time.Duration) (result, error) {
	contenders, err := c.enter(l)
	if err != nil {
		return result{}, err
	}
	m := c.meter
	if m == nil {
		m = stopwatch
	}
	for round := range repeats {
		for turn := range contenders {
			next := &contenders[(round+turn)%len(contenders)]
			if next.absence != nil {
				continue
			}
			sample, err := m.sample(next.work, sampleTime)
			if err != nil {
				return result{}, fmt.Errorf("%s: %w", next.name, err)
			}
			next.samples = append(next.samples, sample)
		}
	}
	r := result{name: c.name, headline: c.headline, rows: l.rows, format: m.format, ours: median(contenders[0].samples)}
	for _, other := range contenders[1:] {
		r.rivals = append(r.rivals, measured{rival: other.rival, value: median(other.samples), absence: other.absence})
	}
	r.judge(c.anySize)
	return r, nil
}

func median(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return (samples[(len(samples)-1)/2] + samples[len(samples)/2]) / 2
}
