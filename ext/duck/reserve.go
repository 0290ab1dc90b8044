package duck

import (
	"slices"

	"github.com/pintail-go/pintail/internal/column"
)

const (
	// chunksWorthSampling is the size from which a result's strings and items get an arena.
	chunksWorthSampling = 64
	samples             = 3
	// maxArena bounds what a misleading sample can waste.
	maxArena = 256 << 20
)

// reserve allocates the columns of a result, after the arenas that they will point into.
func (c *collector) reserve() {
	for i, size := range c.arenaSizes() {
		if c.targets[i].arena = new(column.Arena); size > 0 {
			c.targets[i].arena = column.NewArena(size)
		}
	}
	for _, t := range c.targets {
		t.ref.Reserve(c.result.Rows())
	}
}

// arenaSizes estimates what each column's values will point to, from copying a few chunks.
// An error only spoils the estimate, since the copy proper will meet it again.
func (c *collector) arenaSizes() []int {
	sizes := make([]int, len(c.targets))
	if c.chunks < chunksWorthSampling || c.chunks > maxSoughtChunks || !slices.ContainsFunc(c.targets, c.variesInSize) {
		return sizes
	}
	p := parcels.Get().(*parcel)
	defer recycle(p)
	asked := make([][samples]int, len(c.targets))
	for sample := range samples {
		if c.result.At(c.chunks*(sample+1)/(samples+1), &p.Chunk) != nil {
			return sizes
		}
		for i, t := range c.targets {
			if counter := new(column.Arena); c.variesInSize(t) {
				_ = p.decoder(counter).Append(t.ref.New(), &p.Rows.Children[t.source])
				asked[i][sample] = counter.Asked() * c.result.Rows() / max(1, p.Rows.Len)
			}
		}
	}
	for i := range sizes {
		slices.Sort(asked[i][:])
		sizes[i] = min(asked[i][samples/2], maxArena)
	}
	return sizes
}

func (c *collector) variesInSize(t target) bool {
	return c.result.Row.Fields[t.source].Type.Size == 0
}
