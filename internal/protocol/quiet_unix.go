//go:build unix

package protocol

import "syscall"

// quiet reports whether an idle socket is still open, with nothing to read.
func quiet(socket uintptr) bool {
	_, err := syscall.Read(int(socket), make([]byte, 1)) // Go's sockets never block
	return err == syscall.EAGAIN                         //nolint:errorlint // Read returns it bare
}
