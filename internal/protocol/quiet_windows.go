package protocol

import "syscall"

// quiet cannot look at a socket here without waiting, so none is used twice.
func quiet(syscall.RawConn) bool { return false }
