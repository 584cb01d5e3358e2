//go:build unix

package protocol

import (
	"errors"
	"syscall"
)

// quiet reports whether an idle socket is still open, with nothing to read.
func quiet(socket syscall.RawConn) (ok bool) {
	_ = socket.Control(func(fd uintptr) {
		_, err := syscall.Read(int(fd), make([]byte, 1)) // Go's sockets never block
		ok = errors.Is(err, syscall.EAGAIN)
	})
	return ok
}
