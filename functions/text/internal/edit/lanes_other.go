//go:build !amd64 || purego

package edit

const useLanes = false

type lanes struct{}

func (m *Matcher) enqueue(pattern, text string, limit int, result *int64) {
	*result = int64(m.distance(pattern, text, limit))
}

// Flush sets every result that is still due. On this processor none ever is.
func (m *Matcher) Flush() {}
