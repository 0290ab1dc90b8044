package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
)

var (
	// The strings are ASCII, since DuckDB's distances count bytes and Pintail's characters.
	stringPairs = whole(table("string_pairs", letters(0, 5, 45)+" AS s, "+letters(1, 5, 45)+" AS t"))
	addresses   = whole(table("addresses", "concat_ws('.', i % 16, i % 251, i % 241, i % 239) AS s"))
)

func shippedCases() []benchCase {
	return slices.Concat(distanceCases(), rowCases(), vectorCases(), hashCases(), []benchCase{{
		name: "functions/ip_in_cidr", size: size{atMost: 2_000_000},
		ours: addresses.sum("ip_in_cidr(s, '10.0.0.0/8')::INT", shipped),
		rivals: []rival{
			fromGo("duckdb-go, prefix parsed once", addresses.sum("in_network_peer(s)::INT", inNetworkPeer)),
			scanOfText(addresses),
		},
	}, {
		name: "functions/weighted_mean", ours: numbers.query("weighted_mean(x, y)", shipped),
		rivals: []rival{versus("weighted_avg", numbers.query("weighted_avg(x, y)")), floor(theScan, numbers.query("sum(x), sum(y)"))},
	}, {
		name: "functions/ddsketch", tolerance: 0.05, ours: numbers.query("ddsketch_quantile(ddsketch(x), 0.5)", shipped),
		rivals: []rival{versus("approx_quantile", numbers.query("approx_quantile(x, 0.5)")).with(speedup(2))},
	}})
}

func distanceCases() []benchCase {
	sum := func(expression string) way { return stringPairs.sum(expression, shipped) }
	distance := func(name, headline, ours, builtIn string, atMost int, times float64) benchCase {
		label, _, _ := strings.Cut(strings.TrimPrefix(builtIn, "least("), "(")
		return benchCase{
			name: "functions/" + name, headline: headline, size: size{atMost: atMost},
			ours: sum(ours), rivals: []rival{versus(label, sum(builtIn)).with(speedup(times))},
		}
	}
	const constant = "'3a7bd3e2360a3d29eea436fcf'"
	// A small max or a constant argument is to double the speed of the general form.
	twiceGeneral := func(c benchCase) benchCase {
		c.rivals = append(c.rivals, yardstick("the general form", sum("damerau_distance(s, t)")).with(speedup(2)))
		return c
	}
	return []benchCase{
		distance("edit_distance", "edit_distance", "edit_distance(s, t)", "levenshtein(s, t)", 500_000, 7),
		distance("damerau", "damerau_distance", "damerau_distance(s, t)", "damerau_levenshtein(s, t)", 250_000, 5),
		twiceGeneral(distance("damerau-max", "", "damerau_distance(s, t, 2)", "least(damerau_levenshtein(s, t), 3)", 250_000, 10)),
		twiceGeneral(distance("damerau-constant", "", "damerau_distance(s, "+constant+")", "damerau_levenshtein(s, "+constant+")", 250_000, 10)),
	}
}

func vectorCases() []benchCase {
	var cases []benchCase
	for _, dimensions := range []int{384, 1536} {
		for _, kind := range []struct{ name, sqlType string }{{"list", "FLOAT[]"}, {"array", fmt.Sprintf("FLOAT[%d]", dimensions)}} {
			name := fmt.Sprintf("%s-%d", kind.name, dimensions)
			vectors := whole(table(strings.ReplaceAll(name, "-", "_"), listOf(fmt.Sprint(dimensions))+"::"+kind.sqlType+" AS l"))
			arguments := "(l, [" + series(dimensions, "%d", ", ") + "]::" + kind.sqlType + ")"
			builtIn := kind.name + "_cosine_similarity"
			cases = append(cases, benchCase{
				name: "functions/vec_cosine-" + name, headline: map[string]string{"list-384": "vec_cosine"}[name],
				size: size{atMost: 38_400_000 / dimensions}, tolerance: 1e-4, anySize: true,
				ours:   vectors.sum("vec_cosine"+arguments, shipped),
				rivals: []rival{versus(builtIn, vectors.sum(builtIn+arguments)).with(speedup(3)), floor(theScan, vectors.sum("l[1]"))},
			})
		}
	}
	return cases
}

// hashCases folds each hash with XOR: a digest by its first eight bytes in the answer, which is not timed.
func hashCases() []benchCase {
	hashCase := func(name string, ours way, fold func(texts [][]byte) uint64) benchCase {
		return benchCase{
			name: "functions/" + name, size: size{atMost: 1_000_000}, ours: ours,
			rivals: []rival{versus("bare Go loop", bareLoop(fold)).with(within(1.2)), scanOfText(stringPairs)},
		}
	}
	digestOf := func(call string) way {
		return answeredBy(stringPairs.sum("strlen("+call+")", shipped), stringPairs.query("bit_xor(('0x' || left("+call+", 16))::UBIGINT)"))
	}
	return []benchCase{
		hashCase("xxh3_64", stringPairs.query("bit_xor(xxh3_64(s))", shipped), func(texts [][]byte) (folded uint64) {
			for _, text := range texts {
				folded ^= xxh3.Hash(text)
			}
			return folded
		}),
		hashCase("sha512", digestOf("sha512(s)"), func(texts [][]byte) uint64 {
			return foldDigests(texts, func(buffer, text []byte) []byte {
				sum := sha512.Sum512(text)
				return append(buffer, sum[:]...)
			})
		}),
		hashCase("hmac_sha256", digestOf("hmac_sha256('secret', s)"), func(texts [][]byte) uint64 {
			mac := hmac.New(sha256.New, []byte("secret"))
			return foldDigests(texts, func(buffer, text []byte) []byte {
				mac.Reset()
				mac.Write(text)
				return mac.Sum(buffer)
			})
		}),
	}
}

// foldDigests also writes each digest in hexadecimal, as the SQL functions do.
func foldDigests(texts [][]byte, appendDigest func(buffer, text []byte) []byte) (folded uint64) {
	var sum, digits []byte
	for _, text := range texts {
		sum = appendDigest(sum[:0], text)
		digits = hex.AppendEncode(digits[:0], sum)
		folded ^= binary.BigEndian.Uint64(sum)
	}
	return folded
}

// bareLoop folds strings that are already in Go's memory, on as many goroutines as DuckDB has threads.
func bareLoop(fold func(texts [][]byte) uint64) way {
	return func(l *lab) (work, error) {
		texts, err := fetchColumn[[]byte](l, stringPairs, "encode(s)")
		return work{run: func() (any, error) {
			parts := make([]uint64, l.threads)
			onThreads(l, func(p int) { parts[p] = fold(texts.Values[texts.Len()*p/len(parts) : texts.Len()*(p+1)/len(parts)]) })
			var folded uint64
			for _, part := range parts {
				folded ^= part
			}
			return []any{folded}, nil
		}}, err
	}
}

var (
	network       = netip.MustParsePrefix("10.0.0.0/8")
	inNetworkPeer = peerFunction("in_network_peer", peer.Rows(func(v []driver.Value) (any, error) {
		address, err := netip.ParseAddr(v[0].(string))
		return network.Contains(address), err
	}, peer.Boolean, peer.Varchar))
)
