package network

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

// urlParts becomes a STRUCT with these fields, in snake case.
type urlParts struct {
	Scheme, Userinfo, Host sql.Null[string]
	Port                   sql.Null[int32]
	Path, Query, Fragment  sql.Null[string]
}

func parseURL(text string) (urlParts, error) {
	u, err := url.Parse(text)
	if err != nil {
		return urlParts{}, malformed("URL", text, fmt.Sprintf("%.120v", errors.Unwrap(err)))
	}
	if !utf8.ValidString(u.Host) {
		return urlParts{}, malformed("URL", text, "the escapes in its host must spell UTF-8")
	}
	parts := urlParts{
		Scheme:   nullIfEmpty(u.Scheme),
		Userinfo: nullIfEmpty(u.User.String()),
		Host:     nullIfEmpty(strings.ToLower(u.Hostname())),
		// net/url keeps the raw form only where escaping would not give it back.
		Path:     nullIfEmpty(cmp.Or(u.Opaque, u.RawPath, u.EscapedPath())),
		Query:    nullIfEmpty(u.RawQuery),
		Fragment: nullIfEmpty(cmp.Or(u.RawFragment, u.EscapedFragment())),
	}
	if digits := u.Port(); digits != "" {
		port, err := strconv.ParseUint(digits, 10, 16)
		if err != nil {
			return urlParts{}, malformed("URL", text, "its port must be within 0..65535")
		}
		parts.Port = sql.Null[int32]{V: int32(port), Valid: true}
	}
	return parts, nil
}

func nullIfEmpty(s string) sql.Null[string] { return sql.Null[string]{V: s, Valid: s != ""} }
