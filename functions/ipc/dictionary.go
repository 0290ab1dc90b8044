package ipc

import (
	"fmt"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// dictionaries loads the dictionaries that one part needs, when it needs them.
// A dictionary is joined at once to all its deltas up to the end of the part,
// so a delta before each batch does not copy it each time.
type dictionaries struct {
	index  *index
	src    *source
	mem    memory.Allocator
	end    int // of the part
	loaded map[int64]loadedDictionary
	depth  int // of dictionaries that are being decoded inside each other
}

type loadedDictionary struct {
	base   int // as in listedDictionary, or notSent
	values arrow.Array
}

// notSent marks the empty dictionary of a column that has been NULL so far.
const notSent = -1

func (ds *dictionaries) newDecoder() *decoder {
	return &decoder{src: ds.src, dictionaries: ds, swapBytes: ds.index.schema.swapBytes, body: body{mem: ds.mem}}
}

// get returns a dictionary, which ds keeps owning, and how many of its values
// had been sent by the given record batch.
func (ds *dictionaries) get(id int64, batch int) (values arrow.Array, length int, err error) {
	list := ds.index.dictionaries[id]
	sent := sort.Search(len(list), func(i int) bool { return list[i].firstBatch > batch })
	base := notSent
	if sent > 0 {
		base, length = list[sent-1].base, int(list[sent-1].length)
	}
	old, ok := ds.loaded[id]
	if ok && old.base == base {
		return old.values, length, nil
	}
	if ok {
		old.values.Release()
		delete(ds.loaded, id)
	}
	f, budget := ds.index.schema.dictionaries[id], newBudget()
	if base == notSent {
		values, err = ds.decode(f, emptyBatchHeader(f), batch, &budget)
	} else {
		for sent < len(list) && list[sent].base == base && list[sent].firstBatch < ds.end {
			sent++
		}
		values, err = ds.join(f, list[base:sent], &budget)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("dictionary %d: %w", id, err)
	}
	ds.loaded[id] = loadedDictionary{base, values}
	return values, length, nil
}

// join reads a dictionary and its deltas into one array.
func (ds *dictionaries) join(f *field, messages []listedDictionary, budget *budget) (arrow.Array, error) {
	pieces := make([]arrow.Array, 0, len(messages))
	defer func() { releaseArrays(pieces) }()
	for _, listed := range messages {
		header, err := ds.src.listedHeader(listed.listedBatch, arrowipc.MessageDictionaryBatch)
		if err != nil {
			return nil, err
		}
		piece, err := ds.decode(f, header, listed.firstBatch, budget)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	if len(pieces) == 1 {
		pieces[0].Retain()
		return pieces[0], nil
	}
	// Concatenate counts on cleared memory, which the recycler does not give.
	joined, err := array.Concatenate(pieces, memory.DefaultAllocator)
	if err != nil {
		return nil, fmt.Errorf("its deltas cannot be joined: %w", err)
	}
	return joined, nil
}

// decode has a decoder of its own, as it runs in the middle of another message.
func (ds *dictionaries) decode(f *field, header batchHeader, batch int, budget *budget) (arrow.Array, error) {
	// A registered extension type can make unlike types pass for equal, and so
	// let a dictionary contain itself.
	if ds.depth == maxDepth {
		return nil, damaged("a dictionary contains itself")
	}
	ds.depth++
	defer func() { ds.depth-- }()
	d := ds.newDecoder()
	defer d.body.release()
	if err := d.load(header, batch, []*field{f}, []int{0}, budget); err != nil {
		return nil, err
	}
	return d.column(0, f)
}

func (ds *dictionaries) release() {
	for _, dictionary := range ds.loaded {
		dictionary.values.Release()
	}
	clear(ds.loaded)
}

func releaseArrays(arrays []arrow.Array) {
	for _, a := range arrays {
		a.Release()
	}
}
