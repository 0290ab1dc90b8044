package column

import (
	"runtime/metrics"
	"sync"
	"weak"
)

// A function that leaves a block of garbage for each batch makes a program with a
// small heap collect every few milliseconds, which costs more than the function.
// Once that happens, a ballast that is never touched makes the heap look larger.
// All share one, and it goes when their pooled scratch space does.
const (
	ballastBytes = 16 << 20
	ballastAfter = 4 << 20 // bytes of garbage, if a collection came meanwhile
)

var sharedBallast struct {
	sync.Mutex
	weak.Pointer[[]byte]
}

// ExpectGarbage notes that the batch leaves about n bytes for the collector.
func (m *Memory) ExpectGarbage(n int) {
	if m == nil || m.ballast != nil {
		return
	}
	if m.garbage == 0 {
		m.collections = collections()
	}
	if m.garbage += max(n, 1); m.garbage < ballastAfter {
		return
	}
	if m.garbage = 0; m.collections == collections() {
		return
	}
	sharedBallast.Lock()
	defer sharedBallast.Unlock()
	if m.ballast = sharedBallast.Value(); m.ballast == nil {
		m.ballast = new((*Memory)(nil).Lasting(ballastBytes))
		sharedBallast.Pointer = weak.Make(m.ballast)
	}
}

func collections() uint64 {
	sample := [1]metrics.Sample{{Name: "/gc/cycles/automatic:gc-cycles"}}
	metrics.Read(sample[:])
	return sample[0].Value.Uint64()
}
