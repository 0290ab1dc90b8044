package column

import (
	"fmt"

	simd "github.com/segmentio/asm/utf8"
)

// checkUTF8 checks the valid rows of a column from [Column.Pack].
func (c *Column) checkUTF8() error {
	if c.Layout != Apart {
		if whole := simd.Validate(c.Block()); whole.IsASCII() || whole.IsUTF8() && c.cutBetweenCharacters() {
			return nil
		}
	}
	for i := range c.Validity.ValidRows() {
		if s := c.StringAt(i); !simd.Valid(BytesOfString(s)) {
			return fmt.Errorf("holds invalid UTF-8, %.40q; use BLOB ([]byte) for bytes", s)
		}
	}
	return nil
}

// cutBetweenCharacters reports whether no valid row begins or ends within a character of its block.
func (c *Column) cutBetweenCharacters() bool {
	var within byte // has its top bit set by a byte 10xxxxxx
	cut := func(block []byte, at uintptr) {
		if at < uintptr(len(block)) {
			within |= block[at] &^ (block[at] << 1)
		}
	}
	if c.Layout == Offsets {
		offsets := As[int32](c.Data)
		text := c.Extra[:offsets[c.Len]]
		for _, offset := range offsets {
			cut(text, uintptr(offset))
		}
		return within < 0x80
	}
	block, values := c.Extra, As[string](c.Data)
	for i := range c.Validity.ValidRows() {
		start := offsetIn(block, values[i])
		cut(block, start)
		cut(block, start+uintptr(len(values[i])))
	}
	return within < 0x80
}
