package column

import (
	"sync"
	"weak"
)

// A function that leaves a block of garbage for each batch makes a program with a
// small heap collect every few milliseconds, which costs more than the function.
// While one runs, a ballast that is never touched makes the heap look larger.
// All share one, and it goes when their pooled scratch space does.
const (
	ballastBytes = 16 << 20
	ballastAfter = 4 << 20 // bytes of garbage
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
	if m.garbage += n; m.garbage < ballastAfter {
		return
	}
	sharedBallast.Lock()
	defer sharedBallast.Unlock()
	if m.ballast = sharedBallast.Value(); m.ballast == nil {
		m.ballast = new((*Memory)(nil).Lasting(ballastBytes))
		sharedBallast.Pointer = weak.Make(m.ballast)
	}
}
