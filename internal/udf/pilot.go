package udf

import (
	"runtime/metrics"
	"sync"
)

// pilot keeps iter.Pull in a reader from killing the process. A coroutine must
// not be resumed from a thread that C called into, and a scan moves between
// those threads. A goroutine of the reader's own is safe but costs a wake-up for
// each batch. So a reader starts on one, and leaves it if binding, opening and
// its first read created no goroutine, which a coroutine counts as.
type pilot struct {
	f       *Function
	calls   chan func() error // nil once the reader runs on the caller's thread
	results chan error
	spawned bool
}

// ownGoroutines counts the pilots started, which must not be blamed on a reader.
var ownGoroutines struct {
	sync.Mutex
	count uint64
}

func othersGoroutines() uint64 {
	sample := [1]metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	ownGoroutines.Lock()
	defer ownGoroutines.Unlock()
	metrics.Read(sample[:])
	return sample[0].Value.Uint64() - ownGoroutines.count
}

func newPilot(f *Function) *pilot {
	if f.NeverPulls {
		return new(pilot)
	}
	calls := make(chan func() error)
	p := &pilot{f: f, calls: calls, results: make(chan error, 1)}
	ownGoroutines.Lock()
	defer ownGoroutines.Unlock()
	ownGoroutines.count++
	go func() {
		for call := range calls {
			p.results <- p.observe(call)
		}
	}()
	return p
}

func (p *pilot) observe(call func() error) error {
	if p.spawned {
		return p.f.catch(call)
	}
	before := othersGoroutines()
	err := p.f.catch(call)
	p.spawned = othersGoroutines() != before
	return err
}

func (p *pilot) run(call func() error) error {
	if p.calls == nil {
		return call()
	}
	p.calls <- call
	err := <-p.results
	if !p.spawned {
		p.stop()
	}
	return err
}

// aside makes one call on a goroutine of its own, and reports whether that started another.
func (f *Function) aside(call func() error) (spawned bool, err error) {
	p := newPilot(f)
	defer p.stop()
	err = p.run(call)
	return p.spawned, err
}

func (p *pilot) stop() {
	if p.calls != nil {
		close(p.calls)
		p.calls = nil
	}
}
