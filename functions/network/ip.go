package network

import "net/netip"

// mappedBits is the length of the prefix that maps IPv4 into IPv6, ::ffff:0:0/96.
const mappedBits = 96

func parsePrefix(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, malformed("prefix", text, "write it like 10.0.0.0/8 or 2001:db8::/32")
	}
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappedBits {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedBits)
	}
	return prefix, nil
}

func contains(prefix netip.Prefix, text string) (bool, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return false, malformed("address", text, "write it like 192.0.2.1 or 2001:db8::1")
	}
	if prefix.Addr().Is4() {
		return prefix.Contains(address.Unmap()), nil
	}
	return prefix.Contains(address.WithZone("")), nil
}
