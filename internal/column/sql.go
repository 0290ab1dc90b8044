package column

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// SQLLeaf is a DuckDB type that has no parameters.
type SQLLeaf struct {
	Name string
	ID   int // in DuckDB's C API
	Type *Type
}

// SQLLeaves lists the DuckDB types that have no parameters.
var SQLLeaves = []SQLLeaf{
	{"BOOLEAN", 1, &Type{Kind: Bool, Size: 1}},
	{"TINYINT", 2, &Type{Kind: Int, Size: 1}},
	{"SMALLINT", 3, &Type{Kind: Int, Size: 2}},
	{"INTEGER", 4, &Type{Kind: Int, Size: 4}},
	{"BIGINT", 5, &Type{Kind: Int, Size: 8}},
	{"HUGEINT", 16, &Type{Kind: Int, Size: 16}},
	{"UTINYINT", 6, &Type{Kind: Uint, Size: 1}},
	{"USMALLINT", 7, &Type{Kind: Uint, Size: 2}},
	{"UINTEGER", 8, &Type{Kind: Uint, Size: 4}},
	{"UBIGINT", 9, &Type{Kind: Uint, Size: 8}},
	{"UHUGEINT", 32, &Type{Kind: Uint, Size: 16}},
	{"FLOAT", 10, &Type{Kind: Float, Size: 4}},
	{"DOUBLE", 11, &Type{Kind: Float, Size: 8}},
	{"DATE", 13, &Type{Kind: Date, Size: 4, Unit: Day, Engine: true}},
	{"TIME", 14, &Type{Kind: Time, Size: 8, Unit: Micro}},
	{"TIME_NS", 39, &Type{Kind: Time, Size: 8, Unit: Nano}},
	{"TIMETZ", 30, &Type{Kind: TimeTZ, Size: 8}},
	{"TIMESTAMP", 12, &Type{Kind: Timestamp, Size: 8, Unit: Micro, Engine: true}},
	{"TIMESTAMP_S", 20, &Type{Kind: Timestamp, Size: 8, Unit: Second, Engine: true}},
	{"TIMESTAMP_MS", 21, &Type{Kind: Timestamp, Size: 8, Unit: Milli, Engine: true}},
	{"TIMESTAMP_NS", 22, &Type{Kind: Timestamp, Size: 8, Unit: Nano, Engine: true}},
	{"TIMESTAMPTZ", 31, &Type{Kind: Timestamp, Size: 8, Unit: Micro, Zone: "UTC", Engine: true}},
	{"TIMESTAMPTZ_NS", 42, &Type{Kind: Timestamp, Size: 8, Unit: Nano, Zone: "UTC", Engine: true}},
	{"INTERVAL", 15, &Type{Kind: Interval, Size: 16, Unit: Micro}},
	{"UUID", 27, &Type{Kind: UUID, Size: 16, Engine: true}},
	{"VARCHAR", 17, &Type{Kind: String}},
	{"JSON", 17, &Type{Kind: String, Alias: "JSON"}},
	{"BLOB", 18, &Type{Kind: Blob}},
	{"BIT", 29, &Type{Kind: Bit}},
	{"BIGNUM", 35, &Type{Kind: BigNum}},
	{"GEOMETRY", 40, &Type{Kind: Geometry}},
	{"ANY", 34, &Type{Kind: Any}},
	{"NULL", 36, &Type{Kind: Null}},
}

func lookup(name string) *Type {
	for _, leaf := range SQLLeaves {
		if leaf.Name == name {
			return leaf.Type
		}
	}
	return nil
}

// Named returns the type in [SQLLeaves] with the given name, which must be there.
func Named(name string) *Type {
	t := lookup(name)
	if t == nil {
		panic("column: no type " + name)
	}
	return t
}

// Leaf returns the entry of [SQLLeaves] that stores t's values as they are.
func (t *Type) Leaf() (SQLLeaf, bool) {
	for _, leaf := range SQLLeaves {
		if l := leaf.Type; l.Kind == t.Kind && l.Size == t.Size && l.Unit == t.Unit && l.Alias == t.Alias && (l.Zone == "") == (t.Zone == "") {
			return leaf, true
		}
	}
	return SQLLeaf{}, false
}

const (
	maxDecimalDigits = 38
	maxArrayLength   = 99_999
	maxUnionMembers  = 255
)

// ErrNoScale is the error for a decimal that must be stored but has no declared type.
var ErrNoScale = errors.New("has no width and scale; declare a type such as DECIMAL(18,2)")

// SQL returns the type that DuckDB stores t as, or an error if it has none.
func (t *Type) SQL() (*Type, error) {
	if leaf, ok := t.Leaf(); ok {
		return leaf.Type, nil
	}
	switch t.Kind {
	case Float:
		return Named("FLOAT"), nil
	case Date:
		return Named("DATE"), nil
	case Time:
		return Named("TIME"), nil
	case Timestamp:
		return Named("TIMESTAMPTZ"), nil
	case Duration, Interval:
		return Named("INTERVAL"), nil
	case Enum:
		return EnumOf(t.Members), nil
	case Decimal:
		if t.Precision == 0 {
			return nil, ErrNoScale
		}
		scale := max(t.Scale, 0)
		precision := max(t.Precision+scale-t.Scale, scale)
		if precision > maxDecimalDigits {
			return nil, fmt.Errorf("is %s, but DuckDB's DECIMAL holds at most %d digits", t.Describe(), maxDecimalDigits)
		}
		return DecimalOf(precision, scale), nil
	}
	return t.nestedSQL()
}

func (t *Type) nestedSQL() (*Type, error) {
	if t.Kind == Union && (len(t.Fields) == 1 || len(t.Fields) > 1+maxUnionMembers) {
		return nil, fmt.Errorf("is %s, which DuckDB cannot hold", t.Describe())
	}
	if err := CheckNames(t.Fields); err != nil {
		return nil, fmt.Errorf("is %s, which %w", t.Describe(), err)
	}
	stored := &Type{Kind: t.Kind, Length: t.Length, Fields: make([]Field, len(t.Fields))}
	if t.Kind == Array && (t.Length == 0 || t.Length > maxArrayLength) {
		stored.Kind, stored.Length = List, 0
	}
	for i, f := range t.Fields {
		child, err := f.Type.SQL()
		if err != nil {
			return nil, t.Within(i, err)
		}
		if !UsableName(f.Name) && (t.Kind == Struct || i > 0) {
			return nil, fmt.Errorf("is %s, but DuckDB cannot name a field %q", t.Describe(), f.Name)
		}
		stored.Fields[i] = Field{f.Name, child}
	}
	return stored, nil
}

// UsableName reports whether DuckDB keeps a name as it is.
func UsableName(name string) bool {
	return name != "" && utf8.ValidString(name) && !strings.ContainsRune(name, 0)
}

// Within says that err concerns child i of t. Messages in this package have no
// subject, so that callers can put "argument 2" or "column x" before them.
func (t *Type) Within(i int, err error) error {
	switch t.Kind {
	case Map:
		return err
	case List, Array:
		return fmt.Errorf("has an element that %w", err)
	}
	return fmt.Errorf("has a field %q that %w", t.Fields[i].Name, err)
}

// Describe names t for a message: as Arrow does if it came from there, else as SQL does.
func (t *Type) Describe() string {
	if t.Arrow != nil {
		return "Arrow " + t.Arrow.String()
	}
	return t.String()
}

// String returns the SQL name of t, or of the nearest type that SQL has.
func (t *Type) String() string {
	switch t.Kind {
	case Decimal:
		if t.Precision == 0 {
			return "DECIMAL"
		}
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case Enum:
		members := make([]string, len(t.Members))
		for i, member := range t.Members {
			members[i] = "'" + strings.ReplaceAll(member, "'", "''") + "'"
		}
		return "ENUM(" + strings.Join(members, ", ") + ")"
	case List:
		return t.Item().String() + "[]"
	case Array:
		return fmt.Sprintf("%s[%d]", t.Item(), t.Length)
	case Map:
		return fmt.Sprintf("MAP(%s, %s)", t.Item().Fields[0].Type, t.Item().Fields[1].Type)
	case Struct:
		if len(t.Fields) == 0 {
			return "STRUCT"
		}
		return "STRUCT(" + FormatFields(t.Fields) + ")"
	case Union:
		return "UNION(" + FormatFields(t.Fields[1:]) + ")"
	}
	stored, _ := t.SQL() // every other leaf has one
	leaf, _ := stored.Leaf()
	return leaf.Name
}

// FormatFields lists fields as SQL declares them.
func FormatFields(fields []Field) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		name := f.Name
		if strings.ContainsFunc(name, func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }) {
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		parts[i] = name + " " + f.Type.String()
	}
	return strings.Join(parts, ", ")
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const quoted = `'((?:[^']|'')*)'`

var (
	decimalPattern = lazyPattern(`^(?i:DECIMAL)\s*\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\)$`)
	enumPattern    = lazyPattern(`^(?i:ENUM)\s*\(\s*` + quoted + `(?:\s*,\s*` + quoted + `)*\s*\)$`)
	memberPattern  = lazyPattern(quoted)
)

// ParseLeaf reads the SQL name of a type that is not nested.
func ParseLeaf(text string) (*Type, error) {
	text = strings.TrimSpace(text)
	if t := lookup(strings.ToUpper(text)); t != nil && t.Kind > Null {
		return t, nil
	}
	if match := decimalPattern().FindStringSubmatch(text); match != nil {
		precision, _ := strconv.Atoi(match[1])
		scale, _ := strconv.Atoi(match[2])
		if precision < 1 || precision > maxDecimalDigits || scale > precision {
			return nil, fmt.Errorf("%s needs a width from 1 to %d and a scale no larger", text, maxDecimalDigits)
		}
		return DecimalOf(precision, scale), nil
	}
	if !enumPattern().MatchString(text) {
		return nil, fmt.Errorf("%q is not a type such as DATE, TIMESTAMPTZ, DECIMAL(18,2) or ENUM('a', 'b')", text)
	}
	var members []string
	seen := map[string]bool{}
	for _, match := range memberPattern().FindAllStringSubmatch(text, -1) {
		member := strings.ReplaceAll(match[1], "''", "'")
		if seen[member] || strings.ContainsRune(member, 0) {
			return nil, fmt.Errorf("the ENUM member %q is repeated or holds a NUL", member)
		}
		seen[member] = true
		members = append(members, member)
	}
	return EnumOf(members), nil
}
