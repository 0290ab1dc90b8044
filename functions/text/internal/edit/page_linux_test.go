package edit

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"unsafe"
)

// The vector code reads 64 bytes around each string, which must not take it
// into a page that the string is not in.
func TestStringsBesideUnreadablePages(t *testing.T) {
	size := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 3*size, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Munmap(memory) }()
	page := memory[size : 2*size]
	if err := syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	place := func(at int, s string) string { return unsafe.String(&page[at], copy(page[at:], s)) }
	var m Matcher
	for n := 1; n <= wordSize; n++ {
		text := strings.Repeat("aéb", n/4) + "xyz"[:n%4]
		for _, gap := range []int{0, 1, wordSize - n} {
			first, last := place(gap, text), place(size-n-gap, text)
			check(t, &m, [][2]string{{first, last}, {last, "éab"}, {first, "éab"}, {strings.Repeat("béa", 16), last}}...)
		}
	}
}
