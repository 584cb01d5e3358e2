package protocol

// quiet cannot look at a socket here without waiting, so none is used twice.
func quiet(uintptr) bool { return false }
