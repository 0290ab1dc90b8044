package network

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/publicsuffix"
	"pgregory.net/rapid"

	_ "github.com/pintail-go/pintail/internal/seeded"
)

func TestContainsAgainstPackageNet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{net.IPv4len, net.IPv6len}).Draw(t, "size")
		base := net.IP(rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "base"))
		cidr := base.String() + "/" + strconv.Itoa(rapid.IntRange(0, 8*size).Draw(t, "bits"))
		_, reference, err := net.ParseCIDR(cidr)
		if err != nil {
			t.Skip("the bytes spell a mapped IPv4 address")
		}
		prefix, err := parsePrefix(cidr)
		if err != nil {
			t.Fatal(err)
		}
		for bit := range 8 * size {
			address := append(net.IP(nil), base...)
			address[bit/8] ^= 1 << (bit % 8)
			if got, err := contains(prefix, address.String()); err != nil || got != reference.Contains(address) {
				t.Fatalf("%v in %s: got %v, %v", address, cidr, got, err)
			}
		}
	})
}

func TestRegisteredDomainAgainstTheLibrary(t *testing.T) {
	labels := rapid.SampledFrom([]string{"www", "a", "co", "uk", "com", "ck", "kobe", "city", "jp", "github", "io", "_x"})
	rapid.Check(t, func(t *rapid.T) {
		host := strings.Join(rapid.SliceOfN(labels, 1, 5).Draw(t, "labels"), ".")
		want, noDomain := publicsuffix.EffectiveTLDPlusOne(host)
		for _, spelling := range []string{host, host + ".", strings.ToUpper(host), strings.ReplaceAll(host, ".", "。")} {
			got, err := registeredDomain(spelling)
			if err != nil || got.Valid != (noDomain == nil) || got.Valid && got.V != want {
				t.Fatalf("registeredDomain(%q) = %v, %v; want %q", spelling, got, err, want)
			}
		}
	})
}

func TestURLPartsJoinToTheURL(t *testing.T) {
	piece := rapid.StringMatching(`([a-cé!*+~.;=-]|%20|%2F|%ff){1,8}`)
	rapid.Check(t, func(t *rapid.T) {
		path, query, fragment := "/"+piece.Draw(t, "path"), piece.Draw(t, "query"), piece.Draw(t, "fragment")
		got, err := parseURL("HTTP://me@Example.com:80" + path + "?" + query + "#" + fragment)
		want := urlParts{
			Scheme: nullIfEmpty("http"), Userinfo: nullIfEmpty("me"), Host: nullIfEmpty("example.com"),
			Path: nullIfEmpty(path), Query: nullIfEmpty(query), Fragment: nullIfEmpty(fragment),
		}
		want.Port.V, want.Port.Valid = 80, true
		if err != nil || got != want {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestErrorsStayShort(t *testing.T) {
	huge := strings.Repeat("é ", 1<<18)
	_, urlErr := parseURL("http://a:" + huge)
	_, hostErr := registeredDomain(huge)
	_, prefixErr := parsePrefix(huge)
	for _, err := range []error{urlErr, hostErr, prefixErr} {
		if err == nil || len(err.Error()) > 500 {
			t.Errorf("got %.600v, want a short error", err)
		}
	}
}
