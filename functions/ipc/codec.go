package ipc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A codec decompresses the buffers of a body.
type codec struct {
	name string
	// maxRatio is the most that the format can get out of one byte.
	maxRatio int64
	// decompress fills dst exactly, and may scribble on its spare capacity.
	decompress func(dst, src []byte) error
}

// codecs is indexed by the CompressionType of Message.fbs.
var codecs = [...]codec{
	{name: "LZ4", maxRatio: 255, decompress: decompressLZ4},
	{name: "ZSTD", maxRatio: 32 << 10, decompress: decompressZSTD},
}

// legacyCodecKey is where Arrow 0.17 names the codec, in a message's metadata.
const legacyCodecKey = "ARROW:experimental_compression"

// codec returns the codec of the message's batch, or nil if it has none.
func (m message) codec(batch table) (*codec, error) {
	if compression, ok := batch.child(batchCompression); ok {
		id, method := compression.GetByteSlot(compressionCodec, 0), compression.GetByteSlot(compressionMethod, 0)
		if int(id) >= len(codecs) || method != 0 {
			return nil, fmt.Errorf("it uses compression %d with method %d, but only LZ4 and ZSTD can be read", id, method)
		}
		return &codecs[id], nil
	}
	if m.version != arrowipc.MetadataV4 {
		return nil, nil
	}
	for entry := range m.root.tables(messageMetadata) {
		if string(entry.text(entryKey)) != legacyCodecKey {
			continue
		}
		name := strings.TrimSuffix(strings.ToUpper(string(entry.text(entryValue))), "_FRAME")
		for i := range codecs {
			if codecs[i].name == name {
				return &codecs[i], nil
			}
		}
		return nil, fmt.Errorf("it uses compression %.20q, but only LZ4 and ZSTD can be read", name)
	}
	return nil, nil
}

var errWrongSize = errors.New("it does not have the size that it declares")

var lz4Readers = sync.Pool{New: func() any { return lz4.NewReader(nil) }}

func decompressLZ4(dst, src []byte) error {
	reader := lz4Readers.Get().(*lz4.Reader)
	defer lz4Readers.Put(reader)
	defer reader.Reset(nil)
	reader.Reset(bytes.NewReader(src))
	if _, err := io.ReadFull(reader, dst); err != nil {
		return err
	}
	// Reading on to the end of the frame also verifies its checksum.
	switch n, err := reader.Read(make([]byte, 1)); {
	case n > 0:
		return errWrongSize
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func decompressZSTD(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	if err != nil {
		return err
	}
	if len(out) != len(dst) {
		return errWrongSize
	}
	copy(dst, out) // free, unless the decoder moved to a buffer of its own
	return nil
}
