package ipc

import (
	"errors"
	"hash/maphash"
)

// A stamp tells whether a file is still the one that was indexed: by its size,
// and by a hash of its footer or of its schema message.
type stamp struct {
	fileSize, offset, length int64
	hash                     uint64
}

var (
	stampSeed  = maphash.MakeSeed()
	errChanged = errors.New("the file has changed since the query was planned; run or prepare the query again")
)

func newStamp(src *source, offset, length int64) (stamp, error) {
	data, err := src.peek(offset, length)
	return stamp{src.size, offset, length, maphash.Bytes(stampSeed, data)}, err
}

func (s stamp) check(src *source) error {
	if src.size != s.fileSize {
		return errChanged
	}
	now, err := newStamp(src, s.offset, s.length)
	if err == nil && now != s {
		return errChanged
	}
	return err
}
