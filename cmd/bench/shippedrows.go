package main

import (
	"database/sql/driver"
	"fmt"
	"math"
	"net/url"
	"strings"
	"unicode"

	uax29 "github.com/clipperhouse/uax29/v2/words"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/zeebo/xxh3"
	"golang.org/x/net/publicsuffix"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
)

// A shippedCall is a call of a shipped function, beside the row UDF that a user of duckdb-go would write for it.
type shippedCall struct {
	name, arguments string
	fold            string // the aggregate of the results, with %s for the call
	peer            *peer.Scalar
}

func (c shippedCall) folded(suffix string) string {
	return fmt.Sprintf(c.fold, c.name+suffix+"("+c.arguments+")") + " AS answer"
}

func (c shippedCall) peerFunction() need { return peerFunction(c.name+"_peer", c.peer) }

// roundedSum is the same in any order of adding.
const roundedSum = "sum((%s * 1000)::BIGINT)::BIGINT"

func ofNumber(name, argument string, fn func(float64) float64) shippedCall {
	return shippedCall{name, argument, roundedSum, peer.Rows(func(v []driver.Value) (any, error) { return fn(v[0].(float64)), nil }, peer.Double, peer.Double)}
}

func ofText(name, fold string, result duckdb.TypeInfo, fn func(string) (any, error)) shippedCall {
	return shippedCall{name, "s", fold, peer.Rows(func(v []driver.Value) (any, error) { return fn(v[0].(string)) }, result, peer.Varchar)}
}

func ofLists(name, list string, fn func(a, b []any) float64) shippedCall {
	return shippedCall{name, list + ", " + list, roundedSum, peer.Rows(func(v []driver.Value) (any, error) {
		return fn(v[0].([]any), v[1].([]any)), nil
	}, peer.Double, peer.Doubles, peer.Doubles)}
}

func dotOf(list string) shippedCall {
	return ofLists("vec_dot", list, func(a, b []any) (sum float64) {
		for i := range a {
			sum += a[i].(float64) * b[i].(float64)
		}
		return sum
	})
}

var (
	normalCDF  = ofNumber("normal_cdf", "y / 500 - x / 1e5", distuv.UnitNormal.CDF)
	hashOfText = ofText("xxh3_64", "bit_xor(%s)", peer.Ubigint, func(s string) (any, error) { return xxh3.HashString(s), nil })
)

// rowCases is the shipped functions that DuckDB has no match for, and that have no target of their own.
func rowCases() []benchCase {
	const host = "'www.' || left(md5(i::VARCHAR), 9) || ['.com', '.co.uk', '.org'][1 + i % 3]"
	hostNames, urls := whole(table("host_names", host+" AS s")), whole(table("urls", "'https://' || "+host+" || '/a/' || i || '?q=' || i % 97 AS s"))
	comments := derived("comments", "SELECT l_comment AS s FROM lineitem", 0, lineitem)
	var cases []benchCase
	for _, c := range []struct {
		shippedCall
		source
		scan string
	}{
		{normalCDF, numbers, "sum(y / 500 - x / 1e5)"},
		{ofNumber("normal_pdf", "x / 500", distuv.UnitNormal.Prob), numbers, "sum(x / 500)"},
		{ofNumber("normal_quantile", "(x + 1) / 1002", distuv.UnitNormal.Quantile), numbers, "sum((x + 1) / 1002)"},
		{shippedCall{"haversine_km", "x / 12, y / 6, 48.86, 2.35", "sum(%s)", haversinePeer}, numbers, "sum(x / 12 + y / 6)"},
		{dotOf("l"), shortLists, "sum(len(l))"},
		{ofLists("vec_l2", "l", euclidean), shortLists, "sum(len(l))"},
		{ofText("registered_domain", "sum(strlen(%s))", peer.Varchar, registeredDomain), hostNames, "sum(strlen(s))"},
		{ofText("url_parse", "sum(strlen((%s).host))", peer.URL, parseURL), urls, "sum(strlen(s))"},
		{ofText("words", "sum(len(%s))", peer.Varchars, splitWords), comments, "sum(strlen(s))"},
	} {
		cases = append(cases, benchCase{
			name: "functions/" + c.shippedCall.name, size: size{atMost: 500_000}, tolerance: 1e-6, ours: c.query(c.folded(""), shipped),
			rivals: []rival{fromGo(rowUDF, c.query(c.folded("_peer"), c.peerFunction())), floor(theScan, c.query(c.scan))},
		})
	}
	return cases
}

var haversinePeer = peer.Rows(func(v []driver.Value) (any, error) {
	const degree = math.Pi / 180
	lat1, lat2 := v[0].(float64)*degree, v[2].(float64)*degree
	north, east := math.Sin((lat2-lat1)/2), math.Sin((v[3].(float64)-v[1].(float64))*degree/2)
	return 2 * 6371.0088 * math.Asin(math.Sqrt(north*north+math.Cos(lat1)*math.Cos(lat2)*east*east)), nil
}, peer.Double, peer.Double, peer.Double, peer.Double, peer.Double)

func euclidean(a, b []any) (sum float64) {
	for i := range a {
		difference := a[i].(float64) - b[i].(float64)
		sum += difference * difference
	}
	return math.Sqrt(sum)
}

func registeredDomain(host string) (any, error) {
	return publicsuffix.EffectiveTLDPlusOne(strings.ToLower(host))
}

func parseURL(text string) (any, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, err
	}
	return map[string]any{"scheme": u.Scheme, "host": u.Hostname(), "path": u.Path, "query": u.RawQuery}, nil
}

func splitWords(text string) (any, error) {
	var words []string
	for pieces := uax29.FromString(text); pieces.Next(); {
		if strings.ContainsFunc(pieces.Value(), func(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) }) {
			words = append(words, pieces.Value())
		}
	}
	return words, nil
}
