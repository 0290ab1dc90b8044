package sqlsplit

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStatements(t *testing.T) {
	for script, want := range map[string][]string{
		"":                          nil,
		" ;; -- only a comment":     nil,
		"a;b":                       {"a", "b"},
		"-- x;\n a /* ; */ b;\n":    {"a /* ; */ b"},
		"/* /* ; */ ; */ a":         {"a"},
		`a ';' ";" 'it''s;'; b`:     {`a ';' ";" 'it''s;'`, "b"},
		`a e'\';'';'; b '\'; c`:     {`a e'\';'';'`, `b '\'`, "c"},
		`date'\'; b`:                {`date'\'`, "b"},
		"a $$;$$ $t$ $$; $t$; b $1": {"a $$;$$ $t$ $$; $t$", "b $1"},
		"a$b$; c$b$":                {"a$b$", "c$b$"},
		"a; 'open; b":               {"a", "'open; b"},
		"a; /* open; b":             {"a", "/* open; b"},
		"a -- x\r; b":               {"a -- x\r", "b"},
	} {
		if diff := cmp.Diff(want, Statements(script)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", script, diff)
		}
	}
}
