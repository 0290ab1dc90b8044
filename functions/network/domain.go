package network

import (
	"database/sql"
	"net/netip"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// maxHostBytes is the longest DNS name with every character at its widest. It
// bounds Punycode, which takes quadratic time.
const maxHostBytes = 253 * utf8.UTFMax

// international is IDNA's profile for look-ups, but lets underscores and
// leading hyphens pass, as browsers do.
var international = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

func registeredDomain(host string) (sql.Null[string], error) {
	if isAddress(host) {
		return sql.Null[string]{}, nil
	}
	name, ascii, ok := normalize(host)
	if !ok {
		return sql.Null[string]{}, malformed("host name", host, "pass a name like www.example.com, or url_parse(url).host")
	}
	// The suffix list is in ASCII, and both forms have the same number of labels.
	suffix, _ := publicsuffix.PublicSuffix(ascii)
	extraLabels := strings.Count(ascii[:len(ascii)-len(suffix)], ".") - 1
	for range extraLabels {
		_, name, _ = strings.Cut(name, ".")
	}
	return sql.Null[string]{V: name, Valid: extraLabels >= 0}, nil
}

// isAddress spares most names the parser, whose errors allocate.
func isAddress(host string) bool {
	if host == "" || !strings.Contains(host, ":") && (host[len(host)-1] < '0' || host[len(host)-1] > '9') {
		return false
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

// normalize returns host in lower case with no final dot, and the same in Punycode.
func normalize(host string) (name, ascii string, ok bool) {
	if len(host) > maxHostBytes {
		return "", "", false
	}
	name = strings.TrimSuffix(strings.ToLower(host), ".")
	if isASCIIName(name) {
		return name, name, true
	}
	ascii, err := international.ToASCII(host)
	if ascii = strings.TrimSuffix(ascii, "."); err != nil || !isASCIIName(ascii) {
		return "", "", false
	}
	name, err = idna.ToUnicode(ascii)
	return name, ascii, err == nil
}

// isASCIIName reports whether name is labels of a-z, 0-9, - and _, joined by dots.
func isASCIIName(name string) bool {
	previous := byte('.')
	for _, c := range []byte(name) {
		inLabel := 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_'
		if !inLabel && (c != '.' || previous == '.') {
			return false
		}
		previous = c
	}
	return previous != '.'
}
