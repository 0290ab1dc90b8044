package builder

import "fmt"

// The footer is eight NUL-padded text fields and a signature, all zeros in an unsigned file.
const (
	footerFieldSize = 32
	footerSize      = 512

	footerABI   = "C_STRUCT"
	footerMagic = "4"
	// footerAPIVersion is the newest version that every DuckDB 1.5 accepts. The extension looks
	// at the host's real version when it is loaded.
	footerAPIVersion = "v1.2.0"
)

var platforms = map[string]string{
	"linux/amd64":   "linux_amd64",
	"linux/arm64":   "linux_arm64",
	"darwin/amd64":  "osx_amd64",
	"darwin/arm64":  "osx_arm64",
	"windows/amd64": "windows_amd64",
}

// platformName returns what PRAGMA platform says on a Go target.
func platformName(goos, goarch string) (string, error) {
	name, ok := platforms[goos+"/"+goarch]
	if !ok {
		return "", fmt.Errorf("cannot build an extension for %s/%s; set GOOS and GOARCH to "+
			"linux or darwin on amd64 or arm64, or windows on amd64", goos, goarch)
	}
	return name, nil
}

// footer returns the bytes that make a shared library a DuckDB extension.
func footer(platform, version string) []byte {
	bytes := make([]byte, footerSize)
	for i, field := range []string{"", "", "", footerABI, version, footerAPIVersion, platform, footerMagic} {
		copy(bytes[i*footerFieldSize:][:footerFieldSize], field)
	}
	return bytes
}
