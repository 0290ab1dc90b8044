// Package network takes URLs, host names and IP addresses apart. It never uses
// the network.
//
//	url_parse(url) -> STRUCT(scheme, userinfo, host, port, path, query, fragment)
//	registered_domain(host) -> VARCHAR
//	ip_in_cidr(address, prefix) -> BOOLEAN
package network

import (
	"fmt"

	"github.com/pintail-go/pintail/ext"
)

// Defs returns the definitions of the network functions.
func Defs() []ext.Def {
	return []ext.Def{
		ext.Try1("url_parse", parseURL).Params("url").Doc(
			"The parts of an absolute or relative URL. Absent parts are NULL, the scheme and host are in lower case, and the rest keeps its percent escapes.",
			"SELECT url_parse('https://Example.com:8443/a%20b?q=1#top')"),
		ext.Try1("registered_domain", registeredDomain).Params("host").Doc(
			"A host name's public suffix and the label before it, in lower case. It is NULL for an IP address or a bare suffix.",
			"SELECT registered_domain('www.shop.example.co.uk')"),
		ext.TryPrepare("ip_in_cidr", parsePrefix, contains).Params("address", "prefix").Doc(
			"Whether an IPv4 or IPv6 address is in a CIDR prefix. An IPv4 address mapped into IPv6 also counts as the IPv4 address.",
			"SELECT ip_in_cidr('192.168.4.20', '192.168.0.0/16')"),
	}
}

// malformed reports bad input, quoting no more of it than fits on a line.
func malformed(what, input, advice string) error {
	return fmt.Errorf("malformed %s %.80q; %s", what, input, advice)
}
