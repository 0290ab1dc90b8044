package hash

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/adapt"
	_ "github.com/pintail-go/pintail/internal/seeded"
	"github.com/pintail-go/pintail/nulls"
)

// Published vectors are in the SQL tests. This covers the reuse of a key across rows.
func TestHMACWithRunsOfKeys(t *testing.T) {
	keys := rapid.SampledFrom([][]byte{nil, []byte("a"), []byte("b"), make([]byte, 100)})
	rapid.Check(t, func(t *rapid.T) {
		valid := rapid.SliceOf(rapid.Bool()).Draw(t, "valid")
		var in keyedMessages
		for range valid {
			in.Key.Append(keys.Draw(t, "key"))
			in.Message.Append(rapid.SliceOf(rapid.Byte()).Draw(t, "message"))
		}
		out := adapt.Vec[string]{Values: make([]string, len(valid)), Validity: nulls.FromBools(valid)}
		if err := hmacKernel(&in, &out); err != nil {
			t.Fatal(err)
		}
		for i := range out.Validity.ValidRows() {
			mac := hmac.New(sha256.New, in.Key.Values[i])
			mac.Write(in.Message.Values[i])
			if want := hex.EncodeToString(mac.Sum(nil)); out.Values[i] != want {
				t.Fatalf("row %d: got %s, want %s", i, out.Values[i], want)
			}
		}
	})
}
