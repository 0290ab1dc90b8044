package stats

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

func sampleNormalDef() ext.Def {
	return ext.Table("sample_normal", sampleArgs{Stddev: 1}, sampleArgs.scan).NeverPulls().Doc(
		"n rows numbered i from 0, each with a draw x from a normal distribution. x depends only on i and the named arguments, at any thread count.",
		"SELECT i, round(x, 3) AS x FROM sample_normal(3, mean := 100, stddev := 15, seed := 7) ORDER BY i")
}

// partRows is the number of rows that one generator makes. Changing it changes
// every seed's numbers.
const partRows = 1 << 17

type sampleArgs struct {
	N      int64
	Mean   float64 `pintail:"mean,named"`
	Stddev float64 `pintail:"stddev,named"`
	Seed   int64   `pintail:"seed,named"`
}

type sampleColumns struct {
	I adapt.Vec[int64]
	X adapt.Vec[float64]
}

func (a sampleArgs) scan() (ext.Scan[sampleColumns], error) {
	var none ext.Scan[sampleColumns]
	switch {
	case a.N < 0:
		return none, fmt.Errorf("n is %d; it must be 0 or more", a.N)
	case !isFinite(a.Mean):
		return none, fmt.Errorf("mean is %v; it must be finite", a.Mean)
	case a.Stddev < 0 || !isFinite(a.Stddev):
		return none, fmt.Errorf("stddev is %v; it must be finite and 0 or more", a.Stddev)
	}
	return ext.Scan[sampleColumns]{Parts: int((a.N-1)/partRows + 1), Rows: a.N, Open: a.open}, nil
}

// open keys a generator with the seed and the part, so that parts are
// independent of each other and of the thread that reads them.
func (a sampleArgs) open(_ context.Context, part int) (ext.Reader[sampleColumns], error) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(a.Seed))
	binary.LittleEndian.PutUint64(key[8:], uint64(part))
	first := int64(part) * partRows
	return &sampler{sampleArgs: a, random: rand.New(rand.NewChaCha8(key)), next: first, left: int(min(a.N-first, partRows))}, nil
}

type sampler struct {
	sampleArgs
	random *rand.Rand
	next   int64
	left   int
}

func (s *sampler) Read(out *sampleColumns) (int, error) {
	if s.left == 0 {
		return 0, io.EOF
	}
	n := min(s.left, out.I.Len())
	if out.I.Wanted() {
		for row := range out.I.Values[:n] {
			out.I.Values[row] = s.next + int64(row)
		}
	}
	if out.X.Wanted() {
		for row := range out.X.Values[:n] {
			// The conversion forbids a fused multiply-add, which would round differently on some processors.
			out.X.Values[row] = s.Mean + float64(s.Stddev*s.random.NormFloat64())
		}
	}
	s.next, s.left = s.next+int64(n), s.left-n
	return n, nil
}
