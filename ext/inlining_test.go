package ext_test

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestLoopsInUsersPackagesMakeNoCallForTheBitmap(t *testing.T) {
	perRow := regexp.MustCompile(`CALL\s+\S*(IsNull|ValidRows|Bitmap\.rows|-range\d)\S*`)
	for _, user := range []string{"./testdata/rows", "./testdata/kernels"} {
		assembly, err := exec.Command("go", "build", "-gcflags=-S", user).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, assembly)
		}
		loop := regexp.MustCompile(`(?ms)^\S+(kernels\.Sum|ext\.Func3\[go\.shape\S+\]\.func1) STEXT.*?^\t0x0000 [0-9a-f]{2} `).Find(assembly)
		if !regexp.MustCompile(`CALL\s+\S+Bitmap\.list`).Match(loop) || perRow.Match(loop) {
			t.Errorf("%s has not inlined its loop: %q", user, perRow.FindAll(loop, -1))
		}
	}
}
