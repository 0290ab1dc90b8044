// Package hash computes hashes that DuckDB lacks. Each argument is a BLOB, or a
// VARCHAR, which stands for its UTF-8 bytes.
//
//	xxh3_64(data) -> UBIGINT
//	sha512(data) -> VARCHAR
//	hmac_sha256(key, message) -> VARCHAR
//
// Digests are lower-case hexadecimal, like those of DuckDB's sha256.
package hash

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"

	"github.com/zeebo/xxh3"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

// Defs returns the definitions of the hash functions.
func Defs() []ext.Def {
	// One kernel on bytes serves both SQL types, as Takes declares what it accepts.
	literals := map[string]string{"VARCHAR": "'duck'", "BLOB": `'\x00\xFF'::BLOB`}
	types := []string{"VARCHAR", "BLOB"}
	var defs []ext.Def
	for _, data := range types {
		defs = append(defs, ext.Kernel("xxh3_64", xxh3Kernel).Takes(data).NeverFails().Doc(
			"The 64-bit XXH3 hash, with seed 0. It is fast and stable across versions, but not cryptographic.",
			"SELECT xxh3_64("+literals[data]+")"))
	}
	for _, data := range types {
		defs = append(defs, ext.Kernel("sha512", sha512Kernel).Takes(data).NeverFails().Doc(
			"The SHA-512 digest in hexadecimal.",
			"SELECT sha512("+literals[data]+")"))
	}
	for _, key := range types {
		for _, message := range types {
			defs = append(defs, ext.Kernel("hmac_sha256", hmacKernel).Takes(key, message).NeverFails().Doc(
				"The HMAC-SHA-256 of message under key, in hexadecimal.",
				"SELECT hmac_sha256('secret'::"+key+", "+literals[message]+")"))
		}
	}
	return defs
}

type inputs struct{ Data adapt.Vec[[]byte] }

// xxh3Kernel also hashes NULL rows, which read as empty: that is cheaper than skipping them.
func xxh3Kernel(in *inputs, out *adapt.Vec[uint64]) error {
	hashes := out.Values[:len(in.Data.Values)]
	for i, data := range in.Data.Values {
		hashes[i] = xxh3.Hash(data)
	}
	return nil
}

func sha512Kernel(in *inputs, out *adapt.Vec[string]) error {
	for i := range out.Validity.ValidRows() {
		digest := sha512.Sum512(in.Data.Values[i])
		setHex(out, i, digest[:])
	}
	return nil
}

type keyedMessages struct{ Key, Message adapt.Vec[[]byte] }

// hmacKernel sets a key up once for each run of rows that share it.
func hmacKernel(in *keyedMessages, out *adapt.Vec[string]) error {
	var (
		mac    hash.Hash
		key    []byte
		digest []byte
	)
	for i := range out.Validity.ValidRows() {
		if mac != nil && bytes.Equal(key, in.Key.Values[i]) {
			mac.Reset()
		} else {
			key = in.Key.Values[i]
			mac = hmac.New(sha256.New, key)
		}
		mac.Write(in.Message.Values[i])
		digest = mac.Sum(digest[:0])
		setHex(out, i, digest)
	}
	return nil
}

func setHex(out *adapt.Vec[string], i int, digest []byte) {
	hex.Encode(adapt.MakeBytes(out, i, hex.EncodedLen(len(digest))), digest)
}
